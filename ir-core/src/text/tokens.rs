//! The words and punctuation of one line.

use std::fmt::Debug;

/// An error is its cause. The caller knows the line.
pub(super) type Parsed<T> = Result<T, String>;

const ARROW: &str = "->";
/// In characters. It is also the most that a message quotes.
const LONGEST_NAME: usize = 100;
/// These mean something else where a name could stand.
const RESERVED: [&str; 3] = ["memory", "control", "dead"];

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    rest: &'a str,
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_.+-$%".contains(character)
}

/// A token, as a message shows it.
pub(super) fn quote(token: &str) -> String {
    let start: String = token.chars().take(LONGEST_NAME).collect();
    format!("`{}{}`", start.escape_debug(), if start.len() < token.len() { "..." } else { "" })
}

/// A decimal or hexadecimal integer, perhaps with a sign.
pub(super) fn integer(word: &str) -> Option<i128> {
    let digits: &str = word.strip_prefix(['+', '-']).unwrap_or(word);
    let (digits, radix): (&str, u32) = digits.strip_prefix("0x").map_or((digits, 10), |hexadecimal| (hexadecimal, 16));
    let magnitude: u64 = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    Some(if word.starts_with('-') { -i128::from(magnitude) } else { magnitude.into() })
}

impl<'a> Tokens<'a> {
    /// A comment runs from `;` to the end.
    pub fn new(line: &'a str) -> Tokens<'a> {
        Tokens { rest: line.split_once(';').map_or(line, |(code, _)| code).trim() }
    }

    /// The next word, arrow or other character. It is empty at the end of the line.
    pub fn peek(&self) -> &'a str {
        let rest: &'a str = self.rest;
        let ends_word = |&(at, character): &(usize, char)| !is_in_word(character) || rest[at..].starts_with(ARROW);
        match rest.char_indices().find(ends_word) {
            Some((0, _)) if rest.starts_with(ARROW) => ARROW,
            Some((0, character)) => &rest[..character.len_utf8()],
            Some((end, _)) => &rest[..end],
            None => rest,
        }
    }

    /// The token after the next.
    pub fn second(mut self) -> &'a str {
        self.take();
        self.peek()
    }

    pub fn take(&mut self) -> &'a str {
        let token: &'a str = self.peek();
        self.rest = self.rest[token.len()..].trim_start();
        token
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.take() == token
    }

    /// Says that the next token is not what is `wanted`.
    pub fn unexpected(&self, wanted: &str) -> String {
        match self.peek() {
            "" => format!("expected {wanted}, but the line ends"),
            found => format!("expected {wanted}, but found {}", quote(found)),
        }
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&quote(token))) }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    /// Takes the next token if `read` makes something of it.
    pub fn read<T>(&mut self, wanted: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let value: T = read(self.peek()).ok_or_else(|| self.unexpected(wanted))?;
        self.take();
        Ok(value)
    }

    pub fn name(&mut self) -> Parsed<&'a str> {
        let name: &'a str = self.read("a name", |word| {
            word.starts_with(|first: char| first.is_alphabetic() || "_$%".contains(first)).then_some(word)
        })?;
        if RESERVED.contains(&name) {
            return Err(format!("`{name}` is a keyword, and cannot be a name"));
        }
        if name.chars().count() > LONGEST_NAME {
            return Err(format!("the name {} has more than {LONGEST_NAME} characters", quote(name)));
        }
        Ok(name)
    }

    pub fn number<T: TryFrom<i128> + PartialOrd + Debug>(&mut self, what: &str, most: T) -> Parsed<T> {
        let fits = |word: &str| T::try_from(integer(word)?).ok().filter(|number| *number <= most);
        self.read(&format!("{what} from 0 to {most:?}"), fits)
    }

    /// The number after `keyword`, if that is next.
    pub fn keyed(&mut self, keyword: &str, most: u32) -> Parsed<Option<u32>> {
        self.eat(keyword).then(|| self.number("a number", most)).transpose()
    }

    /// One of `choices`, by the name of its variant.
    pub fn choice<T: Copy + Debug>(&mut self, choices: &[T]) -> Parsed<T> {
        let named = |word: &str| choices.iter().copied().find(|choice| format!("{choice:?}") == word);
        self.read(&format!("one of {choices:?}"), named)
    }

    /// Items between commas, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items: Vec<T> = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
