//! A report as sections of text, tables and figures, and the formats that it is written in. Each format escapes
//! for itself, so everything here is plain text.

pub mod html;
pub mod latex;
pub mod markdown;
mod terminal;

use std::sync::Arc;

use crate::chart::Figure;

/// The name of the section that a report leads with.
pub const ANSWER: &str = "answer";

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The stem of its files: letters, digits, `-` and `_`.
    pub name: String,
    pub caption: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// In points, for LaTeX to spread the columns over.
    pub width: Option<f64>,
}

impl Table {
    pub fn new(name: impl Into<String>, caption: impl Into<String>, header: &[impl AsRef<str>]) -> Self {
        let header = header.iter().map(|cell| cell.as_ref().to_owned()).collect();
        Self { name: name.into(), caption: caption.into(), header, rows: Vec::new(), width: None }
    }

    /// Whether a column holds only numbers, and so is set flush right.
    fn is_numeric(&self, column: usize) -> bool {
        let is_number =
            |cell: &str| cell.chars().next().is_none_or(|first| first.is_ascii_digit() || "–-+±".contains(first));
        self.rows.iter().all(|row| is_number(&row[column]))
    }
}

/// What a program's name leads to in `report.html`.
pub struct ProgramPage {
    pub name: String,
    pub about: String,
    pub tables: Vec<Table>,
    pub note: Option<&'static str>,
}

#[derive(Clone)]
pub enum Block {
    Heading(String),
    Paragraph(String),
    List(Vec<String>),
    Table(Table),
    Figure(Arc<Figure>),
}

/// A titled part of the report. What is empty is left out.
pub struct Section {
    /// Names the section's anchor and its Markdown file.
    pub name: &'static str,
    pub title: &'static str,
    pub blocks: Vec<Block>,
}

impl Section {
    pub fn new(name: &'static str, title: &'static str) -> Self {
        Self { name, title, blocks: Vec::new() }
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    pub fn list(&mut self, items: Vec<String>) {
        self.blocks.extend((!items.is_empty()).then_some(Block::List(items)));
    }

    pub fn table(&mut self, table: Table) {
        self.blocks.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    }

    pub fn figure(&mut self, figure: Option<Figure>) {
        self.shared_figure(figure.map(Arc::new));
    }

    /// A figure that another section has too. It is drawn once, and the page shows it once.
    pub fn shared_figure(&mut self, figure: Option<Arc<Figure>>) {
        self.blocks.extend(figure.map(Block::Figure));
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None })
    }

    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.blocks.iter().filter_map(|block| if let Block::Figure(figure) = block { Some(&**figure) } else { None })
    }
}

/// `text` on one line, with each character for which `replacement` has one replaced.
fn escape(text: &str, replacement: impl Fn(char) -> Option<String>) -> String {
    crate::words::printable(text).chars().map(|c| replacement(c).unwrap_or_else(|| c.to_string())).collect()
}
