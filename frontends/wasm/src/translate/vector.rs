//! SIMD and relaxed SIMD.
//!
//! An access to a part of a vector is a scalar access and an operator on lanes, which the backend joins again. Lanes
//! of 32 and 64 bits travel as floats, whose bits are as good as any and which stay in the vectors' registers.

use shoreline_ir_core::Opcode::{self, *};
use shoreline_ir_core::Type::{self, V128};
use shoreline_ir_core::vector::Lanes::{self, *};
use shoreline_ir_core::vector::{ONES, Rounding};
use shoreline_ir_core::{Operator, Value, Width};
use wasmparser::MemArg;

use super::Function;

/// Defines instructions that have the same immediates. A row is a method, and the instructions that call it, each with
/// the lanes that it passes before the row's arguments and its own immediates.
macro_rules! instructions {
    (@one $visit:ident ($($immediate:ident: $ty:ty),*) $method:ident $lanes:ident ($($argument:expr),*)) => {
        pub(super) fn $visit(&mut self $(, $immediate: $ty)*) {
            self.$method($lanes $(, $argument)* $(, $immediate)*);
        }
    };
    ($immediates:tt $($method:ident $arguments:tt: $($visit:ident $lanes:ident),+;)+) => {
        $($(instructions!(@one $visit $immediates $method $lanes $arguments);)+)+
    };
}

