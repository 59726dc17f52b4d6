//! The state of bytecode generation, and its primitives: registers, labels, constants and feedback slots.

use std::sync::Arc;

use oxc_span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::control::Control;
use super::coroutines::Suspensions;
use super::modules::{TOP, qualified_name};
use super::scopes::{ScopeId, Scopes};
use super::{CompileError, Source};
use crate::bytecode::*;

/// A position in the code that may not be known yet. Jumps hold its number until the function is finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

impl Label {
    fn placeholder(self) -> Pc {
        Pc(self.0)
    }
}

/// A function being generated.
#[derive(Default)]
pub struct FunctionState {
    pub template: Template,
    /// Registers are allocated as a stack; this is its top.
    pub next_register: u16,
    pub controls: Vec<Control>,
    /// Where the optional chain being generated goes when it meets `null` or `undefined`.
    pub chain_end: Option<Label>,
    /// The names assigned by `this.name = ...`.
    pub own_properties: FxHashSet<ConstantId>,
    /// In the text of an `eval`: the value of the last statement that had one.
    pub completion: Option<Reg>,
    /// If it is the body of a coroutine.
    pub suspensions: Option<Suspensions>,
    labels: Vec<Pc>,
    strings: FxHashMap<Box<[u16]>, ConstantId>,
    globals: FxHashMap<String, GlobalId>,
}

pub struct Emitter<'s> {
    pub source: &'s Source,
    pub scopes: Scopes,
    pub scope: ScopeId,
    pub function: FunctionState,
    /// The offset of the source that instructions are now attributed to.
    pub offset: u32,
    pub error: Option<CompileError>,
    /// The copy of `scopes` that direct `eval`s keep, once there is one.
    pub kept_scopes: Option<Arc<Scopes>>,
}

/// Leaves room for the callee, `this` and the second register of an iterator above any register.
const MAX_REGISTERS: u16 = u16::MAX - 8;

impl<'s> Emitter<'s> {
    pub fn new(source: &'s Source, scopes: Scopes) -> Self {
        Emitter {
            source,
            scopes,
            scope: 0,
            function: FunctionState::default(),
            offset: 0,
            error: None,
            kept_scopes: None,
        }
    }

    /// Fails the file for passing a limit here. Generation goes on, and its code is dropped.
    pub fn refuse(&mut self, message: String) {
        self.error.get_or_insert_with(|| self.source.error(self.offset, message));
    }

    pub fn at(&mut self, span: Span) {
        self.offset = span.start;
    }

    pub fn pc(&self) -> Pc {
        Pc(self.function.template.code.len() as u32)
    }

    pub fn emit(&mut self, instruction: Instruction) {
        let (pc, line) = (self.pc(), self.source.line_of(self.offset));
        let template = &mut self.function.template;
        if template.lines.last().is_none_or(|&(_, last)| last != line) {
            template.lines.push((pc, line));
        }
        let column: u32 = self.offset - self.source.line_starts[line as usize - 1] + 1;
        if template.columns.last().is_none_or(|&(_, last)| last != column) {
            template.columns.push((pc, column));
        }
        template.code.push(instruction);
    }

    /// A new register on top of those in use.
    pub fn temporary(&mut self) -> Reg {
        let register = Reg(self.function.next_register);
        if register.0 < MAX_REGISTERS {
            self.function.next_register += 1;
        } else if self.error.is_none() {
            self.refuse(format!("more than {MAX_REGISTERS} parameters, arguments and operands at once"));
        }
        self.function.template.registers = self.function.template.registers.max(self.function.next_register);
        register
    }

