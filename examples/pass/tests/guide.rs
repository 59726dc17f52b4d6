//! Follows `docs/guide.md` in an empty folder.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Builds as these examples were built, so that only the guide's own crate is compiled.
const CARGO: &str = r#"cargo() {
    [[ $* == "build --release" ]]
    command cargo build --offline --profile test --config "$SHORELINE/Cargo.toml" --target-dir "$BUILT/.."
    mkdir -p target/release && cp "$BUILT/mine" target/release
}"#;

/// Writes the page's files, each under the last name in the paragraph before it, and runs its commands. Returns what each
/// block of commands printed.
fn follow(page: &str, root: &Path, folder: &Path) -> Vec<String> {
    let built = Path::new(env!("CARGO_BIN_EXE_skip-counts")).parent().unwrap();
    let mut outputs = Vec::new();
    for parts in page.split("```").collect::<Vec<_>>().chunks_exact(2) {
        let (language, contents) = parts[1].split_once('\n').unwrap();
        if language == "sh" {
            let mut shell = Command::new("bash");
            shell.args(["-euc", &format!("{CARGO}\n{contents}")]).current_dir(folder);
            let output = shell.env("SHORELINE", root).env("BUILT", built).output().unwrap();
            assert!(output.status.success(), "{contents}{}", String::from_utf8_lossy(&output.stderr));
            outputs.push(String::from_utf8(output.stdout).unwrap());
        } else {
            let paragraph = parts[0].trim_end().rsplit("\n\n").next().unwrap();
            let path = folder.join(paragraph.rsplit('`').nth(1).unwrap());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
    }
    outputs
}

#[test]
fn the_guide_leads_from_a_pass_to_a_figure() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let outputs = follow(&fs::read_to_string(root.join("docs/guide.md")).unwrap(), &root, folder.path());
    let [_, optimised, answer, ranking, _] = &outputs[..] else { panic!("{outputs:?}") };
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();

    assert_eq!(["Mul", "Shl", "Add"].map(|name| optimised.matches(name).count()), [0, 2, 1], "{optimised}");
    assert!(answer.starts_with("With son-shifts in place of son (it adds shift-adds):\n"), "{answer}");
    for words in ["compile time", "run time", "shift-adds fired", "in 3 of 3 programs", "of image-O2 (+"] {
        assert!(answer.split("\n\n").next().unwrap().contains(words), "{words}: {answer}");
    }
    assert!(ranking.contains("_start") && read("start.html").contains("shift-adds"), "{ranking}");
    assert!(read("results/figures/shifts.svg").contains("Shifts / Sea"));

    let (paper, numbers) = (read("paper.tex"), read("results/tables/numbers.tex"));
    let macros: Vec<&str> =
        paper.split(|c: char| !c.is_alphabetic()).filter(|word| word.starts_with("shore")).collect();
    assert!(!macros.is_empty() && macros.iter().all(|name| numbers.contains(&format!("{{\\{name}}}"))), "{numbers}");
    let figure = paper.split_once("includegraphics").unwrap().1.split(['{', '}']).nth(1).unwrap();
    assert!(fs::read(folder.path().join(figure).with_extension("pdf")).unwrap().starts_with(b"%PDF"));
}
