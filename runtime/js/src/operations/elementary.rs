//! Elementary functions whose last digit must be Node's, because programs print and check them.
//!
//! V8 evaluates the classic fdlibm approximations. The `libm` crate has the same coefficients, but for these functions
//! it orders the operations differently, which changes about one result in a hundred. The order below is therefore
//! significant throughout. Special values and extreme ranges, where the two agree, are left to `libm`.

#![allow(clippy::excessive_precision, reason = "the coefficients are given as published")]

use std::f64::consts::{E, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E, LOG10_E};

/// ln 2 as a part that any exponent multiplies exactly, and the rest.
const LN_2_PARTS: (f64, f64) = (6.93147180369123816490e-01, 1.90821492927058770002e-10);

/// The upper half of the bits of `|x|`, by which ranges are told apart.
fn high_word(x: f64) -> u32 {
    (x.abs().to_bits() >> 32) as u32
}

fn from_high_word(word: u32) -> f64 {
    f64::from_bits(u64::from(word) << 32)
}

/// The leading 21 bits of `x`, whose products are exact.
fn head(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & !0xFFFF_FFFF)
}

/// The polynomial with these coefficients, lowest first, by Horner's rule.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    coefficients.into_iter().rev().reduce(|sum, coefficient| coefficient + x * sum).unwrap_or_default()
}

/// The exponent and the fraction in `[1, 2)` of a positive, finite number.
fn split(x: f64) -> (i32, f64) {
    let (fraction, exponent) = libm::frexp(x);
    (exponent - 1, 2.0 * fraction)
}

/// An angle as quarter turns and a remainder within an eighth of a turn, in two parts.
struct Reduced {
    quarters: u32,
    angle: f64,
    tail: Option<f64>,
}

impl Reduced {
    /// Cody and Waite's reduction of `x >= 0`, with as many 33-bit pieces of π/2 as cancellation calls for.
    fn new(x: f64) -> Option<Self> {
        const PIECES: [(f64, f64); 3] = [
            (1.57079632673412561417e+00, 6.07710050650619224932e-11),
            (6.07710050630396597660e-11, 2.02226624879595063154e-21),
            (2.02226624871116645580e-21, 8.47842766036889956997e-32),
        ];
        match high_word(x) {
            ..=0x3FE9_21FB => return Some(Self { quarters: 0, angle: x, tail: None }),
            0x4139_21FC.. => return None,
            _ => {}
        }
        let quarters = (x * FRAC_2_PI + 0.5) as u32;
        let count = f64::from(quarters);
        let (mut rest, mut excess) = (x - count * PIECES[0].0, count * PIECES[0].1);
        let may_cancel = quarters >= 32 || high_word(x) == high_word(count * FRAC_PI_2);
        for ((piece, beyond), tolerated) in PIECES.into_iter().skip(1).zip([16, 49]) {
            if !may_cancel || (high_word(x) >> 20).saturating_sub(high_word(rest - excess) >> 20) <= tolerated {
                break;
            }
            let smaller = rest - count * piece;
            (rest, excess) = (smaller, count * beyond - ((rest - smaller) - count * piece));
        }
        let angle = rest - excess;
        Some(Self { quarters, angle, tail: Some((rest - angle) - excess) })
    }

    /// The sine of this angle plus `shift` quarter turns.
    fn sine(&self, shift: u32) -> f64 {
        let quadrant = self.quarters + shift;
        let value = if quadrant & 1 == 0 { self.small_sine() } else { self.small_cosine() };
        if quadrant & 2 == 0 { value } else { -value }
    }

    fn small_sine(&self) -> f64 {
        const CUBIC: f64 = -1.66666666666666324348e-01;
        const HIGHER: [f64; 5] = [
            8.33333333332248946124e-03,
            -1.98412698298579493134e-04,
            2.75573137070700676789e-06,
            -2.50507602534068634195e-08,
            1.58969099521155010221e-10,
        ];
        let (x, square) = (self.angle, self.angle * self.angle);
        let (cube, higher) = (square * x, polynomial(square, HIGHER));
        match self.tail {
            _ if high_word(x) < 0x3E40_0000 => x,
            None => x + cube * (CUBIC + square * higher),
            Some(tail) => x - ((square * (0.5 * tail - cube * higher) - tail) - cube * CUBIC),
        }
    }

    fn small_cosine(&self) -> f64 {
        const HIGHER: [f64; 6] = [
            4.16666666666666019037e-02,
            -1.38888888888741095749e-03,
            2.48015872894767294178e-05,
            -2.75573143513906633035e-07,
            2.08757232129817482790e-09,
            -1.13596475577881948265e-11,
        ];
        let (x, square) = (self.angle, self.angle * self.angle);
        let correction = square * (square * polynomial(square, HIGHER)) - x * self.tail.unwrap_or(0.0);
        // Taken from both 1 and x²/2, so that their difference loses less.
        let offset = match high_word(x) {
            ..0x3FD3_3333 => 0.0,
            word @ ..=0x3FE9_0000 => from_high_word(word - 0x0020_0000),
            _ => 0.28125,
        };
        (1.0 - offset) - ((0.5 * square - offset) - correction)
    }
}