    /// Frees the registers that `generate` allocates.
    pub fn with_temporaries<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let top = self.function.next_register;
        let result = generate(self);
        self.function.next_register = top;
        result
    }

    pub fn label(&mut self) -> Label {
        self.function.labels.push(Pc(u32::MAX));
        Label(self.function.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.function.labels[label.0 as usize] = self.pc();
    }

    pub fn jump(&mut self, label: Label) {
        self.emit(Instruction::Jump { target: label.placeholder() });
    }

    pub fn jump_if(&mut self, test: Test, expected: bool, src: Reg, label: Label) {
        let slot = self.type_slot();
        self.emit(Instruction::JumpIf { test, expected, src, target: label.placeholder(), slot });
    }

    pub fn jump_if_compare(&mut self, op: CompareOp, expected: bool, left: Reg, right: Reg, label: Label) {
        let slot = self.type_slot();
        self.emit(Instruction::JumpIfCompare { op, expected, left, right, target: label.placeholder(), slot });
    }

    /// Repeats what `body` generates until it jumps out.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let (header, end) = (self.label(), self.label());
        self.bind(header);
        self.emit(Instruction::LoopHeader { end: end.placeholder() });
        body(self);
        self.jump(header);
        self.bind(end);
    }

    /// Starts iterating over `src`, and gives the first of the two registers of the state.
    pub fn open_iterator(&mut self, src: Reg) -> Reg {
        let (state, _, slot) = (self.temporary(), self.temporary(), self.element_slot());
        self.emit(Instruction::IteratorOpen { state, src, slot });
        state
    }

    /// Makes `state`, which holds an array of the compiler's own, an iteration that no program can interfere with.
    pub fn start_at(&mut self, state: Reg, index: i32) {
        self.emit(Instruction::LoadInt { dst: state.plus(1), value: index });
    }

    pub fn next_or(&mut self, dst: Reg, state: Reg, done: Label) {
        let slot = self.element_slot();
        self.emit(Instruction::IteratorNext { dst, state, done: done.placeholder(), slot });
    }

    pub fn copy(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Instruction::Move { dst, src });
        }
    }

    pub fn load_oddball(&mut self, dst: Reg, value: Oddball) {
        self.emit(Instruction::LoadOddball { dst, value });
    }

    pub fn load_number(&mut self, dst: Reg, number: f64) {
        let value = number as i32;
        if f64::from(value).to_bits() == number.to_bits() {
            self.emit(Instruction::LoadInt { dst, value });
        } else {
            let constant = self.constant(Constant::Number(number));
            self.emit(Instruction::LoadConstant { dst, constant });
        }
    }

    /// A new register that holds `value`.
    pub fn integer(&mut self, value: i32) -> Reg {
        let dst = self.temporary();
        self.emit(Instruction::LoadInt { dst, value });
        dst
    }

    /// A new register that holds `constant`.
    pub fn constant_register(&mut self, constant: ConstantId) -> Reg {
        let dst = self.temporary();
        self.emit(Instruction::LoadConstant { dst, constant });
        dst
    }

    pub fn binary(&mut self, op: BinaryOp, dst: Reg, left: Reg, right: Reg) {
        let slot = self.type_slot();
        self.emit(Instruction::Binary { op, dst, left, right, slot });
    }

    pub fn unary(&mut self, op: UnaryOp, dst: Reg, src: Reg) {
        let slot = self.type_slot();
        self.emit(Instruction::Unary { op, dst, src, slot });
    }

    pub fn perform(&mut self, operation: Operation, dst: Reg, operands: &[Reg]) {
        self.with_temporaries(|this| {
            let first = Reg(this.function.next_register);
            for &operand in operands {
                let copy = this.temporary();
                this.copy(copy, operand);
            }
            this.emit(Instruction::Perform { operation, dst, first, count: operands.len() as u16 });
        });
    }

    /// As [`Self::perform`], into a new register.
    pub fn performed(&mut self, operation: Operation, operands: &[Reg]) -> Reg {
        let dst = self.temporary();
        self.perform(operation, dst, operands);
        dst
    }

    /// A new register that holds `text`.
    pub fn string_register(&mut self, text: &str) -> Reg {
        let constant = self.string(text);
        self.constant_register(constant)
    }

    pub fn throw_error(&mut self, kind: ErrorKind, message: &str) {
        let message = self.string(message);
        self.emit(Instruction::ThrowError { kind, message });
    }

    pub fn unsupported(&mut self, span: Span, feature: &str) {
        self.at(span);
        let feature = self.string(feature);
        self.emit(Instruction::Unsupported { feature });
    }

    pub fn constant(&mut self, constant: Constant) -> ConstantId {
        self.function.template.constants.push(constant);
        ConstantId(self.function.template.constants.len() as u32 - 1)
    }

    pub fn string(&mut self, text: &str) -> ConstantId {
        self.string_literal(text, false)
    }

    /// With `lone_surrogates`, oxc spells each one as U+FFFD and four hexadecimal digits.
    pub fn string_literal(&mut self, text: &str, lone_surrogates: bool) -> ConstantId {
        let units: Box<[u16]> = if lone_surrogates {
            let mut parts = text.split('\u{FFFD}');
            let first = parts.next().unwrap_or_default().encode_utf16();
            let rest =
                parts.flat_map(|part| u16::from_str_radix(&part[..4], 16).into_iter().chain(part[4..].encode_utf16()));
            first.chain(rest).collect()
        } else {
            text.encode_utf16().collect()
        };
        if let Some(&id) = self.function.strings.get(&units) {
            return id;
        }
        let id = self.constant(Constant::String(units.clone()));
        self.function.strings.insert(units, id);
        id
    }

    pub fn global(&mut self, name: &str) -> GlobalId {
        let module = self.scopes.module.as_ref().filter(|_| self.scopes.scopes[TOP].names.contains_key(name));
        let names = &mut self.function.template.globals;
        *self.function.globals.entry(name.to_owned()).or_insert_with(|| {
            names.push(module.map_or_else(|| name.to_owned(), |module| qualified_name(module, name)));
            GlobalId(names.len() as u32 - 1)
        })
    }

    pub fn type_slot(&mut self) -> TypeSlot {
        TypeSlot(take_next(&mut self.function.template.slots.types))
    }

    pub fn property_slot(&mut self) -> PropertySlot {
        PropertySlot(take_next(&mut self.function.template.slots.properties))
    }

    pub fn element_slot(&mut self) -> ElementSlot {
        ElementSlot(take_next(&mut self.function.template.slots.elements))
    }

    pub fn call_slot(&mut self) -> CallSlot {
        CallSlot(take_next(&mut self.function.template.slots.calls))
    }
}

fn take_next(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

impl FunctionState {
    /// Replaces the labels by their positions.
    pub fn finish(mut self) -> Template {
        for position in self.template.code.iter_mut().filter_map(Instruction::position_mut) {
            *position = self.labels[position.index()];
        }
        let assigned = u16::try_from(self.own_properties.len()).unwrap_or(u16::MAX);
        self.template.expected_properties = self.template.expected_properties.saturating_add(assigned);
        self.template
    }
}
