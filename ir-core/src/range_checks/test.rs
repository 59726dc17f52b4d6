//! The test before a loop, as a list of steps that either IR can emit.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Replacement;
use crate::Opcode::{self, *};
use crate::{Effects, Id, Operator, Table, Type, Value, index_type};

index_type!(
    /// A step of a test, and the value that it gives.
    pub Slot, "s"
);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    /// A value from before the loop.
    Existing(Value),
    Constant(Type, u64),
    /// An operator that touches no memory, and is safe on these inputs.
    Compute(Operator, SmallVec<[Slot; 3]>),
    /// This load of the loop, on these inputs. The steps before it make it safe.
    Load(Value, SmallVec<[Slot; 3]>),
    /// Goes to the loop that has its checks, if the condition holds.
    Fail(Slot),
    /// What nothing turned out to need.
    Unused,
}

/// Conditions are gathered into one branch, until a load has to wait for them.
#[derive(Default)]
pub struct Test {
    pub steps: Table<Slot, Step>,
    types: Table<Slot, Type>,
    shared: FxHashMap<Step, Slot>,
    /// Whether any of the conditions since the last branch has failed.
    failure: Option<Slot>,
}

impl Test {
    fn push(&mut self, step: Step, ty: Type) -> Slot {
        self.types.push(ty);
        self.steps.add(step)
    }

    fn share(&mut self, step: Step, ty: Type) -> Slot {
        let next: Slot = Slot::new(self.steps.len());
        let slot: Slot = *self.shared.entry(step.clone()).or_insert(next);
        if slot == next { self.push(step, ty) } else { slot }
    }

    pub(super) fn ty(&self, slot: Slot) -> Type {
        self.types[slot]
    }

    pub(super) fn existing(&mut self, value: Value, ty: Type) -> Slot {
        self.share(Step::Existing(value), ty)
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Slot {
        self.share(Step::Constant(ty, bits & ty.mask()), ty)
    }

    pub(super) fn compute(&mut self, op: Operator, inputs: &[Slot]) -> Slot {
        self.share(Step::Compute(op, inputs.into()), op.ty)
    }

    /// Arithmetic or a comparison on two values of one type.
    pub(super) fn apply(&mut self, opcode: Opcode, a: Slot, b: Slot) -> Slot {
        let (ty, compares): (Type, bool) = (self.ty(a), opcode.effects().any(Effects::COMPARES));
        self.compute(if compares { Operator::compare(opcode, ty) } else { Operator::new(opcode, ty) }, &[a, b])
    }

    pub(super) fn apply_immediate(&mut self, opcode: Opcode, a: Slot, number: i64) -> Slot {
        let b: Slot = self.constant(self.ty(a), number as u64);
        self.apply(opcode, a, b)
    }

    /// A unary operator without parameters.
    pub(super) fn unary(&mut self, opcode: Opcode, ty: Type, a: Slot) -> Slot {
        self.compute(Operator::new(opcode, ty), &[a])
    }

    pub(super) fn convert(&mut self, opcode: Opcode, to: Type, a: Slot) -> Slot {
        self.compute(Operator::convert(opcode, self.ty(a), to), &[a])
    }

    pub(super) fn select(&mut self, condition: Slot, a: Slot, b: Slot) -> Slot {
        self.compute(Operator::new(Select, self.ty(a)), &[condition, a, b])
    }

    pub(super) fn widen(&mut self, a: Slot) -> Slot {
        if self.ty(a) == Type::I32 { self.unary(ExtendS, Type::I64, a) } else { a }
    }

    /// 1 if the truth of `condition` is `when`, and otherwise 0.
    pub(super) fn is(&mut self, condition: Slot, when: bool) -> Slot {
        self.apply_immediate(if when { Ne } else { Eq }, condition, 0)
    }

    /// The test fails if `flag`, which is 0 or 1, is set.
    pub(super) fn fail_if(&mut self, flag: Slot) {
        self.failure = Some(self.failure.map_or(flag, |earlier| self.apply(Or, earlier, flag)));
    }

    fn branch(&mut self) {
        if let Some(failure) = self.failure.take() {
            self.push(Step::Fail(failure), Type::Void);
        }
    }

    /// Repeats `original`, once all conditions so far have passed. Equal loads give one value, since nothing stores.
    pub(super) fn load(&mut self, original: Value, op: Operator, inputs: &[Slot]) -> Slot {
        let key: Step = Step::Compute(op, inputs.into());
        if let Some(&equal) = self.shared.get(&key) {
            return equal;
        }
        self.branch();
        let slot: Slot = self.push(Step::Load(original, inputs.into()), op.ty);
        self.shared.insert(key, slot);
        slot
    }

    /// Ends the test, and blanks the steps that neither a branch nor one of the `replacements` needs.
    pub(super) fn finish(&mut self, replacements: &[(Value, Replacement)]) {
        self.branch();
        let mut is_needed: Table<Slot, bool> = Table::default();
        is_needed.reset(self.steps.len(), false);
        for &(_, replacement) in replacements {
            if let Replacement::Hoisted(slot) = replacement {
                is_needed[slot] = true;
            }
        }
        for slot in self.steps.ids().rev() {
            match &self.steps[slot] {
                &Step::Fail(condition) => is_needed[condition] = true,
                _ if !is_needed[slot] => self.steps[slot] = Step::Unused,
                Step::Compute(_, inputs) | Step::Load(_, inputs) => {
                    inputs.iter().for_each(|&input| is_needed[input] = true)
                }
                Step::Existing(_) | Step::Constant(..) | Step::Unused => {}
            }
        }
    }
}
