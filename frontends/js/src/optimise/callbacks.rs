//! Inlining the [loops](crate::array_loops) of array methods.

use shoreline_ir_core::bytecode::Label;
use shoreline_ir_core::layout::value;
use shoreline_ir_core::{Likelihood, Opcode, Type, Value};

use super::calls::Site;
use super::memory::LENGTH;
use super::{Helper, Translator};
use crate::array_loops::METHODS;
use crate::feedback::{ElementKind, FunctionId};
use crate::layout::shape;
use crate::snapshot::KnownKind;

impl Translator<'_> {
    fn function_of(&mut self, closure: Value) -> Option<FunctionId> {
        match self.known_kind(closure) {
            Some(KnownKind::Closure { function, .. }) => Some(function),
            _ => self.closures.get(&closure).copied().filter(|_| self.switches.devirtualisation),
        }
    }

    /// The builtin calls back as fast as the loop would, so this declines unless the callback is inlined too.
    pub(super) fn array_loop(&mut self, site: Site, method: &str) -> Option<Value> {
        let index: usize = METHODS.iter().position(|&row| row == (method, site.arguments.len()))?;
        let callback: FunctionId = self.function_of(site.arguments[0]).filter(|_| self.failures() == 0)?;
        let (callee, assumption) = self.heap.array_loop(index)?;
        let callee: Value = self.tagged(callee);
        let function: FunctionId = self.function_of(callee)?;
        let profile = self.profile_to_inline(callback, &site).and_then(|_| self.profile_to_inline(function, &site))?;
        self.assume(&[assumption]);
        self.require_shape(site.this, shape::ARRAY);
        let (arguments, this) = ([&[site.this], site.arguments].concat(), self.undefined());
        Some(self.inline(function, profile, Site { callee, this, arguments: &arguments, ..site }, None, None))
    }

    /// `key in array`, within such a loop. Until it has met a hole, it is taken never to.
    pub(super) fn has_element(&mut self, array: Value, key: Value) -> Value {
        let index: Value = self.check_int(key);
        let present = |t: &mut Self, miss: Label| {
            let actual: Value = t.shape_or(array, miss);
            let is_plain: Value = t.is_shape(actual, &[shape::ARRAY]);
            t.jump_if(is_plain, false, miss, Likelihood::Unlikely);
            let length: Value = t.load(array, LENGTH);
            let is_inside: Value = t.compare(Opcode::LtU, Type::I32, index, length);
            t.jump_if(is_inside, false, miss, Likelihood::Unlikely);
            t.element_or(array, index, miss);
            t.tagged(value::TRUE)
        };
        if self.failures() != 0 {
            return self.attempt(Type::Tagged, present, |t| t.call_runtime(Helper::Contains, &[array, key]));
        }
        self.require_shape(array, shape::ARRAY);
        let length: Value = self.load(array, LENGTH);
        self.require_below(index, length);
        self.element(array, ElementKind::Array, index, false);
        self.tagged(value::TRUE)
    }
}
