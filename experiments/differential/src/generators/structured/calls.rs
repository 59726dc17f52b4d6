//! Calls: direct, through the table, through references, and in tail position.

use super::Type::{self, Reference};
use super::{Generator, Signature, list};

/// How often functions may call themselves in tail position, between two exported calls.
pub(super) const FUEL: usize = 4;

impl Generator {
    pub fn call_for_value(&mut self, ty: Type, depth: usize) -> String {
        match self.functions.iter().rposition(|signature| signature.results == [ty]) {
            Some(callee) if self.function.loops < 2 => self.call("call", callee, depth.min(1)),
            _ => self.leaf(ty),
        }
    }

    pub fn call_statement(&mut self) -> String {
        if self.functions.is_empty() || self.function.loops > 1 {
            return self.set_global();
        }
        let callee: usize = self.random.below(self.functions.len());
        let mut text: String = self.call("call", callee, 1);
        for ty in self.functions[callee].results.clone().into_iter().rev() {
            text += &format!(" (local.set {})", self.variable(ty));
        }
        format!("(block {text})")
    }

    pub fn tail_call(&mut self) -> String {
        let (own, condition): (Signature, String) = (self.function.signature.clone(), self.condition());
        let callee: Option<usize> = self.functions.iter().rposition(|signature| signature.results == own.results);
        let call: String = match callee.filter(|_| self.random.percent(75)) {
            Some(callee) => self.call("return_call", callee, 1),
            None => format!(
                "(br_if 0 (i32.eqz (global.get $fuel))) (global.set $fuel (i32.sub (global.get $fuel) (i32.const 1))) \
                 (return_call $f{} {})",
                self.functions.len(),
                self.values(&own.parameters, 0)
            ),
        };
        format!("(if {condition} (then {call}))")
    }

    fn call(&mut self, verb: &str, callee: usize, depth: usize) -> String {
        let Signature { parameters, results } = self.functions[callee].clone();
        let arguments: String = self.values(&parameters, if parameters.len() > 4 { 0 } else { depth });
        if self.random.percent(70) {
            return format!("({verb} $f{callee} {arguments})");
        }
        let index: Type = self.table_index;
        let mut slot: String = format!("({index}.const {callee})");
        if self.dares() {
            slot = format!("(select {slot} ({index}.const {}) {})", self.random.below(5), self.condition());
        }
        if self.is_used(Reference) && self.random.percent(60) {
            let target: String = match self.random.percent(50) {
                true => format!("(ref.func $f{callee})"),
                false => format!("(ref.cast (ref null $s{callee}) (table.get {slot}))"),
            };
            return format!("({verb}_ref $s{callee} {arguments} {target})");
        }
        format!("({verb}_indirect (param{}) (result{}) {arguments} {slot})", list(&parameters), list(&results))
    }
}
