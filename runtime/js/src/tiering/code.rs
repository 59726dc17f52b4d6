//! Compiling, installing and discarding code.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use shoreline_frontend_js::array_loops;
use shoreline_frontend_js::bytecode::{Pc, Reg};
use shoreline_frontend_js::feedback::Assumption;
use shoreline_frontend_js::optimise::{FrameLayout, Source};
use shoreline_frontend_js::snapshot::{Entry, Request, Snapshot};
use shoreline_ir_core::bytecode::Builder;
use shoreline_ir_core::compiled::{DeoptExit, DeoptItem};
use shoreline_runtime_code::machine::stack_pointer;
use shoreline_runtime_code::{CodeArena, PlacedCode};

use super::heap::LiveHeap;
use super::{Tier, native};
use crate::heap::{Gc, Stable};
use crate::interpreter::Script;
use crate::objects::{Code, Function};
use crate::{Error, JsResult, Value, Vm};

/// A program with more warm functions than this has a long tail of them, which will never repay much inlining. From then
/// on a function's first code is frugal...
const LAVISH_COMPILATIONS: u64 = 256;
/// ...until it has reached the threshold this many times over.
const FRUGAL_PERIODS: u32 = 64;

/// The code of one compilation. It lasts as long as the machine, since frames may still be in it after it is discarded.
pub(super) struct Compiled {
    memory: PlacedCode,
    pub function: Stable<Code>,
    /// The loop at which it starts, if it is not for calls.
    pub header: Option<Pc>,
    /// How many compilations came before it.
    pub serial: u64,
    /// Each return address that has somewhere to go instead, as offsets, in order.
    lazy_exits: Vec<(u32, u32)>,
    pub exits: Vec<DeoptExit>,
    /// The position among `exits` of each of `lazy_exits`.
    call_exits: Vec<u32>,
    pub frames: Vec<FrameLayout>,
    pub shared_states: Vec<Vec<DeoptItem>>,
    pub shared_layouts: Vec<Vec<(Reg, Source)>>,
    discarded: Cell<bool>,
}

impl Compiled {
    pub fn address(&self) -> usize {
        self.memory.addresses.start
    }

    fn offset_of(&self, address: usize) -> Option<u32> {
        self.memory.addresses.contains(&address).then(|| (address - self.address()) as u32)
    }

    /// Where a call that would return to `address` goes to deoptimise.
    pub fn lazy_exit(&self, address: usize) -> Option<usize> {
        let offset = self.offset_of(address)?;
        let found = self.lazy_exits.binary_search_by_key(&offset, |&(call, _)| call).ok()?;
        Some(self.address() + self.lazy_exits[found].1 as usize)
    }

    /// The exit of the call that returns to `address`, which may be that exit already.
    pub fn exit_of_call(&self, address: usize) -> Option<&DeoptExit> {
        debug_assert_eq!(self.call_exits.len(), self.lazy_exits.len());
        let offset = self.offset_of(address)?;
        let found = self.lazy_exits.binary_search_by_key(&offset, |&(call, _)| call);
        let found = found.or_else(|_| self.lazy_exits.binary_search_by_key(&offset, |&(_, exit)| exit)).ok()?;
        Some(&self.exits[self.call_exits[found] as usize])
    }

    pub fn script(&self) -> &Script {
        self.function.script().expect("only scripts are compiled")
    }
}

/// All the compiled code.
#[derive(Default)]
pub(super) struct Library {
    by_address: BTreeMap<usize, Rc<Compiled>>,
    dependents: FxHashMap<Assumption, Vec<Rc<Compiled>>>,
    builder: Builder,
    arena: CodeArena,
}

impl Library {
    /// The code that `address` lies in. A return address may be just past its end.
    pub fn containing(&self, address: usize) -> Option<&Rc<Compiled>> {
        let (_, code) = self.by_address.range(..=address).next_back()?;
        (address <= code.memory.addresses.end).then_some(code)
    }

