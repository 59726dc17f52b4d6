//! When to compile, and entering and leaving compiled code.
//!
//! Everything goes by counts. A function has a budget that its calls and loop iterations spend. Once it is spent, the
//! next call compiles the function; and if a loop goes on for as long again, it is compiled from its header and takes
//! over the interpreter's frame. Code is discarded when one of its checks fails or one of its assumptions breaks, and
//! the function then warms up again, with what the interpreter has learnt meanwhile.

mod code;
mod deoptimise;
mod execute;
mod frames;
mod heap;
mod helpers;
mod native;
mod profile;
mod shortcuts;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;

use rustc_hash::FxHashSet;
use shoreline_frontend_js::bytecode::Pc;
use shoreline_frontend_js::layout::context::MAX_ARGUMENTS;
use shoreline_frontend_js::optimise::{Obstacle, Translation};
use shoreline_frontend_js::snapshot::{Entry, Snapshot};
use shoreline_ir_core::CompiledCode;
use shoreline_runtime_code::machine::stack_pointer;
use shoreline_runtime_code::sampler::Sampler;

pub(crate) use self::code::invalidate;
use self::code::{Compiled, Library};
use self::deoptimise::{Lessons, Resumption};
pub(crate) use self::helpers::{Entries, helper_table};
pub(crate) use self::native::Linkage;
pub(crate) use self::profile::Activity;
pub use self::profile::{InterpretedFunction, Profile};
use crate::heap::{Gc, Tracer};
use crate::interpreter::{Frame, Script};
use crate::objects::{Array, Function, ShapeId};
use crate::{JsResult, Value, Vm};

/// After this many discards, the wait for the next compilation doubles each time.
const PATIENT_DISCARDS: u32 = 8;

/// Which compiler a function goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Mid,
    Top,
}

/// What the machine asks for code.
pub trait Compiler {
    /// An error is a fault of the compiler, and stops the program.
    fn compile(&mut self, tier: Tier, snapshot: Snapshot) -> Result<(CompiledCode, Translation), String>;

    /// Says where the code that it gave last now lies. No other code gets those addresses while `owner` is held.
    fn placed(&mut self, _addresses: Range<usize>, _owner: Rc<dyn Any>) {}
}

/// How a machine tiers up.
pub struct Tiers {
    pub compiler: Box<dyn Compiler>,
    pub has_mid_tier: bool,
    /// The calls and loop iterations after which a function is compiled. A mid tier comes in at a fifth of this, and
    /// gives way after twice this.
    pub threshold: u32,
    /// The stress mode in which each check and each call takes its turn to deoptimise.
    pub stress: bool,
    /// Report each compilation and deoptimisation on standard error.
    pub trace: bool,
}

/// What tiering has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct TieringStatistics {
    pub compilations: u64,
    /// The compilations that start at a loop.
    pub loop_compilations: u64,
    /// How often frames were rebuilt for the interpreter.
    pub deoptimisations: u64,
    /// How much code was discarded because an assumption broke.
    pub invalidations: u64,
}

/// Tiering's part of the machine: what it keeps about compiled code.
#[derive(Default)]
pub(crate) struct Tiering {
    /// `None` if everything is interpreted.
    tiers: Option<Tiers>,
    library: Library,
    statistics: TieringStatistics,
    /// The closures of the loops that stand in for array methods, from the first compilation on.
    array_loops: Option<Gc<Array>>,
    /// What compiled code may mention, and is therefore kept for good. It is bounded by the number of compilations.
    pinned_values: FxHashSet<Value>,
    pinned_shapes: FxHashSet<ShapeId>,
    /// The objects that a deoptimisation has rebuilt, until they are in frames.
    rebuilt: Vec<Value>,
    /// The frames that a deoptimisation has rebuilt and that wait for their callees, from the outermost in.
    waiting: Vec<crate::call_stack::Placed>,
    /// Code that took over a frame at a loop leaves it here, to be continued where it came from.
    handed_back: Option<Resumption>,
    /// How many turns the stress mode has taken.
    stress_turns: u32,
    sampler: Option<Sampler>,
    /// The present [`Activity`].
    activity: AtomicUsize,
}

impl Tiering {
    pub(crate) fn pin(&mut self, value: Value) {
        self.pinned_values.insert(value);
    }

    pub(crate) fn pin_shape(&mut self, shape: ShapeId) {
        self.pinned_shapes.insert(shape);
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.pinned_values.iter().copied());
        self.pinned_shapes.iter().for_each(|&shape| tracer.shape(shape));
        tracer.values(self.rebuilt.iter().copied());
    }

    /// The budget of a function whose code has been discarded `discards` times. It grows in the end, so that no
    /// program spends its time compiling.
    fn budget(&self, discards: u32) -> i32 {
        let Some(tiers) = &self.tiers else { return i32::MAX };
        let first = if tiers.has_mid_tier { tiers.threshold / 5 } else { tiers.threshold };
        i32::try_from(u64::from(first.max(1)) << discards.saturating_sub(PATIENT_DISCARDS).min(31)).unwrap_or(i32::MAX)
    }

    /// The iterations that pay for code that starts at a loop. Such code costs as much as the whole function, so a large
    /// one waits longer for each loop that it has finished, or a row of loops would take quadratic time to compile.
    fn loop_budget(&self, script: &Script) -> i32 {
        let size: usize = usize::from(script.template.registers) / 64 + script.template.code.len() / 4096;
        let factor: usize = if size == 0 { 1 } else { 1 + size * script.tier.lessons.borrow().finished_loops.len() };
        self.budget(script.tier.discards.get()).saturating_mul(factor.min(1 << 20) as i32)
    }
}

