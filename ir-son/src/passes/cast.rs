//! The parameters of a `Cast`: how the guard that pins it compared its first input with its second.

use shoreline_ir_core::Operator;
use shoreline_ir_core::range::{self, Comparison, Range};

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
        Operator::cast(self.comparison, self.holds, self.is_left)
    }

    pub fn of(op: Operator) -> Cast {
        Cast { comparison: op.cast_comparison(), holds: op.cast_holds(), is_left: op.casts_left() }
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