impl Function<'_> {
    instructions! { ()
        binary_lanes(VAdd):
            visit_i8x16_add I8, visit_i16x8_add I16, visit_i32x4_add I32, visit_i64x2_add I64, visit_f32x4_add F32,
            visit_f64x2_add F64;
        binary_lanes(VSub):
            visit_i8x16_sub I8, visit_i16x8_sub I16, visit_i32x4_sub I32, visit_i64x2_sub I64, visit_f32x4_sub F32,
            visit_f64x2_sub F64;
        binary_lanes(VMul):
            visit_i16x8_mul I16, visit_i32x4_mul I32, visit_i64x2_mul I64, visit_f32x4_mul F32, visit_f64x2_mul F64;
        binary_lanes(VDiv): visit_f32x4_div F32, visit_f64x2_div F64;
        binary_lanes(VAddSat):
            visit_i8x16_add_sat_s I8, visit_i8x16_add_sat_u U8, visit_i16x8_add_sat_s I16, visit_i16x8_add_sat_u U16;
        binary_lanes(VSubSat):
            visit_i8x16_sub_sat_s I8, visit_i8x16_sub_sat_u U8, visit_i16x8_sub_sat_s I16, visit_i16x8_sub_sat_u U16;
        binary_lanes(VMin):
            visit_i8x16_min_s I8, visit_i8x16_min_u U8, visit_i16x8_min_s I16, visit_i16x8_min_u U16,
            visit_i32x4_min_s I32, visit_i32x4_min_u U32, visit_f32x4_min F32, visit_f64x2_min F64;
        binary_lanes(VMax):
            visit_i8x16_max_s I8, visit_i8x16_max_u U8, visit_i16x8_max_s I16, visit_i16x8_max_u U16,
            visit_i32x4_max_s I32, visit_i32x4_max_u U32, visit_f32x4_max F32, visit_f64x2_max F64;
        binary_lanes(VAverage): visit_i8x16_avgr_u U8, visit_i16x8_avgr_u U16;
        binary_lanes(VMulQ15): visit_i16x8_q15mulr_sat_s I16;
        binary_lanes(VDot): visit_i32x4_dot_i16x8_s I16;
        binary_lanes(VNarrow):
            visit_i8x16_narrow_i16x8_s I8, visit_i8x16_narrow_i16x8_u U8, visit_i16x8_narrow_i32x4_s I16,
            visit_i16x8_narrow_i32x4_u U16;
        binary_lanes(VSwizzle): visit_i8x16_swizzle I8;
        binary_lanes(VShl): visit_i8x16_shl I8, visit_i16x8_shl I16, visit_i32x4_shl I32, visit_i64x2_shl I64;
        binary_lanes(VShr):
            visit_i8x16_shr_s I8, visit_i8x16_shr_u U8, visit_i16x8_shr_s I16, visit_i16x8_shr_u U16,
            visit_i32x4_shr_s I32, visit_i32x4_shr_u U32, visit_i64x2_shr_s I64, visit_i64x2_shr_u U64;
        binary_lanes(VEq):
            visit_i8x16_eq I8, visit_i16x8_eq I16, visit_i32x4_eq I32, visit_i64x2_eq I64, visit_f32x4_eq F32,
            visit_f64x2_eq F64;
        unequal_lanes():
            visit_i8x16_ne I8, visit_i16x8_ne I16, visit_i32x4_ne I32, visit_i64x2_ne I64, visit_f32x4_ne F32,
            visit_f64x2_ne F64;
        binary_lanes(VLt):
            visit_i8x16_lt_s I8, visit_i8x16_lt_u U8, visit_i16x8_lt_s I16, visit_i16x8_lt_u U16, visit_i32x4_lt_s I32,
            visit_i32x4_lt_u U32, visit_i64x2_lt_s I64, visit_f32x4_lt F32, visit_f64x2_lt F64;
        binary_lanes(VLe):
            visit_i8x16_le_s I8, visit_i8x16_le_u U8, visit_i16x8_le_s I16, visit_i16x8_le_u U16, visit_i32x4_le_s I32,
            visit_i32x4_le_u U32, visit_i64x2_le_s I64, visit_f32x4_le F32, visit_f64x2_le F64;
        swapped_lanes(VLt, false):
            visit_i8x16_gt_s I8, visit_i8x16_gt_u U8, visit_i16x8_gt_s I16, visit_i16x8_gt_u U16, visit_i32x4_gt_s I32,
            visit_i32x4_gt_u U32, visit_i64x2_gt_s I64, visit_f32x4_gt F32, visit_f64x2_gt F64;
        swapped_lanes(VLe, false):
            visit_i8x16_ge_s I8, visit_i8x16_ge_u U8, visit_i16x8_ge_s I16, visit_i16x8_ge_u U16, visit_i32x4_ge_s I32,
            visit_i32x4_ge_u U32, visit_i64x2_ge_s I64, visit_f32x4_ge F32, visit_f64x2_ge F64;
        swapped_lanes(VMin, true): visit_f32x4_pmin F32, visit_f64x2_pmin F64;
        swapped_lanes(VMax, true): visit_f32x4_pmax F32, visit_f64x2_pmax F64;
        unary_lanes(VAbs): visit_i8x16_abs I8, visit_i16x8_abs I16, visit_i32x4_abs I32, visit_i64x2_abs I64;
        clear_signs(): visit_f32x4_abs F32, visit_f64x2_abs F64;
        negate_lanes():
            visit_i8x16_neg I8, visit_i16x8_neg I16, visit_i32x4_neg I32, visit_i64x2_neg I64, visit_f32x4_neg F32,
            visit_f64x2_neg F64;
        unary_lanes(VSqrt): visit_f32x4_sqrt F32, visit_f64x2_sqrt F64;
        unary_lanes(VPopcnt): visit_i8x16_popcnt I8;
        unary_lanes(VSplat):
            visit_i8x16_splat I8, visit_i16x8_splat I16, visit_i32x4_splat I32, visit_i64x2_splat I64,
            visit_f32x4_splat F32, visit_f64x2_splat F64;
        unary_lanes(VAllTrue):
            visit_i8x16_all_true I8, visit_i16x8_all_true I16, visit_i32x4_all_true I32, visit_i64x2_all_true I64;
        unary_lanes(VBitmask):
            visit_i8x16_bitmask I8, visit_i16x8_bitmask I16, visit_i32x4_bitmask I32, visit_i64x2_bitmask I64;
        unary_lanes(VAddPairs):
            visit_i16x8_extadd_pairwise_i8x16_s I8, visit_i16x8_extadd_pairwise_i8x16_u U8,
            visit_i32x4_extadd_pairwise_i16x8_s I16, visit_i32x4_extadd_pairwise_i16x8_u U16;
        unary_lanes(VExtendLow):
            visit_i16x8_extend_low_i8x16_s I8, visit_i16x8_extend_low_i8x16_u U8, visit_i32x4_extend_low_i16x8_s I16,
            visit_i32x4_extend_low_i16x8_u U16, visit_i64x2_extend_low_i32x4_s I32, visit_i64x2_extend_low_i32x4_u U32;
        unary_lanes(VExtendHigh):
            visit_i16x8_extend_high_i8x16_s I8, visit_i16x8_extend_high_i8x16_u U8, visit_i32x4_extend_high_i16x8_s I16,
            visit_i32x4_extend_high_i16x8_u U16, visit_i64x2_extend_high_i32x4_s I32,
            visit_i64x2_extend_high_i32x4_u U32;
        multiply_extended(VExtendLow):
            visit_i16x8_extmul_low_i8x16_s I8, visit_i16x8_extmul_low_i8x16_u U8, visit_i32x4_extmul_low_i16x8_s I16,
            visit_i32x4_extmul_low_i16x8_u U16, visit_i64x2_extmul_low_i32x4_s I32, visit_i64x2_extmul_low_i32x4_u U32;
        multiply_extended(VExtendHigh):
            visit_i16x8_extmul_high_i8x16_s I8, visit_i16x8_extmul_high_i8x16_u U8, visit_i32x4_extmul_high_i16x8_s I16,
            visit_i32x4_extmul_high_i16x8_u U16, visit_i64x2_extmul_high_i32x4_s I32,
            visit_i64x2_extmul_high_i32x4_u U32;
        round_lanes(Rounding::Nearest): visit_f32x4_nearest F32, visit_f64x2_nearest F64;
        round_lanes(Rounding::Down): visit_f32x4_floor F32, visit_f64x2_floor F64;
        round_lanes(Rounding::Up): visit_f32x4_ceil F32, visit_f64x2_ceil F64;
        round_lanes(Rounding::TowardsZero): visit_f32x4_trunc F32, visit_f64x2_trunc F64;
        convert_lanes(I32, false): visit_i32x4_trunc_sat_f32x4_s F32, visit_i32x4_trunc_sat_f64x2_s_zero F64;
        convert_lanes(U32, false): visit_i32x4_trunc_sat_f32x4_u F32, visit_i32x4_trunc_sat_f64x2_u_zero F64;
        convert_lanes(F32, false):
            visit_f32x4_convert_i32x4_s I32, visit_f32x4_convert_i32x4_u U32, visit_f32x4_demote_f64x2_zero F64;
        convert_lanes(F64, false):
            visit_f64x2_convert_low_i32x4_s I32, visit_f64x2_convert_low_i32x4_u U32, visit_f64x2_promote_low_f32x4 F32;
    }

    instructions! { ()
        relaxed_lanes(VSwizzle): visit_i8x16_relaxed_swizzle I8;
        relaxed_lanes(VMin): visit_f32x4_relaxed_min F32, visit_f64x2_relaxed_min F64;
        relaxed_lanes(VMax): visit_f32x4_relaxed_max F32, visit_f64x2_relaxed_max F64;
        relaxed_lanes(VMulQ15): visit_i16x8_relaxed_q15mulr_s I16;
        convert_lanes(I32, true): visit_i32x4_relaxed_trunc_f32x4_s F32, visit_i32x4_relaxed_trunc_f64x2_s_zero F64;
        convert_lanes(U32, false): visit_i32x4_relaxed_trunc_f32x4_u F32, visit_i32x4_relaxed_trunc_f64x2_u_zero F64;
        multiply_add(false): visit_f32x4_relaxed_madd F32, visit_f64x2_relaxed_madd F64;
        multiply_add(true): visit_f32x4_relaxed_nmadd F32, visit_f64x2_relaxed_nmadd F64;
        blend():
            visit_i8x16_relaxed_laneselect I8, visit_i16x8_relaxed_laneselect I16, visit_i32x4_relaxed_laneselect I32,
            visit_i64x2_relaxed_laneselect I64;
        swapped_lanes(VDot, false): visit_i16x8_relaxed_dot_i8x16_i7x16_s U8;
    }

    instructions! { (lane: u8)
        extract_lane():
            visit_i8x16_extract_lane_s I8, visit_i8x16_extract_lane_u U8, visit_i16x8_extract_lane_s I16,
            visit_i16x8_extract_lane_u U16, visit_i32x4_extract_lane I32, visit_i64x2_extract_lane I64,
            visit_f32x4_extract_lane F32, visit_f64x2_extract_lane F64;
        replace_lane():
            visit_i8x16_replace_lane I8, visit_i16x8_replace_lane I16, visit_i32x4_replace_lane I32,
            visit_i64x2_replace_lane I64, visit_f32x4_replace_lane F32, visit_f64x2_replace_lane F64;
    }

    instructions! { (memarg: MemArg)
        load_extended():
            visit_v128_load8x8_s I8, visit_v128_load8x8_u U8, visit_v128_load16x4_s I16, visit_v128_load16x4_u U16,
            visit_v128_load32x2_s I32, visit_v128_load32x2_u U32;
        load_splat():
            visit_v128_load8_splat I8, visit_v128_load16_splat I16, visit_v128_load32_splat F32,
            visit_v128_load64_splat F64;
        load_zero(): visit_v128_load32_zero F32, visit_v128_load64_zero F64;
    }

    instructions! { (memarg: MemArg, lane: u8)
        load_lane():
            visit_v128_load8_lane I8, visit_v128_load16_lane I16, visit_v128_load32_lane F32,
            visit_v128_load64_lane F64;
        store_lane():
            visit_v128_store8_lane U8, visit_v128_store16_lane U16, visit_v128_store32_lane F32,
            visit_v128_store64_lane F64;
    }

    fn swap_operands(&mut self) {
        let top: usize = self.b.stack.len() - 1;
        self.b.stack.swap(top - 1, top);
    }

    /// Combines the top of the stack with a constant.
    fn bitwise_with(&mut self, opcode: Opcode, bits: u128) {
        self.push_vector(bits);
        self.apply::<2>(Operator::new(opcode, V128));
    }

    fn push_vector(&mut self, bits: u128) {
        let value: Value = self.b.builder.vector(bits);
        self.push(value);
    }

    fn unary_lanes(&mut self, lanes: Lanes, opcode: Opcode) {
        self.apply::<1>(Operator::lanewise(opcode, lanes));
    }

    fn binary_lanes(&mut self, lanes: Lanes, opcode: Opcode) {
        self.apply::<2>(Operator::lanewise(opcode, lanes));
    }

    fn relaxed_lanes(&mut self, lanes: Lanes, opcode: Opcode) {
        self.apply::<2>(Operator::lanewise(opcode, lanes).relax_if(true));
    }

    fn swapped_lanes(&mut self, lanes: Lanes, opcode: Opcode, is_relaxed: bool) {
        self.swap_operands();
        self.apply::<2>(Operator::lanewise(opcode, lanes).relax_if(is_relaxed));
    }

    fn unequal_lanes(&mut self, lanes: Lanes) {
        self.binary_lanes(lanes, VEq);
        self.visit_v128_not();
    }

    fn clear_signs(&mut self, lanes: Lanes) {
        self.bitwise_with(VAnd, !lanes.splat(lanes.sign_bit()));
    }

    fn negate_lanes(&mut self, lanes: Lanes) {
        if lanes.is_float() {
            self.bitwise_with(VXor, lanes.splat(lanes.sign_bit()));
        } else {
            self.push_vector(0);
            self.swapped_lanes(lanes, VSub, false);
        }
    }

    fn multiply_extended(&mut self, lanes: Lanes, extension: Opcode) {
        for factor in self.pop_array::<2>() {
            self.push(factor);
            self.unary_lanes(lanes, extension);
        }
        self.binary_lanes(lanes.wider(), VMul);
    }

    fn round_lanes(&mut self, lanes: Lanes, rounding: Rounding) {
        self.apply::<1>(Operator::round_lanes(lanes, rounding));
    }

    fn convert_lanes(&mut self, from: Lanes, to: Lanes, is_relaxed: bool) {
        self.apply::<1>(Operator::convert_lanes(from, to).relax_if(is_relaxed));
    }

    fn multiply_add(&mut self, lanes: Lanes, is_negated: bool) {
        let others: [Value; 2] = self.pop_array();
        if is_negated {
            self.negate_lanes(lanes);
        }
        self.b.stack.extend(others);
        self.apply::<3>(Operator::lanewise(VMulAdd, lanes));
    }

    /// The mask comes last on the stack, and first among the inputs.
    fn choose_by_mask(&mut self, op: Operator) {
        let [ones, zeros, mask]: [Value; 3] = self.pop_array();
        let result: Value = self.emit(op, &[mask, ones, zeros]);
        self.push(result);
    }

    fn blend(&mut self, lanes: Lanes) {
        self.choose_by_mask(Operator::lanewise(VBlend, lanes));
    }

    fn extract_lane(&mut self, lanes: Lanes, lane: u8) {
        self.apply::<1>(Operator::on_lane(VExtract, lanes, lane.into()));
    }

    fn replace_lane(&mut self, lanes: Lanes, lane: u8) {
        self.apply::<2>(Operator::on_lane(VReplace, lanes, lane.into()));
    }

    fn load_splat(&mut self, lanes: Lanes, memarg: MemArg) {
        self.load(lanes.scalar(), lanes.width(), memarg);
        self.unary_lanes(lanes, VSplat);
    }

    fn load_lane(&mut self, lanes: Lanes, memarg: MemArg, lane: u8) {
        let vector: Value = self.pop();
        self.load(lanes.scalar(), lanes.width(), memarg);
        self.push(vector);
        self.swap_operands();
        self.replace_lane(lanes, lane);
    }

    fn load_zero(&mut self, lanes: Lanes, memarg: MemArg) {
        self.push_vector(0);
        self.load_lane(lanes, memarg, 0);
    }

    fn load_extended(&mut self, lanes: Lanes, memarg: MemArg) {
        self.load_zero(F64, memarg);
        self.unary_lanes(lanes, VExtendLow);
    }

    fn store_lane(&mut self, lanes: Lanes, memarg: MemArg, lane: u8) {
        self.extract_lane(lanes, lane);
        self.store(lanes.width(), memarg);
    }

    pub(super) fn visit_v128_load(&mut self, memarg: MemArg) {
        self.load(V128, Width::U128, memarg);
    }

    pub(super) fn visit_v128_store(&mut self, memarg: MemArg) {
        self.store(Width::U128, memarg);
    }

    pub(super) fn visit_v128_const(&mut self, value: wasmparser::V128) {
        self.push_vector(value.into());
    }

    pub(super) fn visit_i8x16_shuffle(&mut self, mask: [u8; 16]) {
        let [a, b]: [Value; 2] = self.pop_array();
        let result: Value = self.b.builder.shuffle(u128::from_le_bytes(mask), a, b);
        self.push(result);
    }

    pub(super) fn visit_v128_not(&mut self) {
        self.bitwise_with(VXor, ONES);
    }

    pub(super) fn visit_v128_and(&mut self) {
        self.apply::<2>(Operator::new(VAnd, V128));
    }

    pub(super) fn visit_v128_andnot(&mut self) {
        self.apply::<2>(Operator::new(VAndNot, V128));
    }

    pub(super) fn visit_v128_or(&mut self) {
        self.apply::<2>(Operator::new(VOr, V128));
    }

    pub(super) fn visit_v128_xor(&mut self) {
        self.apply::<2>(Operator::new(VXor, V128));
    }

    pub(super) fn visit_v128_bitselect(&mut self) {
        self.choose_by_mask(Operator::new(VSelect, V128));
    }

    pub(super) fn visit_v128_any_true(&mut self) {
        self.apply::<1>(Operator::new(VAnyTrue, Type::I32));
    }

    pub(super) fn visit_i32x4_relaxed_dot_i8x16_i7x16_add_s(&mut self) {
        let addend: Value = self.pop();
        self.visit_i16x8_relaxed_dot_i8x16_i7x16_s();
        self.unary_lanes(I16, VAddPairs);
        self.push(addend);
        self.binary_lanes(I32, VAdd);
    }
}
