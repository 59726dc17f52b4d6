//! Refuses absurd nesting before it can overflow the stack.
//!
//! oxc's parser recurses without a limit, so the text is scanned first. The parser's depth at a token is at most the
//! number of earlier tokens in the list items and statements that are still open there. That bound sizes the
//! parser's stack. The tree's exact depth is then checked before anything else walks it.

use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, Program, Statement};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

pub const TOO_DEEP: &str = "the program is nested too deeply";

const MAX_BRACKETS: usize = 2_000;
const MAX_OPEN_TOKENS: usize = 100_000;
const MAX_TREE_DEPTH: usize = 10_000;

/// Words that continue a statement or expression after `;` or `}`.
const CONTINUATIONS: [&[u8]; 8] = [b"else", b"while", b"catch", b"finally", b"in", b"instanceof", b"of", b"extends"];
/// The other words after which a statement may go on with a word.
const INTRODUCTIONS: &str =
    "async await case class const default delete do export function let new return throw typeof using var void yield";
/// Words whose parenthesis is followed by a statement.
const HEADS: [&[u8]; 5] = [b"if", b"while", b"for", b"with", b"await"];
/// Words after which `/` starts a regular expression.
const PREFIXES: [&[u8]; 5] = [b"return", b"typeof", b"case", b"else", b"in"];

struct Bracket {
    /// The tokens open outside it.
    open: usize,
    /// It is the `${` of a template.
    in_template: bool,
    /// It follows one of the [`HEADS`].
    is_head: bool,
}

/// The bytes of stack that the nesting of `text` needs, or the offset at which it is too deep.
pub fn stack_to_compile(text: &str) -> Result<usize, u32> {
    let text = text.as_bytes();
    let mut brackets: Vec<Bracket> = Vec::new();
    let mut after_head: bool = false;
    let (mut open, mut peak, mut at) = (0, 0, 0);
    let mut previous: &[u8] = b";";
    while let Some(&byte) = text.get(at) {
        let rest = &text[at..];
        if let Some(length) = blank_length(rest) {
            at += length;
            continue;
        }
        let resumes_template = byte == b'}' && brackets.last().is_some_and(|bracket| bracket.in_template);
        let length = match byte {
            b'"' | b'\'' => quoted_length(rest, |tail| tail[0] == byte || tail[0] == b'\n'),
            _ if byte == b'`' || resumes_template => {
                quoted_length(rest, |tail| tail[0] == b'`' || tail.starts_with(b"${"))
            }
            b'/' if !ends_operand(previous) => quoted_length(rest, |tail| tail[0] == b'/' || tail[0] == b'\n'),
            _ => rest.iter().position(|&byte| !is_word(byte)).unwrap_or(rest.len()).max(1),
        };
        let token = &rest[..length];
        let ends_item =
            previous == b"," || previous == b";" || is_word(byte) && !after_head && may_end_statement(previous);
        if ends_item && !CONTINUATIONS.contains(&token) {
            open = brackets.last().map_or(0, |bracket| bracket.open);
        }
        let closed: Option<Bracket> = brackets.pop_if(|_| matches!(byte, b')' | b']' | b'}'));
        open = closed.as_ref().map_or(open + 1, |bracket| bracket.open);
        after_head = closed.is_some_and(|bracket| bracket.is_head);
        let opens_template = (byte == b'`' || resumes_template) && token.ends_with(b"$");
        if opens_template || matches!(byte, b'(' | b'[' | b'{') {
            brackets.push(Bracket { open, in_template: opens_template, is_head: HEADS.contains(&previous) });
        }
        if brackets.len() > MAX_BRACKETS || open > MAX_OPEN_TOKENS {
            return Err(at as u32);
        }
        peak = peak.max(open);
        previous = token;
        at += length + usize::from(opens_template);
    }
    Ok(peak * (2 << 10) + peak.min(MAX_TREE_DEPTH) * (16 << 10))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Whether a word after `token` starts a new statement, as it does in a file without semicolons, or else is an error.
fn may_end_statement(token: &[u8]) -> bool {
    let introduces = || INTRODUCTIONS.split(' ').any(|word| word.as_bytes() == token);
    token == b"}" || ends_operand(token) && !token.ends_with(b"$") && !CONTINUATIONS.contains(&token) && !introduces()
}

fn ends_operand(token: &[u8]) -> bool {
    let last = token[token.len() - 1];
    (is_word(last) && !PREFIXES.contains(&token)) || matches!(last, b')' | b']' | b'"' | b'\'' | b'`')
}

/// The length of the white space or comment that starts `text`.
pub fn blank_length(text: &[u8]) -> Option<usize> {
    let through =
        |end: &[u8]| text[2..].windows(end.len()).position(|window| window == end).map(|at| at + 2 + end.len());
    match text {
        [b'/', b'/', ..] => through(b"\n").or(Some(text.len())),
        [b'/', b'*', ..] => through(b"*/").or(Some(text.len())),
        _ => text[0].is_ascii_whitespace().then_some(1),
    }
}

/// The length from an opening delimiter through the first unescaped byte at which `closes` holds.
fn quoted_length(text: &[u8], closes: impl Fn(&[u8]) -> bool) -> usize {
    let mut at = 1;
    while at < text.len() && !closes(&text[at..]) {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// Gives the offset of a node that lies too deep in the tree, if any does.
pub fn check_depth(program: &Program) -> Result<(), u32> {
    let mut depth = Depth::default();
    depth.visit_program(program);
    depth.too_deep.map_or(Ok(()), Err)
}

#[derive(Default)]
struct Depth {
    current: usize,
    too_deep: Option<u32>,
}

impl<'a> Visit<'a> for Depth {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.current += 1;
        if self.current > MAX_TREE_DEPTH {
            self.too_deep.get_or_insert(node.span().start);
        }
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.current -= 1;
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        if self.too_deep.is_none() {
            walk::walk_expression(self, expression);
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        if self.too_deep.is_none() {
            walk::walk_statement(self, statement);
        }
    }
}
