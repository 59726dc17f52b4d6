//! The text form of operators and constants, which leaves out only a call's marks for inlining. `text` reads it back.

use std::fmt;

use super::{CallFlags, CastKind, Effects, Format, Likelihood, Operator};
use crate::Type;

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Format::*;
        f.write_str(self.opcode.name())?;
        if self.opcode.format() == Operand {
            write!(f, ".{}", self.operand_type())?;
        }
        if self.ty != Type::Void && !self.has(Effects::COMPARES) {
            write!(f, ".{}", self.ty)?;
        }
        if self.opcode.can_be_negated() && self.is_negated() {
            f.write_str(".not")?;
        }
        match self.opcode.format() {
            Linear => write!(f, "[{:?} +{}]", self.width(), self.offset()),
            Field | VirtualField => {
                let is_tagged: bool = self.opcode.format() == VirtualField && self.is_tagged_field();
                let (class, tagged): (usize, &str) =
                    (self.alias_class().index(), if is_tagged { " tagged" } else { "" });
                let initial: &str = if self.initialises() { " initial" } else { "" };
                write!(f, "[{:?} +{} class {class}{tagged}{initial}]", self.width(), self.offset())
            }
            Allocation if self.ty == Type::Ref => {
                write!(f, "[{} type {}]", self.allocated_bytes(), self.allocated_type())
            }
            Allocation => write!(f, "[{}]", self.allocated_bytes()),
            NewObject => write!(f, "[type {}]", self.allocated_type()),
            TypeTest => write!(f, "[{}{}]", self.tested_type(), if self.tests_address() { " address" } else { "" }),
            Extension => write!(f, "[{:?}]", self.width()),
            Trap => write!(f, "[{:?}]", self.trap()),
            Branch if self.likelihood() != Likelihood::Unknown => write!(f, "[{:?}]", self.likelihood()),
            Helper if self.call_flags() == CallFlags::Plain => write!(f, "[{}]", self.helper()),
            Helper => write!(f, "[{} {:?}]", self.helper(), self.call_flags()),
            Code if self.call_flags() != CallFlags::Plain => write!(f, "[{:?}]", self.call_flags()),
            Reason if self.reason() != 0 => write!(f, "[reason {}]", self.reason()),
            JsBinary => {
                let (helper, reason): (u32, u32) = self.helper_and_reason();
                write!(f, "[{:?} {:?} helper {helper} reason {reason}]", self.js_operation(), self.number_hint())
            }
            VirtualObject => write!(f, "[{} bytes {}]", self.identity(), self.object_bytes()),
            Classes if self.merged_classes().summary() != u32::MAX => {
                write!(f, "[classes {:#x}]", self.merged_classes().summary())
            }
            Cast => {
                let outcome: &str = if self.cast_holds() { "holds" } else { "fails" };
                let side: &str = if self.casts_left() { "left" } else { "right" };
                match self.cast_kind() {
                    CastKind::Compared => write!(f, "[{} {outcome} {side}]", self.cast_comparison().opcode.name()),
                    CastKind::Tested => write!(f, "[Tested {outcome}]"),
                    CastKind::Safe => write!(f, "[Safe {}]", self.met_contract()),
                    kind @ (CastKind::Outcome | CastKind::Merged) => write!(f, "[{kind:?}]"),
                }
            }
            Lanes | LaneConversion => {
                write!(f, "[{:?}", self.lanes())?;
                if self.opcode.format() == LaneConversion {
                    write!(f, " {:?}", self.result_lanes())?;
                }
                f.write_str(if self.is_relaxed() { " relaxed]" } else { "]" })
            }
            Lane => write!(f, "[{:?} {}]", self.lanes(), self.lane()),
            LaneRounding => write!(f, "[{:?} {:?}]", self.lanes(), self.rounding()),
            Shuffle => write!(f, "[{}]", self.shuffle_mask()),
            JumpIf => write!(f, "[{}]", self.label().0),
            Parameter | Function | PureHelper | Frame | Switch | Variable | Label | Loop | Successor => {
                write!(f, "[{}]", self.number())
            }
            Plain | Operand | Branch | Code | Reason | Classes => Ok(()),
        }?;
        self.contract().map_or(Ok(()), |number| write!(f, "@{number}"))
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Shows the bits of a constant as its type reads them.
pub struct Constant(pub Type, pub u64);

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Constant(ty, bits) = *self;
        write!(f, "Const.{ty}")?;
        match ty {
            Type::F32 if !f32::from_bits(bits as u32).is_nan() => write!(f, "[{:?}]", f32::from_bits(bits as u32)),
            Type::F64 if !f64::from_bits(bits).is_nan() => write!(f, "[{:?}]", f64::from_bits(bits)),
            Type::I32 | Type::I64 | Type::V128 => write!(f, "[{}]", ty.signed(bits)),
            _ => write!(f, "[{bits:#x}]"),
        }
    }
}
