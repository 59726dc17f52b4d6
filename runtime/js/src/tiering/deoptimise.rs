//! From a compiled frame back to the interpreter's frames, and what to learn from it.
//!
//! An exit's table gives a chain of frame states, one for each inlined function, and the objects that escape analysis
//! removed. All of them are rebuilt first. Then the frames run from the innermost out, each finishing the call that
//! it was making with the result of the one before.

use rustc_hash::{FxHashMap, FxHashSet};
use shoreline_frontend_js::bytecode::{Instruction, Pc};
use shoreline_frontend_js::optimise::{FrameLayout, Reason, Resume, Source};
use shoreline_frontend_js::snapshot::History;
use shoreline_ir_core::compiled::DeoptItem;
use shoreline_ir_core::{Field, Type};

use super::code::Compiled;
use super::native::{self, ExitState, decode};
use crate::call_stack::Site;
use crate::interpreter::Script;
use crate::objects::ShapeId;
use crate::{JsResult, Thrown, Value, Vm};

/// What a function's deoptimisations have taught.
#[derive(Default)]
pub(super) struct Lessons {
    pub history: History,
    /// For each instruction that has failed, the first compilation that knew of it.
    known_from: FxHashMap<Pc, u64>,
    /// The first compilation that knew that its handlers are used.
    catches_from: Option<u64>,
    /// The loops whose code has once been discarded only because the loop ended.
    pub finished_loops: FxHashSet<Pc>,
}

/// An interpreter frame, ready to go on at `pc`, or to handle what the instruction there has thrown.
pub(super) struct Resumption {
    pub registers: Vec<Value>,
    pub pc: Pc,
    pub thrown: Option<Thrown>,
}

/// A frame state with its values read.
struct Rebuilt<'c> {
    layout: &'c FrameLayout,
    registers: Vec<Value>,
    receiver: Option<Value>,
}

/// A subtree of an exit's table.
enum Node {
    Frame { id: u32, inputs: Vec<Node> },
    Values { id: u32, inputs: Vec<Node> },
    Object { identity: u32, bytes: u32, fields: Vec<Node> },
    Field { field: Field, tagged: bool, value: Box<Node> },
    Value { ty: Type, bits: u64 },
}

impl Node {
    fn parse(items: &mut std::slice::Iter<DeoptItem>, code: &Compiled, machine: ExitState) -> Node {
        let item = *items.next().expect("the table is a whole tree");
        let mut children = |count: u32| (0..count).map(|_| Node::parse(items, code, machine)).collect();
        match item {
            DeoptItem::Frame { id, inputs } => Node::Frame { id, inputs: children(inputs) },
            DeoptItem::Values { id, inputs } => Node::Values { id, inputs: children(inputs) },
            DeoptItem::Shared(index) => Node::parse(&mut code.shared_states[index as usize].iter(), code, machine),
            DeoptItem::Object { identity, bytes, fields } => Node::Object { identity, bytes, fields: children(fields) },
            DeoptItem::Field { field, tagged } => {
                Node::Field { field, tagged, value: Box::new(Node::parse(items, code, machine)) }
            }
            DeoptItem::Value { ty, location } => Node::Value { ty, bits: machine.read(location, ty) },
        }
    }
}

struct Rebuilder<'v, 'c> {
    vm: &'v mut Vm,
    code: &'c Compiled,
    objects: FxHashMap<u32, Value>,
    /// From the outermost in.
    frames: Vec<Rebuilt<'c>>,
}

impl Rebuilder<'_, '_> {
    fn value(&mut self, node: &Node) -> Value {
        match *node {
            Node::Value { ty: Type::I32, bits } => Value::int(bits as i32),
            Node::Value { ty: Type::F64, bits } => Value::double(f64::from_bits(bits)),
            Node::Value { bits, .. } => native::value(bits),
            Node::Object { identity, bytes, ref fields } => match self.objects.get(&identity) {
                Some(&object) => object,
                None => self.object(identity, bytes, fields),
            },
            _ => unreachable!("a value is a leaf or an object"),
        }
    }

    /// The raw fields go first: they include the header, without which the cell would not survive the next allocation.
    fn object(&mut self, identity: u32, bytes: u32, fields: &[Node]) -> Value {
        let cell = self.vm.allocate_raw(bytes as usize, ShapeId::INTERNAL);
        for node in fields {
            if let Node::Field { field, tagged: false, value } = node
                && let Node::Value { bits, .. } = **value
            {
                native::write_field(cell, field.offset, field.width.bytes(), bits);
            }
        }
        let object = native::value(cell as u64);
        self.objects.insert(identity, object);
        self.vm.tiering.rebuilt.push(object);
        for node in fields {
            if let Node::Field { field, tagged: true, value } = node {
                native::write_field(cell, field.offset, field.width.bytes(), self.value(value).bits());
            }
        }
        object
    }

