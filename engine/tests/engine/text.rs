//! Writing the IRs by hand: what is accepted, and the line and cause of what is not.

use shoreline::{DumpFormat, Error};

use crate::engine;

const HEADER: &str = "function (a: i32, w: i64, t: tagged) -> i32\n";

/// In `body`, `|` ends a line. The header is line 1.
fn assert_refused(pipeline: &str, body: &str, expected_line: usize, cause: &str) {
    match engine(pipeline).optimise_text(&(HEADER.to_string() + &body.replace('|', "\n"))) {
        Err(Error::Ir { line, message }) if line == expected_line && message.contains(cause) => {}
        other => panic!("{body} on {pipeline} gave {other:?}"),
    }
}

#[test]
fn a_malformed_line_is_refused_by_both() {
    for (body, line, cause) in [
        ("x = Mull.i32 a, a", 2, "did you mean `Mul`?"),
        ("x = Add a, a", 2, "one of .i32, .i64"),
        ("x = Add.f32 a, a", 2, "one of .i32, .i64"),
        ("x = Add.i32 a a", 2, "expected the end of the line, but found `a`"),
        ("x = Add.i32 a,", 2, "expected a name, but the line ends"),
        ("x = Add.i32 a", 2, "takes 2 values, and has 1"),
        ("x = Add.i32 a, w", 2, "input 2 of `Add.i32` must be i32"),
        ("|x = Add.i32 a, y", 3, "`y` is not defined"),
        ("x = Clz.i32 a|x = Ctz.i32 a", 3, "`x` is already defined on line 2"),
        ("x = Add.i32 a, 4294967296", 2, "a number that fits i32"),
        ("x = Const.f32[1e39]", 2, "a number that fits f32"),
        ("x = Param.i32[1]", 2, "parameters do not include"),
        ("x = Load.i32 a", 2, "needs parameters in brackets"),
        ("x = Load.f64[U8] a", 2, "its width does not suit its type"),
        ("x = LoadField.i32[U32 +0 class 64] t", 2, "a class from 0 to 63"),
        ("Store[U64] a, a", 2, "cannot store a value of type i32"),
        ("x = Bitcast.i32.f64 a", 2, "differ in size"),
        ("x = Allocate[24]", 2, "not a multiple of 16"),
        ("x = CheckInt32 t, a", 2, "must be a frame state"),
        ("CallHelper[1 Throwing]", 2, "takes 1 or more values"),
        ("Call[0] 1", 2, "a constant with its type"),
        ("s = FrameState s", 2, "`s` depends on itself"),
        ("x = LoadField.i32[U32 +0 class 2]@0 t", 2, "there is no `contract 0`"),
        ("contract 0 gives any|x = LoadField.i32[U32 +0 class 2]@0 t", 3, "`contract 0` does not suit"),
        ("contract 0 needs 3", 2, "there is no `type 3` above this line"),
        ("contract 1 needs cell", 2, "expected `0`"),
        ("contract 0|x = Add.i32@0 a, a", 3, "`Add.i32` cannot have a contract"),
        ("x = Cast.i32[Merged] a", 2, "takes 2 values, and has 1"),
        ("x = Cast.i32[LtS holds left] a, w", 2, "must be i32"),
        ("Switch[1] a", 2, "there is no `table 1`"),
        ("x = VSplat[U8] a", 2, "there is no `VSplat.v128[U8]`"),
        ("x = VSplat[F32] a", 2, "must be f32"),
        ("x = VExtract.i32[I32 4] Const.v128[0]", 2, "a lane from 0 to 3"),
        ("x = VExtract.i64[I32 0] Const.v128[0]", 2, "is not of type i64"),
        ("x = VAnyTrue Const.v128[1]", 2, "there is no `vector 1`"),
        ("vector 1 0x5|vector 2 0x05", 3, "the bits of `vector 1`"),
        ("Return w", 2, "must return one i32"),
        ("control = Clz.i32 a", 2, "is a keyword"),
    ] {
        ["son", "cfg"].into_iter().for_each(|pipeline| assert_refused(pipeline, body, line, cause));
    }
}

#[test]
fn blocks_that_break_the_contract_are_refused() {
    for (body, line, cause) in [
        ("", 1, "no body"),
        ("x = Clz.i32 a", 2, "does not end with"),
        ("Return a|Return a", 3, "comes after the end"),
        ("Branch a -> one|one:|Return a", 2, "needs 2 labels"),
        ("Catch -> [one, one]|one:|Return a", 2, "must directly follow a `Call`"),
        ("Goto -> nowhere", 2, "no block is labelled `nowhere`"),
        ("top:|Goto -> top", 3, "the first block"),
        ("Return a|lost:|Return a", 3, "no block above `lost`"),
        ("x = Clz.i32 y|y = Clz.i32 x|Return y", 2, "`y` does not dominate"),
        ("Branch a -> [one, two]|one:|x = Clz.i32 a|Goto -> two|two:|Return x", 7, "`x` does not dominate"),
        ("Branch a -> [two, two]|two:|x = Phi.i32 a|Return x", 4, "one input for each edge"),
        ("Goto -> two|two: from [two]|Return a", 3, "`from` must list"),
        ("Branch a -> [one, two]|one:|Goto -> two|two:|Goto -> one", 5, "a second way into the loop `one`"),
        ("Goto -> one|one:|Branch a -> [one, one]", 3, "one entry and then one back edge"),
        ("Return a control start", 2, "belongs to the sea's text"),
    ] {
        assert_refused("cfg", body, line, cause);
    }
}

