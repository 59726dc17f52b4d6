//! What is known of a function besides its operations. Between frontend and backend its tables only grow.

use crate::contract::Contract;
use crate::inlining::Surroundings;
use crate::references::TypeHierarchy;
use crate::vector::Pool;
use crate::{Appendix, Effects, Opcode, Operator, Type};

/// How a function is called, and what it does when the stack is used up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// The backend's own. Overflow is a trap.
    #[default]
    Wasm,
    /// `extern "C" fn(context, parameters...)`, with a frame pointer: the callee of a `CallCode`.
    /// On overflow it returns what [`crate::layout::STACK_OVERFLOW_HELPER`] does.
    Script,
}

/// Where a `Switch` goes for each index, as numbers of its successors. No two successors are the same place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SwitchTable {
    pub cases: Vec<u32>,
    /// For an index past the last case.
    pub default: u32,
    pub successors: u32,
}

impl SwitchTable {
    pub fn successor(&self, index: u64) -> u32 {
        self.cases.get(index as usize).copied().unwrap_or(self.default)
    }
}

/// The signature of a function and the tables that its operators refer to.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub convention: Convention,
    /// Whether its module defines a struct or array type. Only the V8-style models may ask.
    pub module_uses_gc: bool,
    /// Whether control enters its module only through exports and the start function, and leaves only through imports.
    pub is_closed: bool,
    pub parameters: Vec<Type>,
    /// `Void` for none.
    pub result: Type,
    /// Linear memory never has fewer bytes than this, so an access below it cannot trap.
    pub minimum_memory: u64,
    /// It reads floats from a buffer, which may hold any NaN. Arithmetic passes such a one on, and only the usual ones
    /// can be tagged, so its `TagFloat64`s replace every NaN. Those that cancel against a check cost nothing.
    pub has_any_nan: bool,
    pub switch_tables: Vec<SwitchTable>,
    /// Vector constants and shuffle masks. Folding adds to it.
    pub vectors: Pool,
    /// The defined types that its operators name, with their supertypes.
    pub types: TypeHierarchy,
    /// What each alias class that is numbered for this function stands for: see [`crate::bytecode::Builder::alias_class`].
    pub classes: Vec<u64>,
    /// What its operators need and promise.
    pub contracts: Vec<Contract>,
    /// The JavaScript shapes that it names, up to [`crate::contract::MOST_SHAPES`].
    pub shapes: Vec<u32>,
    /// What inlining inside an IR has added to `switch_tables`, `classes` and `contracts`.
    pub inlined_switch_tables: Appendix<SwitchTable>,
    pub inlined_classes: Appendix<u64>,
    pub inlined_contracts: Appendix<Contract>,
    pub surroundings: Surroundings,
}

impl Unit {
    #[inline]
    pub fn switch_table(&self, switch: Operator) -> &SwitchTable {
        self.switch_table_at(switch.switch_table())
    }

    #[inline]
    pub fn switch_table_at(&self, index: usize) -> &SwitchTable {
        self.inlined_switch_tables.after(&self.switch_tables, index)
    }

    #[inline]
    pub fn contract(&self, number: usize) -> Contract {
        *self.inlined_contracts.after(&self.contracts, number)
    }

    pub fn all_contracts(&self) -> impl Iterator<Item = Contract> {
        self.contracts.iter().chain(self.inlined_contracts.iter()).copied()
    }

    #[inline]
    pub fn has_contracts(&self) -> bool {
        !self.contracts.is_empty() || !self.inlined_contracts.is_empty()
    }

    /// In how many ways control goes on after an operation.
    #[inline]
    pub fn successors(&self, op: Operator) -> u32 {
        match op.opcode {
            Opcode::Goto => 1,
            Opcode::Branch | Opcode::Catch => 2,
            Opcode::Switch => self.switch_table(op).successors,
            _ => u32::from(!op.has(Effects::ENDS)),
        }
    }

    /// Whether the function takes or gives a tagged value, and so has tags and checks to remove.
    #[inline]
    pub fn has_tagged_values(&self) -> bool {
        self.result == Type::Tagged || self.parameters.contains(&Type::Tagged)
    }
}
