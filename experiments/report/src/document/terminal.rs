//! Sections as plain text, and tables in aligned columns.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::{Block, Section, Table};
use crate::words::printable;

/// Without its title and its figures, and with an empty line after each part.
impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.blocks.iter().try_for_each(|block| match block {
            Block::Paragraph(text) if text.ends_with(':') => writeln!(f, "{}", printable(text)),
            Block::Heading(text) | Block::Paragraph(text) => writeln!(f, "{}\n", printable(text)),
            Block::List(items) => {
                items.iter().try_for_each(|item| writeln!(f, "- {}", printable(item))).and(writeln!(f))
            }
            Block::Table(table) => writeln!(f, "{table}"),
            Block::Figure(_) => Ok(()),
        })
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || std::iter::once(&self.header).chain(&self.rows);
        let width = |column: usize| lines().map(|row| printable(&row[column]).width()).max().unwrap_or(0);
        let columns: Vec<_> = (0..self.header.len()).map(|column| (width(column), self.is_numeric(column))).collect();
        writeln!(f, "{}", printable(&self.caption))?;
        for row in lines() {
            let cells = row.iter().zip(&columns).map(|(cell, &(width, is_numeric))| {
                let cell: String = printable(cell);
                let padding: String = " ".repeat(width - cell.width());
                if is_numeric { format!("  {padding}{cell}") } else { format!("  {cell}{padding}") }
            });
            writeln!(f, "{}", cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

#[test]
fn a_wide_character_takes_two_columns() {
    let mut table = Table::new("", "Sizes", &["program", "bytes"]);
    table.rows = vec![vec!["排序".into(), "7".into()], vec!["e\u{301}".into(), "12".into()]];
    assert_eq!(table.to_string(), "Sizes\n  program  bytes\n  排序         7\n  e\u{301}           12\n");
}