pub(crate) fn sin(x: f64) -> f64 {
    Reduced::new(x.abs()).map_or_else(|| libm::sin(x), |reduced| reduced.sine(if x.is_sign_negative() { 2 } else { 0 }))
}

pub(crate) fn cos(x: f64) -> f64 {
    Reduced::new(x.abs()).map_or_else(|| libm::cos(x), |reduced| reduced.sine(1))
}

/// `c` such that `exp(r) = 1 + r + r c / (2 - c)`, for `|r| <= ln 2 / 2`.
fn exponential_term(r: f64) -> f64 {
    const EVEN: [f64; 5] = [
        1.66666666666666019037e-01,
        -2.77777777770155933842e-03,
        6.61375632143793436117e-05,
        -1.65339022054652515390e-06,
        4.13813679705723846039e-08,
    ];
    r - r * r * polynomial(r * r, EVEN)
}

pub(crate) fn exp(x: f64) -> f64 {
    let doublings = match high_word(x) {
        _ if x == 1.0 => return E,
        ..0x3E30_0000 | 0x4087_5000.. => return libm::exp(x),
        ..=0x3FD6_2E42 => 0,
        _ => (LOG2_E * x + 0.5f64.copysign(x)) as i32,
    };
    let (high, low) = (x - f64::from(doublings) * LN_2_PARTS.0, f64::from(doublings) * LN_2_PARTS.1);
    let term = exponential_term(high - low);
    libm::scalbn(1.0 - ((low - (high - low) * term / (2.0 - term)) - high), doublings)
}

pub(crate) fn log(x: f64) -> f64 {
    const ODD: [f64; 4] =
        [6.666666666666735130e-01, 2.857142874366239149e-01, 1.818357216161805012e-01, 1.479819860511658591e-01];
    const EVEN: [f64; 3] = [3.999999999940941908e-01, 2.222219843214978396e-01, 1.531383769920937332e-01];
    if !(x > 0.0 && x.is_finite()) {
        return libm::log(x);
    }
    let (exponent, fraction) = split(x);
    let leading = high_word(fraction) & 0xF_FFFF;
    // Above √2, halve the fraction to bring it nearer to 1.
    let (exponent, f) =
        if leading >= 0x6_A09C { (exponent + 1, 0.5 * fraction - 1.0) } else { (exponent, fraction - 1.0) };
    let (high, low) = (f64::from(exponent) * LN_2_PARTS.0, f64::from(exponent) * LN_2_PARTS.1);
    let s = f / (2.0 + f);
    let (square, fourth) = (s * s, (s * s) * (s * s));
    let series = square * polynomial(fourth, ODD) + fourth * polynomial(fourth, EVEN);
    let shortfall = match leading {
        0 | 0xF_FFFE.. => f * f * (0.5 - f * (1.0 / 3.0)) - low,
        0x6_147A..=0x6_B851 => 0.5 * f * f - (s * (0.5 * f * f + series) + low),
        _ => s * (f - series) - low,
    };
    high - (shortfall - f)
}

pub(crate) fn log10(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return libm::log10(x);
    }
    let (exponent, fraction) = split(x);
    let (exponent, fraction) = if exponent < 0 { (exponent + 1, 0.5 * fraction) } else { (exponent, fraction) };
    let count = f64::from(exponent);
    (count * 3.69423907715893078616e-13 + LOG10_E * log(fraction)) + count * 3.01029995663611771306e-01
}

/// log₂ of a positive, finite number, as a head and a tail.
fn precise_log2(x: f64) -> (f64, f64) {
    const SERIES: [f64; 6] = [
        5.99999999999994648725e-01,
        4.28571428578550184252e-01,
        3.33333329818377432918e-01,
        2.72728123808534006489e-01,
        2.30660745775561754067e-01,
        2.06975017800338417784e-01,
    ];
    /// 2 / (3 ln 2): whole, head and tail.
    const SCALE: (f64, f64, f64) =
        (9.61796693925975554329e-01, 9.61796700954437255859e-01, -7.02846165095275826516e-09);
    let (exponent, fraction) = split(x);
    let (exponent, m, centre, log_centre) = match high_word(fraction) & 0xF_FFFF {
        ..0x3_988F => (exponent, fraction, 1.0, (0.0, 0.0)),
        0x3_988F..0xB_B67A => (exponent, fraction, 1.5, (5.84962487220764160156e-01, 1.35003920212974897128e-08)),
        _ => (exponent + 1, 0.5 * fraction, 1.0, (0.0, 0.0)),
    };
    // s = (m - centre) / (m + centre), and log(m / centre) = 2/3 s (3 + s² + ...).
    let (difference, inverse) = (m - centre, 1.0 / (m + centre));
    let s = difference * inverse;
    let sum_head = from_high_word((high_word(m) >> 1 | 0x2000_0000) + if centre == 1.0 { 0x8_0000 } else { 0xC_0000 });
    let s_tail = inverse * ((difference - head(s) * sum_head) - head(s) * (m - (sum_head - centre)));
    let higher = (s * s) * (s * s) * polynomial(s * s, SERIES) + s_tail * (head(s) + s);
    let square = head(s) * head(s);
    let factor = head(3.0 + square + higher);
    let (major, minor) = (head(s) * factor, s_tail * factor + (higher - ((factor - 3.0) - square)) * s);
    let product = head(major + minor);
    let high = SCALE.1 * product;
    let low = SCALE.2 * product + (minor - (product - major)) * SCALE.0 + log_centre.1;
    let total = head(((high + low) + log_centre.0) + f64::from(exponent));
    (total, low - (((total - f64::from(exponent)) - log_centre.0) - high))
}

