//! The parameters of each kind of operator, and how they are packed. Only `constructors`, `views` and `calls` use the packing.
//!
//! A row of the operator table names its [`Format`]. In test builds every constructor and view checks that the opcode
//! has the format that it writes or reads. In other builds it is a shift and a mask.
//!
//! | Bits of `variant` | Hold | Free for |
//! |---|---|---|
//! | 0 to 3 | A type, width, kind of lane, likelihood, kind of call or JavaScript operation | |
//! | 4 to 6 | The hint of a `JsBinary`, or part of a [contract](super::Operator::contract) | The memory of a linear access |
//! | 7 | That a guard is negated, a virtual field tagged, a store initialising, or a vector operator relaxed | |
//!
//! A `VirtualObject` keeps its size in all eight, and a call of a function its marks for inlining.
//! `imm` holds one number, or a field's class and offset.
//!
//! A parameter that does not fit, such as a shuffle mask, is in a pool of the [`crate::Unit`] with its index in `imm`,
//! as a switch table is. Equal entries must share an index, because operators are compared by their bits.

use super::Field;
#[cfg(doc)]
use super::Operator;

/// Which parameters an opcode has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Plain,
    /// [`Operator::operand_type`].
    Operand,
    /// [`Operator::width`].
    Extension,
    /// [`Operator::width`] and [`Operator::offset`].
    Linear,
    /// [`Operator::field`], and for a store [`Operator::initialises`].
    Field,
    /// [`Operator::field`] and [`Operator::is_tagged_field`].
    VirtualField,
    /// [`Operator::identity`] and [`Operator::object_bytes`].
    VirtualObject,
    /// [`Operator::allocated_bytes`], and for a `Ref` [`Operator::allocated_type`].
    Allocation,
    /// [`Operator::allocated_type`].
    NewObject,
    /// [`Operator::tested_type`] and [`Operator::tests_address`].
    TypeTest,
    /// [`Operator::parameter_index`].
    Parameter,
    /// [`Operator::callee`].
    Function,
    /// [`Operator::helper`] and [`Operator::call_flags`].
    Helper,
    /// [`Operator::helper`].
    PureHelper,
    /// [`Operator::call_flags`].
    Code,
    /// [`Operator::trap`].
    Trap,
    /// [`Operator::reason`].
    Reason,
    /// [`Operator::frame`].
    Frame,
    /// [`Operator::likelihood`].
    Branch,
    /// [`Operator::switch_table`].
    Switch,
    /// [`Operator::js_operation`], [`Operator::number_hint`] and [`Operator::helper_and_reason`].
    JsBinary,
    /// [`Operator::variable`].
    Variable,
    /// [`Operator::label`].
    Label,
    /// [`Operator::label`] and [`Operator::likelihood`].
    JumpIf,
    /// [`Operator::loop_id`].
    Loop,
    /// [`Operator::successor`].
    Successor,
    /// [`Operator::merged_classes`].
    Classes,
    /// [`Operator::cast_kind`], and by that [`Operator::cast_comparison`], [`Operator::cast_holds`] and [`Operator::casts_left`].
    Cast,
    /// [`Operator::lanes`] and [`Operator::is_relaxed`].
    Lanes,
    /// [`Operator::lanes`] and [`Operator::lane`].
    Lane,
    /// [`Operator::lanes`], [`Operator::result_lanes`] and [`Operator::is_relaxed`].
    LaneConversion,
    /// [`Operator::lanes`] and [`Operator::rounding`].
    LaneRounding,
    /// [`Operator::shuffle_mask`].
    Shuffle,
}

impl Format {
    /// Whether the only parameter is one number, for which any 32 bits will do.
    pub fn is_number(self) -> bool {
        use Format::*;
        matches!(self, Parameter | Function | PureHelper | Reason | Frame | Switch)
            || matches!(self, Variable | Label | Loop | Successor)
    }
}

pub(super) const LOW_BITS: u8 = 0x0f;
pub(super) const HINT_SHIFT: u32 = 4;
pub(super) const NEGATED: u8 = 0x80;
pub(super) const TAGGED_FIELD: u8 = 0x80;
pub(super) const RELAXED: u8 = 0x80;
pub(super) const INITIALISES: u8 = 0x80;
pub(super) const OPEN: u8 = 0x80;
pub(super) const REVEALED: u8 = 0x40;
pub(super) const ALLOWANCE: u8 = 0x3f;
pub(super) const NULLABLE: u8 = 1;
pub(super) const TESTS_ADDRESS: u8 = 2;
pub(super) const ALLOCATED_TYPE_SHIFT: u32 = 12;
pub(super) const CAST_HOLDS: u8 = 1;
pub(super) const CASTS_LEFT: u8 = 2;
pub(super) const CAST_KIND_SHIFT: u32 = 2;
pub(super) const CLASS_SHIFT: u32 = Field::MAX_OFFSET.count_ones();
pub(super) const REASON_SHIFT: u32 = u8::BITS;

macro_rules! expect_format {
    ($opcode:expr, $($format:ident)|+) => {
        debug_assert!(
            matches!($opcode.format(), $(Format::$format)|+),
            "{} is not of the format {}", $opcode.name(), stringify!($($format)|+)
        )
    };
}

pub(super) use expect_format;
