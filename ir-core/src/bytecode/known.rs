//! What the builder knows at its position, and so need not write: the values of variables. Checks are always written,
//! since how many of them an IR removes is one of the study's measures.
//!
//! Jumps go forward, so whatever was learnt before the first jump to a label, and has been kept since, holds on every edge
//! to that label. Facts therefore lie on a stack, and a label pops those that are later than its first jump. Each is popped
//! once.
//!
//! ```text
//!   Set[0] v0
//!   JumpIf[0] v1
//!   Set[1] v2
//! Label[0]          variable 0 is still v0, and variable 1 needs a `Get`
//! ```
//!
//! A loop may assign any variable further down, and values should leave it through variables. So its brackets forget all
//! variables.
//!
//! Without the switch `frontend_folding`, every label forgets all variables too, and nothing else is noted.

use super::{Builder, Variable};
use crate::{Opcode, Table, Value};

/// Something that has held since the operation `since`.
#[derive(Clone, Copy)]
struct Fact<T> {
    about: T,
    since: Value,
}

#[derive(Default)]
pub(super) struct Known {
    pub folds: bool,
    /// One that is [`Value::NONE`], or from before `horizon`, is unknown.
    values: Table<Variable, Fact<Value>>,
    horizon: u32,
    /// The variables whose values were noted since the horizon, in order.
    noted: Vec<Fact<Variable>>,
    context: Option<Value>,
}

impl Known {
    pub fn clear(&mut self) {
        self.values.clear();
        self.noted.clear();
        (self.folds, self.horizon, self.context) = (false, 0, None);
    }

    #[inline]
    pub fn add_variable(&mut self) {
        self.values.push(Fact { about: Value::NONE, since: Value(0) });
    }

    #[inline]
    pub fn value_of(&self, variable: Variable) -> Option<Value> {
        let Fact { about, since } = self.values[variable];
        (about != Value::NONE && since.0 >= self.horizon).then_some(about)
    }

    #[inline]
    pub fn note_value(&mut self, variable: Variable, value: Value, since: Value) {
        self.values[variable] = Fact { about: value, since };
        if self.folds {
            self.noted.push(Fact { about: variable, since });
        }
    }

    #[inline]
    pub fn context(&self) -> Option<Value> {
        self.context
    }

    #[inline]
    pub fn note_context(&mut self, context: Value) {
        self.context = (self.folds && context != Value::NONE).then_some(context);
    }

    #[inline]
    pub fn pass_label(&mut self, label: Value, first_jump: Value) {
        if !self.folds {
            return self.forget_variables(label);
        }
        while let Some(fact) = self.noted.pop_if(|fact| fact.since > first_jump) {
            self.values[fact.about].about = Value::NONE;
        }
        self.context = self.context.filter(|&context| context < first_jump);
    }

    #[inline]
    pub fn forget_variables(&mut self, here: Value) {
        self.noted.clear();
        (self.horizon, self.context) = (here.0, None);
    }
}

impl Builder {
    /// Sets the switch `frontend_folding` for the function that has just begun.
    pub fn set_folding(&mut self, folds: bool) {
        self.known.folds = folds;
    }

    #[inline]
    pub fn folds(&self) -> bool {
        self.known.folds
    }

    /// Whether `reference` is null here, if that is plain.
    #[inline]
    pub fn nullness(&self, reference: Value) -> Option<bool> {
        if !self.known.folds || !self.is_reachable() {
            return None;
        }
        match self.function.code.opcode(reference) {
            Opcode::Const => Some(self.function.code.constant(reference) == Some(0)),
            Opcode::Allocate | Opcode::AllocateSized => Some(false),
            _ => None,
        }
    }
}
