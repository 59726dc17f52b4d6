//! How Node lays out what it shows: on one line, an item a line, or in columns.

use crate::objects::Chars;

/// The options of `util.inspect`.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// Objects that are nested deeper than this are only named.
    pub(super) depth: isize,
    pub(super) line_width: usize,
    /// How many elements or entries are shown.
    pub(super) max_items: usize,
    pub(super) max_string: usize,
    /// How many levels of objects may share a line.
    pub(super) compact: usize,
    pub(super) is_sorted: bool,
    /// Whether an object may show itself, by `util.inspect.custom`.
    pub(super) is_custom: bool,
}

impl Style {
    pub(super) const DEFAULT: Self = Self {
        depth: 2,
        line_width: 80,
        max_items: 100,
        max_string: 10_000,
        compact: 3,
        is_sorted: false,
        is_custom: true,
    };
}

fn width(text: &str) -> usize {
    text.encode_utf16().count()
}

/// In the first kind of quotes that the text does not contain.
pub(super) fn quote(chars: Chars) -> String {
    let contains = |text: &str| chars.find(Chars::Latin1(text.as_bytes()), 0).is_some();
    let mark = match (contains("'"), contains("\""), contains("`") || contains("${")) {
        (true, false, _) => '"',
        (true, true, false) => '`',
        _ => '\'',
    };
    let mut text = String::from(mark);
    for decoded in char::decode_utf16(chars.units()) {
        match decoded {
            Ok(c) if c == mark || c == '\\' => text.extend(['\\', c]),
            Ok(c) => match "\x08\t\n\x0C\r".find(c) {
                Some(code) => text.extend(['\\', char::from(b"btnfr"[code])]),
                None if c.is_control() => text += &format!("\\x{:02X}", u32::from(c)),
                None => text.push(c),
            },
            Err(lone) => text += &format!("\\u{:04x}", lone.unpaired_surrogate()),
        }
    }
    text.push(mark);
    text
}

/// As [`quote`], but a string too long for the line is split after each line feed.
pub(super) fn quote_lines(chars: Chars, style: &Style, indentation: usize) -> String {
    let (cut, chars) =
        (chars.len().saturating_sub(style.max_string), chars.slice(0..chars.len().min(style.max_string)));
    let splits = chars.len() > 16 && chars.len() + indentation + 4 > style.line_width;
    let (mut lines, mut start) = (Vec::new(), 0);
    while let Some(end) = chars.find(Chars::Latin1(b"\n"), start).filter(|end| splits && end + 1 < chars.len()) {
        lines.push(quote(chars.slice(start..end + 1)));
        start = end + 1;
    }
    lines.push(quote(chars.slice(start..chars.len())));
    let text = lines.join(&format!(" +\n{}", " ".repeat(indentation + 2)));
    if cut == 0 { text } else { format!("{text}... {cut} more character{}", if cut == 1 { "" } else { "s" }) }
}

/// An object's items, and what goes around them.
pub(super) struct Listing {
    /// What is shown even without braces, such as `[Function: f]`.
    pub(super) base: String,
    pub(super) opening: String,
    pub(super) closing: &'static str,
    pub(super) items: Vec<String>,
    /// Whether columns are aligned to the right.
    pub(super) numeric: bool,
}

impl Listing {
    pub(super) fn new(base: String, opening: String, closing: &'static str) -> Self {
        Self { base, opening, closing, items: Vec::new(), numeric: false }
    }

    /// `nesting` is how many levels of objects the last item that had any contains.
    pub(super) fn arrange(&self, style: &Style, indentation: usize, nesting: usize) -> String {
        let Self { base, opening, closing, items, .. } = self;
        let rows = (*closing == "]" && items.len() > 6 && style.compact > 0)
            .then(|| self.columns(style, indentation))
            .flatten();
        let head = if base.is_empty() { opening.clone() } else { format!("{base} {opening}") };
        let contents = items.iter().map(|item| width(item) + 2).sum::<usize>();
        let fits = contents + indentation + width(opening) + width(base) + 10 <= style.line_width;
        if rows.is_none()
            && nesting < style.compact
            && fits
            && !items.iter().chain([base]).any(|item| item.contains('\n'))
        {
            return format!("{head} {} {closing}", items.join(", "));
        }
        let margin = format!("\n{}", " ".repeat(indentation));
        format!("{head}{margin}  {}{margin}{closing}", rows.as_ref().unwrap_or(items).join(&format!(",{margin}  ")))
    }

    /// The rows of a roughly square table of the items, if they are short and alike enough for one.
    fn columns(&self, style: &Style, indentation: usize) -> Option<Vec<String>> {
        let (cells, remark) = self.items.split_at(self.items.len() - usize::from(self.items.len() > style.max_items));
        let widths: Vec<_> = cells.iter().map(|cell| width(cell) + 2).collect();
        let (total, widest) = (widths.iter().sum::<usize>() as f64, *widths.iter().max()?);
        if 3 * widest + indentation >= style.line_width || total / widest as f64 <= 5.0 && widest > 8 {
            return None;
        }
        let spread = (widest as f64 - total / self.items.len() as f64).sqrt();
        let typical = (widest as f64 - 3.0 - spread).max(1.0);
        // A character is about two and a half times as high as it is wide.
        let square = ((2.5 * typical * cells.len() as f64).sqrt() / typical).round() as usize;
        let count = square.min((style.line_width - indentation) / widest).min(4 * style.compact).min(15);
        if count <= 1 {
            return None;
        }
        let column_width = |column| widths.iter().skip(column).step_by(count).max().map_or(0, |width| width - 2);
        let row = |cells: &[String]| {
            let padded = cells.iter().enumerate().map(|(column, cell)| {
                let padding = " ".repeat(column_width(column) - width(cell));
                match (self.numeric, column + 1 == cells.len()) {
                    (true, true) => format!("{padding}{cell}"),
                    (true, false) => format!("{padding}{cell}, "),
                    (false, true) => cell.clone(),
                    (false, false) => format!("{cell}, {padding}"),
                }
            });
            padded.collect()
        };
        Some(cells.chunks(count).map(row).chain(remark.iter().cloned()).collect())
    }
}
