//! `BigInt`.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, One, Signed};
use shoreline_frontend_js::layout::Kind;

use super::buffer::to_index;
use super::number::grouped;
use super::string_unicode::require_default_locale;
use super::{Class, Methods};
use crate::heap::Gc;
use crate::objects::{Call, JsBigInt, Variant};
use crate::operations::Hint;
use crate::{JsResult, Value, Vm};

const STATICS: Methods =
    &[("asIntN", 2, |vm, call| truncate(vm, call, true)), ("asUintN", 2, |vm, call| truncate(vm, call, false))];

const METHODS: Methods = &[
    ("toLocaleString", 0, |vm, call| {
        let value: BigInt = this(vm, call)?.to_big();
        require_default_locale(vm, call, call.arguments)?;
        let sign: &str = if value.is_negative() { "-" } else { "" };
        Ok(vm.new_string(&format!("{sign}{}", grouped(&value.magnitude().to_string()))))
    }),
    ("toString", 0, |vm, call| {
        let value: BigInt = this(vm, call)?.to_big();
        let radix: f64 = if call.argument(0).is_undefined() { 10.0 } else { vm.to_integer(call.argument(0))? };
        if !(2.0..=36.0).contains(&radix) {
            return Err(vm.range_error("toString() radix must be between 2 and 36"));
        }
        vm.check_string_length((value.bits() as f64 / radix.log2()) as usize + 2)?;
        Ok(vm.new_string(&value.to_str_radix(radix as u32)))
    }),
    ("valueOf", 0, |vm, call| Ok(this(vm, call)?.into())),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::define(vm, "BigInt", 1, convert);
    vm.realm.intrinsics.bigint_shape =
        vm.empty_shape(Some(class.prototype.object), Kind::BigInt, Variant::InlineSlots(0));
    class.constructor.methods(vm, STATICS);
    class.prototype.methods(vm, METHODS);
    class.prototype.tag(vm, "BigInt");
}

fn this(vm: &mut Vm, call: &Call) -> JsResult<Gc<JsBigInt>> {
    call.receiver(vm, call.primitive_this().as_bigint())
}

fn convert(vm: &mut Vm, call: &Call) -> JsResult {
    if !call.new_target.is_undefined() {
        return Err(vm.type_error("BigInt is not a constructor"));
    }
    let primitive: Value = vm.to_primitive(call.argument(0), Hint::Number)?;
    let Some(number) = primitive.as_number() else { return Ok(vm.to_bigint(primitive)?.into()) };
    if let Some(int) = primitive.as_int() {
        return Ok(vm.small_bigint(int.into()));
    }
    let whole: BigInt = BigInt::from_f64(number).filter(|_| number.fract() == 0.0).ok_or_else(|| {
        let number: String = vm.describe(primitive);
        vm.range_error(format_args!("The number {number} cannot be converted to a BigInt because it is not an integer"))
    })?;
    vm.new_bigint(&whole)
}

/// `asIntN` or `asUintN`.
fn truncate(vm: &mut Vm, call: &Call, is_signed: bool) -> JsResult {
    let bits: usize = to_index(vm, call.argument(0))?.ok_or_else(|| vm.range_error("Invalid number of bits"))?;
    let (bits, bigint): (u64, Gc<JsBigInt>) = (bits as u64, vm.to_bigint(call.argument(1))?);
    if bits <= u64::BITS.into() {
        let unused: u32 = u64::BITS - bits as u32;
        let top: u64 = bigint.low_bits().unbounded_shl(unused);
        return Ok(vm.small_bigint(if is_signed { i128::from(top as i64) } else { i128::from(top) } >> unused));
    }
    let value: BigInt = bigint.to_big();
    if bits > value.bits() && (is_signed || !value.is_negative()) {
        return Ok(bigint.into());
    }
    if bits > JsBigInt::MAX_BITS {
        return Err(vm.bigint_too_large());
    }
    let modulus: BigInt = BigInt::one() << bits;
    let low: BigInt = value & (&modulus - BigInt::one());
    vm.new_bigint(&if is_signed && low.bit(bits - 1) { low - modulus } else { low })
}
