//! The loops as a module. Each sweep is an export, which ends at its first trap; the next export digests the arrays.

use super::{ARRAYS, Expression, FUEL, Generator, LOCALS, NUMBERS, SWEEPS, Statement, Sweep};
use crate::random::Random;

/// Where a function finds its arrays.
#[derive(Clone, Copy)]
enum Home {
    Parameters,
    Globals,
    Fields,
}

struct Writer {
    random: Random,
    /// The type of all numbers. Dart counts in 64 bits.
    ty: &'static str,
    is_packed: bool,
    home: Home,
}

pub fn module(seed: u64) -> String {
    let mut generator: Generator = Generator { random: Random::new(seed), counters: Vec::new() };
    let (body, mut random): (Vec<Statement>, Random) = (generator.function(), generator.random);
    let home: Home = random.pick(&[Home::Parameters, Home::Parameters, Home::Globals, Home::Fields]);
    let mut writer: Writer = Writer { ty: random.word("i32 i32 i32 i64"), is_packed: random.percent(25), home, random };
    let (ty, element, get): (&str, &str, &str) = (writer.ty, if writer.is_packed { "i8" } else { "i32" }, writer.get());
    let each_array = |text: &str| ARRAYS.map(|(name, _)| text.replace('#', name)).concat();
    let parameters: String = NUMBERS.map(|(name, _)| format!(" (param ${name} {ty})")).concat();
    let mut text: String = format!(
        "(module\n(type $t (array (mut {element})))\n(type $s (struct{}))\n(tag $late)\n{}\
         (global $fuel (mut i32) (i32.const 0))\n(global $seen (export \"seen\") (mut {ty}) ({ty}.const 0))\n\
         (func $make (param $n i32) (result (ref $t)) (local $new (ref $t))\n\
         (local.set $new (array.new $t (i32.const 3) (local.get $n)))\n\
         (if (i32.gt_u (local.get $n) (i32.const 5)) (then (array.fill $t (local.get $new) (i32.const 2) (i32.const 4) (i32.const 3))))\n\
         (local.get $new))\n\
         (func $digest (param $a (ref null $t)) (result i32) (local $i i32) (local $sum i32)\n\
         (if (ref.is_null (local.get $a)) (then (return (i32.const 0))))\n\
         (loop $again (if (i32.lt_u (local.get $i) (array.len (local.get $a))) (then\n\
         (local.set $sum (i32.add (i32.mul (local.get $sum) (i32.const 33)) ({get} $t (local.get $a) (local.get $i))))\n\
         (local.set $i (i32.add (local.get $i) (i32.const 1))) (br $again))))\n(local.get $sum))\n\
         (func $show (result i32 i32 i32){})\n\
         (func $tick (if (i32.eqz (i32.and (global.get $fuel) (i32.const 7))) (then (throw $late))))\n\
         (table funcref (elem $tick))\n\
         (func $walk (param $o (ref null $s)){}{parameters} (result {ty}){}\n(block $after_all\n{})\n{})\n",
        each_array(" (field $# (mut (ref null $t)))"),
        each_array("(global $# (mut (ref null $t)) (ref.null $t))\n"),
        each_array(" (call $digest (global.get $#))"),
        each_array(" (param $# (ref null $t))"),
        LOCALS.map(|name| format!(" (local ${name} {ty})")).concat(),
        writer.statements(&body),
        LOCALS.iter().fold(format!("({ty}.const 0)"), |all, name| {
            format!("({ty}.add ({ty}.mul {all} ({ty}.const 33)) (local.get ${name}))")
        }),
    );
    for (number, sweep) in SWEEPS.into_iter().chain([Sweep("flag", 0, 1, 2)]).enumerate() {
        text += &writer.sweep(number, sweep);
    }
    text + ")\n"
}

