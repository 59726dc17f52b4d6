//! The contracts between Shoreline's frontends, middle ends and backend, and everything about optimisation that does
//! not depend on the IR. Other crates reach it as `shoreline::extend::ir`.

mod appendix;
pub mod bytecode;
pub mod compiled;
mod constant_table;
pub mod contract;
mod dominance;
mod equal_origins;
pub mod hash;
mod index;
pub mod inlining;
mod instructions;
pub mod lattice;
pub mod layout;
pub mod lowering;
pub mod memory;
mod meter;
mod middle_end;
pub mod motion;
mod operator;
mod origin;
pub mod passes;
pub mod range;
pub mod range_checks;
pub mod references;
pub mod rules;
mod scheduled;
mod snapshot;
mod snapshot_table;
pub mod switches;
pub mod text;
mod types;
mod unit;
pub mod untagging;
pub mod vector;

pub use appendix::Appendix;
pub use bytecode::Bytecode;
pub use compiled::CompiledCode;
pub use constant_table::ConstantTable;
pub use dominance::Dominance;
pub use equal_origins::EqualOrigins;
pub use hash::hash_operation;
pub use index::{Id, Table};
pub use instructions::{Instructions, Value};
pub use meter::{Census, Counter, Meter, MeterOptions, Observer, Phase, PhaseRecord, PhaseRecords, Stage, Walk};
pub use middle_end::{CreateSuccessor, MiddleEnd, MiddleEndInfo, OptimiseText, Plan, Successor};
pub use operator::{
    AliasClass, AliasSet, CallFlags, CastKind, CheckKind, Constant, Effects, Field, Format, Input, JsOperation, Level,
    Likelihood, NumberHint, Opcode, OpcodeSet, Operator, Packed, TrapCode,
};
pub use origin::{Origin, Origins, Position, PositionId, SourceMap};
pub use passes::{PassEntry, PassInfo};
pub use rules::{Assembler, Inputs, Reduction, Rewriter, Rule, View};
pub use scheduled::{BlockId, Scheduled, VerifyError, check_inputs};
pub use snapshot::{EdgeKind, Snapshot, SnapshotBlock, SnapshotNode};
pub use snapshot_table::{SnapshotTable, State};
pub use switches::{PipelineError, SwitchInfo, Switches};
pub use types::{Type, Width};
pub use unit::{Convention, SwitchTable, Unit};