    /// Fills in the registers that a `StateValues` has.
    fn shared(&mut self, node: &Node, registers: &mut [Value]) {
        let Node::Values { id, inputs } = node else { unreachable!("shared registers are a tree of `StateValues`") };
        let mut inputs = inputs.iter();
        for &(register, source) in &self.code.shared_layouts[*id as usize] {
            registers[register.index()] = match source {
                Source::Input => self.value(inputs.next().expect("the state has an input for each")),
                Source::Constant(bits) => native::value(bits),
                Source::Arguments => unreachable!("only inlined frames do without their arguments"),
            };
        }
        inputs.for_each(|subtree| self.shared(subtree, registers));
    }

    fn frame(&mut self, node: &Node) {
        let Node::Frame { id, inputs } = node else { unreachable!("an exit and a caller are frame states") };
        let layout = &self.code.frames[*id as usize];
        let (caller, inputs) = inputs.split_at(layout.is_inlined.into());
        caller.iter().for_each(|caller| self.frame(caller));
        let (shared, inputs) = inputs.split_at(matches!(inputs, [Node::Values { .. }, ..]).into());
        let mut values: Vec<Value> = inputs.iter().map(|input| self.value(input)).collect();
        let receiver = values.pop_if(|_| layout.resume == Resume::AfterConstructor);
        let arguments = values.split_off(values.len() - layout.arguments);
        let template = &script_of(self.vm, layout).template;
        let (mut registers, mut values, mut list) =
            (vec![Value::UNDEFINED; template.registers.into()], values.into_iter(), None);
        shared.iter().for_each(|shared| self.shared(shared, &mut registers));
        for &(register, source) in &layout.registers {
            registers[register.index()] = match source {
                Source::Input => values.next().expect("the state has an input for each"),
                Source::Constant(bits) => native::value(bits),
                Source::Arguments => *list.get_or_insert_with(|| {
                    let is_rest = template.rest.is_some();
                    let list = if is_rest {
                        self.vm.new_array(&arguments)
                    } else {
                        self.vm.new_arguments(&arguments, registers[0])
                    };
                    self.vm.tiering.rebuilt.push(list.into());
                    list.into()
                }),
            };
        }
        self.frames.push(Rebuilt { layout, registers, receiver });
    }
}

fn script_of<'s>(vm: &Vm, layout: &FrameLayout) -> &'s Script {
    vm.code(layout.function).get().script().expect("only scripts have frames")
}

/// A function that runs one hot loop after another finds new code after each. That must not lengthen the wait for the
/// next, so it is not counted, once for each loop. `exit` is where `code` was left.
fn forgive_finished_loop(code: &Compiled, exit: Pc) {
    let Script { template, tier, .. } = code.script();
    if let Some(header) = code.header
        && let Instruction::LoopHeader { end } = template.code[header.index()]
        && !(header..end).contains(&exit)
        && tier.lessons.borrow_mut().finished_loops.insert(header)
    {
        tier.discards.set(tier.discards.get() - 1);
    }
}

impl Rebuilt<'_> {
    /// Finishes the frame's instruction with the `result` of its call. `second` is that of an iterator's state.
    fn finish(self, instruction: Instruction, result: JsResult, second: Value) -> Resumption {
        let (mut registers, pc) = (self.registers, self.layout.pc);
        let result = match result {
            _ if self.layout.resume == Resume::Before => return Resumption { registers, pc, thrown: None },
            Err(thrown) => return Resumption { registers, pc, thrown: Some(thrown) },
            Ok(result) => self.receiver.filter(|_| !result.is_object()).unwrap_or(result),
        };
        if let Some(register) = instruction.second_destination() {
            registers[register.index()] = second;
        }
        let next = match instruction {
            Instruction::JumpIfCompare { expected, target, .. } if (result == Value::TRUE) == expected => target,
            Instruction::IteratorNext { done, .. } if result.is_hole() => done,
            _ => {
                instruction.destination().into_iter().for_each(|register| registers[register.index()] = result);
                Pc(pc.0 + 1)
            }
        };
        Resumption { registers, pc: next, thrown: None }
    }
}

