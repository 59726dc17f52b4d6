//! Ignoring case without the `u` flag: two code units match if they have the same upper case.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::Flags;

/// The standard's `Canonicalize`. It never leads into ASCII from outside.
fn canonical(unit: u32) -> u32 {
    let upper = char::from_u32(unit).map(char::to_uppercase).filter(|upper| upper.len() == 1);
    upper
        .and_then(|mut upper| upper.next())
        .map(u32::from)
        .filter(|upper| (0x80..=0xFFFF).contains(upper))
        .unwrap_or(unit)
}

/// Each pair of different units beyond ASCII that match each other, in order.
static PAIRS: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| {
    let mut changed: Vec<(u32, u32)> =
        (0x80..=0xFFFF).map(|unit| (canonical(unit), unit)).filter(|(upper, unit)| upper != unit).collect();
    changed.sort_unstable();
    let mut pairs: Vec<(u32, u32)> = Vec::new();
    for class in changed.chunk_by(|left, right| left.0 == right.0) {
        let members = || class.iter().map(|&(_, unit)| unit).chain([class[0].0]);
        pairs.extend(
            members().flat_map(|one| members().filter(move |&other| other != one).map(move |other| (one, other))),
        );
    }
    pairs.sort_unstable();
    pairs
});

/// The units outside `range` that it matches too.
pub fn other_cases(range: &RangeInclusive<u32>, flags: Flags) -> Vec<u32> {
    if !flags.has(Flags::IGNORE_CASE) {
        return Vec::new();
    }
    let letters = (*range.start()..=(*range.end()).min(0x7F)).filter(|&unit| (unit as u8).is_ascii_alphabetic());
    let mut others: Vec<u32> = letters.map(|letter| letter ^ 0x20).collect();
    if *range.end() > 0x7F {
        let first: usize = PAIRS.partition_point(|(unit, _)| unit < range.start());
        others.extend(PAIRS[first..].iter().take_while(|(unit, _)| range.contains(unit)).map(|&(_, other)| other));
    }
    others.retain(|other| !range.contains(other));
    others
}
