//! The formats of `Engine::dump`.

use shoreline::{DumpFormat, Error};

use crate::engine;

const MODULE: &str = r#"(memory 1) (func (export "other"))
  (func (export "say \"hi\"\\") (param i32)
    (loop (i32.store (local.get 0) (i32.const 7)) (br_if 0 (local.tee 0 (i32.load offset=4 (local.get 0))))))"#;

fn dump(pipeline: &str, format: DumpFormat) -> String {
    engine(pipeline).dump(MODULE.as_bytes(), Some("1"), format).unwrap()
}

#[test]
fn text_goes_from_bytecode_to_machine_code() {
    for pipeline in ["son", "cfg"] {
        let text = dump(pipeline, DumpFormat::Text);
        let titles: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("== say \"hi\"\\: ")).collect();
        assert_eq!((&titles[..2], titles.last()), (&["bytecode", "build"][..], Some(&"machine code")));
        assert!(text.ends_with(&dump(pipeline, DumpFormat::Asm)) && text.contains("ret"));
    }
}

#[test]
fn dot_escapes_names() {
    for pipeline in ["son", "cfg"] {
        let dot = dump(pipeline, DumpFormat::Dot);
        assert!(dot.starts_with("digraph {") && dot.contains(r#"label = "say \"hi\"\\: build""#), "{dot}");
    }
}

#[test]
fn a_function_is_found_by_name_or_index() {
    let asm = |function| engine("cfg").dump(MODULE.as_bytes(), function, DumpFormat::Asm);
    assert_eq!(asm(Some("other")).unwrap() + &asm(Some("1")).unwrap(), asm(None).unwrap());
    assert!(matches!(asm(Some("2")), Err(Error::Export(_))));
}