    pub fn ranges(&self) -> Vec<Range<usize>> {
        self.by_address.values().map(|code| code.memory.addresses.clone()).collect()
    }
}

impl Vm {
    pub(super) fn trace_tiers(&mut self, script: &Script, pc: Pc, event: Arguments) {
        if self.tiering.tiers.as_ref().is_some_and(|tiers| tiers.trace) {
            let template = &script.template;
            // A trace that cannot be written is no reason to stop the program.
            _ = writeln!(
                self.realm.stderr(),
                "[{}:{}: {}@{}: {event}]",
                template.file,
                template.line_at(pc),
                template.name,
                pc.0
            );
        }
    }

    /// Compiles `closure` from `entry` and installs the code. It may well do nothing.
    #[inline(never)]
    pub(super) fn compile(&mut self, closure: Gc<Function>, entry: Entry) -> JsResult<()> {
        let function = closure.code();
        if !self.has_stack_to_spare() {
            return Ok(());
        }
        if self.tiering.array_loops.is_none() {
            self.load_array_loops()?;
        }
        let (Some(script), Some(tiers)) = (function.get().script(), &self.tiering.tiers) else { return Ok(()) };
        let tier = if tiers.has_mid_tier && !script.tier.promoted.get() { Tier::Mid } else { Tier::Top };
        let header = if let Entry::Loop { header, .. } = entry { Some(header) } else { None };
        let is_frugal: bool = self.tiering.statistics.compilations >= LAVISH_COMPILATIONS
            && !(tiers.has_mid_tier || header.is_some() || script.tier.promoted.get());
        let periods: u32 = if tiers.has_mid_tier { 2 } else { FRUGAL_PERIODS };
        let countdown = i32::try_from(tiers.threshold.saturating_mul(periods)).unwrap_or(i32::MAX);
        let request = Request {
            function: function.id,
            closure: closure.value().bits(),
            entry,
            counts_towards_next_tier: tier == Tier::Mid || is_frugal,
            is_frugal,
            stress: tiers.stress,
            cache: self.interpreter.front_cache().address() as u64,
        };
        self.tiering.pin(closure.value());

        let mut builder = std::mem::take(&mut self.tiering.library.builder);
        let snapshot = Snapshot::capture(request, &mut LiveHeap(self), &mut builder);
        self.tiering.library.builder = builder;
        script.tier.obstacle.set(snapshot.as_ref().err().copied());
        let (Ok(snapshot), Some(tiers)) = (snapshot, &mut self.tiering.tiers) else {
            // Asking again costs time too, so it gets ever rarer.
            script.tier.discards.set(script.tier.discards.get() + 1);
            script.budget.set(if script.tier.entry.get() == 0 {
                self.tiering.budget(script.tier.discards.get())
            } else {
                0
            });
            return Ok(());
        };
        let (code, translation) =
            tiers.compiler.compile(tier, snapshot).map_err(|fault| self.stop(Error::Compiler(fault)))?;
        let memory = self.tiering.library.arena.place(&code.bytes).map_err(|cause| self.stop(Error::Reserve(cause)))?;
        let compiled = Rc::new(Compiled {
            memory,
            function,
            header,
            serial: self.tiering.statistics.compilations,
            lazy_exits: code.lazy_exits.iter().map(|exit| (exit.return_offset, exit.exit_offset)).collect(),
            call_exits: (0..)
                .zip(&code.deopt_exits)
                .filter(|(_, exit)| exit.reason.is_none())
                .map(|(at, _)| at)
                .collect(),
            exits: code.deopt_exits,
            frames: translation.frames,
            shared_states: code.shared_states,
            shared_layouts: translation.shared,
            discarded: Cell::new(false),
        });
        self.tiering.statistics.compilations += 1;
        self.tiering.statistics.loop_compilations += u64::from(header.is_some());
        let (bytes, inlined, address) = (code.bytes.len(), translation.inlined, compiled.address());
        if let Some(tiers) = &mut self.tiering.tiers {
            tiers.compiler.placed(address..address + bytes, compiled.clone());
        }
        let manner: &str = if is_frugal { " frugally" } else { "" };
        let event = format_args!(
            "compiled{manner} by the {tier:?} tier, {inlined} calls inlined, {bytes} bytes at {address:#x}"
        );
        self.trace_tiers(script, header.unwrap_or(Pc(0)), event);

        function.entries.countdown.set(countdown);
        translation.cells.into_iter().for_each(|cell| self.tiering.pin(native::value(cell)));
        self.install(&compiled);
        for assumption in translation.assumptions {
            // Looking at a function can give it its properties, which breaks what was assumed a moment before.
            if !self.holds(assumption) {
                self.discard(&compiled);
            }
            self.tiering.library.dependents.entry(assumption).or_default().push(compiled.clone());
        }
        Ok(())
    }