/// `base ** exponent`.
pub(crate) fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        return base * base;
    }
    if exponent.is_nan() || base.abs() == 1.0 && exponent.is_infinite() {
        return f64::NAN;
    }
    let is_regular = base.is_finite() && (base > 0.0 || base < 0.0 && exponent.fract() == 0.0) && base.abs() != 1.0;
    if !is_regular || high_word(exponent) > 0x41E0_0000 || [0.0, 0.5, 1.0, -1.0].contains(&exponent) {
        return libm::pow(base, exponent);
    }
    let (log_head, log_tail) = precise_log2(base.abs());
    let (high, low) = (head(exponent) * log_head, (exponent - head(exponent)) * log_head + exponent * log_tail);
    if !(-1075.0..1024.0).contains(&(high + low)) {
        return libm::pow(base, exponent);
    }
    let doublings = if high_word(high + low) > 0x3FE0_0000 { (high + low).round() } else { 0.0 };
    let high = high - doublings;
    let rest = head(low + high);
    let (major, minor) =
        (rest * 6.93147182464599609375e-01, (low - (rest - high)) * LN_2 + rest * -1.90465429995776804525e-09);
    let r = major + minor;
    let (error, term) = (minor - (r - major), exponential_term(r));
    // V8 has the error in the divisor, where fdlibm subtracts it from the quotient.
    let magnitude = libm::scalbn(1.0 - (r * term / ((term - 2.0) - (error + r * error)) - r), doublings as i32);
    if base < 0.0 && exponent as i64 & 1 == 1 { -magnitude } else { magnitude }
}

pub(crate) fn sinh(x: f64) -> f64 {
    let (half, t) = (0.5f64.copysign(x), libm::expm1(x.abs()));
    match x.abs() {
        4e-9..1.0 => half * (2.0 * t - t * t / (t + 1.0)),
        1.0..22.0 => half * (t + t / (t + 1.0)),
        22.0..709.0 => half * exp(x.abs()),
        _ => libm::sinh(x),
    }
}

pub(crate) fn cosh(x: f64) -> f64 {
    match high_word(x) {
        ..0x3FD6_2E43 | 0x4086_2E42.. => libm::cosh(x),
        _ => 0.5 * exp(x.abs()) + 0.5 / exp(x.abs()),
    }
}

pub(crate) fn tanh(x: f64) -> f64 {
    let magnitude = match x.abs() {
        small @ 4e-9..1.0 => -libm::expm1(-2.0 * small) / (libm::expm1(-2.0 * small) + 2.0),
        large @ 1.0.. => 1.0 - 2.0 / (libm::expm1(2.0 * large) + 2.0),
        tiny => tiny,
    };
    magnitude.copysign(x)
}

pub(crate) fn acosh(x: f64) -> f64 {
    match x {
        ..=2.0 => libm::acosh(x),
        ..268_435_456.0 => log(2.0 * x - 1.0 / (x + (x * x - 1.0).sqrt())),
        _ => log(x) + LN_2,
    }
}

/// A guess from the exponent, a polynomial to 23 bits, and one step of Newton's method.
pub(crate) fn cbrt(x: f64) -> f64 {
    const LOW: [f64; 3] = [1.87595182427177009643, -1.88497979543377169875, 1.621429720105354466140];
    const HIGH: [f64; 2] = [-0.758397934778766047437, 0.145996192886612446982];
    if !x.is_normal() {
        return libm::cbrt(x);
    }
    let guess = from_high_word(high_word(x) / 3 + 715_094_163).copysign(x);
    let ratio = (guess * guess) * (guess / x);
    let better = guess * (polynomial(ratio, LOW) + ratio * ratio * ratio * polynomial(ratio, HIGH));
    let root = f64::from_bits((better.to_bits() + 0x8000_0000) & !0x3FFF_FFFF);
    let quotient = x / (root * root);
    root + root * ((quotient - root) / (root + root + quotient))
}