impl Writer {
    fn get(&self) -> &'static str {
        if self.is_packed { "array.get_u" } else { "array.get" }
    }

    /// The sweep of `flag` passes null for an array.
    fn sweep(&mut self, number: usize, Sweep(moved, start, step, calls): Sweep) -> String {
        let ty: &str = self.ty;
        let argument = |(name, first): (&str, i32)| match name == moved {
            true => format!("({ty}.add ({ty}.const {start}) ({ty}.mul (local.get $call) ({ty}.const {step})))"),
            false => format!("({ty}.const {first})"),
        };
        let make = |array: (&str, i32)| match (moved, array.0) {
            ("flag", "c") => "(global.set $c (ref.null $t))\n".into(),
            (_, name) => format!("(global.set ${name} (call $make {}))\n", self.narrow(argument(array))),
        };
        let arrays: String = ARRAYS.map(|(name, _)| format!(" (global.get ${name})")).concat();
        format!(
            "(func (export \"sweep{number}\") (local $call {ty})\n(loop $again\n(global.set $fuel (i32.const {FUEL}))\n{}\
             (global.set $seen ({ty}.add ({ty}.mul (global.get $seen) ({ty}.const 31))\n\
             (call $walk (struct.new $s{arrays}){arrays} {})))\n\
             (br_if $again ({ty}.lt_s (local.tee $call ({ty}.add (local.get $call) ({ty}.const 1))) ({ty}.const {calls})))))\n\
             (export \"sweep{number}+\" (func $show))\n",
            ARRAYS.map(make).concat(),
            NUMBERS.map(argument).join(" "),
        )
    }

    fn narrow(&self, number: String) -> String {
        if self.ty == "i32" { number } else { format!("(i32.wrap_i64 {number})") }
    }

    fn widen(&self, number: String) -> String {
        if self.ty == "i32" { number } else { format!("(i64.extend_i32_u {number})") }
    }

    fn array(&self, name: &str) -> String {
        match self.home {
            Home::Parameters => format!("(local.get ${name})"),
            Home::Globals => format!("(global.get ${name})"),
            Home::Fields => format!("(struct.get $s ${name} (local.get $o))"),
        }
    }

    fn expression(&mut self, expression: &Expression) -> String {
        let ty: &str = self.ty;
        let (left, operator, right, sign): (&Expression, &str, &Expression, &str) = match expression {
            Expression::Constant(constant) => return format!("({ty}.const {constant})"),
            Expression::Variable(name) => return format!("(local.get ${name})"),
            Expression::Length(array) => return self.widen(format!("(array.len {})", self.array(array))),
            Expression::Element(array, index) => {
                let index: String = self.expression(index);
                return self.widen(format!("({} $t {} {})", self.get(), self.array(array), self.narrow(index)));
            }
            Expression::Binary(left, operator, right) => (left, operator, right, "s"),
            Expression::Unsigned(left, operator, right) => (left, operator, right, "u"),
        };
        let (left, right): (String, String) = (self.expression(left), self.expression(right));
        let names =
            "+ add,- sub,* mul,% rem_#,& and,<< shl,>> shr_#,== eq,!= ne,< lt_#,<= le_#,> gt_#,>= ge_#".split(',');
        match names.filter_map(|pair| pair.split_once(' ')).find(|pair| pair.0 == operator) {
            Some((_, name)) => format!("({ty}.{} {left} {right})", name.replace('#', sign)),
            None if operator == "min" => format!("(select {left} {right} ({ty}.lt_s {left} {right}))"),
            None if operator == "max" => format!("(select {left} {right} ({ty}.gt_s {left} {right}))"),
            None => match self.random.below(3) {
                0 => format!("(i32.and {left} {right})"),
                1 => format!("(select {right} (i32.const 0) {left})"),
                _ => format!("(if (result i32) {left} (then {right}) (else (i32.const 0)))"),
            },
        }
    }

    fn statements(&mut self, statements: &[Statement]) -> String {
        statements.iter().map(|statement| self.statement(statement) + "\n").collect()
    }

    fn statement(&mut self, statement: &Statement) -> String {
        match statement {
            Statement::Set(name, value) => format!("(local.set ${name} {})", self.expression(value)),
            Statement::Store(array, index, value) => {
                let [index, value] = [index, value].map(|operand| self.expression(operand));
                format!("(array.set $t {} {} {})", self.array(array), self.narrow(index), self.narrow(value))
            }
            Statement::If(condition, then, otherwise) => {
                let condition: String = self.expression(condition);
                format!("(if {condition} (then\n{}) (else\n{}))", self.statements(then), self.statements(otherwise))
            }
            Statement::Break(counter) => format!("(br $after_{counter})"),
            Statement::Continue(counter) => format!("(br $next_{counter})"),
            Statement::Return => "(br $after_all)".into(),
            Statement::Shrink(name) => {
                let shorter: String =
                    format!("(call $make (i32.shr_u (array.len {}) (i32.const 1)))", self.array(name));
                match self.home {
                    Home::Parameters => format!("(local.set ${name} {shorter})"),
                    Home::Globals => format!("(global.set ${name} {shorter})"),
                    Home::Fields => format!("(struct.set $s ${name} (local.get $o) {shorter})"),
                }
            }
            Statement::Call(counter) => {
                format!("(try_table (catch_all $after_{counter}) (call_indirect (i32.const 0)))")
            }
            Statement::Burn(counter) => format!(
                "(global.set $fuel (i32.sub (global.get $fuel) (i32.const 1)))\n\
                 (br_if $after_{counter} (i32.lt_s (global.get $fuel) (i32.const 0)))"
            ),
            Statement::Loop { counter, condition, tests_first, body, next } => {
                let body: String =
                    format!("(block $next_{counter}\n{})\n{}", self.statements(body), self.statements(next));
                let condition: String = self.expression(condition);
                let leave: String = format!("(br_if $after_{counter} (i32.eqz {condition}))\n");
                let again: String = match (tests_first, self.random.percent(50)) {
                    (true, true) => format!("(loop $again\n{leave}{body}(br $again))"),
                    (true, false) => format!("{leave}(loop $again\n{body}(br_if $again {condition}))"),
                    (false, _) => format!("(loop $again\n{body}(br_if $again {condition}))"),
                };
                format!("(block $after_{counter}\n{again})")
            }
        }
    }
}
