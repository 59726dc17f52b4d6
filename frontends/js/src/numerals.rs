//! The values of runs of digits, for literals and for the runtime's conversions alike.

/// The value of `digits`, unless there are none or one is no digit in `radix`.
///
/// In decimal and in powers of two it is the nearest double. The standard lets other radices be approximate, and there
/// it is Node's approximation.
pub fn digits_value(digits: &str, radix: u32) -> Option<f64> {
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let values = digits.chars().filter_map(|digit| digit.to_digit(radix));
    match radix {
        10 => digits.parse().ok(),
        _ if radix.is_power_of_two() => Some(from_bits(values, radix.ilog2())),
        _ => Some(in_chunks(values, radix)),
    }
}

/// Rounds once. Of the digits beyond the first 64 bits or more, it only matters whether any is not zero.
fn from_bits(digits: impl Iterator<Item = u32>, width: u32) -> f64 {
    let mut leading: u128 = 0;
    let mut scale: f64 = 1.0;
    for digit in digits {
        if leading >> 64 == 0 {
            leading = leading << width | u128::from(digit);
        } else {
            leading |= u128::from(digit != 0);
            scale *= f64::from(1u32 << width);
        }
    }
    leading as f64 * scale
}

/// Gathers as many digits as are sure to fit 32 bits, and rounds after each such chunk.
fn in_chunks(digits: impl Iterator<Item = u32>, radix: u32) -> f64 {
    let mut sum: f64 = 0.0;
    let (mut chunk, mut scale): (u32, u32) = (0, 1);
    for digit in digits {
        if scale * radix > u32::MAX / 36 {
            sum = sum * f64::from(scale) + f64::from(chunk);
            (chunk, scale) = (0, 1);
        }
        (chunk, scale) = (chunk * radix + digit, scale * radix);
    }
    sum * f64::from(scale) + f64::from(chunk)
}
