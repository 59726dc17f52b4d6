//! What `alias_classes = false` does: it puts all memory that can change into one alias class.
//!
//! Only the `Bytecode` changes, so every pass runs as it always does. Sharing a class is safe, because places of one
//! class count as apart only if their addresses show it: see [`crate::memory::Access::alias`]. Fields that are written
//! once stay as they are. That they never change is a fact about each of them, which needs no division of memory.

use super::{Builder, Bytecode, Loop};
use crate::{AliasClass, AliasSet, Convention, Effects, Format, Operator};

impl Builder {
    /// Call this after the last operation, and before the function is finished.
    pub fn merge_alias_classes(&mut self) {
        let function: &mut Bytecode = &mut self.function;
        // An access to linear memory has no room for a class, so where there are any, the others join it.
        let one: AliasClass =
            if function.unit.convention == Convention::Wasm { AliasClass::LINEAR_MEMORY } else { AliasClass::nth(0) };
        for value in function.code.values() {
            let op: Operator = function.code.operator(value);
            let is_access: bool = op.opcode.format() == Format::Field && op.has(Effects::READS.with(Effects::WRITES));
            if is_access && op.alias_class() != AliasClass::WRITE_ONCE {
                function.code.set_operator(value, op.with_alias_class(one));
            }
        }
        let merged = |classes: AliasSet| -> AliasSet {
            let write_once: AliasSet = classes.without(AliasSet::CALL);
            if classes == write_once { classes } else { write_once.union(AliasSet::of(one)) }
        };
        function.stored = merged(function.stored);
        // A loop with a call writes every class already.
        let has_no_call = |body: &&mut Loop| body.writes.union(AliasSet::CALL) != body.writes;
        function.loops.iter_mut().filter(has_no_call).for_each(|body| body.writes = merged(body.writes));
    }
}
