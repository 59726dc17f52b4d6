//! Tables in aligned columns.

use std::fmt;

use super::Table;
use crate::words::printable;

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || std::iter::once(&self.header).chain(&self.rows);
        let width = |column: usize| lines().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let columns: Vec<_> = (0..self.header.len()).map(|column| (width(column), self.is_numeric(column))).collect();
        writeln!(f, "{}", printable(&self.caption))?;
        for row in lines() {
            let cells = row.iter().zip(&columns).map(|(cell, &(width, is_numeric))| {
                let (cell, padding) = (printable(cell), " ".repeat(width - cell.chars().count()));
                if is_numeric { format!("  {padding}{cell}") } else { format!("  {cell}{padding}") }
            });
            writeln!(f, "{}", cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}
