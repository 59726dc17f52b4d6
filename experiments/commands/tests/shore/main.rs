//! The `shore` command, as a user runs it.

#[path = "../browser/mod.rs"]
mod browser;
mod compare;
mod compare_page;
mod growth;
mod large_functions;
mod perf_map;
mod test262;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const ARITHMETIC: &str = r#"(func (export "divide") (param i32 i32) (result i32 f64)
  (i32.div_s (local.get 0) (local.get 1)) (f64.const 0.5))"#;

/// Creates the file `made` in its first folder, and exits with ten times its argument count plus its variable count.
const PROGRAM: &str = r#"
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $args (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_sizes_get" (func $environment (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory 1) (data (i32.const 16) "made")
  (func (export "_start")
    (drop (call $open (i32.const 3) (i32.const 0) (i32.const 16) (i32.const 4) (i32.const 1) (i64.const 64) (i64.const 0)
      (i32.const 0) (i32.const 0)))
    (drop (call $args (i32.const 0) (i32.const 8)))
    (drop (call $environment (i32.const 4) (i32.const 8)))
    (call $exit (i32.add (i32.mul (i32.load (i32.const 0)) (i32.const 10)) (i32.load (i32.const 4)))))"#;

struct Folder(TempDir);

impl Folder {
    fn with(name: &str, contents: &str) -> Folder {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), contents).unwrap();
        Folder(folder)
    }

    /// The exit status, standard output and standard error.
    fn shore(&self, line: &str) -> (i32, String, String) {
        let output =
            Command::new(env!("CARGO_BIN_EXE_shore")).args(line.split(' ')).current_dir(&self.0).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.0.path().join(name)).unwrap()).unwrap()
    }
}

#[test]
fn invoke_prints_results_and_a_trap_has_its_own_status() {
    let folder = Folder::with("m.wat", ARITHMETIC);
    assert_eq!(
        folder.shore("run --pipeline cfg --invoke divide m.wat -42 0x6"),
        (0, "-7\n0.5\n".into(), String::new())
    );
    let trapped = (134, String::new(), "error: m.wat: trap: integer divide by zero\n".into());
    assert_eq!(folder.shore("run --invoke divide m.wat 1 0"), trapped);
}

#[test]
fn a_program_gets_what_follows_its_file_and_only_what_is_granted() {
    let folder = Folder::with("m.wat", PROGRAM);
    assert_eq!(folder.shore("run m.wat --dir . --help").0, 40);
    assert!(!folder.0.path().join("made").exists());
    assert_eq!(folder.shore("run --dir . --env A=b m.wat").0, 11);
    assert!(folder.0.path().join("made").exists());
}

#[test]
fn statistics_are_written_for_compile_and_for_run() {
    let folder = Folder::with("m.wat", PROGRAM);
    assert_eq!(folder.shore("compile --threads 2 --stats c.json --counters m.wat").0, 0);
    assert_eq!(folder.shore("run --stats r.json m.wat").0, 10);
    let (compiled, ran) = (folder.json("c.json"), folder.json("r.json"));
    assert!(compiled["compile_ms"].as_f64().unwrap() > 0.0 && compiled["code_bytes"].as_u64().unwrap() > 0);
    assert!(compiled["phases"]["build"]["counters"]["nodes_out"].as_u64().unwrap() > 0);
    assert_eq!(ran["code_bytes"], compiled["code_bytes"]);
    assert!(ran["run_ms"].is_f64() && ran["phases"]["build"]["ms"].is_f64() && compiled.get("run_ms").is_none());
}

#[test]
fn every_refusal_is_one_line_that_names_its_cause() {
    let folder = Folder::with("m.wat", ARITHMETIC);
    fs::write(folder.0.path().join("import.wat"), r#"(import "env" "gone" (func))"#).unwrap();
    assert_eq!(folder.shore("compile import.wat").0, 0);
    for (line, cause) in [
        ("run import.wat", "import.wat: unknown import `env.gone`"),
        ("compile absent.wasm", "absent.wasm: No such file"),
        ("run m.wat", "--invoke"),
        ("run --invoke divide m.wat 1", "has type [i32 i32] -> [i32 f64]"),
        ("run --invoke divide m.wat 1 4294967296", "not a value of type i32"),
        ("run --dir absent --invoke divide m.wat 1 1", "cannot open the folder absent"),
        ("compile --set hoits=false m.wat", "did you mean `hoist`"),
        ("dump --function absent m.wat", "no function"),
    ] {
        let (status, _, error) = folder.shore(line);
        assert!(status == 1 && error.lines().count() == 1 && error.contains(cause), "{line}: {error}");
    }
}

#[test]
fn wast_fails_if_any_assertion_does() {
    let folder = Folder::with("good.wast", "(module) (assert_invalid (module (func i32.add)) \"type mismatch\")");
    fs::write(folder.0.path().join("bad.wast"), "(module)\n(invoke \"absent\")").unwrap();
    assert_eq!(folder.shore("wast --verify good.wast"), (0, "good.wast: 2 passed, 0 failed\n".into(), String::new()));
    let (status, output, error) = folder.shore("wast bad.wast good.wast");
    assert!(status == 1 && output.ends_with("2 scripts: 3 passed, 1 failed\n") && error.starts_with("bad.wast:2: "));

    fs::create_dir_all(folder.0.path().join("inner/empty")).unwrap();
    fs::write(folder.0.path().join("inner/marked.wast"), "\u{feff}(module)\r\n").unwrap();
    fs::write(folder.0.path().join("inner/README.md"), "No script").unwrap();
    assert!(folder.shore("wast .").1.ends_with("3 scripts: 4 passed, 1 failed\n"));
    assert!(folder.shore("wast inner/empty").2.contains("inner/empty: the folder holds no .wast file"));
}

#[test]
fn opt_reads_what_dump_writes_and_names_the_line_of_a_fault() {
    let folder = Folder::with("m.wat", ARITHMETIC);
    for ir in ["son", "cfg"] {
        fs::write(folder.0.path().join("f.ir"), folder.shore(&format!("dump --pipeline {ir} --format ir m.wat")).1)
            .unwrap();
        assert!(folder.shore(&format!("opt --pipeline {ir} --set passes= f.ir")).1.contains("DivS"));
        assert!(
            folder.shore(&format!("opt --pipeline {ir} --set passes=lower,dead-code f.ir")).1.contains("QuotientS")
        );
    }
    fs::write(folder.0.path().join("bad.ir"), "function () -> i32\nReturn x").unwrap();
    fs::write(folder.0.path().join("latin.ir"), b"function ()\n; caf\xe9").unwrap();
    for (file, cause) in [("bad.ir", "line 2: `x` is not defined"), ("latin.ir", "line 2: the text is not UTF-8")] {
        assert_eq!(folder.shore(&format!("opt {file}")), (1, String::new(), format!("error: {file}: {cause}\n")));
    }
    assert!(folder.shore("opt -").2.contains("there is no function"));
}

#[test]
fn a_switch_changes_what_is_dumped() {
    let folder = Folder::with("m.wat", "(func (param i32) (result i32) (i32.div_u (local.get 0) (i32.const 7)))");
    assert!(!folder.shore("dump --format asm m.wat").1.contains("div"));
    assert!(folder.shore("dump --format asm --set strength_reduction=false m.wat").1.contains("div"));
    assert!(folder.shore("switches --pipeline cfg-turboshaft").1.contains("hoist = false"));
}
