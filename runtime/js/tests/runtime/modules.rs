//! Several files: modules, and scripts that share the global scope.

use crate::with_machine;

#[test]
fn require_finds_relative_files_and_runs_each_once() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    for (name, source) in [
        (
            "lib/index.js",
            "var hidden = 1; exports.early = 1; exports.cycle = require('./cycle'); console.log('loaded');",
        ),
        ("lib/cycle.js", "module.exports = [Object.keys(require('./index.js')), require('../data'), !module.parent];"),
        ("data.json", "{\"a\": 1}"),
        ("broken.js", "\nlet x = ;"),
    ] {
        std::fs::write(folder.path().join(name), source).unwrap();
    }
    let main = "
        console.log(require('./lib').cycle, require('./lib') === require('./lib/index'), typeof hidden);
        try { require('./absent'); } catch (e) { console.log(e.message, require.main === module); }
        require('./broken');";
    let file = folder.path().join("main.js");
    let (error, output) = with_machine(false, |vm| vm.run_module(main, file.to_str().unwrap()).unwrap_err());
    assert_eq!(output, "loaded\n[ [ 'early' ], { a: 1 }, false ] true undefined\nCannot find module './absent' true\n");
    assert!(error.to_string().contains("broken.js:2: SyntaxError"), "{error}");
}

#[test]
fn scripts_share_their_declarations() {
    let (clash, output) = with_machine(false, |vm| {
        vm.run_script(
            "var a = 1; let b = 2; const Map = 3; function show() { console.log(a, b, Map, c); }",
            "first.js",
        )
        .unwrap();
        vm.run_script("var a, c = [this.a, this.b, typeof this.Map]; b++;", "second.js").unwrap();
        vm.call_global("show").unwrap();
        assert!(vm.has_global_function("show") && !vm.has_global_function("a"));
        vm.run_script("\nlet a;", "third.js").unwrap_err()
    });
    assert_eq!(output, "1 3 3 [ 1, undefined, 'function' ]\n");
    assert!(clash.to_string().ends_with("Uncaught SyntaxError: Identifier 'a' has already been declared"), "{clash}");
}
