//! Shrinks a module in folded text by editing its parenthesised forms, knowing next to nothing of WebAssembly:
//! an edit that makes the module invalid just does not fail in the same way.

use std::ops::Range;

/// A smaller text for which `still_fails` holds, from which no one form can be cut.
pub fn shrink(mut text: String, mut still_fails: impl FnMut(&str) -> bool) -> String {
    loop {
        let before = text.len();
        let mut from = 0;
        while let Some(form) = next_form(&text, from) {
            let edit = |replacement: &str| [&text[..form.start], replacement, &text[form.end..]].concat();
            match replacements(&text[form.clone()]).iter().map(|r| edit(r)).find(|edited| still_fails(edited)) {
                Some(smaller) => text = smaller,
                None => from = form.start + 1,
            }
        }
        if text.len() == before {
            return text.lines().filter(|line| !line.trim().is_empty()).flat_map(|line| [line, "\n"]).collect();
        }
    }
}

/// The first form that opens at or after `from`.
fn next_form(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text.get(from..)?.find('(')?;
    let mut depth = 0;
    let length = text[start..].bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    })?;
    Some(start..start + length + 1)
}

/// Shorter texts that might stand for `form`: nothing, a constant, all that it holds, or one form that it holds.
fn replacements(form: &str) -> Vec<String> {
    let mut candidates = vec![String::new()];
    candidates.extend(["i32", "i64", "f32", "f64"].map(|ty| format!("({ty}.const 1)")));
    let (mut from, mut inner) = (1, Vec::new());
    while let Some(child) = next_form(form, from) {
        from = child.end;
        inner.push(form[child].to_owned());
    }
    candidates.push(inner.join("\n"));
    let arms = inner.iter().filter_map(|child| child.strip_prefix("(then").or(child.strip_prefix("(else")));
    candidates.extend(arms.filter_map(|arm| arm.strip_suffix(')')).map(String::from));
    candidates.extend(inner);
    candidates.retain(|candidate| candidate.len() < form.len());
    candidates
}
