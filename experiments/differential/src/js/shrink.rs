//! Shrinks a program by editing its lines and brackets, knowing next to nothing of JavaScript: an edit that breaks
//! the program just does not fail in the same way.

use std::ops::Range;

/// A smaller program for which `still_fails` holds.
pub fn shrink(mut text: String, mut still_fails: impl FnMut(&str) -> bool) -> String {
    loop {
        let before = text.len();
        for edits in [statement_edits, expression_edits] {
            // From the end, so that uses go before their definitions and earlier positions stay valid.
            for start in (0..text.len()).rev() {
                let candidates = if text.is_char_boundary(start) { edits(&text, start) } else { Vec::new() };
                let mut edited = candidates
                    .into_iter()
                    .map(|(range, kept)| [&text[..range.start], kept, &text[range.end..]].concat());
                if let Some(smaller) = edited.find(|edited| edited.len() < text.len() && still_fails(edited)) {
                    text = smaller;
                }
            }
        }
        if text.len() == before {
            return text;
        }
    }
}

type Edits<'a> = Vec<(Range<usize>, &'a str)>;

/// The position after the first `end` at or after `start` that no bracket is open around.
fn balanced_end(text: &str, start: usize, end: u8) -> Option<usize> {
    let mut depth = 0;
    let length = text[start..].bytes().position(|byte| {
        depth += i32::from(b"({[".contains(&byte)) - i32::from(b")}]".contains(&byte));
        depth < 0 || depth == 0 && byte == end
    })?;
    (depth == 0).then_some(start + length + 1)
}

/// Drops the statement that starts a line, or all of it but its inner lines.
fn statement_edits(text: &str, start: usize) -> Edits<'_> {
    let Some(end) = balanced_end(text, start, b'\n').filter(|_| start == 0 || text[..start].ends_with('\n')) else {
        return Vec::new();
    };
    let inner = text[start..end - 1].split_once('\n').and_then(|(_, rest)| Some(&rest[..=rest.rfind('\n')?]));
    [""].into_iter().chain(inner).map(|kept| (start..end, kept)).collect()
}

/// Replaces what is in parentheses by a constant, or by one of the parenthesised parts of it.
fn expression_edits(text: &str, start: usize) -> Edits<'_> {
    let Some(end) = text[start..].starts_with('(').then(|| balanced_end(text, start, b')')).flatten() else {
        return Vec::new();
    };
    let (mut kept, mut from) = (vec!["(1)"], start + 1);
    while let Some(open) = text[from..end].find('(').map(|offset| from + offset) {
        from = balanced_end(text, open, b')').unwrap_or(end);
        kept.push(&text[open..from]);
    }
    kept.into_iter().map(|kept| (start..end, kept)).collect()
}
