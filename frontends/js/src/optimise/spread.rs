//! Calls whose arguments are in an array: `f(...list)` and `f.apply(this, list)`.

use shoreline_ir_core::{CallFlags, Likelihood, Opcode, Type, Value};

use super::calls::ENTRY;
use super::memory::CODE;
use super::runtime::{ARGUMENTS, Callee};
use super::{Helper, Reason, Translator};
use crate::bytecode::{Reg, Test};
use crate::feedback::Assumption;
use crate::layout::{function, shape};

impl Translator<'_> {
    /// What is spread is taken for a plain array, which needs no copy, until it proves otherwise.
    pub(super) fn list_to_spread(&mut self, source: Reg) -> Option<Value> {
        let assumptions: Vec<Assumption> =
            self.heap.indexed_iteration(shape::ARRAY).filter(|_| self.failures() == 0)?;
        self.assume_plain_holes()?;
        self.assume(&assumptions);
        let source: Value = self.read(source);
        self.require_shape(source, shape::ARRAY);
        Some(source)
    }

    /// Calls the callee's code directly if `list` is an array without holes, and does `otherwise` if not.
    pub(super) fn call_with_list(
        &mut self,
        callee: Value,
        this: Value,
        list: Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Option<Value> {
        if self.failures() > 0 {
            return None;
        }
        self.require_kind(callee, Test::Function, Reason::Target);
        let count: Value = self.call_helper(Helper::Unpack, Type::I32, CallFlags::Plain, &[list]);
        let is_refused: Value = self.compare_int(Opcode::LtS, count, 0);
        Some(self.choose(Type::Tagged, is_refused, Likelihood::Unlikely, otherwise, |t| {
            let (context, code) = (t.builder.context(), t.load(callee, CODE));
            let mut inputs: Vec<Value> = vec![callee, this, count];
            inputs.extend((0..function::DIRECT_ARGUMENTS).map(|index| t.load_state(context, ARGUMENTS.nth(index))));
            let entry: Value = t.load(code, ENTRY);
            t.call_out(Callee::Code(entry), inputs, None)
        }))
    }
}