#[test]
fn a_sea_that_cannot_be_scheduled_is_refused() {
    let fork = "b = Branch a control start|y = Proj[0] control b|n = Proj[1] control b|";
    let divide = "p = DivU.i32 a, a control y|q = DivU.i32 a, a control n|";
    for (body, line, cause) in [
        ("", 1, "`start`"),
        ("Return a", 2, "takes 1 inputs after `control`"),
        ("x = Load.i32[U32] a control start", 2, "after `memory`"),
        ("x = Load.i32[U32] a memory a control start", 2, "`a` gives no memory"),
        ("Return a control a", 2, "`a` gives no control"),
        ("x = DivU.i32 a, a control start", 2, "control stops at `x`"),
        ("Return a control start|Return 0 control start", 3, "both to"),
        ("b = Branch a control start|y = Proj[0] control b|Return a control y", 2, "a `Proj` for each"),
        ("Catch control start", 2, "must be a `Call` or `CallIndirect`"),
        ("x = Phi.i32 a control start", 2, "must be a `Region` or `Loop`"),
        ("x = Clz.i32 x|Return x control start", 2, "`x` depends on itself"),
        ("Return a control start|End", 3, "each exit"),
        (&format!("{fork}{divide}r = Region control p, q|Return p control r"), 8, "`p` does not dominate"),
        (&format!("{fork}{divide}x = Add.i32 p, q|Return a control p|Return a control q"), 7, "no place has all"),
        (&format!("{fork}l = Loop control y, n|Return a control l"), 5, "back edge of `l`"),
        (
            &format!("{fork}r = Region control y, n|x = Phi.i32 a, dead control r|Return x control r"),
            6,
            "its edge is not",
        ),
        ("top:|Return a", 2, "belongs to the CFG's text"),
    ] {
        assert_refused("son", body, line, cause);
    }
}

#[test]
fn text_past_a_limit_is_refused() {
    let states = |count: usize, inputs: &str| -> String {
        let state = |n: usize| format!("|s{} = FrameState {}", n + 1, inputs.replace('#', &format!("s{n}")));
        "s0 = FrameState".to_string() + &(0..count).map(state).collect::<String>()
    };
    assert_refused("son", &states(5000, "#"), 603, "nests more than 600 deep");
    assert_refused("cfg", &states(60, "#, #"), 18, "more than 100000 parts");
    assert_refused("cfg", &"Goto|".repeat(250_000), 249_999, "more than 250000 operations");
}

#[test]
fn a_file_is_read_as_editors_save_it() {
    let clean = "== a; b\nfunction (a: i32) -> i32\n  x = Mul.i32 a, 8 ; eight\n  Return x\n";
    let expected = engine("cfg").optimise_text(clean).unwrap();
    assert!(expected.starts_with("== a; b\nfunction (i32) -> i32\n") && expected.contains("Shl"), "{expected}");
    for saved in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("  ", "\t").replace('\n', " \n\n"),
        clean.replace(", ", ",\u{a0}").trim_end().into(),
    ] {
        assert_eq!(engine("cfg").optimise_text(&saved).unwrap(), expected, "{saved:?}");
    }
}

#[test]
fn what_is_dumped_can_be_optimised_function_by_function() {
    let module = br#"(func (export "f") (param i32) (result i32) (i32.mul (local.get 0) (i32.const 8)))
                     (func (export "g") (param i32) (result i32) (i32.div_s (i32.const 9) (local.get 0)))"#;
    for ir in ["son", "cfg"] {
        let built = engine(&format!("{ir}-noopt")).dump(module, None, DumpFormat::Ir).unwrap();
        assert!(built.contains("Mul") && built.contains("DivS"), "{built}");
        let optimised = engine(ir).optimise_text(&built).unwrap();
        let (f, g) = optimised.split_once("== g: build\n").unwrap();
        assert!(f.contains("Shl") && g.contains("QuotientS"), "{optimised}");
    }
    assert!(matches!(engine("hybrid").optimise_text(HEADER), Err(Error::Pipeline(_))));
}

#[test]
fn the_manual_has_one_function_in_each_text() {
    let manual = include_str!("../../../docs/ir-text.md");
    let examples: Vec<&str> = manual.split("```text\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert_eq!(examples.len(), 2);
    for (ir, example) in ["cfg", "son"].into_iter().zip(examples) {
        let optimised = engine(ir).optimise_text(example).unwrap();
        assert!(example.contains("TrapIf") && !optimised.contains("TrapIf"), "{optimised}");
    }
}
