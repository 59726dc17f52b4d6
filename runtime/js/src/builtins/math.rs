//! `Math`. No result depends on the system's C library.

use std::f64::consts;

use shoreline_ir_core::layout::value::to_int32;

use super::{Methods, Namespace};
use crate::objects::Call;
use crate::operations::{elementary, power};
use crate::{JsResult, Value, Vm};

macro_rules! unary {
    ($name:literal, $function:expr) => {
        ($name, 1, |vm, call| Ok(Value::number($function(vm.to_number(call.argument(0))?))))
    };
}

macro_rules! binary {
    ($name:literal, $function:expr) => {
        ($name, 2, |vm, call| {
            Ok(Value::number($function(vm.to_number(call.argument(0))?, vm.to_number(call.argument(1))?)))
        })
    };
}

const METHODS: Methods = &[
    unary!("abs", f64::abs),
    unary!("acos", libm::acos),
    unary!("acosh", elementary::acosh),
    unary!("asin", libm::asin),
    unary!("asinh", libm::asinh),
    unary!("atan", libm::atan),
    binary!("atan2", libm::atan2),
    unary!("atanh", libm::atanh),
    unary!("cbrt", elementary::cbrt),
    unary!("ceil", f64::ceil),
    unary!("clz32", |x| f64::from(to_int32(x).leading_zeros())),
    unary!("cos", elementary::cos),
    unary!("cosh", elementary::cosh),
    unary!("exp", elementary::exp),
    unary!("expm1", libm::expm1),
    unary!("floor", f64::floor),
    unary!("fround", |x| f64::from(x as f32)),
    ("hypot", 2, hypot),
    binary!("imul", |x, y| f64::from(to_int32(x).wrapping_mul(to_int32(y)))),
    unary!("log", elementary::log),
    unary!("log10", elementary::log10),
    unary!("log1p", libm::log1p),
    unary!("log2", libm::log2),
    ("max", 2, |vm, call| extreme(vm, call, f64::NEG_INFINITY, std::cmp::Ordering::Greater)),
    ("min", 2, |vm, call| extreme(vm, call, f64::INFINITY, std::cmp::Ordering::Less)),
    binary!("pow", power),
    ("random", 0, |vm, _| Ok(Value::double(vm.random()))),
    unary!("round", round),
    unary!("sign", |x: f64| if x == 0.0 { x } else { x.signum() }),
    unary!("sin", elementary::sin),
    unary!("sinh", elementary::sinh),
    unary!("sqrt", f64::sqrt),
    unary!("tan", libm::tan),
    unary!("tanh", elementary::tanh),
    unary!("trunc", f64::trunc),
];

pub(super) fn install(vm: &mut Vm) {
    let math = Namespace::global(vm).child(vm, "Math");
    math.methods(vm, METHODS);
    math.tag(vm, "Math");
    let constants = [
        ("E", consts::E),
        ("LN10", consts::LN_10),
        ("LN2", consts::LN_2),
        ("LOG10E", consts::LOG10_E),
        ("LOG2E", consts::LOG2_E),
        ("PI", consts::PI),
        ("SQRT1_2", consts::FRAC_1_SQRT_2),
        ("SQRT2", consts::SQRT_2),
    ];
    constants.into_iter().for_each(|(name, value)| math.constant(vm, name, value));
}

/// Halves go up, and a zero keeps the sign.
fn round(number: f64) -> f64 {
    let above = number.ceil();
    if above - 0.5 > number { above - 1.0 } else { above }
}

fn extreme(vm: &mut Vm, call: &Call, mut best: f64, better: std::cmp::Ordering) -> JsResult {
    for &argument in call.arguments {
        let number = vm.to_number(argument)?;
        if number.is_nan() || !best.is_nan() && number.total_cmp(&best) == better {
            best = number;
        }
    }
    Ok(best.into())
}

/// Scaled by the largest term and summed with Kahan's compensation, which gives Node's last digit.
fn hypot(vm: &mut Vm, call: &Call) -> JsResult {
    let terms = call.arguments.iter().map(|&term| Ok(vm.to_number(term)?.abs())).collect::<JsResult<Vec<_>>>()?;
    let largest = terms.iter().copied().fold(0.0, f64::max);
    if largest.is_infinite() || terms.iter().all(|&term| term == 0.0) {
        return Ok(largest.into());
    }
    let (mut sum, mut lost) = (0.0, 0.0);
    for scaled in terms.iter().map(|term| term / largest) {
        let square = scaled * scaled - lost;
        let next = sum + square;
        (sum, lost) = (next, next - sum - square);
    }
    Ok((f64::sqrt(sum) * largest).into())
}

impl Vm {
    /// SplitMix64 from a fixed seed, so that every run of a program does the same work.
    pub(crate) fn random(&mut self) -> f64 {
        self.realm.random = self.realm.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut bits = self.realm.random;
        bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }
}
