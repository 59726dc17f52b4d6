//! Bad input gets one line that names the cause.

use shoreline::{Error, Pipeline, Store};

use crate::engine;

fn refusal(source: impl AsRef<[u8]>) -> Error {
    let error = engine("cfg").compile(source.as_ref()).unwrap_err();
    assert_eq!(error.to_string().lines().count(), 1, "{error}");
    error
}

#[test]
fn a_missing_feature_is_named() {
    for (feature, source) in [
        ("wide arithmetic", "(func unreachable i64.add128 drop drop)"),
        ("custom page sizes", "(memory 1 (pagesize 1))"),
        ("memory control", "(memory 1) (func unreachable memory.discard)"),
        ("shared-everything threads", "(global (shared i32) (i32.const 0))"),
        ("components", ";; A comment\n(component $c (core module))"),
        ("components", "(component)"),
        ("components", "\0asm\x0d\0\x01\0"),
    ] {
        assert!(matches!(refusal(source), Error::Unsupported(cause) if cause.starts_with(feature)), "{source}");
    }
}

#[test]
fn every_truncation_inside_a_section_is_named() {
    // A header, and a type section that says `[i32 i32] -> [i32]`.
    let binary = b"\0asm\x01\0\0\0\x01\x07\x01\x60\x02\x7f\x7f\x01\x7f";
    engine("cfg").compile(binary).unwrap();
    for len in (0..binary.len()).filter(|&len| len != 8) {
        assert!(matches!(refusal(&binary[..len]), Error::Invalid(cause) if cause.starts_with("truncated")), "{len}");
    }
}

#[test]
fn an_invalid_module_says_where() {
    assert!(refusal("(func) (func i32.add)").to_string().ends_with("in function 1"));
    assert!(refusal("(module\n  (fun))").to_string().contains("line 2, column 4"));
    assert!(matches!(refusal(r#"(func (export "a\nb") (export "a\nb"))"#), Error::Invalid(_)));
    assert!(refusal(r#"(func i32.add) (data (i32.const 0) "a")"#).to_string().contains("unknown memory"));
    let code_after_data = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x0b\x01\0\x0a\x04\x01\x02\0\x0b";
    assert!(refusal(code_after_data).to_string().contains("out of order"));
    assert!(matches!(refusal(b"\x7fELF\xff"), Error::Invalid(_)));
    assert!(matches!(refusal(b"\0\0\0\0\0\0\0\0"), Error::Invalid(_)));
}

#[test]
fn size_limits_are_named() {
    assert!(matches!(refusal(format!("(func (local{}))", " i32".repeat(50_001))), Error::Limit(_)));
    // Each of these ends merges the locals of all the `if`s inside it.
    let depth = 3_000;
    let ifs: String = (1..=depth).map(|local| format!("local.get 0 if local.get 0 local.set {local} ")).collect();
    let reads: String = (1..=depth).map(|local| format!("local.get {local} drop ")).collect();
    let nest = format!("(func (param i32) (local{}) {ifs} {} {reads})", " i32".repeat(depth), "end ".repeat(depth));
    assert!(matches!(refusal(nest), Error::Limit(cause) if cause.contains("4000000 phis")));
    for source in ["(table 10000001 funcref)", "(table i64 0x100000001 funcref)", "(memory i64 0x1000000000000)"] {
        let module = engine("cfg").compile(source.as_bytes()).unwrap();
        assert!(matches!(Store::new().instantiate(&module), Err(Error::Limit(_))), "{source}");
    }
}

#[test]
fn an_import_that_is_missing_or_wrong_is_named() {
    let link = |text: &str| {
        Store::new().instantiate(&engine("cfg").compile(text.as_bytes()).unwrap()).unwrap_err().to_string()
    };
    assert_eq!(link(r#"(import "env" "f" (func (param i32)))"#), "unknown import `env.f`, a function [i32] -> []");
    assert!(link(r#"(import "bench" "start" (memory 1))"#).starts_with("incompatible import type for `bench.start`"));
    let threaded =
        r#"(import "env" "memory" (memory 1 1 shared)) (import "wasi" "thread-spawn" (func (param i32) (result i32)))"#;
    assert!(link(threaded).starts_with("spawning threads is not supported"));
}

#[test]
fn a_mistyped_name_gets_the_nearest() {
    assert!(Pipeline::named("cgf").unwrap_err().to_string().contains("`cfg`"));
    assert!(Pipeline::default().set("host", "false").unwrap_err().to_string().contains("`hoist`"));
    assert!(Pipeline::default().set("hoist", "no").unwrap_err().to_string().contains("false or true"));
}
