//! Internal to Shoreline: WebAssembly instances, traps and WASI.
//!
//! A [`Store`] owns instances and frees them together. Generated code reaches its instance through a context, laid out
//! by `shoreline_frontend_wasm::layout`; it is entered and left in `call`, and calls back through `helpers`.

mod call;
mod collector;
mod constant;
mod context;
mod error;
mod executable;
mod handles;
mod helpers;
mod host;
mod instance;
mod memory;
mod object;
mod reference;
mod store;
mod table;
mod tags;
mod types;
mod unwinder;
mod value;
mod wasi;

pub use error::{Error, Trap};
pub use executable::Executable;
pub use handles::Object;
pub use host::HostFunction;
pub use reference::AnyRef;
pub use store::{Instance, Store};
pub use unwinder::UnwindTable;
pub use value::{Func, Value};
pub use wasi::{Capture, Wasi};
