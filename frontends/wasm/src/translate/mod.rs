//! Function bodies to `Bytecode`, in the same pass that validates them.
//!
//! The operand stack holds `Bytecode` values, so stack traffic costs nothing. Locals become variables, and so do the
//! values that branches carry. Globals, tables and indirect calls are expanded into accesses to the context.

mod arrays;
mod atomics;
mod bulk;
mod calls;
mod control;
mod exceptions;
mod instance;
mod memory;
mod numeric;
mod objects;
mod references;
mod short_circuit;
mod vector;
mod visitor;

use std::mem;

use shoreline_ir_core::bytecode::{Builder, Label, PhiLimit, Variable};
use shoreline_ir_core::contract::Need;
use shoreline_ir_core::{Bytecode, Convention, Operator, Type, Value};
use wasmparser::{FrameKind, FuncToValidate, FuncValidatorAllocations, ValType};

use crate::defined::TypeNumbers;
use crate::inline::{Inliner, Splicer};
use crate::layout::ContextLayout;
use crate::parse::FEATURES;
use crate::types::{machine_type, returned_type, value_type};
use crate::{Error, FuncType, MemoryType, ModuleInfo, ParsedModule};
use control::{Carriers, Frame};
use exceptions::Tries;
pub(crate) use exceptions::{Handler, throw};
use short_circuit::Decided;
use visitor::Visitor;

/// A body within its limit of bytes gives fewer operations than this, unless its branches carry hundreds of values.
const MAX_OPERATIONS: usize = 8_000_000;
const PHI_LIMIT: PhiLimit = PhiLimit { phis: 4_000_000, inputs: 32_000_000 };

/// Translates functions of any module, keeping its buffers between them.
#[derive(Default)]
pub struct Translator {
    buffers: Buffers,
    validator: FuncValidatorAllocations,
}

#[derive(Default)]
struct Buffers {
    builder: Builder,
    stack: Vec<Value>,
    frames: Vec<Frame>,
    carriers: Carriers,
    tries: Tries,
    /// The parameters of each open `if`, kept for its `else`.
    saved: Vec<Value>,
    inputs: Vec<Value>,
    cases: Vec<Label>,
    parameters: Vec<Type>,
    splicer: Splicer,
}

/// The translation of one function.
struct Function<'a> {
    /// Moved in and out, which saves every access an indirection.
    b: Buffers,
    info: &'a ModuleInfo,
    layout: ContextLayout,
    local_references: bool,
    /// The index of the memory whose bounds the processor checks: 0, unless no memory is of that kind.
    guarded_memory: u32,
    type_numbers: &'a TypeNumbers,
    /// The validator's type for the reference that the current instruction works on, if it has one.
    subject: Option<ValType>,
    inliner: &'a Inliner,
    ty: &'a FuncType,
    /// The body, and where in it the current instruction starts.
    body: &'a [u8],
    position: usize,
    /// How many blocks have been opened in unreachable code.
    dead_depth: u32,
    loop_depth: u32,
    /// The other way to the branch that follows, if its condition is a short circuit.
    decided: Option<Decided>,
    /// How many more operations inlining may add.
    inline_budget: u32,
}

impl Translator {
    /// Whether the functions from now on get their [`Bytecode::sources`].
    pub fn keep_sources(&mut self, on: bool) {
        self.buffers.builder.keep_sources(on);
    }

    /// Validates and translates a defined function.
    pub fn translate(&mut self, module: &ParsedModule, index: u32, inliner: &Inliner) -> Result<&Bytecode, Error> {
        let body = module.body(index);
        let resources = module.resources.as_ref().expect("there are bodies");
        let task = FuncToValidate { resources, index, ty: module.info.functions[index as usize], features: FEATURES };
        let validator = task.into_validator(mem::take(&mut self.validator));
        let function = self.begin(module, index, inliner);

        let mut visitor = Visitor { validator, function, offset: 0, frame: Some(FrameKind::Block) };
        let outcome = visitor.read_body(body);
        (self.buffers, self.validator) = (visitor.function.b, visitor.validator.into_allocations());
        if !module.has_alias_classes {
            self.buffers.builder.merge_alias_classes();
        }
        let PhiLimit { phis, inputs } = PHI_LIMIT;
        let too_many = || Error::Limit(format!("its locals need more than {phis} phis or {inputs} inputs to them"));
        let finished = outcome.and_then(|()| self.buffers.builder.finish_within(PHI_LIMIT).ok_or_else(too_many));
        finished.map_err(|error| error.in_function(index))
    }

