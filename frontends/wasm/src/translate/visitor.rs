//! Hands each decoded instruction to the validator, and then to the translator's method of the same name.

use wasmparser::{FrameKind, FrameStack, FuncValidator, FunctionBody, ValidatorResources, VisitOperator};

use super::{Function, MAX_OPERATIONS};
use crate::Error;

pub(super) struct Visitor<'a> {
    pub validator: FuncValidator<&'a ValidatorResources>,
    pub function: Function<'a>,
    /// Where the current instruction starts in the module.
    pub offset: u64,
}

impl<'a> Visitor<'a> {
    pub fn read_body(&mut self, body: &FunctionBody<'a>) -> Result<(), Error> {
        let mut reader = body.get_binary_reader();
        self.function.declare_parameters();
        for _ in 0..reader.read_var_u32()? {
            let (offset, count, ty) = (reader.original_position(), reader.read()?, reader.read()?);
            self.validator.define_locals(offset, count, ty)?;
            self.function.declare_locals(count, ty);
        }
        self.function.open_body();
        while !reader.eof() {
            (self.offset, self.function.position) = (reader.original_position(), reader.current_position());
            reader.visit_operator(self)??;
            if self.function.is_too_large() {
                return Err(Error::Limit(format!("it needs more than {MAX_OPERATIONS} operations")));
            }
        }
        Ok(reader.finish_expression(self)?)
    }
}

impl FrameStack for Visitor<'_> {
    #[inline]
    fn current_frame(&self) -> Option<FrameKind> {
        self.validator.get_control_frame(0).map(|frame| frame.kind)
    }
}

macro_rules! visit {
    ($(@$proposal:ident $op:ident $({ $($argument:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {$(
        #[inline]
        fn $visit(&mut self $($(, $argument: $ty)*)?) -> Self::Output {
            self.validator.visitor(self.offset).$visit($($($argument.clone()),*)?)?;
            translate!($proposal $op self.function, $visit($($($argument),*)?));
            Ok(())
        }
    )*};
}

/// Structure is followed everywhere, other instructions only where they can be reached. The validator has refused
/// those of other proposals.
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
    (reference_types TypedSelectMulti $($call:tt)*) => {};
    (reference_types $op:ident $($call:tt)*) => { translate!(@live $($call)*) };
    (@always $function:expr, $($call:tt)*) => { $function.$($call)* };
    (@live $function:expr, $($call:tt)*) => {
        if $function.b.builder.is_reachable() {
            $function.$($call)*
        }
    };
    ($($refused:tt)*) => {};
}

impl<'a> VisitOperator<'a> for Visitor<'a> {
    type Output = wasmparser::Result<()>;

    wasmparser::for_each_visit_operator!(visit);
}
