//! The folded form of the legacy `try`, which the parser of the text format does not know.
//!
//! ```text
//! (try (do A) (catch $e B))    =>    try A catch $e B end
//! (try (do A) (delegate 0))    =>    try A delegate 0
//! ```

use std::borrow::Cow;
use std::ops::Range;

use wast::lexer::{Lexer, Token, TokenKind};

/// What a pair of parentheses turns out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Other,
    /// Its condition must stay in parentheses.
    If,
    /// A `try` before its `do`.
    Try,
    /// A `try` after its `do`, or after its `delegate`.
    Unfolded {
        needs_end: bool,
    },
    Clause,
}

struct Group {
    open: usize,
    form: Form,
}

#[derive(Default)]
struct Unfolder {
    groups: Vec<Group>,
    edits: Vec<(Range<usize>, &'static str)>,
}

/// The same module or script without a folded `try`. Everything stays on its line. What is malformed is left for the
/// parser to report.
pub fn unfold_try(text: &str) -> Cow<'_, str> {
    if !text.contains("try") {
        return Cow::Borrowed(text);
    }
    let mut lexer: Lexer = Lexer::new(text);
    lexer.allow_confusing_unicode(true);
    let is_blank =
        |token: &Token| matches!(token.kind, TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment);
    let mut unfolder: Unfolder = Unfolder::default();
    let mut is_head: bool = false;
    for token in lexer.iter(0).map_while(Result::ok).filter(|token| !is_blank(token)) {
        match token.kind {
            TokenKind::LParen => unfolder.groups.push(Group { open: token.offset, form: Form::Other }),
            TokenKind::RParen => unfolder.close(token.offset),
            TokenKind::Keyword if is_head => unfolder.head(token.keyword(text), token.offset),
            _ => {}
        }
        is_head = token.kind == TokenKind::LParen;
    }
    unfolder.edits.sort_unstable_by_key(|(range, _)| range.start);
    let (mut unfolded, mut copied): (String, usize) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in unfolder.edits {
        unfolded.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    Cow::Owned(unfolded + &text[copied..])
}

impl Unfolder {
    fn replace_parenthesis(&mut self, offset: usize, replacement: &'static str) {
        self.edits.push((offset..offset + 1, replacement));
    }

    /// The form of the group that is `steps` out from the innermost.
    fn form(&self, steps: usize) -> Form {
        self.groups.iter().nth_back(steps).map_or(Form::Other, |group| group.form)
    }

    /// Takes the keyword that follows an opening parenthesis.
    fn head(&mut self, keyword: &str, offset: usize) {
        let last: usize = self.groups.len() - 1;
        self.groups[last].form = match (keyword, self.form(1)) {
            ("if", _) => Form::If,
            ("try", _) => Form::Try,
            ("do", Form::Try) => {
                self.replace_parenthesis(
                    self.groups[last - 1].open,
                    if self.form(2) == Form::If { "(nop " } else { " " },
                );
                self.edits.push((offset..offset + keyword.len(), "  "));
                Form::Clause
            }
            ("catch" | "catch_all" | "delegate", Form::Unfolded { needs_end: true }) => Form::Clause,
            _ => Form::Other,
        };
        if self.groups[last].form == Form::Clause {
            self.groups[last - 1].form = Form::Unfolded { needs_end: keyword != "delegate" };
            self.replace_parenthesis(self.groups[last].open, " ");
        }
    }

    fn close(&mut self, offset: usize) {
        let replacement: &str = match (self.groups.pop().map(|group| group.form), self.form(0)) {
            (Some(Form::Unfolded { needs_end: true }), Form::If) => " end)",
            (Some(Form::Unfolded { needs_end: false }), Form::If) => return,
            (Some(Form::Unfolded { needs_end: true }), _) => " end ",
            (Some(Form::Unfolded { needs_end: false } | Form::Clause), _) => " ",
            _ => return,
        };
        self.replace_parenthesis(offset, replacement);
    }
}