impl Vm {
    /// Finishes in the interpreter the function whose `code` has left through `exit`.
    pub(super) fn deoptimise(&mut self, code: &Compiled, exit: usize, machine: ExitState) -> JsResult {
        let exit = &code.exits[exit];
        let reason = exit.reason.map(|reason| Reason::ALL[reason as usize]);
        let mut result =
            if reason.is_some() { Ok(Value::UNDEFINED) } else { decode(machine.read(ExitState::RESULT, Type::Tagged)) };
        let (second, roots) = (self.context.linkage.new_target, self.tiering.rebuilt.len());
        let mut rebuilder = Rebuilder { vm: self, code, objects: FxHashMap::default(), frames: Vec::new() };
        rebuilder.frame(&Node::parse(&mut exit.state.iter(), code, machine));
        let mut frames = rebuilder.frames;
        self.learn_from_exit(code, &frames, reason, result.is_err());

        let site = |frame: &Rebuilt| Site { function: frame.layout.function, pc: frame.layout.pc };
        self.tiering.waiting.extend(frames.iter().map(|frame| (machine.registers as usize, site(frame))));
        while let Some(frame) = frames.pop() {
            self.tiering.waiting.pop();
            let instruction = script_of(self, frame.layout).template.code[frame.layout.pc.index()];
            let resumption = frame.finish(instruction, result, second);
            if frames.is_empty() && code.header.is_some() {
                // Running it here would nest deeper each time that the loop went back into compiled code.
                self.tiering.handed_back = Some(resumption);
                break;
            }
            result = self.resume(&resumption.registers, Value::UNDEFINED, resumption.pc, resumption.thrown);
        }
        self.tiering.rebuilt.truncate(roots);
        result
    }

    /// Discards `code` if it is at fault, and notes what will keep its successor from failing in the same way.
    fn learn_from_exit(&mut self, code: &Compiled, frames: &[Rebuilt], reason: Option<Reason>, threw: bool) {
        let innermost = frames[frames.len() - 1].layout;
        let (script, compilations) = (script_of(self, innermost), self.tiering.statistics.compilations);
        self.tiering.statistics.deoptimisations += 1;
        let cause = reason.map_or("after a call".into(), |reason| format!("for {reason:?}"));
        self.trace_tiers(script, innermost.pc, format_args!("deoptimised {cause}, in {}", code.function.name()));
        match reason {
            None if !threw => return,
            None | Some(Reason::Throw) => {
                let mut scripts = frames.iter().rev().map(|frame| (script_of(self, frame.layout), frame.layout.pc));
                let Some((catcher, _)) = scripts.find(|(script, pc)| script.template.handler_at(*pc).is_some()) else {
                    return;
                };
                // Code compiled since has an edge to the handler, and comes here only for what the interpreter throws.
                let mut lessons = catcher.tier.lessons.borrow_mut();
                lessons.history.catches = true;
                if code.serial >= *lessons.catches_from.get_or_insert(compilations) {
                    return;
                }
            }
            Some(Reason::Stress) => {
                self.context.linkage.stress_countdown = (self.next_stress_turn() % 61) as i32;
                return;
            }
            Some(Reason::Promote) => return self.promote(code.function),
            Some(Reason::Closure) => script.tier.lessons.borrow_mut().history.many_closures = true,
            Some(Reason::LoopEntry) => script.tier.lessons.borrow_mut().history.entries_vary = true,
            Some(Reason::Arguments) => script.tier.lessons.borrow_mut().history.needs_arguments = true,
            Some(Reason::Unreached | Reason::Type | Reason::Shape | Reason::Bounds | Reason::Hole | Reason::Target) => {
                // Code that is older than the last failure here could not have known better.
                let mut lessons = script.tier.lessons.borrow_mut();
                if lessons.known_from.get(&innermost.pc).is_none_or(|&first| code.serial >= first) {
                    lessons.known_from.insert(innermost.pc, compilations);
                    let failures = lessons.history.failures.entry(innermost.pc).or_default();
                    let count =
                        if reason == Some(Reason::Unreached) { &mut failures.unreached } else { &mut failures.checks };
                    *count = count.saturating_add(1);
                }
            }
        }
        if self.discard(code) && reason == Some(Reason::Unreached) {
            forgive_finished_loop(code, frames[0].layout.pc);
        }
    }

    /// A scrambled count, so that the stress mode does not fall into step with a loop.
    pub(super) fn next_stress_turn(&mut self) -> u32 {
        self.tiering.stress_turns = self.tiering.stress_turns.wrapping_add(1);
        (self.tiering.stress_turns.wrapping_mul(0x9E37_79B9) >> 8) ^ self.tiering.stress_turns
    }
}
