//! `Number`, and its ways of formatting.

use num_traits::ToPrimitive;

use super::string_unicode::require_default_locale;
use super::{Class, Methods, Namespace};
use crate::objects::Call;
use crate::{JsResult, Value, Vm};

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

const STATICS: Methods = &[
    ("isFinite", 1, |_, call| test(call, f64::is_finite)),
    ("isInteger", 1, |_, call| test(call, |number| number.fract() == 0.0)),
    ("isNaN", 1, |_, call| test(call, f64::is_nan)),
    ("isSafeInteger", 1, |_, call| test(call, |number| number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER)),
];

const METHODS: Methods = &[
    ("toExponential", 1, |vm, call| {
        format(vm, call, "toExponential() argument", Allowed::IfFinite(0..=100), |magnitude, places| {
            let shortest = || significant(&format!("{magnitude:e}"));
            let (digits, exponent) = places.map_or_else(shortest, |places| round_to_significant(magnitude, places + 1));
            Some(exponential(&digits, exponent))
        })
    }),
    ("toFixed", 1, |vm, call| {
        format(vm, call, "toFixed() digits argument", Allowed::Always(0..=100), |magnitude, places| {
            (magnitude < 1e21).then(|| fixed(magnitude, places.unwrap_or(0)))
        })
    }),
    ("toLocaleString", 0, to_locale_string),
    ("toPrecision", 1, |vm, call| {
        format(vm, call, "toPrecision() argument", Allowed::IfFinite(1..=100), |magnitude, count| {
            Some(with_precision(magnitude, count?))
        })
    }),
    ("toString", 1, |vm, call| {
        format(vm, call, "toString() radix argument", Allowed::Always(2..=36), |magnitude, radix| {
            Some(in_radix(magnitude, radix.filter(|&r| r != 10)? as u32))
        })
    }),
    ("valueOf", 0, |vm, call| Ok(this(vm, call)?.into())),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::of_primitives(vm, "Number", Value::int(0), |vm, call| {
        let numeric: Value = call.arguments.first().map_or(Ok(Value::int(0)), |&value| vm.to_numeric(value))?;
        let rounded: Option<f64> = numeric.as_bigint().and_then(|bigint| bigint.to_big().to_f64());
        call.wrap_if_new(vm, rounded.map_or(numeric, Value::number))
    });
    vm.realm.intrinsics.prototypes.number = Some(class.prototype.object);
    class.constructor.methods(vm, STATICS);
    class.prototype.methods(vm, METHODS);
    for name in ["parseFloat", "parseInt"] {
        let function = Namespace::global(vm).get(vm, name);
        class.constructor.value(vm, name, function);
    }
    let constants = [
        ("EPSILON", f64::EPSILON),
        ("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER),
        ("MAX_VALUE", f64::MAX),
        ("MIN_SAFE_INTEGER", -MAX_SAFE_INTEGER),
        ("MIN_VALUE", f64::from_bits(1)),
        ("NaN", f64::NAN),
        ("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        ("POSITIVE_INFINITY", f64::INFINITY),
    ];
    constants.into_iter().for_each(|(name, value)| class.constructor.constant(vm, name, value));
}

fn test(call: &Call, predicate: fn(f64) -> bool) -> JsResult {
    Ok(call.argument(0).as_number().is_some_and(predicate).into())
}

fn this(vm: &mut Vm, call: &Call) -> JsResult<f64> {
    call.receiver(vm, call.primitive_this().as_number())
}

/// The range of a method's argument, and for which numbers it is checked.
enum Allowed {
    Always(std::ops::RangeInclusive<usize>),
    IfFinite(std::ops::RangeInclusive<usize>),
}

/// Formats a finite `this` by its magnitude and the argument; where `write` declines, in the ordinary way.
fn format(
    vm: &mut Vm,
    call: &Call,
    parameter: &str,
    allowed: Allowed,
    write: fn(f64, Option<usize>) -> Option<String>,
) -> JsResult {
    let number = this(vm, call)?;
    let argument = if call.argument(0).is_undefined() { None } else { Some(vm.to_integer(call.argument(0))?) };
    let allowed = match allowed {
        Allowed::IfFinite(_) if !number.is_finite() => return Ok(vm.number_to_string(number).into()),
        Allowed::Always(range) | Allowed::IfFinite(range) => range,
    };
    if argument.is_some_and(|argument| argument < 0.0 || !allowed.contains(&(argument as usize))) {
        return Err(vm.range_error(format_args!(
            "{parameter} must be between {} and {}",
            allowed.start(),
            allowed.end()
        )));
    }
    Ok(match number.is_finite().then(|| write(number.abs(), argument.map(|argument| argument as usize))).flatten() {
        Some(text) => vm.new_string(&if number < 0.0 { format!("-{text}") } else { text }),
        None => vm.number_to_string(number).into(),
    })
}

/// Rust rounds ties to even and JavaScript away from zero, so this many more digits are made and then dropped.
const GUARD_DIGITS: usize = 40;

/// Drops the last `count` of `digits`, rounding half up. The result is one longer if it carries.
fn drop_digits(digits: &str, count: usize) -> String {
    let (kept, dropped) = digits.split_at(digits.len() - count);
    if dropped < "5" {
        return kept.into();
    }
    let stem = kept.trim_end_matches('9');
    let (head, last) = stem.split_at(stem.len().saturating_sub(1));
    format!("{head}{}{}", last.parse().unwrap_or(0) + 1, "0".repeat(kept.len() - stem.len()))
}

fn with_point(digits: &str, whole: usize) -> String {
    if whole < digits.len() { format!("{}.{}", &digits[..whole], &digits[whole..]) } else { digits.into() }
}

fn fixed(magnitude: f64, places: usize) -> String {
    let (mantissa, exponent, _) = num_traits::float::FloatCore::integer_decode(magnitude);
    // Within these bounds the exact product fits 128 bits.
    let mut digits: String = if places <= 22 && (-127..0).contains(&exponent) {
        let halves: u128 = (u128::from(mantissa) * 10u128.pow(places as u32)) >> (-exponent - 1);
        format!("{:01$}", halves.div_ceil(2), places + 1)
    } else {
        drop_digits(&format!("{magnitude:.*}", places + GUARD_DIGITS).replace('.', ""), GUARD_DIGITS)
    };
    if places != 0 {
        digits.insert(digits.len() - places, '.');
    }
    digits
}

/// The digits and the exponent of Rust's scientific notation.
fn significant(scientific: &str) -> (String, i32) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    (mantissa.replace('.', ""), exponent.parse().unwrap_or_default())
}

fn round_to_significant(magnitude: f64, count: usize) -> (String, i32) {
    let (digits, exponent) = significant(&format!("{magnitude:.*e}", count - 1 + GUARD_DIGITS));
    let digits = drop_digits(&digits, GUARD_DIGITS);
    (digits[..count].into(), exponent + i32::from(digits.len() > count))
}

fn exponential(digits: &str, exponent: i32) -> String {
    format!("{}e{exponent:+}", with_point(digits, 1))
}

fn with_precision(magnitude: f64, count: usize) -> String {
    match round_to_significant(magnitude, count) {
        (digits, exponent) if exponent < -6 || exponent >= count as i32 => exponential(&digits, exponent),
        (digits, exponent @ 0..) => with_point(&digits, exponent as usize + 1),
        (digits, exponent) => format!("0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
    }
}

fn word_in_radix(mut word: u32, radix: u32) -> String {
    let (mut digits, mut start): ([char; 32], usize) = (['0'; 32], 32);
    while word != 0 {
        start -= 1;
        digits[start] = char::from_digit(word % radix, radix).unwrap_or_default();
        word /= radix;
    }
    digits[start.min(31)..].iter().collect()
}

/// As many digits as tell the number from its neighbours.
fn in_radix(magnitude: f64, radix: u32) -> String {
    if f64::from(magnitude as u32) == magnitude {
        return word_in_radix(magnitude as u32, radix);
    }
    let base = f64::from(radix);
    let (mut whole, mut fraction) = (magnitude.floor(), magnitude.fract());
    let mut tolerance = ((magnitude.next_up() - magnitude) / 2.0).max(f64::from_bits(1));
    let mut places = Vec::new();
    while fraction >= tolerance {
        (fraction, tolerance) = (fraction * base, tolerance * base);
        let digit = fraction as u32;
        places.push(digit);
        fraction = fraction.fract();
        if (fraction > 0.5 || fraction == 0.5 && digit % 2 == 1) && fraction + tolerance > 1.0 {
            while places.pop_if(|last| *last + 1 == radix).is_some() {}
            match places.last_mut() {
                Some(last) => *last += 1,
                None => whole += 1.0,
            }
            break;
        }
    }
    let mut digits = Vec::new();
    while whole / base > MAX_SAFE_INTEGER {
        whole /= base;
        digits.push(0);
    }
    loop {
        let digit = crate::operations::remainder(whole, base);
        digits.push(digit as u32);
        whole = (whole - digit) / base;
        if whole <= 0.0 {
            break;
        }
    }
    let text: String = digits.iter().rev().chain(&places).filter_map(|&digit| char::from_digit(digit, radix)).collect();
    with_point(&text, digits.len())
}

/// With a comma between the thousands.
pub(super) fn grouped(digits: &str) -> String {
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

/// As in the locale `en-US`.
fn to_locale_string(vm: &mut Vm, call: &Call) -> JsResult {
    let number = this(vm, call)?;
    require_default_locale(vm, call, call.arguments)?;
    if !number.is_finite() {
        return Ok(vm.new_string(&number.to_string().replace("inf", "∞")));
    }
    // Unlike `toFixed`, it rounds the shortest decimal form.
    let shortest = number.abs().to_string();
    let (whole, fraction) = shortest.split_once('.').unwrap_or((&shortest, ""));
    let digits = drop_digits(&format!("{whole}{fraction:0<4}"), fraction.len().max(4) - 3);
    let (whole, fraction) = digits.split_at(digits.len() - 3);
    let text = format!("{}{}.{fraction}", if number.is_sign_negative() { "-" } else { "" }, grouped(whole));
    Ok(vm.new_string(text.trim_end_matches('0').trim_end_matches('.')))
}
