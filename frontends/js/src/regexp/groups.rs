//! The capturing groups of a pattern, which are numbered from 1 in the order of their opening brackets.

use std::ops::Range;

use oxc_regular_expression::ast::{CapturingGroup, Pattern};
use oxc_regular_expression::visit::{Visit, walk};
use oxc_span::Span;

#[derive(Default)]
pub(super) struct Groups {
    /// Where each starts in the source.
    offsets: Vec<u32>,
    pub names: Vec<Option<String>>,
}

impl<'a> Visit<'a> for Groups {
    fn visit_capturing_group(&mut self, group: &CapturingGroup<'a>) {
        self.offsets.push(group.span.start);
        self.names.push(group.name.as_deref().map(unescaped));
        walk::walk_capturing_group(self, group);
    }
}

impl Groups {
    pub fn of(pattern: &Pattern) -> Result<Groups, &'static str> {
        let mut groups = Groups::default();
        groups.visit_pattern(pattern);
        let mut sorted: Vec<&String> = groups.names.iter().flatten().collect();
        sorted.sort_unstable();
        if sorted.windows(2).any(|pair| pair[0] == pair[1]) { Err("Duplicate capture group name") } else { Ok(groups) }
    }

    /// The numbers of those that start within `span`.
    pub fn within(&self, span: Span) -> Range<usize> {
        let number = |offset: u32| -> usize { self.offsets.partition_point(|&start| start < offset) + 1 };
        number(span.start)..number(span.end)
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        let name: Option<String> = Some(unescaped(name));
        Some(self.names.iter().position(|group| *group == name)? + 1)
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
