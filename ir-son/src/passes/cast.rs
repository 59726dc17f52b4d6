//! The parameters of a `Cast`: how the guard that pins it compared its first input with its second.

use shoreline_ir_core::range::{self, Comparison, Range};
use shoreline_ir_core::{Opcode, Operator, Type};

#[derive(Clone, Copy)]
pub struct Cast {
    /// An integer comparison.
    pub comparison: Operator,
    pub holds: bool,
    /// Whether the refined value was the left operand.
    pub is_left: bool,
}

impl Cast {
    pub fn operator(self) -> Operator {
        let variant: u8 = u8::from(self.holds) | u8::from(self.is_left) << 1;
        Operator {
            opcode: Opcode::Cast,
            ty: self.comparison.operand_type(),
            variant,
            imm: self.comparison.opcode as u32,
        }
    }

    pub fn of(op: Operator) -> Cast {
        let ty: Type = op.ty;
        Cast {
            comparison: Operator::compare(Opcode::ALL[op.imm as usize], ty),
            holds: op.variant & 1 != 0,
            is_left: op.variant & 2 != 0,
        }
    }

    pub fn refine(self, value: Range, other: Range) -> Range {
        if self.is_left {
            range::refine(self.comparison, self.holds, value, other).0
        } else {
            range::refine(self.comparison, self.holds, other, value).1
        }
    }

    pub fn between<V>(self, value: V, other: V) -> Comparison<V> {
        let (left, right) = if self.is_left { (value, other) } else { (other, value) };
        Comparison { op: self.comparison, left, right }
    }
}
