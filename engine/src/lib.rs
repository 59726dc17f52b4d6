//! Compiles WebAssembly and JavaScript to x86-64 through a sea of nodes or a control-flow graph, and runs them.
//!
//! A [`Pipeline`] chooses the IR and its optimisations. An [`Engine`] compiles with it, and a [`Store`] links and runs
//! what it compiled. [`extend`] adds passes and middle ends.
//!
//! ```
//! use shoreline::{Engine, Options, Pipeline, Store, Value};
//!
//! let engine = Engine::new(Pipeline::named("cfg")?, Options::new())?;
//! let module = engine.compile(br#"(func (export "double") (param i32) (result i32) local.get 0 local.get 0 i32.add)"#)?;
//! let mut store = Store::new();
//! let instance = store.instantiate(&module)?;
//! assert_eq!(store.invoke(instance, "double", &[Value::I32(21)])?, [Value::I32(42)]);
//! # Ok::<(), shoreline::Error>(())
//! ```

mod compiler;
mod dump;
mod engine;
mod error;
mod executed;
pub mod extend;
pub mod inspect;
pub mod js;
mod options;
mod pipeline;
mod statistics;
mod wasm;

pub use dump::DumpFormat;
pub use engine::Engine;
pub use error::Error;
pub use executed::Executed;
pub use options::{Observer, Options, Processor};
pub use pipeline::{Pipeline, Switch, SwitchKind};
pub use shoreline_frontend_wasm::{ExternType, FuncType, GlobalType, Limits, TableType, ValueType};
pub use shoreline_ir_core::references::{HeapType, RefType};
pub use shoreline_ir_core::{CheckKind, Stage};
pub use shoreline_runtime_wasm::{AnyRef, Capture, Func, HostFunction, Instance, Object, Trap, Value, Wasi};
pub use statistics::{FunctionStatistics, Phase, PhaseStatistics, Statistics};
pub use wasm::{BenchEvent, Module, Store, WastFailure, WastReport};
