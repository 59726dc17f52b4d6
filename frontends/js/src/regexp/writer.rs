//! Writes a pattern with every character spelt in one way, and every group and reference by its number.

use std::ops::RangeInclusive;

use oxc_regular_expression::ast::{
    Alternative, BoundaryAssertionKind, CapturingGroup, CharacterClass, CharacterClassContents,
    CharacterClassEscapeKind, Disjunction, LookAroundAssertionKind, Pattern, Term,
};
use oxc_regular_expression::visit::{Visit, walk};
use oxc_span::Span;

use super::steps::{self, Steps};
use super::{Flags, case};

/// The matcher recurses once for each alternative of a list, so longer lists become trees.
const WIDEST_CHOICE: usize = 16;

/// `\W` in a class under both `i` and `u`, where the long s and the Kelvin sign count as letters.
const FOLDED_NON_WORD: &str = r"\x00-\x2F\x3A-\x40\x5B-\x5E\x60\x7B-\u017E\u0180-\u2129\u212B-\u{10FFFF}";

/// The name of each group, in order.
type Groups = Vec<Option<String>>;

struct Names(Groups);

impl<'a> Visit<'a> for Names {
    fn visit_capturing_group(&mut self, group: &CapturingGroup<'a>) {
        self.0.push(group.name.as_deref().map(unescaped));
        walk::walk_capturing_group(self, group);
    }
}

/// A group's name, in which oxc has left the `\u` escapes.
fn unescaped(name: &str) -> String {
    let mut parts = name.split("\\u");
    let mut units: Vec<u16> = parts.next().unwrap_or_default().encode_utf16().collect();
    for part in parts {
        let braced: Option<(&str, &str)> = part.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (digits, rest) = braced.or(part.split_at_checked(4)).unwrap_or_default();
        let point: u32 = u32::from_str_radix(digits, 16).unwrap_or_default();
        match char::from_u32(point) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            None => units.push(point as u16),
        }
        units.extend(rest.encode_utf16());
    }
    String::from_utf16_lossy(&units)
}

pub struct Writer<'w> {
    source: &'w str,
    flags: Flags,
    groups: Groups,
    text: Vec<u32>,
    /// What oxc accepts and ES2023 does not.
    problem: Option<&'static str>,
}

