//! Each `tests/scripts/NAME.js` must print `NAME.txt`, which `node NAME.js > NAME.txt` regenerates with Node 22.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use shoreline_runtime_js::Role;

use crate::with_machine;

fn scripts() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> = files.filter(|file| file.extension().is_some_and(|extension| extension == "js")).collect();
    assert!(!scripts.is_empty());
    scripts
}

fn assert_prints(script: &Path, output: &str) {
    let expected = read_to_string(script.with_extension("txt")).unwrap();
    for (number, (line, wanted)) in output.lines().zip(expected.lines()).enumerate() {
        assert_eq!(line, wanted, "line {} of the output of {}", number + 1, script.display());
    }
    assert_eq!(output, expected, "{}", script.display());
}

fn check_all(stress: bool) {
    for script in scripts() {
        let source = read_to_string(&script).unwrap();
        let ((), output) =
            with_machine(stress, |vm| vm.run_file(&source, script.to_str().unwrap(), Role::Main).unwrap());
        assert_prints(&script, &output);
    }
}

#[test]
fn scripts_print_what_is_expected() {
    check_all(false);
}

#[test]
fn and_the_same_with_a_collection_at_every_allocation() {
    check_all(true);
}

#[test]
#[ignore = "needs node"]
fn what_is_expected_is_what_node_prints() {
    for script in scripts() {
        let output = std::process::Command::new(std::env::var_os("SHORELINE_NODE").unwrap_or("node".into()))
            .arg(&script)
            .output()
            .unwrap();
        assert_prints(&script, &String::from_utf8(output.stdout).unwrap());
    }
}