    /// They are only ever inlined, and never compiled by themselves.
    fn load_array_loops(&mut self) -> JsResult<()> {
        let Some(template) = array_loops::compile(stack_pointer() - self.context.stack_limit()) else { return Ok(()) };
        let code: Stable<Code> = self.link(&template);
        let children: &[Stable<Code>] = code.script().map_or(&[], |script| &script.children);
        for script in children.iter().chain([&code]).filter_map(|code| code.script()) {
            self.postpone_compilation(script, 31);
        }
        let function: Gc<Function> = self.new_closure(code, Value::UNDEFINED);
        let loops: Value = self.invoke(function, Value::UNDEFINED, &[], Value::UNDEFINED)?;
        self.tiering.pin(loops);
        self.tiering.array_loops = loops.as_dense();
        Ok(())
    }

    fn install(&mut self, code: &Rc<Compiled>) {
        self.tiering.library.by_address.insert(code.address(), code.clone());
        let script = code.script();
        match code.header {
            Some(header) => script.tier.loops.borrow_mut().push((header, code.clone())),
            None => {
                script.tier.entry.set(code.address());
                let needs_runtime: bool = script.is_class() || script.template.reads_optional_new_target();
                code.function.entries.point_to(code.address(), needs_runtime);
            }
        }
    }

    /// Drops the frugal or mid tier's code of `function`, so that its next call or iteration gets the best.
    pub(super) fn promote(&mut self, function: Stable<Code>) {
        function.entries.countdown.set(i32::MAX);
        if let Some(script) = function.script().filter(|script| !script.tier.promoted.replace(true)) {
            function.entries.reset();
            script.tier.entry.set(0);
            script.tier.loops.borrow_mut().clear();
            script.tier.overdraft.set(i32::MAX);
            script.budget.set(0);
        }
    }

    /// Stops `code` from being entered again. False if that was so already.
    pub(super) fn discard(&mut self, code: &Compiled) -> bool {
        if code.discarded.replace(true) {
            return false;
        }
        let (script, state) = (code.script(), &code.script().tier);
        state.loops.borrow_mut().retain(|(_, installed)| installed.serial != code.serial);
        if state.entry.get() == code.address() {
            state.entry.set(0);
            code.function.entries.reset();
        }
        state.discards.set(state.discards.get() + 1);
        state.overdraft.set(0);
        // Code for calls that remains is reached only while the budget is spent.
        script.budget.set(if state.entry.get() == 0 { self.tiering.budget(state.discards.get()) / 2 } else { 0 });
        true
    }
}

/// Discards the code that relies on `assumption`. Its frames deoptimise when the calls that they are making return.
pub(crate) fn invalidate(vm: &mut Vm, assumption: Assumption) {
    let Some(dependents) = vm.tiering.library.dependents.remove(&assumption) else { return };
    for code in &dependents {
        if vm.discard(code) {
            vm.tiering.statistics.invalidations += 1;
            vm.trace_tiers(code.script(), code.header.unwrap_or(Pc(0)), format_args!("invalidated"));
        }
    }
    native::redirect_returns(vm, usize::MAX, |code| dependents.iter().any(|dependent| dependent.serial == code.serial));
}
