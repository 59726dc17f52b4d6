//! Several files: modules, and scripts that share the global scope.

use shoreline_runtime_js::Role;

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
    let (error, output) = with_machine(false, |vm| vm.run_file(main, file.to_str().unwrap(), Role::Main).unwrap_err());
    assert_eq!(output, "loaded\n[ [ 'early' ], { a: 1 }, false ] true undefined\nCannot find module './absent' true\n");
    assert!(error.to_string().contains("broken.js:2: Uncaught SyntaxError"), "{error}");
}

#[test]
fn scripts_share_their_declarations() {
    let (clash, output) = with_machine(false, |vm| {
        vm.run_file(
            "var a = 1; let b = 2; const Map = 3; function show() { console.log(a, b, Map, c); }",
            "first.js",
            Role::Script,
        )
        .unwrap();
        vm.run_file("var a, c = [this.a, this.b, typeof this.Map]; b++;", "second.js", Role::Script).unwrap();
        vm.call_global("show").unwrap();
        assert!(vm.has_global_function("show") && !vm.has_global_function("a"));
        vm.run_file("\nlet a;", "third.js", Role::Script).unwrap_err()
    });
    assert_eq!(output, "1 3 3 [ 1, undefined, 'function' ]\n");
    assert!(clash.to_string().ends_with("Uncaught SyntaxError: Identifier 'a' has already been declared"), "{clash}");
}

#[test]
fn only_the_main_file_has_a_module() {
    let library = "
        (function (root, api) { if (typeof module === 'object' || typeof exports === 'object') throw 1; root.lib = api })
            (this, { later: () => [typeof module, typeof exports, require('./data'), require('./guarded')] });";
    let main = "
        var exports = exports || 0;
        const benchmark = () => console.log(require.main === module, exports === module.exports, ...lib.later());
        if (require.main !== module) return;
        benchmark();";
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().canonicalize().unwrap();
    let path = |name: &str| folder.join(name);
    std::fs::create_dir(path("lib")).unwrap();
    std::fs::write(path("lib/data.json"), "7").unwrap();
    std::fs::write(path("lib/guarded.js"), "module.exports = require.main === module").unwrap();
    for role in [Role::Main, Role::MainScript] {
        let (consulted, output) = with_machine(true, |vm| {
            vm.run_file(library, path("lib/umd.js").to_str().unwrap(), Role::Script).unwrap();
            vm.run_file("require('./lib/guarded.js')", path("preload.js").to_str().unwrap(), Role::Script).unwrap();
            vm.run_file(main, path("main.js").to_str().unwrap(), role).unwrap();
            assert_eq!(vm.has_global_function("benchmark"), role == Role::MainScript);
            vm.paths_consulted()
        });
        assert_eq!(output, "true true undefined undefined 7 false\n");
        let expected = ["lib/guarded.js", "lib/data", "lib/data.js", "lib/data.json", "lib/guarded"].map(path);
        assert!(expected.iter().all(|path| consulted.contains(path)), "{consulted:?}");
    }
}

#[test]
fn a_script_may_define_require_for_the_others() {
    let ((), output) = with_machine(false, |vm| {
        vm.run_file("function require(name) { return name + '!' }", "loader.js", Role::Script).unwrap();
        vm.run_file("console.log(require('a'))", "user.js", Role::Script).unwrap();
    });
    assert_eq!(output, "a!\n");
}

#[test]
fn an_mjs_file_is_an_ecmascript_module() {
    let source = "var early = v, v = 1; function f() { return this }
        console.log(this, f(), early, v, 'v' in globalThis, 'f' in globalThis, typeof require, typeof module)";
    for role in [Role::Main, Role::MainScript, Role::Script] {
        let (found, output) = with_machine(false, |vm| {
            vm.run_file(source, "a.mjs", role).unwrap();
            vm.has_global_function("f")
        });
        assert_eq!(output, "undefined undefined undefined 1 false false undefined undefined\n");
        assert_eq!(found, role != Role::Main);
    }
    for (source, file) in [("with ({}) {}", "a.mjs"), ("export {}; return", "a.js")] {
        let (error, _) = with_machine(false, |vm| vm.run_file(source, file, Role::Main).unwrap_err());
        assert!(error.to_string().contains("SyntaxError"), "{error}");
    }
}
