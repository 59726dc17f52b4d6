//! The text form of operators and constants.

use std::fmt;

use super::{CallFlags, Effects, Input, Likelihood, Opcode, Operator};
use crate::Type;

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Opcode::*;
        f.write_str(self.opcode.name())?;
        if self.opcode.inputs().contains(&Input::Operand) {
            write!(f, ".{}", self.operand_type())?;
        }
        if self.ty != Type::Void && !self.has(Effects::COMPARES) {
            write!(f, ".{}", self.ty)?;
        }
        if matches!(self.opcode, TrapIf | DeoptIf | JumpIf) && self.is_negated() {
            f.write_str(".not")?;
        }
        match self.opcode {
            Load | LoadInBounds | Store => write!(f, "[{:?} +{}]", self.width(), self.offset()),
            LoadState | StoreState | LoadFixed | LoadField | StoreField | LoadElement | StoreElement | VirtualField => {
                write!(f, "[{:?} +{} class {}]", self.width(), self.offset(), self.alias_class().index())
            }
            SignExtend => write!(f, "[{:?}]", self.width()),
            Trap | TrapIf => write!(f, "[{:?}]", self.trap()),
            Branch if self.likelihood() != Likelihood::Unknown => write!(f, "[{:?}]", self.likelihood()),
            CallHelper | CallCode if self.call_flags() != CallFlags::Plain => {
                write!(f, "[{} {:?}]", self.imm, self.call_flags())
            }
            JsBinary => write!(f, "[{:?} {:?}]", self.js_operation(), self.number_hint()),
            Param | Allocate | Call | CallHelper | CallPure | FrameState | VirtualObject | Switch | Get | Set
            | Label | Jump | JumpIf | Loop | EndLoop | Proj => write!(f, "[{}]", self.imm),
            _ => Ok(()),
        }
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
            Type::I32 | Type::I64 => write!(f, "[{}]", ty.signed(bits)),
            _ => write!(f, "[{bits:#x}]"),
        }
    }
}
