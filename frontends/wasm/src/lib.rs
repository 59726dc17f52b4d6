//! Internal to Shoreline: WebAssembly to `Bytecode`.
//!
//! [`parse`] reads the sections once. A [`Translator`] on each thread then validates and translates one function after
//! another, copying in the small functions that an [`Inliner`] has chosen.

mod constant;
mod defined;
mod error;
mod inline;
pub mod layout;
mod listing;
mod module;
mod parse;
mod tables;
mod tags;
mod translate;
mod types;
mod unfold;

pub use constant::{Constant, Step};
pub use defined::{Composite, FieldType, SubType, struct_bytes};
pub use error::Error;
pub use inline::{Candidate, Inliner};
pub use listing::Line;
pub use module::{Entity, Export, Global, Import, ModuleInfo, Segment, SegmentMode, Table};
pub use parse::{ParsedModule, PendingData, parse, to_binary};
pub use tags::{Tag, tag_field};
pub use translate::Translator;
pub use types::{
    ExternType, FuncType, GlobalType, Limits, MemoryType, TableType, ValueType, machine_type, returned_type,
};
pub use unfold::unfold_try;
