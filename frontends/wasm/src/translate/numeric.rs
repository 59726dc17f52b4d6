//! Constants, arithmetic, comparisons and conversions: one operator each.

use shoreline_ir_core::Opcode::*;
use shoreline_ir_core::Type::{F32, F64, I32, I64};
use shoreline_ir_core::{Opcode, Operator, Type, Width};
use wasmparser::{HeapType, Ieee32, Ieee64, ValType};

use super::Function;

/// Defines instructions that exist for a 32-bit and a 64-bit type.
macro_rules! pairs {
    ($narrow_type:ident $wide_type:ident: $($narrow:ident $wide:ident => $shape:ident $opcode:ident;)*) => {
        single! { $($narrow => $shape($opcode, $narrow_type); $wide => $shape($opcode, $wide_type);)* }
    };
}

macro_rules! single {
    ($($visit:ident => $shape:ident($($argument:expr),*);)*) => {$(
        #[inline]
        pub(super) fn $visit(&mut self) {
            self.$shape($($argument),*);
        }
    )*};
}

impl Function<'_> {
    pairs! { I32 I64:
        visit_i32_add visit_i64_add => binary Add;
        visit_i32_sub visit_i64_sub => binary Sub;
        visit_i32_mul visit_i64_mul => binary Mul;
        visit_i32_div_s visit_i64_div_s => binary DivS;
        visit_i32_div_u visit_i64_div_u => binary DivU;
        visit_i32_rem_s visit_i64_rem_s => binary RemS;
        visit_i32_rem_u visit_i64_rem_u => binary RemU;
        visit_i32_and visit_i64_and => binary And;
        visit_i32_or visit_i64_or => binary Or;
        visit_i32_xor visit_i64_xor => binary Xor;
        visit_i32_shl visit_i64_shl => binary Shl;
        visit_i32_shr_s visit_i64_shr_s => binary ShrS;
        visit_i32_shr_u visit_i64_shr_u => binary ShrU;
        visit_i32_rotl visit_i64_rotl => binary Rotl;
        visit_i32_rotr visit_i64_rotr => binary Rotr;
        visit_i32_clz visit_i64_clz => unary Clz;
        visit_i32_ctz visit_i64_ctz => unary Ctz;
        visit_i32_popcnt visit_i64_popcnt => unary Popcnt;
        visit_i32_eqz visit_i64_eqz => compare_with_zero Eq;
        visit_i32_eq visit_i64_eq => compare Eq;
        visit_i32_ne visit_i64_ne => compare Ne;
        visit_i32_lt_s visit_i64_lt_s => compare LtS;
        visit_i32_lt_u visit_i64_lt_u => compare LtU;
        visit_i32_le_s visit_i64_le_s => compare LeS;
        visit_i32_le_u visit_i64_le_u => compare LeU;
        visit_i32_gt_s visit_i64_gt_s => compare_swapped LtS;
        visit_i32_gt_u visit_i64_gt_u => compare_swapped LtU;
        visit_i32_ge_s visit_i64_ge_s => compare_swapped LeS;
        visit_i32_ge_u visit_i64_ge_u => compare_swapped LeU;
    }

    pairs! { F32 F64:
        visit_f32_add visit_f64_add => binary FAdd;
        visit_f32_sub visit_f64_sub => binary FSub;
        visit_f32_mul visit_f64_mul => binary FMul;
        visit_f32_div visit_f64_div => binary FDiv;
        visit_f32_min visit_f64_min => binary FMin;
        visit_f32_max visit_f64_max => binary FMax;
        visit_f32_copysign visit_f64_copysign => binary FCopySign;
        visit_f32_abs visit_f64_abs => unary FAbs;
        visit_f32_neg visit_f64_neg => unary FNeg;
        visit_f32_sqrt visit_f64_sqrt => unary FSqrt;
        visit_f32_ceil visit_f64_ceil => unary FCeil;
        visit_f32_floor visit_f64_floor => unary FFloor;
        visit_f32_trunc visit_f64_trunc => unary FTrunc;
        visit_f32_nearest visit_f64_nearest => unary FNearest;
        visit_f32_eq visit_f64_eq => compare FEq;
        visit_f32_ne visit_f64_ne => compare FNe;
        visit_f32_lt visit_f64_lt => compare FLt;
        visit_f32_le visit_f64_le => compare FLe;
        visit_f32_gt visit_f64_gt => compare_swapped FLt;
        visit_f32_ge visit_f64_ge => compare_swapped FLe;
    }

    single! {
        visit_i32_wrap_i64 => unary(Wrap, I32);
        visit_i64_extend_i32_s => unary(ExtendS, I64);
        visit_i64_extend_i32_u => unary(ExtendU, I64);
        visit_i32_extend8_s => sign_extend(I32, Width::S8);
        visit_i32_extend16_s => sign_extend(I32, Width::S16);
        visit_i64_extend8_s => sign_extend(I64, Width::S8);
        visit_i64_extend16_s => sign_extend(I64, Width::S16);
        visit_i64_extend32_s => sign_extend(I64, Width::S32);
        visit_f32_demote_f64 => convert(FResize, F64, F32);
        visit_f64_promote_f32 => convert(FResize, F32, F64);
        visit_i32_reinterpret_f32 => convert(Bitcast, F32, I32);
        visit_i64_reinterpret_f64 => convert(Bitcast, F64, I64);
        visit_f32_reinterpret_i32 => convert(Bitcast, I32, F32);
        visit_f64_reinterpret_i64 => convert(Bitcast, I64, F64);
        visit_ref_is_null => unary(IsNull, I32);
        visit_ref_eq => compare(Eq, Type::Ref);
        visit_ref_i31 => unary(TagI31, Type::Ref);
        visit_i32_trunc_f32_s => convert(TruncateS, F32, I32);
        visit_i32_trunc_f32_u => convert(TruncateU, F32, I32);
        visit_i32_trunc_f64_s => convert(TruncateS, F64, I32);
        visit_i32_trunc_f64_u => convert(TruncateU, F64, I32);
        visit_i64_trunc_f32_s => convert(TruncateS, F32, I64);
        visit_i64_trunc_f32_u => convert(TruncateU, F32, I64);
        visit_i64_trunc_f64_s => convert(TruncateS, F64, I64);
        visit_i64_trunc_f64_u => convert(TruncateU, F64, I64);
        visit_i32_trunc_sat_f32_s => convert(SaturateS, F32, I32);
        visit_i32_trunc_sat_f32_u => convert(SaturateU, F32, I32);
        visit_i32_trunc_sat_f64_s => convert(SaturateS, F64, I32);
        visit_i32_trunc_sat_f64_u => convert(SaturateU, F64, I32);
        visit_i64_trunc_sat_f32_s => convert(SaturateS, F32, I64);
        visit_i64_trunc_sat_f32_u => convert(SaturateU, F32, I64);
        visit_i64_trunc_sat_f64_s => convert(SaturateS, F64, I64);
        visit_i64_trunc_sat_f64_u => convert(SaturateU, F64, I64);
        visit_f32_convert_i32_s => convert(ConvertS, I32, F32);
        visit_f32_convert_i32_u => convert(ConvertU, I32, F32);
        visit_f32_convert_i64_s => convert(ConvertS, I64, F32);
        visit_f32_convert_i64_u => convert(ConvertU, I64, F32);
        visit_f64_convert_i32_s => convert(ConvertS, I32, F64);
        visit_f64_convert_i32_u => convert(ConvertU, I32, F64);
        visit_f64_convert_i64_s => convert(ConvertS, I64, F64);
        visit_f64_convert_i64_u => convert(ConvertU, I64, F64);
    }

    fn unary(&mut self, opcode: Opcode, ty: Type) {
        self.apply::<1>(Operator::new(opcode, ty));
    }

    fn binary(&mut self, opcode: Opcode, ty: Type) {
        self.apply::<2>(Operator::new(opcode, ty));
    }

    fn convert(&mut self, opcode: Opcode, from: Type, to: Type) {
        self.apply::<1>(Operator::convert(opcode, from, to));
    }

    fn sign_extend(&mut self, ty: Type, width: Width) {
        self.apply::<1>(Operator::sign_extend(ty, width));
    }

    fn compare(&mut self, opcode: Opcode, ty: Type) {
        self.apply::<2>(Operator::compare(opcode, ty));
    }

    fn compare_swapped(&mut self, opcode: Opcode, ty: Type) {
        let top = self.b.stack.len() - 1;
        self.b.stack.swap(top - 1, top);
        self.compare(opcode, ty);
    }

    fn compare_with_zero(&mut self, opcode: Opcode, ty: Type) {
        self.push_constant(ty, 0);
        self.compare(opcode, ty);
    }

    pub(super) fn visit_select(&mut self) {
        let [if_true, if_false, condition] = self.pop_array();
        let result = self.emit(Operator::new(Select, self.type_of(if_true)), &[condition, if_true, if_false]);
        self.push(result);
    }

    pub(super) fn visit_typed_select(&mut self, _: ValType) {
        self.visit_select();
    }

    #[inline]
    pub(super) fn visit_i32_const(&mut self, value: i32) {
        self.push_constant(I32, (value as u32).into());
    }

    #[inline]
    pub(super) fn visit_i64_const(&mut self, value: i64) {
        self.push_constant(I64, value as u64);
    }

    pub(super) fn visit_f32_const(&mut self, value: Ieee32) {
        self.push_constant(F32, value.bits().into());
    }

    pub(super) fn visit_f64_const(&mut self, value: Ieee64) {
        self.push_constant(F64, value.bits());
    }

    pub(super) fn visit_ref_null(&mut self, _: HeapType) {
        self.push_constant(Type::Ref, 0);
    }
}
