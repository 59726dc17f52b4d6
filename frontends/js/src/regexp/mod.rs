//! The patterns of regular expressions. oxc parses one, and it becomes the [`Steps`] of a matcher that backtracks.

mod atoms;
mod case;
mod groups;
mod steps;

use oxc_allocator::Allocator;
use oxc_regular_expression::{LiteralParser, Options, ast};

pub use self::atoms::Atom;
pub use self::steps::{Register, Step, Steps};

/// How deeply groups and classes may nest. The parsers recurse.
const MAX_NESTING: usize = 200;

/// A set of the letters that may follow a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flags(pub u8);

impl Flags {
    /// In the order of their bits.
    pub const LETTERS: &str = "dgimsuvy";
    pub const INDICES: Self = Self(1);
    pub const GLOBAL: Self = Self(2);
    pub const IGNORE_CASE: Self = Self(4);
    pub const MULTILINE: Self = Self(8);
    pub const DOT_ALL: Self = Self(16);
    /// Either `u` or `v`.
    pub const UNICODE: Self = Self(32 | 64);
    pub const UNICODE_SETS: Self = Self(64);
    pub const STICKY: Self = Self(128);

    pub fn parse(letters: &str) -> Option<Self> {
        let bits: u8 = letters.chars().try_fold(0, |bits: u8, letter| {
            let bit: u8 = 1 << Self::LETTERS.find(letter)?;
            (bits & bit == 0).then_some(bits | bit)
        })?;
        (bits & Self::UNICODE.0 != Self::UNICODE.0).then_some(Self(bits))
    }

    #[inline]
    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }
}

impl std::fmt::Display for Flags {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let letters = Self::LETTERS.char_indices().filter(|(bit, _)| self.0 >> bit & 1 != 0);
        formatter.write_str(&letters.map(|(_, letter)| letter).collect::<String>())
    }
}

/// How deeply the groups and classes of `pattern` nest.
pub fn nesting(pattern: &str, flags: Flags) -> usize {
    let (mut groups, mut classes, mut deepest): (usize, usize, usize) = (0, 0, 0);
    let mut bytes = pattern.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' if classes == 0 || flags.has(Flags::UNICODE_SETS) => classes += 1,
            b']' => classes = classes.saturating_sub(1),
            b'(' if classes == 0 => groups += 1,
            b')' if classes == 0 => groups = groups.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(groups + classes);
    }
    deepest.min(MAX_NESTING + 1)
}

/// Spells in hexadecimal the escapes of Annex B that oxc misreads: octal ones that start with a zero, and `\c` before
/// anything but a letter. With `u` or `v` they are errors.
fn respell_old_escapes(pattern: &str, flags: Flags) -> Option<String> {
    let (mut text, mut in_class): (String, bool) = (String::new(), false);
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '\\' {
            in_class = character == '[' || in_class && character != ']';
            text.push(character);
            continue;
        }
        let (escaped, next): (char, char) = (characters.next()?, characters.peek().copied().unwrap_or(' '));
        let is_old: bool = escaped == '0' && next.is_ascii_digit() || escaped == 'c' && !next.is_ascii_alphabetic();
        match escaped {
            _ if !is_old => text.extend(['\\', escaped]),
            _ if flags.has(Flags::UNICODE) => return None,
            '0' => {
                let digits = (0..2).map_while(|_| characters.next_if(|digit| digit.is_digit(8))?.to_digit(8));
                text += &format!("\\x{:02X}", digits.fold(0, |high, digit| 8 * high + digit));
            }
            _ if in_class && (next.is_ascii_digit() || next == '_') => {
                text += &format!("\\x{:02X}", u32::from(characters.next()?) % 32);
            }
            _ => text += "\\x5Cc",
        }
    }
    Some(text)
}

/// The message of the `SyntaxError` for a pattern.
pub fn invalid(pattern: &str, flags: Flags, problem: impl std::fmt::Display) -> String {
    let shown: String = pattern.chars().take(1000).collect();
    format!("Invalid regular expression: /{shown}/{flags}: {problem}")
}

/// Gives the message of a `SyntaxError` if the pattern is not valid.
pub fn translate(pattern: &str, flags: Flags) -> Result<Steps, String> {
    if nesting(pattern, flags) > MAX_NESTING {
        return Err(invalid(pattern, flags, format_args!("It is nested more than {MAX_NESTING} deep")));
    }
    let respelt: String =
        respell_old_escapes(pattern, flags).ok_or_else(|| invalid(pattern, flags, "Invalid escape"))?;
    let (allocator, letters) = (Allocator::default(), flags.to_string());
    let parsed = LiteralParser::new(&allocator, &respelt, Some(&letters), Options::default()).parse();
    let parsed: ast::Pattern = parsed
        .map_err(|error| invalid(pattern, flags, error.message.trim_start_matches("Invalid regular expression: ")))?;
    steps::of(&respelt, &parsed, flags).map_err(|problem| invalid(pattern, flags, problem))
}
