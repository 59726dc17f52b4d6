//! `shore run --perf-map`.

use std::fs;
use std::ops::Range;
use std::process::{Command, Stdio};

use crate::Folder;

/// The addresses and the name of each line of the map that a run leaves, and its standard error.
fn map_of(folder: &Folder, line: &str) -> (Vec<(Range<u64>, String)>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shore"));
    command.args(["run", "--perf-map"]).args(line.split(' ')).current_dir(&folder.0);
    let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let path = format!("/tmp/perf-{}.map", child.id());
    let errors = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let entry = |line: &str| {
        let [start, size, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let [start, size] = [start, size].map(|number| u64::from_str_radix(number, 16).unwrap());
        (start..start + size, name.to_owned())
    };
    (map.lines().map(entry).collect(), errors)
}

#[test]
fn all_of_a_modules_code_is_named_even_if_it_traps() {
    let module = r#"(import "bench" "start" (func)) (func $_Z1fi) (func) (func (export "a\nb")) (func (export "_start") unreachable)"#;
    let (map, errors) = map_of(&Folder::with("m.wat", module), "--pipeline cfg m.wat");
    let names: Vec<_> = map.iter().map(|(_, name)| name.strip_suffix(" [cfg, top tier]").unwrap()).collect();
    assert_eq!(names, ["glue", "f(int)", "function 2", "a b", "_start", "glue"]);
    assert!(errors.contains("unreachable") && map.windows(2).all(|pair| pair[0].0.end == pair[1].0.start));
}

#[test]
fn each_compilation_of_a_script_has_its_own_addresses_and_its_tier() {
    let folder = Folder::with("s.js", crate::compare::SCRIPT);
    let (mut map, trace) = map_of(&folder, "--mid-tier cfg-maglev --trace-tiers s.js");
    assert_eq!(map.len(), trace.matches("compiled by").count());
    assert!(map.iter().all(|(range, _)| trace.contains(&format!(
        "{} bytes at {:#x}",
        range.end - range.start,
        range.start
    ))));
    for tier in ["[cfg-maglev, mid tier]", "[son, top tier]"] {
        assert!(
            map.iter().any(|(_, name)| name.starts_with("spin (") && name.ends_with(&format!("in s.js {tier}"))),
            "{map:?}"
        );
    }
    map.sort_by_key(|(range, _)| range.start);
    assert!(map.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start));
}
