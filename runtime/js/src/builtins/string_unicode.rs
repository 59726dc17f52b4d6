//! The methods of strings that need Unicode's tables: case, normal forms and order.

use std::cmp::Ordering;

use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Methods;
use super::string::this;
use crate::objects::{Call, Chars, Flat, Text};
use crate::{JsResult, Value, Vm};

pub(super) const METHODS: Methods = &[
    ("isWellFormed", 0, |vm, call| Ok(char::decode_utf16(this(vm, call)?.chars().units()).all(|it| it.is_ok()).into())),
    ("localeCompare", 1, locale_compare),
    ("normalize", 0, normalize),
    ("toLocaleLowerCase", 0, |vm, call| change_case(vm, call, str::to_lowercase, u8::is_ascii_uppercase)),
    ("toLocaleUpperCase", 0, |vm, call| change_case(vm, call, str::to_uppercase, u8::is_ascii_lowercase)),
    ("toLowerCase", 0, |vm, call| change_case(vm, call, str::to_lowercase, u8::is_ascii_uppercase)),
    ("toUpperCase", 0, |vm, call| change_case(vm, call, str::to_uppercase, u8::is_ascii_lowercase)),
    ("toWellFormed", 0, |vm, call| {
        let text: String = this(vm, call)?.to_string();
        Ok(vm.new_string(&text))
    }),
];

type Change = fn(&str) -> String;

/// Applies `change` to what lies between lone surrogates, which stay.
fn transform(vm: &mut Vm, string: Flat, change: Change) -> JsResult {
    let (mut text, mut run) = (Text::default(), String::new());
    for decoded in char::decode_utf16(string.chars().units()) {
        match decoded {
            Ok(character) => run.push(character),
            Err(lone) => {
                text.push_str(&change(&std::mem::take(&mut run)));
                text.push(lone.unpaired_surrogate());
            }
        }
    }
    text.push_str(&change(&run));
    vm.finish_text(&text)
}

/// `is_changed` tells which characters of ASCII have the other case.
fn change_case(vm: &mut Vm, call: &Call, change: Change, is_changed: impl Fn(&u8) -> bool) -> JsResult {
    let string: Flat = this(vm, call)?;
    let Some(bytes) = string.chars().as_ascii().map(str::as_bytes) else { return transform(vm, string, change) };
    if !bytes.iter().any(&is_changed) {
        return Ok(string.into());
    }
    let changed: SmallVec<[u8; 64]> = bytes.iter().map(|byte| byte ^ (u8::from(is_changed(byte)) << 5)).collect();
    Ok(vm.string_of(Chars::Latin1(&changed)).into())
}

fn normalize(vm: &mut Vm, call: &Call) -> JsResult {
    let string: Flat = this(vm, call)?;
    let form: String = if call.argument(0).is_undefined() { "NFC".into() } else { vm.to_text(call.argument(0))? };
    let change: Change = match form.as_str() {
        "NFC" => |text| text.nfc().collect(),
        "NFD" => |text| text.nfd().collect(),
        "NFKC" => |text| text.nfkc().collect(),
        "NFKD" => |text| text.nfkd().collect(),
        _ => return Err(vm.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    };
    transform(vm, string, change)
}

/// Stops the program unless the locale and the options, which `arguments` are, ask for what `en-US` does by default.
pub(super) fn require_default_locale(vm: &mut Vm, call: &Call, arguments: &[Value]) -> JsResult<()> {
    let is_english = |vm: &mut Vm, locale: Value| {
        locale.as_string().is_some_and(|name| ["en", "en-US"].contains(&vm.flatten(name).to_string().as_str()))
    };
    let mut given = arguments.iter().take(2).enumerate().filter(|(_, argument)| !argument.is_undefined());
    if given.all(|(position, &argument)| position == 0 && is_english(vm, argument)) {
        return Ok(());
    }
    Err(vm.unsupported(format_args!("`{}` with options, or a locale other than en-US", call.path())))
}

const LETTERS: &str = "\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
const ACCENTS: &str = "\u{301}\u{300}\u{306}\u{302}\u{30C}\u{30A}\u{308}\u{30B}\u{303}\u{307}\u{327}\u{328}\u{304}";

fn rank(order: &str, character: char) -> usize {
    1 + order.find(character).unwrap_or(order.len() + character as usize)
}

/// What orders a string: its letters, then their accents, then their case.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct CollationKey {
    letters: Vec<usize>,
    accents: Vec<usize>,
    upper_case: Vec<bool>,
}

impl CollationKey {
    fn of(string: Flat) -> Self {
        let mut key = Self::default();
        for character in string.to_string().nfd() {
            if is_combining_mark(character) {
                key.accents.push(rank(ACCENTS, character));
            } else {
                key.letters.extend(character.to_lowercase().map(|lower| rank(LETTERS, lower)));
                key.accents.push(0);
                key.upper_case.push(character.is_uppercase());
            }
        }
        key
    }
}

/// The order of the [`CollationKey`]s of two texts without accents.
fn collate_ascii(left: &str, right: &str) -> Ordering {
    let letter = |character: char| rank(LETTERS, character.to_ascii_lowercase());
    if let Some((left, right)) = left.chars().zip(right.chars()).find(|(left, right)| !left.eq_ignore_ascii_case(right))
    {
        return letter(left).cmp(&letter(right));
    }
    // Capitals come first in ASCII, and last here.
    left.len().cmp(&right.len()).then_with(|| right.cmp(left))
}

/// Unicode's default collation for ASCII and accented letters. Other characters follow those, by their code points.
fn locale_compare(vm: &mut Vm, call: &Call) -> JsResult {
    let (left, right) = (this(vm, call)?, vm.to_flat(call.argument(0))?);
    require_default_locale(vm, call, call.rest(1))?;
    let order: Ordering = match left.chars().as_ascii().zip(right.chars().as_ascii()) {
        Some((left, right)) => collate_ascii(left, right),
        None => CollationKey::of(left).cmp(&CollationKey::of(right)),
    };
    Ok(Value::int(order as i32))
}
