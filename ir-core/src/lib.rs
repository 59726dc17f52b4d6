//! Internal to Shoreline: the contracts between the frontends, the two middle ends and the backend, and everything
//! about optimisation that does not depend on the IR. Nothing here is a stable interface; embed `shoreline` instead.

pub mod bytecode;
pub mod compiled;
mod constant_table;
mod hash;
mod index;
mod instructions;
pub mod layout;
pub mod lowering;
pub mod memory;
mod meter;
pub mod motion;
mod operator;
pub mod range;
pub mod rules;
mod scheduled;
mod snapshot;
mod snapshot_table;
pub mod switches;
mod types;
mod unit;
pub mod untagging;

pub use bytecode::Bytecode;
pub use compiled::CompiledCode;
pub use constant_table::ConstantTable;
pub use hash::{NEAR_SLOTS, hash_operation};
pub use index::{Id, Table};
pub use instructions::{Instructions, Value};
pub use meter::{Census, Counter, Meter, MeterOptions, Observer, Phase, PhaseRecord, Stage, Walk};
pub use operator::{
    AliasClass, AliasSet, CallFlags, Constant, Effects, Field, Format, Input, JsOperation, Level, Likelihood,
    NumberHint, Opcode, OpcodeSet, Operator, Packed, TrapCode,
};
pub use rules::{Assembler, Inputs, Reduction, Rewriter, Rule, View};
pub use scheduled::{BlockId, Scheduled, VerifyError, check_inputs};
pub use snapshot::{EdgeKind, Snapshot, SnapshotBlock, SnapshotNode};
pub use snapshot_table::{SnapshotTable, State};
pub use switches::Switches;
pub use types::{Type, Width};
pub use unit::{Convention, SwitchTable, Unit};
