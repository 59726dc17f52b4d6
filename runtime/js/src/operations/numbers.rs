//! Numbers to text and back.

use std::borrow::Cow;

use super::digits_value;
use crate::objects::Chars;

/// Hands `consume` the ASCII text of `number`.
pub(crate) fn format_number<T>(number: f64, consume: impl FnOnce(&[u8]) -> T) -> T {
    let mut whole = number as u32;
    if f64::from(whole) != number {
        return consume(ryu_js::Buffer::new().format(number).as_bytes());
    }
    let mut digits = [0; 10];
    let length = whole.checked_ilog10().map_or(1, |log| log as usize + 1);
    for digit in digits[..length].iter_mut().rev() {
        *digit = b'0' + (whole % 10) as u8;
        whole /= 10;
    }
    consume(&digits[..length])
}

pub(crate) fn is_whitespace(unit: u16) -> bool {
    unit == 0xFEFF || unit != 0x85 && char::from_u32(unit.into()).is_some_and(char::is_whitespace)
}

/// The longest decimal number that `text` starts with, and its length.
pub(crate) fn decimal_prefix(text: &str) -> Option<(f64, usize)> {
    let bytes = text.as_bytes();
    let after_sign = |at: usize| at + usize::from(matches!(bytes.get(at), Some(b'+' | b'-')));
    let after_digits = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let start = after_sign(0);
    let mut end = after_digits(start);
    if text[start..].starts_with("Infinity") {
        end = start + "Infinity".len();
    } else {
        if bytes.get(end) == Some(&b'.') {
            end = after_digits(end + 1);
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) && after_digits(after_sign(end + 1)) > after_sign(end + 1) {
            end = after_digits(after_sign(end + 1));
        }
    }
    Some((text[..end].parse().ok()?, end))
}

/// `Number(text)`.
pub(crate) fn parse_number(chars: Chars) -> f64 {
    let decode = || Cow::Owned(String::from_utf16_lossy(&chars.units().collect::<Vec<_>>()));
    let text: Cow<str> = chars.as_ascii().map_or_else(decode, Cow::Borrowed);
    let text = text.trim_matches(|c| u16::try_from(c).is_ok_and(is_whitespace));
    let parsed = match text.as_bytes() {
        [] => Some(0.0),
        [b'0', b'x' | b'X', ..] => digits_value(&text[2..], 16),
        [b'0', b'o' | b'O', ..] => digits_value(&text[2..], 8),
        [b'0', b'b' | b'B', ..] => digits_value(&text[2..], 2),
        _ => decimal_prefix(text).filter(|&(_, length)| length == text.len()).map(|(number, _)| number),
    };
    parsed.unwrap_or(f64::NAN)
}
