//! `try_table`, the legacy `try`, and throwing.
//!
//! Both kinds of `try` become the same code, after the body that they protect:
//!
//! ```text
//! landing:    exception = what the unwinder left       <- each call of the body, if it throws
//! dispatch:   if exception.tag == ...: first clause    <- each `throw` of the body, as a jump
//!             ...
//!             throw exception                          a jump again, if there is another `try` around
//! ```

use shoreline_ir_core::Type::{I64, Ref, Void};
use shoreline_ir_core::bytecode::{Builder, Label, Variable};
use shoreline_ir_core::{AliasClass, Field, Likelihood, Opcode, Operator, TrapCode, Value};
use wasmparser::{BlockType, Catch, TryTable};

use super::Function;
use super::control::Kind;
use super::instance::{TRANSFER, access};
use crate::layout::{CONTEXT_TRANSFER, TRANSFER_EXCEPTION};
use crate::{FieldType, tag_field};

/// Where the exceptions of the body of a `try` go.
#[derive(Clone, Copy)]
pub(crate) struct Handler {
    pub landing: Label,
    dispatch: Label,
    exception: Variable,
}

impl Handler {
    pub fn new(builder: &mut Builder, exception: Variable) -> Handler {
        Handler { landing: builder.label(), dispatch: builder.label(), exception }
    }

    /// Ends the handler of a whole graft, as [`shoreline_ir_core::inlining::Site::Caught`] asks.
    pub fn leave_to_caller(self, builder: &mut Builder) {
        builder.bind(self.dispatch);
        let (exception, context): (Value, Value) = (builder.get(self.exception), builder.context());
        let area: Value =
            builder.emit(access(Opcode::LoadFixed, I64, AliasClass::WRITE_ONCE, CONTEXT_TRANSFER), &[context]);
        builder.emit(access(Opcode::StoreState, Ref, TRANSFER, TRANSFER_EXCEPTION), &[area, exception]);
        builder.bind(self.landing);
        let nothing: Value = builder.constant(Ref, 0);
        throw(builder, None, nothing);
    }
}

/// Throws to `handler`, or out of the function.
pub(crate) fn throw(builder: &mut Builder, handler: Option<Handler>, exception: Value) {
    match handler {
        Some(handler) => {
            builder.set(handler.exception, exception);
            builder.jump(handler.dispatch);
        }
        None => _ = builder.emit(Operator::new(Opcode::Throw, Void), &[exception]),
    }
}

struct Body {
    /// Its place among the open blocks.
    frame: usize,
    handler: Handler,
    /// Those of a `try_table`.
    clauses: Vec<Catch>,
}

/// A legacy `try` whose clauses are being translated.
struct Caught {
    frame: usize,
    exception: Value,
    /// Where an exception goes that the clauses so far do not take.
    unmatched: Label,
}

/// The open blocks that are about exceptions, outermost first.
#[derive(Default)]
pub(super) struct Tries {
    bodies: Vec<Body>,
    caught: Vec<Caught>,
    /// An exception is read as soon as its label is bound, so all handlers share one variable.
    variable: Option<Variable>,
}

impl Tries {
    #[inline]
    pub fn clear(&mut self) {
        self.bodies.clear();
        self.caught.clear();
        self.variable = None;
    }

    /// The one that protects the current instruction.
    #[inline]
    pub fn handler(&self) -> Option<Handler> {
        self.bodies.last().map(|body| body.handler)
    }
}

