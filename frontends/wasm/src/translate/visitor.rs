//! Hands each decoded instruction to the validator, and then to the translator's method of the same name.

use wasmparser::{
    FrameKind, FrameStack, FuncValidator, FunctionBody, ValidatorResources, VisitOperator, VisitSimdOperator,
    WasmFeatures,
};

use super::{Function, MAX_OPERATIONS};
use crate::Error;
use crate::parse::FEATURES;

pub(super) struct Visitor<'a> {
    pub validator: FuncValidator<&'a ValidatorResources>,
    pub function: Function<'a>,
    /// Where the current instruction starts in the module.
    pub offset: u64,
    /// The kind of the validator's innermost frame, which the reader asks for at every instruction.
    pub frame: Option<FrameKind>,
}

impl<'a> Visitor<'a> {
    pub fn read_body(&mut self, body: &FunctionBody<'a>) -> Result<(), Error> {
        let mut reader = body.get_binary_reader();
        let index: u32 = self.validator.index();
        self.function.b.builder.at(index, reader.original_position() as u32);
        self.function.declare_parameters();
        for _ in 0..reader.read_var_u32()? {
            let (offset, count, ty) = (reader.original_position(), reader.read()?, reader.read()?);
            self.validator.define_locals(offset, count, ty)?;
            self.function.declare_locals(count, ty);
        }
        self.function.open_body();
        self.function.b.builder.at(index, reader.original_position() as u32);
        // Keeping positions shares its test with the limit, and so costs nothing when it is off.
        let watched_from: usize = if self.function.b.builder.keeps_sources() { 0 } else { MAX_OPERATIONS };
        while !reader.eof() {
            (self.offset, self.function.position) = (reader.original_position(), reader.current_position());
            reader.visit_operator(self)??;
            if self.function.operation_count() >= watched_from {
                if self.function.is_too_large() {
                    return Err(Error::Limit(format!("it needs more than {MAX_OPERATIONS} operations")));
                }
                self.function.b.builder.at(index, reader.original_position() as u32);
            }
        }
        Ok(reader.finish_expression(self)?)
    }
}

impl FrameStack for Visitor<'_> {
    #[inline]
    fn current_frame(&self) -> Option<FrameKind> {
        self.frame
    }
}

