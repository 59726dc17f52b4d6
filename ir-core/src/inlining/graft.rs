//! A *graft* is a callee's `Bytecode`, rewritten so that an IR's builder can build it in the place of one call.
//!
//! It uses the caller's numbers for types, alias classes, switch tables and vectors, and its own unit is empty. Its ways
//! out suit the [`Site`]. So all that is left to an IR is to supply the arguments and to connect two exits.

use smallvec::SmallVec;

use super::{Module, allowance_of, cost};
use crate::bytecode::Builder;
use crate::{Bytecode, Effects, Meter, Opcode, Operator, Rule, Unit, Value};

/// What kind of call a graft replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// The graft's only `Return`, if it has one, is its last operation and goes on in the caller. It has no tail call.
    Plain,
    /// As `Plain`, for a call with a `Catch`. The graft's only `Throw`, if it has one, goes to that handler. The
    /// exception is already where the handler looks for it, and the input means nothing.
    Caught,
    /// The graft's ways out are the caller's.
    Tail,
}

impl Site {
    pub fn of(call: Operator, has_handler: bool) -> Site {
        match has_handler {
            _ if call.opcode.is_tail_call() => Site::Tail,
            true => Site::Caught,
            false => Site::Plain,
        }
    }
}

/// Decides on the open calls of one function, and writes their grafts.
#[derive(Default)]
pub struct Grafter {
    builder: Builder,
    budget: u32,
    /// Whether the builder has the caller's numbers yet.
    has_names: bool,
}

fn module_of(caller: &Unit) -> &dyn Module {
    caller.surroundings.module.as_deref().expect("only a function with a module has open calls")
}

impl Grafter {
    /// Starts a run of the pass on a function that has open calls.
    pub fn begin(&mut self, caller: &Bytecode) {
        self.budget = module_of(&caller.unit).budget(caller);
        self.has_names = false;
    }

    /// Whether `op` is an open call that the budget still allows.
    #[inline]
    pub fn accepts(&self, caller: &Unit, op: Operator) -> bool {
        self.budget_after(caller, op).is_some()
    }

    #[inline]
    fn budget_after(&self, caller: &Unit, op: Operator) -> Option<u32> {
        self.budget.checked_sub(op.is_open_call().then(|| cost(module_of(caller), op))??)
    }

    /// The code to build in place of `call`, if it is to be inlined. The IR must then build it.
    pub fn graft(&mut self, caller: &Unit, call: Operator, site: Site, meter: &mut Meter) -> Option<Bytecode> {
        self.budget = self.budget_after(caller, call).filter(|_| meter.step(Rule::InlineCall))?;
        if !std::mem::replace(&mut self.has_names, true) {
            self.builder.take_names(caller);
        }
        let module: &dyn Module = module_of(caller);
        self.builder.keep_sources(meter.keeps_origins());
        self.builder.begin_graft(caller, module.signature(call.callee()));
        module.write(call.callee(), site, &mut self.builder);
        let mut graft: Bytecode = self.builder.finish_graft(caller);
        mark_calls(&mut graft, module, call);
        Some(graft)
    }
}

/// Shares what is left of the allowance of `call` among the graft's calls, and opens the direct ones that it covers.
fn mark_calls(graft: &mut Bytecode, module: &dyn Module, call: Operator) {
    use Opcode::*;
    // Each call, and whether it gets a share. One that only leads up to a throw or a trap does not.
    let mut calls: SmallVec<[(Value, bool); 8]> = SmallVec::new();
    let mut is_cold: bool = false;
    for value in graft.code.values().rev() {
        let op: Operator = graft.code.operator(value);
        is_cold = matches!(op.opcode, Throw | Trap) || (is_cold && !op.has(Effects::ENDS) && op.opcode != JumpIf);
        if op.opcode.calls_function() {
            let may_be_small: bool = !matches!(op.opcode, Call | TailCall) || module.size(op.callee()).is_some();
            calls.push((value, may_be_small && !is_cold));
        }
    }
    let allowance: u32 = allowance_of(module, call);
    let left: u32 = allowance - cost(module, call).expect("it has been inlined");
    let sharers: u32 = calls.iter().filter(|&&(_, shares)| shares).count() as u32;
    // A third goes at every level, so callees nest less than 10 deep, and a recursion ends soon.
    let share: u32 = (left / sharers.max(1)).min(allowance * 2 / 3);
    for (value, shares) in calls {
        let op: Operator = graft.code.operator(value).with_allowance(if shares { share } else { 0 });
        let is_open: bool = matches!(op.opcode, Call | TailCall) && cost(module, op).is_some();
        graft.code.set_operator(value, op.opened_if(is_open));
    }
}