/// What a function keeps about its compiled code.
#[derive(Default)]
pub(crate) struct FunctionState {
    /// It has been given its first budget.
    started: Cell<bool>,
    /// It has outgrown the mid tier, or its frugal code.
    promoted: Cell<bool>,
    discards: Cell<u32>,
    /// Why the last attempt to compile it came to nothing.
    obstacle: Cell<Option<Obstacle>>,
    /// The iterations interpreted since its budget ran out or it was last entered.
    overdraft: Cell<i32>,
    /// The address of its code for calls, or zero.
    entry: Cell<usize>,
    loops: RefCell<Vec<(Pc, Rc<Compiled>)>>,
    lessons: RefCell<Lessons>,
}

impl Vm {
    /// Compiles hot functions from now on.
    pub fn tier_up_through(&mut self, tiers: Tiers) {
        self.tiering.tiers = Some(tiers);
    }

    pub fn tiering_statistics(&self) -> TieringStatistics {
        self.tiering.statistics
    }

    /// Where all the code that has been compiled lies.
    pub fn code_ranges(&self) -> Vec<Range<usize>> {
        self.tiering.library.ranges()
    }

    /// The compilers do not check the stack, and translation recurses as deep as it inlines.
    fn has_stack_to_spare(&self) -> bool {
        stack_pointer() >= self.context.stack_limit() + (512 << 10)
    }

    /// Gives a function that has never run its first budget, doubled so many times.
    pub(crate) fn postpone_compilation(&self, script: &Script, doublings: u32) {
        script.tier.started.set(true);
        script.budget.set(i32::try_from(i64::from(self.tiering.budget(0)) << doublings).unwrap_or(i32::MAX));
    }

    /// Whether a function whose budget is spent is hot, as opposed to new or never to be compiled.
    fn is_hot(&self, script: &Script) -> bool {
        let is_hot = script.tier.started.replace(true) && self.tiering.tiers.is_some();
        if !is_hot {
            script.budget.set(self.tiering.budget(0));
        }
        is_hot
    }
}

/// Runs a function if it has compiled code that needs nothing of the runtime.
#[inline(always)]
pub(crate) fn enter_directly(
    vm: &mut Vm,
    function: Gc<Function>,
    this: Value,
    arguments: &[Value],
    new_target: Value,
) -> Option<JsResult> {
    let entry: usize = function.code().entries.compiled()?;
    (arguments.len() <= MAX_ARGUMENTS && !vm.heap.is_exhausted())
        .then(|| native::call(vm, entry, function, this, arguments, new_target))
}

/// The function's `budget` is used up. Runs it, or returns `None` to have it interpreted.
#[inline]
pub(crate) fn enter(
    vm: &mut Vm,
    function: Gc<Function>,
    this: Value,
    arguments: &[Value],
    new_target: Value,
) -> Option<JsResult> {
    let script = function.code().get().script()?;
    script.tier.overdraft.set(0);
    if script.tier.entry.get() == 0 {
        if !vm.is_hot(script) {
            return None;
        }
        if let Err(thrown) = vm.doing(Activity::COMPILING, |vm| vm.compile(function, Entry::Call)) {
            return Some(Err(thrown));
        }
    }
    let entry = script.tier.entry.get();
    (entry != 0 && arguments.len() <= MAX_ARGUMENTS)
        .then(|| native::call(vm, entry, function, this, arguments, new_target))
}

/// The function's `budget` is used up at the loop header `pc`. Gives its result, or where to go on interpreting.
pub(crate) fn enter_loop(vm: &mut Vm, frame: &Frame, pc: Pc) -> ControlFlow<JsResult, Pc> {
    let (state, next) = (&frame.script.tier, ControlFlow::Continue(Pc(pc.0 + 1)));
    let find = || state.loops.borrow().iter().find(|(header, _)| *header == pc).map(|(_, code)| code.address());
    if find().is_none() {
        state.overdraft.set(state.overdraft.get().saturating_add(1));
        if !vm.is_hot(frame.script) || state.overdraft.get() <= vm.tiering.loop_budget(frame.script) {
            return next;
        }
        state.overdraft.set(0);
        let registers = frame.registers.iter().map(|register| register.get().bits()).collect();
        let entry = Entry::Loop { header: pc, registers };
        if let Err(thrown) = vm.doing(Activity::COMPILING, |vm| vm.compile(frame.callee(), entry)) {
            return ControlFlow::Break(Err(thrown));
        }
    }
    // An overflow on the way in would bypass the frame's handlers.
    let Some(entry) = find().filter(|_| vm.has_stack_to_spare()) else { return next };
    let result = vm.replacing_innermost(|vm| native::take_over(vm, entry, frame));
    let Some(Resumption { registers, pc, thrown }) = vm.tiering.handed_back.take() else {
        return ControlFlow::Break(result);
    };
    frame.registers.iter().zip(registers).for_each(|(register, value)| register.set(value));
    match thrown.map_or(Ok(pc), |thrown| vm.handle(frame, pc, thrown)) {
        Ok(pc) => ControlFlow::Continue(pc),
        Err(thrown) => ControlFlow::Break(Err(thrown)),
    }
}
