//! Writing a [graft](crate::inlining::Grafter) with the numbers of the function that it goes into.
//!
//! The builder copies the caller's names once, and numbers the callee's after them as it always does. After each graft it
//! appends the new ones to the caller's unit, so the two stay the same.

use super::{Builder, Bytecode};
use crate::{Type, Unit};

impl Builder {
    pub(crate) fn take_names(&mut self, caller: &Unit) {
        let unit: &mut Unit = &mut self.function.unit;
        unit.types.clear();
        for ty in caller.types.iter() {
            self.names.note_type(ty.number, unit.types.add(ty.number, ty.parent, ty.is_final));
        }
        unit.classes.clear();
        unit.classes.extend(caller.classes.iter().chain(caller.inlined_classes.iter()));
        unit.contracts.clear();
        unit.contracts.extend(caller.all_contracts());
    }

    pub(crate) fn begin_graft(&mut self, caller: &Unit, (parameters, result): (&[Type], Type)) {
        let kept: Unit = std::mem::take(&mut self.function.unit);
        self.begin(caller.convention, parameters, result, caller.minimum_memory);
        self.function.unit.types = kept.types;
        self.function.unit.classes = kept.classes;
        self.function.unit.contracts = kept.contracts;
        self.function.unit.vectors = caller.vectors.clone();
        self.function.first_switch_table = caller.switch_tables.len() + caller.inlined_switch_tables.len();
    }

    pub(crate) fn finish_graft(&mut self, caller: &Unit) -> Bytecode {
        self.finish();
        let mut unit: Unit = std::mem::take(&mut self.function.unit);
        unit.types.types()[caller.types.len()..].iter().for_each(|&ty| caller.types.append(ty));
        let known_classes: usize = caller.classes.len() + caller.inlined_classes.len();
        unit.classes[known_classes..].iter().for_each(|&key| caller.inlined_classes.push(key));
        let known_contracts: usize = caller.contracts.len() + caller.inlined_contracts.len();
        unit.contracts[known_contracts..].iter().for_each(|&contract| caller.inlined_contracts.push(contract));
        unit.switch_tables.drain(..).for_each(|table| caller.inlined_switch_tables.push(table));
        let graft: Bytecode = self.function.clone();
        self.function.unit = unit;
        graft
    }
}
