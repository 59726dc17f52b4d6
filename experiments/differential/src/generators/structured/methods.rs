//! Virtual calls whose targets optimisation can find, and methods small enough for an IR to inline.
//!
//! An object has a constant vtable, a number that changes, and a method of its own, as a closure has. Methods are called
//! through the vtable, through an array inside it, through that field, and through a table at an index that the vtable
//! holds. A method calls others only while its argument is positive, and passes on one less.

use super::Type::I32;
use super::{Edition, Generator};

const VTABLES: usize = 3;
/// How many functions there are of the type `$method`, and of each other type.
const METHODS: usize = 6;
const OTHERS: usize = 2;

pub(super) const TYPES: &str = "(rec
  (type $self (sub (struct (field (ref $vtable)) (field (mut i32)) (field (mut (ref null $method))) (field i8))))
  (type $method (func (param (ref null $self) i32) (result i32)))
  (type $pair (func (param (ref null $self) i32) (result i32 i64)))
  (type $maker (func (param (ref null $self) i32) (result (ref null $self))))
  (type $itable (array (ref null $method)))
  (type $vtable (struct (field (ref null $method)) (field (ref $pair)) (field (ref $maker)) (field anyref) (field i16))))
(type $subclass (sub $self (struct (field (ref $vtable)) (field (mut i32)) (field (mut (ref null $method))) (field i8))))
";

/// Where a call stands, which decides what it may name.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Function,
    Method,
}

impl Generator {
    /// The vtables, objects, table and methods. The table must come after the module's first.
    pub fn define_methods(&mut self) -> String {
        let mut text: String = String::new();
        for n in 0..VTABLES {
            let [first, second, third]: [String; 3] = [(); 3].map(|()| self.method_reference());
            let (pair, maker): (usize, usize) = (self.random.below(OTHERS), self.random.below(OTHERS));
            text += &format!(
                "(global $vtable{n} (ref $vtable) (struct.new $vtable {first} (ref.func $pair{pair}) \
                 (ref.func $maker{maker}) (array.new_fixed $itable 2 {second} {third}) (i32.const {})))\n",
                self.random.below(METHODS - 1)
            );
        }
        text += &format!("(global $constant (ref $self) {})\n", self.new_receiver("(i32.const 5)"));
        text += "(global $receiver (mut (ref null $self)) (global.get $constant))\n";
        // The last two slots are of the wrong type, and null.
        let names: String = (0..METHODS).map(|n| format!(" $method{n}")).collect();
        text += &format!("(table $dispatch {} funcref)\n", METHODS + 2);
        text += &format!("(elem (table $dispatch) (i32.const 0) func{names} $pair0)\n");
        for (kind, count) in [("method", METHODS), ("pair", OTHERS), ("maker", OTHERS)] {
            (0..count).for_each(|n| text += &self.method(kind, n));
        }
        text
    }

    fn method_reference(&mut self) -> String {
        if self.dares() {
            "(ref.null $method)".into()
        } else {
            format!("(ref.func $method{})", self.random.below(METHODS))
        }
    }

    fn new_receiver(&mut self, number: &str) -> String {
        let (class, vtable): (&str, usize) = (self.random.word("$self $subclass"), self.random.below(VTABLES));
        let (own, small): (String, usize) = (self.method_reference(), self.random.pick(&[1, 200, 300]));
        format!("(struct.new {class} (global.get $vtable{vtable}) {number} {own} (i32.const {small}))")
    }

    fn method(&mut self, kind: &str, n: usize) -> String {
        let count: usize = self.random.pick(&[0, 1, 1, 1, 2]);
        let body: String = (0..count).map(|_| self.method_statement(kind) + "\n").collect();
        let (results, values): (&str, String) = match kind {
            "method" => ("i32", self.method_value()),
            "pair" => ("i32 i64", format!("{} (i64.extend_i32_s {})", self.method_value(), self.method_value())),
            _ if self.random.percent(25) => ("(ref null $self)", "(local.get $self)".into()),
            _ => ("(ref null $self)", self.new_receiver("(local.get $n)")),
        };
        format!(
            "(func ${kind}{n} (type ${kind}) (param $self (ref null $self)) (param $n i32) (result {results}) \
             (local $x i32)\n{body}{values})\n"
        )
    }

    fn method_value(&mut self) -> String {
        let leaves: [&str; 7] = [
            "(local.get $n)",
            "(local.get $x)",
            "(struct.get $self 1 (local.get $self))",
            "(struct.get_s $self 3 (local.get $self))",
            "(ref.test (ref $subclass) (local.get $self))",
            "(global.get $gi32_0)",
            "(i32.load (i32.and (local.get $x) (i32.const 12)))",
        ];
        let [a, b]: [&str; 2] = [(); 2].map(|()| self.random.pick(&leaves));
        match self.random.below(3) {
            _ if self.dares() => format!("(i32.div_s {a} {b})"),
            0 => a.into(),
            _ => format!("(i32.{} {a} (i32.add {b} (i32.const 3)))", self.random.word("add xor mul sub")),
        }
    }