    /// Lets go of the last function's inliner.
    pub fn end_module(&mut self) {
        self.buffers.builder.set_module(None, 0);
    }

    fn begin<'a>(&mut self, module: &'a ParsedModule, index: u32, inliner: &'a Inliner) -> Function<'a> {
        let (mut b, info) = (mem::take(&mut self.buffers), &module.info);
        let (ty, body) = (info.function_type(index), module.body(index).as_bytes());
        b.stack.clear();
        b.frames.clear();
        b.carriers.clear();
        b.tries.clear();
        b.saved.clear();
        b.parameters.clear();
        b.parameters.extend(ty.params().iter().copied().map(machine_type));
        let guarded: Option<&MemoryType> = info.memories.first().filter(|memory| !memory.is_64);
        let minimum_memory: u64 = guarded.map_or(0, |memory| memory.limits.minimum << 16);
        b.builder.begin(Convention::Wasm, &b.parameters, returned_type(ty), minimum_memory);
        b.builder.set_closed(module.local_references);
        b.builder.set_module(inliner.as_module(), info.hierarchy.descriptors);
        b.builder.set_module_uses_gc(info.uses_gc);
        b.builder.set_folding(module.folds);
        Function {
            b,
            info,
            layout: info.context_layout(),
            local_references: module.local_references,
            guarded_memory: if guarded.is_some() { 0 } else { u32::MAX },
            type_numbers: &module.type_numbers,
            subject: None,
            inliner,
            ty,
            body,
            position: 0,
            dead_depth: 0,
            loop_depth: 0,
            decided: None,
            inline_budget: inliner.budget_on_bytecode(body.len()),
        }
    }
}

impl Function<'_> {
    /// Local `i` is variable `i`, so the locals are declared before anything else.
    fn declare_parameters(&mut self) {
        for index in 0..self.b.parameters.len() {
            let variable = self.b.builder.variable(self.b.parameters[index]);
            let parameter: Operator = Operator::parameter(self.b.parameters[index], index as u32);
            let parameter: Operator = self.declare(parameter, Need::Guards, Some(self.ty.params()[index]));
            let value = self.emit(parameter, &[]);
            self.b.builder.set(variable, value);
        }
    }

    fn declare_locals(&mut self, count: u32, ty: ValType) {
        let ty = machine_type(value_type(ty));
        for _ in 0..count {
            self.b.builder.variable(ty);
        }
    }

    fn is_too_large(&self) -> bool {
        self.operation_count() > MAX_OPERATIONS
    }

    fn operation_count(&self) -> usize {
        self.b.builder.function().code.len()
    }

    #[inline]
    fn pop(&mut self) -> Value {
        self.b.stack.pop().expect("validated")
    }

    /// The top `N` values, deepest first.
    #[inline]
    fn pop_array<const N: usize>(&mut self) -> [Value; N] {
        let values = *self.b.stack.last_chunk().expect("validated");
        self.b.stack.truncate(self.b.stack.len() - N);
        values
    }

    #[inline]
    fn push(&mut self, value: Value) {
        self.b.stack.push(value);
    }

    #[inline]
    fn emit(&mut self, op: Operator, inputs: &[Value]) -> Value {
        self.b.builder.emit(op, inputs)
    }

    /// Replaces the top `N` values with an operation on them.
    #[inline]
    fn apply<const N: usize>(&mut self, op: Operator) {
        let inputs = self.pop_array::<N>();
        let result = self.emit(op, &inputs);
        self.push(result);
    }

    #[inline]
    fn push_constant(&mut self, ty: Type, bits: u64) {
        let value = self.b.builder.constant(ty, bits);
        self.push(value);
    }

    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.b.builder.function().code.ty(value)
    }

    #[inline]
    fn visit_local_get(&mut self, local: u32) {
        let value = self.b.builder.get(Variable(local));
        self.push(value);
    }

    #[inline]
    fn visit_local_set(&mut self, local: u32) {
        let value = self.pop();
        self.b.builder.set(Variable(local), value);
    }

    #[inline]
    fn visit_local_tee(&mut self, local: u32) {
        self.b.builder.set(Variable(local), *self.b.stack.last().expect("validated"));
    }

    fn visit_nop(&mut self) {}

    fn visit_drop(&mut self) {
        self.pop();
    }
}
