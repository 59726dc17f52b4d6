//! `shore test262`, on a small suite in the form of the real one.

use std::fs;

use crate::Folder;

const FILES: &[(&str, &str)] = &[
    ("harness/assert.js", "function assert(holds) { if (!holds) throw new Error('wrong'); }"),
    ("harness/sta.js", ""),
    ("harness/two.js", "var two = 2;"),
    ("harness/doneprintHandle.js", "function $DONE() { print('Test262:AsyncTestComplete'); }"),
    ("test/good/included.js", "/*---\r\nincludes:\r\n  - two.js\r\n---*/ assert(two === 2);"),
    ("test/good/sloppy.js", "/*---\nflags: [noStrict]\n---*/ undeclared = 1;"),
    ("test/good/strict.js", "/*---\nflags: [onlyStrict]\n---*/ assert(function () { return !this; }());"),
    ("test/good/raw.js", "/*---\nflags: [raw]\n---*/ if (typeof assert === 'function') throw 1;"),
    ("test/good/early.js", "/*---\nnegative:\n  phase: parse\n  type: SyntaxError\n---*/ let let;"),
    ("test/good/late.js", "/*---\nnegative:\n  phase: runtime\n  type: TypeError\n---*/ null.x;"),
    ("test/good/done.js", "/*---\nflags: [async]\n---*/ $DONE();"),
    ("test/good/part_FIXTURE.js", "throw 1;"),
    ("test/bad/both.js", "undeclared = 1;"),
    ("test/bad/early.js", "/*---\nnegative:\n  phase: parse\n  type: SyntaxError\n---*/ throw new SyntaxError;"),
    ("test/bad/late.js", "/*---\nnegative:\n  phase: runtime\n  type: RangeError\n---*/ null.x;"),
    ("test/bad/never.js", "/*---\nflags: [async]\n---*/"),
];

fn suite() -> Folder {
    let folder = Folder::with("LICENSE", "");
    for (name, contents) in FILES {
        let path = folder.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

fn names(output: &str) -> Vec<&str> {
    output.lines().map(|line| line.split(':').next().unwrap()).collect()
}

#[test]
fn headers_decide_what_passes() {
    let (status, output, summary) = suite().shore("test262 --tier-up-after 0 --jobs 3 .");
    assert_eq!(names(&output), ["test/bad/both.js", "test/bad/early.js", "test/bad/late.js", "test/bad/never.js"]);
    assert_eq!(summary, "11 tests: 7 passed, 4 failed, 0 crashed or hung, 0 skipped; 4 unexpected\n");
    assert_eq!(status, 1);
}

#[test]
fn the_list_of_known_failures_can_only_shrink() {
    let folder = suite();
    let (_, failures, _) = folder.shore("test262 test/bad");
    fs::write(folder.0.path().join("list"), format!("\u{FEFF}{}", failures.replace('\n', "\r\n"))).unwrap();
    assert_eq!(folder.shore("test262 --known list .").0, 0);
    assert!(folder.shore("test262 --only list .").2.starts_with("4 tests: 0 passed"));

    fs::write(folder.0.path().join("test/bad/both.js"), "").unwrap();
    fs::write(folder.0.path().join("test/good/raw.js"), "assert(false);").unwrap();
    let (status, output, _) = folder.shore("test262 --known list .");
    assert_eq!((status, names(&output)), (1, vec!["test/bad/both.js", "test/good/raw.js"]));
}

#[test]
#[ignore = "waits for a time limit"]
fn a_hang_is_named_and_never_excused() {
    let folder = suite();
    fs::write(folder.0.path().join("test/good/endless.js"), "for (;;);").unwrap();
    fs::write(folder.0.path().join("list"), "test/good/endless.js").unwrap();
    let (status, output, summary) = folder.shore("test262 --jobs 1 --time-limit 5 --known list test/good");
    assert_eq!((status, output.as_str()), (1, "test/good/endless.js: it hung\n"));
    assert!(summary.starts_with("8 tests: 7 passed"), "{summary}");
}

#[test]
fn a_path_outside_a_suite_is_an_error() {
    let (status, _, error) = Folder::with("one.js", "").shore("test262 one.js");
    assert_eq!((status, error.as_str()), (1, "error: one.js: no folder around it has harness/assert.js\n"));
}