impl Writer<'_> {
    pub fn write(
        source: &str,
        pattern: &Pattern,
        flags: Flags,
        is_anchored: bool,
    ) -> Result<(Vec<u32>, Groups, Option<Steps>), &'static str> {
        let mut names = Names(Vec::new());
        names.visit_pattern(pattern);
        let mut sorted: Vec<&String> = names.0.iter().flatten().collect();
        sorted.sort_unstable();
        if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err("Duplicate capture group name");
        }
        let mut writer = Writer { source, flags, groups: names.0, text: Vec::new(), problem: None };
        writer.alternatives(&pattern.body.body);
        if is_anchored {
            writer.push("|()");
        }
        let steps: Option<Steps> = steps::of(&pattern.body, &mut writer);
        writer.problem.map_or(Ok((writer.text, writer.groups, steps)), Err)
    }

    pub fn text_of(&mut self, term: &Term) -> Vec<u32> {
        let start: usize = self.text.len();
        self.term(term);
        self.text.split_off(start)
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        let name: Option<String> = Some(unescaped(name));
        Some(self.groups.iter().position(|group| *group == name)? + 1)
    }

    fn push(&mut self, text: &str) {
        self.text.extend(text.chars().map(u32::from));
    }

    fn copy(&mut self, span: Span) {
        self.push(span.source_text(self.source));
    }

    fn character(&mut self, point: u32) {
        match u8::try_from(point) {
            Ok(byte) if byte.is_ascii_punctuation() => self.push(&format!("\\x{byte:02X}")),
            _ => self.text.push(point),
        }
    }

    fn alternatives(&mut self, alternatives: &[Alternative]) {
        for (index, part) in alternatives.chunks(alternatives.len().div_ceil(WIDEST_CHOICE).max(1)).enumerate() {
            if index != 0 {
                self.push("|");
            }
            if let [alternative] = part {
                alternative.body.iter().for_each(|term| self.term(term));
            } else {
                self.push("(?:");
                self.alternatives(part);
                self.push(")");
            }
        }
    }

    fn group(&mut self, opening: &str, body: &Disjunction) {
        self.push(opening);
        self.alternatives(&body.body);
        self.push(")");
    }

    fn reference(&mut self, number: usize) {
        self.push(&format!("(?{}:\\{number})", if case::is_folded_here(self.flags) { "i" } else { "" }));
    }

    fn term(&mut self, term: &Term) {
        match term {
            Term::BoundaryAssertion(assertion) => self.push(match assertion.kind {
                BoundaryAssertionKind::Start => "^",
                BoundaryAssertionKind::End => "$",
                BoundaryAssertionKind::Boundary => "\\b",
                BoundaryAssertionKind::NegativeBoundary => "\\B",
            }),
            Term::LookAroundAssertion(assertion) => {
                let opening: &str = match assertion.kind {
                    LookAroundAssertionKind::Lookahead => "(?=",
                    LookAroundAssertionKind::NegativeLookahead => "(?!",
                    LookAroundAssertionKind::Lookbehind => "(?<=",
                    LookAroundAssertionKind::NegativeLookbehind => "(?<!",
                };
                self.group(opening, &assertion.body);
            }
            Term::Quantifier(quantifier) => {
                self.term(&quantifier.body);
                let most: String = quantifier.max.map(|most| most.to_string()).unwrap_or_default();
                self.push(&format!("{{{},{most}}}{}", quantifier.min, if quantifier.greedy { "" } else { "?" }));
            }
            Term::Character(it) if case::other_cases(&(it.value..=it.value), self.flags).is_empty() => {
                self.character(it.value);
            }
            Term::Character(it) => {
                self.push("[");
                self.range(it.value..=it.value);
                self.push("]");
            }
            Term::Dot(_) => self.push("."),
            Term::CharacterClassEscape(escape) => self.push(&escape.to_string()),
            Term::UnicodePropertyEscape(escape) => self.copy(escape.span),
            Term::CharacterClass(class) if self.flags.has(Flags::UNICODE_SETS) => self.copy(class.span),
            Term::CharacterClass(class) => self.class(class),
            Term::CapturingGroup(group) => self.group("(", &group.body),
            Term::IgnoreGroup(group) if group.modifiers.is_some() => self.problem = Some("Invalid group"),
            Term::IgnoreGroup(group) => self.group("(?:", &group.body),
            Term::IndexedReference(reference) => self.reference(reference.index as usize),
            Term::NamedReference(reference) => match self.group_named(&reference.name) {
                Some(number) => self.reference(number),
                None => self.problem = Some("Invalid named capture referenced"),
            },
        }
    }

    /// Members of a class.
    fn range(&mut self, range: RangeInclusive<u32>) {
        self.character(*range.start());
        if range.start() != range.end() {
            self.push("-");
            self.character(*range.end());
        }
        self.text.extend(case::other_cases(&range, self.flags));
    }

    fn class(&mut self, class: &CharacterClass) {
        let folds_unicode: bool = self.flags.has(Flags::IGNORE_CASE) && self.flags.has(Flags::UNICODE);
        self.push(if class.negative { "[^" } else { "[" });
        for item in &class.body {
            match item {
                CharacterClassContents::Character(it) => self.range(it.value..=it.value),
                CharacterClassContents::CharacterClassRange(it) => self.range(it.min.value..=it.max.value),
                CharacterClassContents::CharacterClassEscape(escape)
                    if folds_unicode && escape.kind == CharacterClassEscapeKind::NegativeW =>
                {
                    self.push(FOLDED_NON_WORD);
                }
                CharacterClassContents::CharacterClassEscape(escape) => self.push(&escape.to_string()),
                CharacterClassContents::UnicodePropertyEscape(escape) => self.copy(escape.span),
                CharacterClassContents::NestedCharacterClass(_) | CharacterClassContents::ClassStringDisjunction(_) => {
                    unreachable!("only the `v` flag allows these");
                }
            }
        }
        self.push("]");
    }
}