macro_rules! visit {
    ($(@$proposal:ident $op:ident $({ $($argument:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {$(
        #[inline]
        fn $visit(&mut self $($(, $argument: $ty)*)?) -> Self::Output {
            note_subject!($proposal $op self);
            self.validator.visitor(self.offset).$visit($($($argument.clone()),*)?)?;
            note_frame!($proposal $op self);
            translate!($proposal $op self.function, $visit($($($argument),*)?));
            Ok(())
        }
    )*};
}

/// Keeps the type of the reference that an instruction works on, before the validator pops it.
macro_rules! note_subject {
    (gc StructSet $visitor:expr) => { note_subject!(@at 1, $visitor) };
    (gc ArrayGet $visitor:expr) => { note_subject!(@at 1, $visitor) };
    (gc ArrayGetS $visitor:expr) => { note_subject!(@at 1, $visitor) };
    (gc ArrayGetU $visitor:expr) => { note_subject!(@at 1, $visitor) };
    (gc ArraySet $visitor:expr) => { note_subject!(@at 2, $visitor) };
    (gc ArrayFill $visitor:expr) => { note_subject!(@at 3, $visitor) };
    (gc $op:ident $visitor:expr) => { note_subject!(@at 0, $visitor) };
    (function_references $op:ident $visitor:expr) => { note_subject!(@at 0, $visitor) };
    (exceptions ThrowRef $visitor:expr) => { note_subject!(@at 0, $visitor) };
    (@at $depth:literal, $visitor:expr) => {
        $visitor.function.subject = $visitor.validator.get_operand_type($depth).flatten()
    };
    ($proposal:ident $op:ident $visitor:expr) => {};
}

/// Follows the instructions that open or close a frame.
macro_rules! note_frame {
    (mvp Block $visitor:expr) => { note_frame!(@again $visitor) };
    (mvp Loop $visitor:expr) => { note_frame!(@again $visitor) };
    (mvp If $visitor:expr) => { note_frame!(@again $visitor) };
    (mvp Else $visitor:expr) => { note_frame!(@again $visitor) };
    (mvp End $visitor:expr) => { note_frame!(@again $visitor) };
    (exceptions $op:ident $visitor:expr) => { note_frame!(@again $visitor) };
    (legacy_exceptions $op:ident $visitor:expr) => { note_frame!(@again $visitor) };
    (@again $visitor:expr) => { $visitor.frame = $visitor.validator.get_control_frame(0).map(|frame| frame.kind) };
    ($proposal:ident $op:ident $visitor:expr) => {};
}

/// Structure is followed everywhere, other instructions only where they can be reached. Every proposal is named, so
/// that neither a new one nor one that is added to [`FEATURES`] compiles until it is translated.
macro_rules! translate {
    (mvp Block $($call:tt)*) => { translate!(@always $($call)*) };
    (mvp Loop $($call:tt)*) => { translate!(@always $($call)*) };
    (mvp If $($call:tt)*) => { translate!(@always $($call)*) };
    (mvp Else $($call:tt)*) => { translate!(@always $($call)*) };
    (mvp End $($call:tt)*) => { translate!(@always $($call)*) };
    (mvp $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (sign_extension $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (saturating_float_to_int $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (bulk_memory $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    // No proposal gives this a meaning, so the validator always refuses it.
    (reference_types TypedSelectMulti $($call:tt)*) => {};
    (reference_types $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (acquire_release_atomics $($call:tt)*) => { translate!(@refused ACQUIRE_RELEASE_ATOMICS) };
    (custom_descriptors $($call:tt)*) => { translate!(@refused CUSTOM_DESCRIPTORS) };
    (exceptions TryTable $($call:tt)*) => { translate!(@always $($call)*) };
    (exceptions $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (function_references $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (gc $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (legacy_exceptions Rethrow $($call:tt)*) => { translate!(@live $($call)*) };
    (legacy_exceptions $op:ident $($call:tt)*) => { translate!(@always $($call)*) };
    (memory_control $($call:tt)*) => { translate!(@refused MEMORY_CONTROL) };
    (shared_everything_threads $($call:tt)*) => { translate!(@refused SHARED_EVERYTHING_THREADS) };
    (stack_switching $($call:tt)*) => { translate!(@refused STACK_SWITCHING) };
    (tail_call $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (threads $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (wide_arithmetic $($call:tt)*) => { translate!(@refused WIDE_ARITHMETIC) };
    (@always $function:expr, $($call:tt)*) => { $function.$($call)* };
    (@live $function:expr, $($call:tt)*) => {
        if $function.b.builder.is_reachable() {
            $function.$($call)*
        }
    };
    (@refused $feature:ident) => {
        const { assert!(!FEATURES.contains(WasmFeatures::$feature), "the proposal is accepted but not translated") }
    };
}

impl<'a> VisitOperator<'a> for Visitor<'a> {
    type Output = wasmparser::Result<()>;

    fn simd_visitor(&mut self) -> Option<&mut dyn VisitSimdOperator<'a, Output = Self::Output>> {
        Some(self)
    }

    wasmparser::for_each_visit_operator!(visit);
}

macro_rules! visit_simd {
    ($(@$proposal:ident $op:ident $({ $($argument:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {$(
        fn $visit(&mut self $($(, $argument: $ty)*)?) -> Self::Output {
            self.validator.simd_visitor(self.offset).$visit($($($argument),*)?)?;
            translate!(@live self.function, $visit($($($argument),*)?));
            Ok(())
        }
    )*};
}

impl<'a> VisitSimdOperator<'a> for Visitor<'a> {
    wasmparser::for_each_visit_simd_operator!(visit_simd);
}
