//! Modules, the event loop and Node's library. Each `.out` file in `node` is what Node 22 prints for its program.

use std::fs;
use std::io::Cursor;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use shoreline::Capture;
use shoreline::js::{Realm, ScriptOptions};
use tempfile::TempDir;

use crate::engine;

const PROGRAMS: [&str; 4] = ["library", "loop", "modules", "stacks"];

fn path(program: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engine/node").join(program).with_extension(extension)
}

/// What the file prints, and then its error, if it has one.
fn run(pipeline: &str, options: ScriptOptions, file: &Path) -> (String, Realm) {
    let output = Capture::default();
    let mut realm = Realm::new(&engine(pipeline), options.stdout(output.clone())).unwrap();
    let error = realm.run(file).err().map_or(String::new(), |error| error.to_string());
    (String::from_utf8(output.bytes()).unwrap() + &error, realm)
}

fn check(program: &str, pipeline: &str, options: ScriptOptions) -> u64 {
    let (printed, realm) = run(pipeline, options, &path(program, "js"));
    assert_eq!(printed, fs::read_to_string(path(program, "out")).unwrap(), "{program} on {pipeline}");
    realm.statistics().compilations
}

fn folder(files: &[(&str, &str)]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    for (name, text) in files {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    (folder, root)
}

#[test]
#[ignore = "needs node"]
fn the_expected_output_is_that_of_node() {
    for program in PROGRAMS {
        let printed = Command::new(std::env::var_os("SHORELINE_NODE").unwrap_or("node".into()))
            .arg(path(program, "js"))
            .output()
            .unwrap()
            .stdout;
        assert_eq!(String::from_utf8(printed).unwrap(), fs::read_to_string(path(program, "out")).unwrap());
    }
}

#[test]
fn programs_print_what_node_prints() {
    PROGRAMS.into_iter().for_each(|program| _ = check(program, "cfg", ScriptOptions::new()));
    check("modules", "cfg", ScriptOptions::new().stress_collection(true));
}

#[test]
fn stacks_and_imports_are_the_same_in_compiled_code() {
    for program in ["modules", "stacks"] {
        for (pipeline, stress) in [("son", false), ("cfg", false), ("cfg", true)] {
            assert!(check(program, pipeline, ScriptOptions::new().tier_up_after(10).stress_deoptimisation(stress)) > 0);
        }
    }
}

#[test]
fn a_module_that_fails_is_named_with_its_line() {
    let (_folder, root) = folder(&[
        ("empty.mjs", ""),
        ("old.cjs", "exports.a = 1;"),
        ("broken.js", "export const a = 1;\nlet b = ;"),
        ("throws.mjs", "await 0;\n\nthrow new Error('late');"),
    ]);
    for (source, expected) in [
        (
            "\nimport { a } from './empty.mjs';",
            "main.mjs:2: Uncaught SyntaxError: The requested module './empty.mjs' does not",
        ),
        ("\nimport { b } from './old.cjs';", "main.mjs:2: Uncaught SyntaxError: The requested module"),
        ("\nimport './absent.mjs';", "main.mjs:2: Uncaught Error: Cannot find module './absent.mjs'"),
        ("\nimport('./absent.mjs');", "main.mjs:2: Uncaught (in promise) Error: Cannot find module"),
        ("import './broken.js';", "broken.js:2: Uncaught SyntaxError"),
        ("import './throws.mjs'; console.log('ran');", "throws.mjs:3: Uncaught Error: late"),
        ("import assert from 'assert';\nassert.equal(1, 2);", "main.mjs:2: Uncaught AssertionError: 1 == 2"),
        ("import { createHash } from 'crypto';\ncreateHash();", "main.mjs:2: outside the supported subset"),
        ("await new Promise(() => {});", "main.mjs: a top-level `await` never settles"),
    ] {
        fs::write(root.join("main.mjs"), source).unwrap();
        let error = run("cfg", ScriptOptions::new(), &root.join("main.mjs")).0;
        assert!(error.starts_with(&format!("{}/{expected}", root.display())), "{source}: {error}");
    }
}

#[test]
fn only_what_is_under_a_granted_folder_is_read() {
    let main = "
        const fs = require('fs');
        const names = ['data/a.txt', `${__dirname}/data/a.txt`, 'other/../data/inside', '/alias/a.txt', 'data/absent', 'data',
            'secret', 'data/../secret', '/alias/../secret', 'data/outside', 'data/absolute', 'data/up/secret', 'database'];
        const read = (name) => { try { return fs.readFileSync(name, 'utf8'); } catch (error) { return error.code; } };
        console.log(names.map(read).join(), fs.existsSync('secret'), fs.statSync('data/inside').size, read(0), process.env.A);
        fs.promises.readdir('data').then((names) => console.log(names.join()));";
    let (_folder, root) = folder(&[("main.js", main), ("data/a.txt", "é"), ("secret", "!"), ("database", "!")]);
    for (link, target) in [
        ("inside", "a.txt".into()),
        ("outside", "../secret".into()),
        ("up", "..".into()),
        ("absolute", root.join("secret")),
    ] {
        symlink::<PathBuf, _>(target, root.join("data").join(link)).unwrap();
    }
    let options = ScriptOptions::new().working_dir(&root).dir(root.join("data"), "/alias").env("A", "b");
    let (printed, realm) = run("cfg", options.stdin(Cursor::new("input")), &root.join("main.js"));
    let refused = ["EACCES"; 7].join(",");
    assert_eq!(printed, format!("é,é,é,é,ENOENT,EISDIR,{refused} false 2 input b\na.txt,absolute,inside,outside,up\n"));
    let consulted: Vec<_> = realm.paths_consulted().into_iter().map(PathBuf::into_os_string).collect();
    assert!(["data/a.txt", "data/absent", "data/"].iter().all(|name| consulted.contains(&root.join(name).into())));
}

#[test]
fn every_file_that_resolution_depends_on_is_consulted() {
    let files = [
        ("src/main.js", "console.log(require('p'))"),
        ("node_modules/p/package.json", "{}"),
        ("node_modules/p/index.json", "7"),
    ];
    let (_folder, root) = folder(&files);
    let (printed, realm) = run("cfg", ScriptOptions::new(), &root.join("src/main.js"));
    assert_eq!(printed, "7\n");
    for name in
        ["src/package.json", "src/node_modules", "node_modules/p/package.json", "node_modules/p/index.js", files[2].0]
    {
        assert!(realm.paths_consulted().contains(&root.join(name)), "{name}");
    }
}
