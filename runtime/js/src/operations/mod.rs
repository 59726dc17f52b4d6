//! The language's operators, conversions, calls and iteration, in full generality.

mod arithmetic;
mod bigint;
mod call;
mod compare;
mod convert;
pub(crate) mod elementary;
mod iteration;
mod numbers;

pub(crate) use arithmetic::{binary_on_ints, binary_on_numbers, remainder};
pub(crate) use compare::compare_ordered;
pub(crate) use convert::Hint;
pub(crate) use elementary::power;
pub(crate) use iteration::{BuiltinIterator, Iterated, Yields};
pub(crate) use numbers::{decimal_prefix, format_number, is_whitespace, parse_number};
pub(crate) use shoreline_frontend_js::numerals::digits_value;
