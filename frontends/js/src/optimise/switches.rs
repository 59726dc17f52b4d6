//! A `switch` on integers, as a search that ends in jump tables.

use rustc_hash::FxHashMap;
use shoreline_ir_core::bytecode::Label;
use shoreline_ir_core::{Likelihood, Opcode, Type, Value};

use super::{Reason, Translator};
use crate::bytecode::{Cases, Pc, Reg};
use crate::feedback::Seen;

/// So many cases are tried in turn.
const FEW_CASES: usize = 4;
/// A table may have this many entries for each case.
const SPARSENESS: i64 = 8;

impl Translator<'_> {
    /// A number goes straight to its case. The tests that follow have feedback only on other values, which go on to them.
    pub(super) fn skip_cases(&mut self, src: Reg, cases: &Cases, seen: Seen) {
        if seen == Seen::NOTHING && self.may_speculate() {
            _ = self.deoptimise(Reason::Unreached);
            return;
        }
        let (value, pc) = (self.read(src), self.frame().pc);
        let integer: Option<Value> = (seen == Seen::INT32 && self.may_speculate()).then(|| self.check_int(value));
        let default: Label = self.edge(Cases::position(pc, cases.tests));
        let mut labels: FxHashMap<Pc, Label> = FxHashMap::default();
        let mut targets: Vec<(i32, Label)> = Vec::with_capacity(cases.sorted.len());
        for &(case, test) in &cases.sorted {
            let jump = self.frame().template().code[Cases::position(pc, test).index() + 1];
            let target: Pc = jump.target().expect("a test ends in a jump");
            targets.push((case, *labels.entry(target).or_insert_with(|| self.edge(target))));
        }
        if let Some(integer) = integer {
            return self.search(integer, &targets, default);
        }
        let is_number: Value = self.op(Opcode::IsNumber, Type::I32, &[value]);
        self.when(is_number, true, Likelihood::Unknown, |t| {
            let integer: Value = t.whole_number_or(value, default);
            t.search(integer, &targets, default);
        });
    }

    /// `targets` are in ascending order, and there is at least one.
    fn search(&mut self, integer: Value, targets: &[(i32, Label)], default: Label) {
        let first: i32 = targets[0].0;
        let span: i64 = i64::from(targets[targets.len() - 1].0) - i64::from(first) + 1;
        if let Some(known) = self.bits(integer) {
            let found: Option<&(i32, Label)> = targets.iter().find(|&&(case, _)| case == known as i32);
            self.builder.jump(found.map_or(default, |&(_, label)| label));
        } else if targets.len() <= FEW_CASES {
            for &(case, label) in targets {
                let matches: Value = self.compare_int(Opcode::Eq, integer, case);
                self.jump_if(matches, true, label, Likelihood::Unknown);
            }
            self.builder.jump(default);
        } else if span <= SPARSENESS * targets.len() as i64 {
            let mut table: Vec<Label> = vec![default; span as usize];
            targets.iter().for_each(|&(case, label)| table[case.abs_diff(first) as usize] = label);
            let index: Value = self.int_op(Opcode::Sub, integer, first);
            self.builder.switch(index, &table, default);
        } else {
            let (lower, upper) = targets.split_at(targets.len() / 2);
            let is_lower: Value = self.compare_int(Opcode::LtS, integer, upper[0].0);
            self.when(is_lower, true, Likelihood::Unknown, |t| t.search(integer, lower, default));
            self.search(integer, upper, default);
        }
    }
}