    fn method_statement(&mut self, kind: &str) -> String {
        let value: String = self.method_value();
        let further = |call: String| format!("(if (i32.gt_s (local.get $n) (i32.const 0)) (then {call}))");
        match self.random.below(14) {
            0 | 1 => format!("(struct.set $self 1 (local.get $self) {value})"),
            2 => format!("(global.set $gi32_{} {value})", self.random.below(2)),
            3 if self.dares() => format!("(i32.store (i32.shl (local.get $n) (i32.const 15)) {value})"),
            3 => format!("(i32.store (i32.const {}) {value})", self.random.pick(&[0, 4, 6])),
            4 => format!("(struct.set $self 2 (local.get $self) {})", self.method_reference()),
            5 => format!(
                "(loop (struct.set $self 1 (local.get $self) {value}) (br_if 0 (i32.le_s \
                 (local.tee $x (i32.add (i32.and (local.get $x) (i32.const 7)) (i32.const 1))) (local.get $n))))"
            ),
            6 => format!(
                "(block (block (block (br_table 0 1 2 1 (local.get $n))) (local.set $x {value})) (global.set $gi32_1 (local.get $x)))"
            ),
            7 if kind == "method" => format!("(if (i32.and {value} (i32.const 1)) (then (return (local.get $n))))"),
            8 | 9 if self.exception_weight > 0 => match self.random.percent(85) {
                true => format!("(if (i32.and {value} (i32.const 1)) (then (throw $t1 (local.get $n))))"),
                false => "(throw $t0)".into(),
            },
            10 if self.exception_weight > 0 => {
                let call: String = format!("(local.set $x {})", self.method_call("call", Place::Method));
                further(match self.edition {
                    Edition::Legacy => format!("try {call} catch $t1 (local.set $x) end"),
                    _ => format!("(local.set $x (block (result i32) (try_table (catch $t1 0) {call}) (local.get $x)))"),
                })
            }
            11 if kind == "method" => further(self.method_call("return_call", Place::Method)),
            12 => "(global.set $receiver (local.get $self))".into(),
            _ => further(format!("(local.set $x {})", self.method_call("call", Place::Method))),
        }
    }

    /// The receiver, which is in `$self`, and the argument.
    fn method_arguments(&mut self, place: Place) -> String {
        match place {
            Place::Method => "(local.get $self) (i32.sub (local.get $n) (i32.const 1))".into(),
            Place::Function => format!("(local.get $self) (i32.and {} (i32.const 3))", self.leaf(I32)),
        }
    }

    /// A call of a function of the type `$method`.
    fn method_call(&mut self, verb: &str, place: Place) -> String {
        const VTABLE: &str = "(struct.get $self 0 (local.get $self))";
        let arguments: String = self.method_arguments(place);
        let choices: usize = if self.dares() { 4 } else { 2 };
        let offset: usize = self.random.below(choices);
        let target: String = match self.random.below(8) {
            0 => return format!("({verb} $method{} {arguments})", self.random.below(METHODS)),
            1 | 2 => {
                let index: String = format!("(i32.add (struct.get_u $vtable 4 {VTABLE}) (i32.const {offset}))");
                return format!("({verb}_indirect $dispatch (type $method) {arguments} {index})");
            }
            3 => format!(
                "(array.get $itable (ref.cast (ref $itable) (struct.get $vtable 3 {VTABLE})) (i32.const {offset}))"
            ),
            4 | 5 => "(struct.get $self 2 (local.get $self))".into(),
            _ => format!("(struct.get $vtable 0 {VTABLE})"),
        };
        format!("({verb}_ref $method {arguments} {target})")
    }

    /// Gives `$self` an object.
    pub fn choose_receiver(&mut self) -> String {
        let number: String = self.leaf(I32);
        let object: String = match self.random.below(10) {
            0 => "(global.get $receiver)".into(),
            1 => "(global.get $constant)".into(),
            2 => format!(
                "(if (result (ref $self)) {} (then (global.get $constant)) (else (global.get $constant)))",
                self.condition()
            ),
            _ => self.new_receiver(&number),
        };
        format!("(local.set $self {object})")
    }

    pub fn dispatch_statement(&mut self) -> String {
        let through_vtable = |this: &mut Self, kind: &str, field: usize| {
            let arguments: String = this.method_arguments(Place::Function);
            format!(
                "(call_ref ${kind} {arguments} (struct.get $vtable {field} (struct.get $self 0 (local.get $self))))"
            )
        };
        let receiver: String = if self.random.percent(40) { self.choose_receiver() } else { String::new() };
        let variable: String = self.variable(I32);
        let statement: String = match self.random.below(12) {
            0 => format!("{} (global.set $gi64_0) (local.set {variable})", through_vtable(self, "pair", 1)),
            1 | 2 => format!("(local.set $self {})", through_vtable(self, "maker", 2)),
            3 => format!("(local.set {variable} (struct.get $self 1 (local.get $self)))"),
            4 if self.random.percent(15) => format!("(table.set $dispatch (i32.const 1) {})", self.method_reference()),
            5 if self.function.signature.results == [I32] => {
                format!("(if {} (then {}))", self.condition(), self.method_call("return_call", Place::Function))
            }
            _ => format!("(local.set {variable} {})", self.method_call("call", Place::Function)),
        };
        format!("(block {receiver} {statement})")
    }
}