impl Function<'_> {
    pub(super) fn visit_try_table(&mut self, TryTable { ty, catches }: TryTable) {
        if self.open_try(ty) {
            let builder: &mut Builder = &mut self.b.builder;
            let exception: Variable = *self.b.tries.variable.get_or_insert_with(|| builder.variable(Ref));
            let handler: Handler = Handler::new(builder, exception);
            self.b.tries.bodies.push(Body { frame: self.b.frames.len() - 1, handler, clauses: catches });
        }
    }

    pub(super) fn visit_try(&mut self, ty: BlockType) {
        self.visit_try_table(TryTable { ty, catches: Vec::new() });
    }

    /// Leaves the current body or clause, and goes on at `label` with nothing on the block's stack.
    fn begin_clause(&mut self, label: Label) {
        self.skip_to_end();
        self.b.stack.truncate(self.b.frames[self.b.frames.len() - 1].height as usize);
        self.b.builder.bind(label);
    }

    /// Leaves the body that `handler` protects, and gives what it threw.
    fn enter_handler(&mut self, handler: Handler) -> Value {
        self.begin_clause(handler.landing);
        let area: Value = self.context_field(I64, CONTEXT_TRANSFER);
        let thrown: Value = self.load_state(Ref, area, TRANSFER, TRANSFER_EXCEPTION);
        self.b.builder.set(handler.exception, thrown);
        self.b.builder.bind(handler.dispatch);
        self.b.builder.get(handler.exception)
    }

    /// Ends a body whose clauses, if any, came with it. What they do not take skips `depth` of the blocks around.
    pub(super) fn end_try(&mut self, depth: u32) {
        let Body { frame, handler, clauses } = self.b.tries.bodies.pop().expect("a body is open");
        if !self.b.builder.is_target(handler.landing) && !self.b.builder.is_target(handler.dispatch) {
            return;
        }
        let exception: Value = self.enter_handler(handler);
        for clause in clauses {
            if self.b.builder.is_reachable() && !self.is_too_large() {
                self.branch_if_caught(exception, clause);
            }
        }
        let bodies: &[Body] = &self.b.tries.bodies;
        let around: &[Body] = &bodies[..bodies.partition_point(|body| body.frame < frame - depth as usize)];
        throw(&mut self.b.builder, around.last().map(|body| body.handler), exception);
    }

    fn branch_if_caught(&mut self, exception: Value, clause: Catch) {
        let (tag, passes_exception, depth): (Option<u32>, bool, u32) = match clause {
            Catch::One { tag, label } => (Some(tag), false, label),
            Catch::OneRef { tag, label } => (Some(tag), true, label),
            Catch::All { label } => (None, false, label),
            Catch::AllRef { label } => (None, true, label),
        };
        let height: usize = self.b.stack.len();
        let unmatched: Label = self.unpack(exception, tag);
        self.b.stack.extend(passes_exception.then_some(exception));
        // The clause counts from outside its `try_table`.
        let target: Label = self.carry_to(depth + 1);
        self.b.builder.jump(target);
        self.b.stack.truncate(height);
        self.b.builder.bind(unmatched);
    }

    /// Pushes the payload if the exception has `tag`, and else jumps to the label that this gives.
    fn unpack(&mut self, exception: Value, tag: Option<u32>) -> Label {
        let unmatched: Label = self.b.builder.label();
        if let Some(tag) = tag.filter(|_| self.b.builder.is_reachable()) {
            let found: Value = self.load_exception_field(exception, tag_field());
            let wanted: Value = self.context_field(I64, self.layout.tag(tag));
            let matches: Value = self.emit(Operator::compare(Opcode::Eq, I64), &[found, wanted]);
            self.b.builder.jump_if(matches, false, unmatched, Likelihood::Unknown);
            for &field in self.info.payload(tag) {
                let value: Value = self.load_exception_field(exception, field);
                self.push(value);
            }
        }
        unmatched
    }

    fn load_exception_field(&mut self, exception: Value, field: FieldType) -> Value {
        let place: Field = Field { class: AliasClass::WRITE_ONCE, offset: field.offset, width: field.width };
        self.emit(Operator::access(Opcode::LoadField, field.machine_type(), place), &[exception])
    }

    pub(super) fn visit_catch(&mut self, tag: u32) {
        self.legacy_clause(Some(tag));
    }

    pub(super) fn visit_catch_all(&mut self) {
        self.legacy_clause(None);
    }

    fn legacy_clause(&mut self, tag: Option<u32>) {
        if self.dead_depth > 0 {
            return;
        }
        let frame: usize = self.b.frames.len() - 1;
        let exception: Value = if std::mem::replace(&mut self.b.frames[frame].kind, Kind::Catch) == Kind::Try {
            let body: Body = self.b.tries.bodies.pop().expect("a body is open");
            self.enter_handler(body.handler)
        } else {
            self.leave_legacy_clause()
        };
        let unmatched: Label = self.unpack(exception, tag);
        self.b.tries.caught.push(Caught { frame, exception, unmatched });
    }

    /// Goes on where the clause did not match, and gives the exception.
    fn leave_legacy_clause(&mut self) -> Value {
        let Caught { exception, unmatched, .. } = self.b.tries.caught.pop().expect("a clause is open");
        self.begin_clause(unmatched);
        exception
    }

    pub(super) fn end_catches(&mut self) {
        let exception: Value = self.leave_legacy_clause();
        self.throw(exception);
    }

    pub(super) fn visit_delegate(&mut self, depth: u32) {
        if self.dead_depth == 0 {
            self.end_try(depth);
            self.b.frames.last_mut().expect("validated").kind = Kind::Block;
        }
        self.visit_end();
    }

    fn throw(&mut self, exception: Value) {
        throw(&mut self.b.builder, self.b.tries.handler(), exception);
    }

    pub(super) fn visit_throw(&mut self, tag: u32) {
        let identity: Value = self.context_field(I64, self.layout.tag(tag));
        self.b.stack.insert(self.b.stack.len() - self.info.payload(tag).len(), identity);
        self.visit_struct_new(self.info.tags[tag as usize].exception);
        let exception: Value = self.pop();
        self.throw(exception);
    }

    pub(super) fn visit_throw_ref(&mut self) {
        let exception: Value = self.pop_non_null(TrapCode::NullReference);
        self.throw(exception);
    }

    pub(super) fn visit_rethrow(&mut self, depth: u32) {
        let (frame, caught): (usize, &[Caught]) = (self.b.frames.len() - 1 - depth as usize, &self.b.tries.caught);
        self.throw(caught[caught.partition_point(|open| open.frame < frame)].exception);
    }
}
