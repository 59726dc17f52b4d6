//! Making and reading the operators on vectors, and which of them exist.

use super::format::*;
use super::{Opcode, Operator};
use crate::Type;
use crate::vector::{Lanes, Rounding};

/// The pattern of every opcode that works on vectors.
#[macro_export]
macro_rules! vector_opcodes {
    () => {
        $crate::vector_opcodes!(
            VAdd VSub VMul VDiv VMulAdd VAddSat VSubSat VMin VMax VAverage VMulQ15 VDot VAddPairs VAbs VSqrt VRound
            VPopcnt VShl VShr VEq VLt VLe VAnd VOr VXor VAndNot VSelect VBlend VExtendLow VExtendHigh VNarrow VConvert
            VSplat VExtract VReplace VShuffle VSwizzle VAnyTrue VAllTrue VBitmask
        )
    };
    ($($opcode:ident)+) => { $($crate::Opcode::$opcode)|+ };
}

impl Opcode {
    /// The lanes on which its exact or its relaxed form works. Where the sign makes no difference, they are signed.
    pub fn possible_lanes(self, is_relaxed: bool) -> &'static [Lanes] {
        use Lanes::*;
        use Opcode::*;
        match (self, is_relaxed) {
            (VAdd | VSub | VEq | VSplat | VReplace, false) => &[I8, I16, I32, I64, F32, F64],
            (VMul, false) => &[I16, I32, I64, F32, F64],
            (VDiv | VMulAdd | VSqrt | VRound, false) | (VMin | VMax | VConvert, true) => &[F32, F64],
            (VAddSat | VSubSat | VAddPairs | VNarrow, false) => &[I8, U8, I16, U16],
            (VMin | VMax, false) => &[I8, U8, I16, U16, I32, U32, F32, F64],
            (VAverage, false) => &[U8, U16],
            (VMulQ15, _) => &[I16],
            (VDot, false) => &[U8, I16],
            (VAbs | VShl | VBlend | VAllTrue | VBitmask, false) => &[I8, I16, I32, I64],
            (VPopcnt, false) | (VSwizzle, _) => &[I8],
            (VShr, false) => &[I8, U8, I16, U16, I32, U32, I64, U64],
            (VLt | VLe, false) => &[I8, U8, I16, U16, I32, U32, I64, F32, F64],
            (VExtendLow | VExtendHigh, false) => &[I8, U8, I16, U16, I32, U32],
            (VConvert, false) => &[I32, U32, F32, F64],
            (VExtract, false) => &[I8, U8, I16, U16, I32, I64, F32, F64],
            _ => &[],
        }
    }
}

impl Operator {
    /// Any operator of the format [`Format::Lanes`].
    #[inline]
    pub fn lanewise(opcode: Opcode, lanes: Lanes) -> Operator {
        expect_format!(opcode, Lanes);
        let ty: Type = if matches!(opcode, Opcode::VAllTrue | Opcode::VBitmask) { Type::I32 } else { Type::V128 };
        Operator::of_parts(opcode, ty, lanes as u8, 0)
    }

    /// A `VExtract` or `VReplace`.
    #[inline]
    pub fn on_lane(opcode: Opcode, lanes: Lanes, lane: usize) -> Operator {
        expect_format!(opcode, Lane);
        debug_assert!(lane < lanes.count());
        let ty: Type = if opcode == Opcode::VExtract { lanes.scalar() } else { Type::V128 };
        Operator::of_parts(opcode, ty, lanes as u8, lane as u32)
    }

    #[inline]
    pub fn convert_lanes(from: Lanes, to: Lanes) -> Operator {
        Operator::of_parts(Opcode::VConvert, Type::V128, from as u8, to as u32)
    }

    #[inline]
    pub fn round_lanes(lanes: Lanes, rounding: Rounding) -> Operator {
        Operator::of_parts(Opcode::VRound, Type::V128, lanes as u8, rounding as u32)
    }

    /// `mask` is an index into [`crate::Unit::vectors`].
    #[inline]
    pub fn shuffle(mask: u32) -> Operator {
        Operator::of_parts(Opcode::VShuffle, Type::V128, 0, mask)
    }

    #[inline]
    pub fn relax_if(self, is_relaxed: bool) -> Operator {
        expect_format!(self.opcode, Lanes | LaneConversion);
        Operator { variant: self.variant | if is_relaxed { RELAXED } else { 0 }, ..self }
    }

    #[inline]
    pub fn has_lanes(self) -> bool {
        matches!(self.opcode.format(), Format::Lanes | Format::Lane | Format::LaneConversion | Format::LaneRounding)
    }

    #[inline]
    pub fn lanes(self) -> Lanes {
        expect_format!(self.opcode, Lanes | Lane | LaneConversion | LaneRounding);
        Lanes::ALL[usize::from(self.variant & LOW_BITS)]
    }

    #[inline]
    pub fn is_relaxed(self) -> bool {
        expect_format!(self.opcode, Lanes | Lane | LaneConversion | LaneRounding);
        self.variant & RELAXED != 0
    }

    #[inline]
    pub fn lane(self) -> usize {
        expect_format!(self.opcode, Lane);
        self.imm as usize
    }

    #[inline]
    pub fn result_lanes(self) -> Lanes {
        expect_format!(self.opcode, LaneConversion);
        Lanes::ALL[self.imm as usize]
    }

    #[inline]
    pub fn rounding(self) -> Rounding {
        expect_format!(self.opcode, LaneRounding);
        Rounding::ALL[self.imm as usize]
    }

    /// An index into [`crate::Unit::vectors`].
    #[inline]
    pub fn shuffle_mask(self) -> u32 {
        expect_format!(self.opcode, Shuffle);
        self.imm
    }

    /// Whether an operator that [has lanes](Operator::has_lanes) is one that the evaluator and the backend know.
    pub fn suits_its_lanes(self) -> bool {
        use Lanes::*;
        let converts = || match (self.lanes(), self.result_lanes()) {
            (F32 | F64, I32) => true,
            (F32 | F64, U32) | (I32 | U32, F32 | F64) | (F32, F64) | (F64, F32) => !self.is_relaxed(),
            _ => false,
        };
        self.opcode.possible_lanes(self.is_relaxed()).contains(&self.lanes())
            && (self.opcode != Opcode::VConvert || converts())
    }
}
