//! Internal to Shoreline: JavaScript's objects, interpreter and builtins.
//!
//! | Module | Job |
//! |---|---|
//! | `heap` | Pointers to cells, and what the shared collector is told of them |
//! | `objects` | Strings, shapes, objects and their properties |
//! | `operations` | The language's operators, conversions, calls and iteration, in full generality |
//! | `interpreter` | Runs bytecode, and gathers the feedback that the optimiser speculates on |
//! | `tiering` | Enters and leaves compiled code |
//! | `jobs` | Promises, and the event loop |
//! | `builtins` | The standard library, and as much of Node as scripts use |
//!
//! Cells are plain pointers that are valid only while their [`Vm`] is, on its thread; see `heap` for the rules.

#![allow(clippy::wrong_self_convention, reason = "`vm.to_number(value)` follows the standard's names")]

mod builtins;
mod call_stack;
mod error;
mod heap;
mod interpreter;
mod jobs;
mod objects;
mod operations;
mod tiering;
mod value;
mod vm;

pub use builtins::{Grant, Role};
pub use error::{Error, JsResult, SourceLocation, Thrown};
pub use heap::HeapStatistics;
pub use tiering::{Compiler, InterpretedFunction, Profile, Tier, TieringStatistics, Tiers};
pub use value::Value;
pub use vm::{Options, Vm};
