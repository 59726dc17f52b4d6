//! The loops as a script, with one statement or brace on each line.
//!
//! The first index out of bounds changes how a function is compiled from then on. So each function gets one sweep.

use super::{ARRAYS, Expression, FUEL, Generator, LOCALS, NUMBERS, SWEEPS, Statement, Sweep};
use crate::random::Random;

const FUNCTIONS: usize = 4;
/// Enough calls for a function to be compiled.
const WARM_UP: usize = 12;

const PRELUDE: &str = "var hash = 0, fuel = 0, ga, gb, gc;
function stir(v) { hash = Math.imul(hash, 31) + (v === undefined ? 7 : v !== v ? 9 : v % 1000003) | 0; }
function make(Kind, n) { var list = []; while (list.length < n) list.push(list.length * 5 & 7); return Kind.from(list); }
function tick() { if ((fuel & 7) === 0) throw 1; }
function show(list) { if (list) for (var key in list) stir(list[key]); }
function shrink(list) { if (list.pop) list.pop(); return list.pop ? list : list.subarray(1); }
";

/// What replaces an array or a number in the last calls.
const STRANGERS: &str =
    "c=null c=undefined b={} c='shoreline' b=make(Int8Array,30) k=1.5 n=6.5 n=NaN n=Infinity k='1' s=0.5 m=-0";

pub fn program(seed: u64) -> String {
    let mut generator: Generator = Generator { random: Random::new(seed), counters: Vec::new() };
    let mut text: String = PRELUDE.into();
    let names: String = ARRAYS.iter().chain(&NUMBERS).map(|(name, _)| *name).collect::<Vec<&str>>().join(", ");
    for number in 0..FUNCTIONS {
        let body: Vec<Statement> = generator.function();
        let random: &mut Random = &mut generator.random;
        // The arrays are parameters, globals or fields.
        let home: &str = random.pick(&["", "", "g", "o."]);
        let (locals, body): (String, String) =
            (LOCALS.map(|name| format!("{name} = 0")).join(", "), statements(&body, home));
        text += &format!(
            "function walk{number}(o, {names}) {{\nvar {locals};\nafter_all: {{\n{body}}}\nreturn [{}];\n}}\n",
            LOCALS.join(", ")
        );
        let kind: &str = random.word("Array Array Int32Array Uint8Array Float64Array");
        let Sweep(moved, start, step, calls) = random.pick(&SWEEPS);
        let value = |(name, first): (&str, i32)| match name == moved {
            true => format!("{start} + {step} * Math.max(call, 0)"),
            false => first.to_string(),
        };
        let arrays: String =
            ARRAYS.map(|array| format!("var {} = make({kind}, {});\n", array.0, value(array))).concat();
        let numbers: String = NUMBERS.map(|number| format!("var {} = {};\n", number.0, value(number))).concat();
        let first_stranger: i32 = if random.percent(25) { 1 } else { calls };
        text += &format!(
            "for (var call = -{WARM_UP}; call < {calls} + 2; call++) {{\n{arrays}{numbers}\
             if (call >= {first_stranger}) {{\n{};\nflag = call & 1;\n}}\n\
             ga = a, gb = b, gc = c, fuel = {FUEL};\n\
             try {{ show(walk{number}({{ a, b, c }}, {names})); }} catch (e) {{ stir(5); }}\n\
             if (call >= 0) [a, b, c].forEach(show);\n}}\nconsole.log({number}, hash);\n",
            random.word(STRANGERS),
        );
    }
    text
}

fn expression(written: &Expression, home: &str) -> String {
    match written {
        Expression::Constant(constant) => format!("({constant})"),
        Expression::Variable(name) => (*name).into(),
        Expression::Length(array) => format!("{home}{array}.length"),
        Expression::Element(array, index) => format!("{home}{array}[{}]", expression(index, home)),
        Expression::Binary(left, name @ ("min" | "max"), right) => {
            format!("Math.{name}({}, {})", expression(left, home), expression(right, home))
        }
        Expression::Binary(left, operator, right) | Expression::Unsigned(left, operator, right) => {
            format!("({} {operator} {})", expression(left, home), expression(right, home))
        }
    }
}

fn statements(all: &[Statement], home: &str) -> String {
    all.iter().map(|one| statement(one, home) + "\n").collect()
}

fn statement(written: &Statement, home: &str) -> String {
    let (value, block) = (|it: &Expression| expression(it, home), |it: &[Statement]| statements(it, home));
    match written {
        Statement::Set(name, new) => format!("{name} = {};", value(new)),
        Statement::Store(array, index, new) => format!("{home}{array}[{}] = {};", value(index), value(new)),
        Statement::If(condition, then, otherwise) => {
            format!("if ({}) {{\n{}}} else {{\n{}}}", value(condition), block(then), block(otherwise))
        }
        Statement::Break(counter) => format!("break after_{counter};"),
        Statement::Continue(counter) => format!("break next_{counter};"),
        Statement::Return => "break after_all;".into(),
        Statement::Shrink(array) => format!("{home}{array} = shrink({home}{array});"),
        Statement::Call(counter) => format!("try {{ tick(); }} catch (e) {{ break after_{counter}; }}"),
        Statement::Burn(counter) => format!("if (--fuel < 0) break after_{counter};"),
        Statement::Loop { counter, condition, tests_first, body, next } => {
            let body: String = format!("{{\nnext_{counter}: {{\n{}}}\n{}}}", block(body), block(next));
            match tests_first {
                true => format!("after_{counter}: while ({}) {body}", value(condition)),
                false => format!("after_{counter}: do {body} while ({});", value(condition)),
            }
        }
    }
}
