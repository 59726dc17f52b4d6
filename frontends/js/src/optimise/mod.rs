//! Interpreter bytecode and its feedback to speculative `Bytecode`.
//!
//! All that depends on feedback happens here, once, so that both IRs get the same input: specialising accesses, inlining,
//! reducing builtins, and pruning frame states. Every access is emitted with its own checks. Finding those that are
//! redundant or invariant, unboxing, and removing allocations is the IRs' work, since that is what is being compared.
//!
//! Each instruction has a fast form, which may decline, and the generic one: a call of [`Helper::Execute`].

mod arithmetic;
mod builtins;
mod callbacks;
mod calls;
mod collections;
mod conditions;
mod contract;
mod conversions;
mod coroutines;
mod data_views;
mod elements;
mod entry;
mod frame;
mod inlining;
mod instructions;
pub(crate) mod limits;
mod liveness;
mod machine;
mod megamorphic;
mod memory;
mod properties;
mod register_sets;
mod registers;
mod runtime;
mod spread;
mod states;
mod strings;
mod switches;

use std::rc::Rc;
use std::sync::Arc;

pub use builtins::builtin_names;
pub use contract::{DIRECT_OPERANDS, FrameLayout, Helper, Reason, Resume, Source, Translation};
pub use limits::Obstacle;
use rustc_hash::FxHashMap;
use shoreline_ir_core::bytecode::{Builder, Label};
use shoreline_ir_core::{Switches, Value};

use self::frame::Frame;
pub(crate) use self::liveness::Liveness;
pub(crate) use self::machine::is_cell;
use self::memory::{Named, Receiver};
use crate::bytecode::Pc;
use crate::feedback::{Bits, FunctionId, ShapeId};
use crate::snapshot::{Failures, Heap, Profile, Request};

/// After this many failures, an instruction's feedback is not believed any more.
const MAX_FAILURES: u8 = 6;

pub(crate) struct Translator<'t> {
    request: &'t Request,
    heap: &'t mut dyn Heap,
    switches: &'t Switches,
    builder: &'t mut Builder,
    output: Translation,
    /// The outermost function, and those being inlined into it.
    frames: Vec<Frame>,
    /// The state before the current instruction, once something has needed it.
    checkpoint: Option<Value>,
    /// How many branches within the current instruction the position is under.
    side_paths: u32,
    open_arms: Vec<Label>,
    /// The shape that an object was last given. It picks among an access's cases, and is still checked.
    shape_hints: FxHashMap<Value, ShapeId>,
    /// The code unit from which a string of one character was made.
    characters: FxHashMap<Value, Value>,
    /// The values that are sure to be strings, and whether each is interned.
    strings: FxHashMap<Value, bool>,
    /// The shape that an object has if it has given this method or accessor, where only one shape gives that.
    method_shapes: FxHashMap<(Value, Bits), Option<ShapeId>>,
    /// The function of each closure that is made here.
    closures: FxHashMap<Value, FunctionId>,
    receiver: Option<Receiver>,
    classes: FxHashMap<Named, u32>,
    liveness: FxHashMap<FunctionId, Rc<Liveness>>,
    /// How many instructions have been inlined.
    inlined_size: usize,
}

impl<'t> Translator<'t> {
    pub(crate) fn run(
        request: &'t Request,
        heap: &'t mut dyn Heap,
        switches: &'t Switches,
        builder: &'t mut Builder,
    ) -> Translation {
        let mut translator = Translator {
            request,
            heap,
            switches,
            builder,
            output: Translation::default(),
            frames: Vec::new(),
            checkpoint: None,
            side_paths: 0,
            open_arms: Vec::new(),
            shape_hints: FxHashMap::default(),
            characters: FxHashMap::default(),
            strings: FxHashMap::default(),
            method_shapes: FxHashMap::default(),
            closures: FxHashMap::default(),
            receiver: None,
            classes: FxHashMap::default(),
            liveness: FxHashMap::default(),
            inlined_size: 0,
        };
        let profile = translator.heap.profile(request.function).expect("a snapshot describes its own function");
        translator.push_frame(request.function, profile);
        let start = translator.enter();
        translator.translate_from(start);
        if !switches.alias_classes {
            translator.builder.merge_alias_classes();
        }
        let mut output = translator.output;
        for list in [&mut output.assumptions, &mut output.shapes] {
            list.sort_unstable();
            list.dedup();
        }
        output.cells.sort_unstable();
        output.cells.dedup();
        output
    }

    fn push_frame(&mut self, function: FunctionId, profile: Arc<Profile>) {
        let liveness =
            self.liveness.entry(function).or_insert_with(|| Rc::new(Liveness::new(&profile.feedback.template)));
        self.frames.push(Frame::new(function, profile, liveness.clone()));
    }

    /// Translates the innermost frame from `pc` to its end.
    ///
    /// Entered at an inner loop, it first goes through the rest of the enclosing loop's body. At that loop's jump back,
    /// it starts over from the header, as an ordinary loop. So every loop has one entry.
    fn translate_from(&mut self, mut pc: Pc) {
        let profile = self.frame().profile.clone();
        while let Some(&instruction) = profile.feedback.template.code.get(pc.index()) {
            self.move_to(pc);
            if let Some(header) = instruction.target().filter(|&target| target <= pc) {
                if !self.close_loop(header) && self.builder.is_reachable() {
                    pc = header;
                    continue;
                }
            } else if self.builder.is_reachable() {
                self.instruction(instruction, &profile);
            }
            if self.frame().result.is_some() {
                return;
            }
            pc = Pc(pc.0 + 1);
        }
    }

    fn history(&self) -> Failures {
        let frame = self.frame();
        frame.profile.history.failures.get(&frame.pc).copied().unwrap_or_default()
    }

    /// How often the current instruction's checks have failed.
    fn failures(&self) -> u8 {
        self.history().checks
    }

    fn may_speculate(&self) -> bool {
        self.failures().saturating_add(self.history().unreached) < MAX_FAILURES
    }
}
