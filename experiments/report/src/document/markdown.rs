//! Sections and tables as Markdown, to be pasted into documents.

use super::{Block, Section, Table};

fn escape(text: &str) -> String {
    // Brackets stay as they are for the intervals' sake; without the parenthesis they make no link.
    super::escape(text, |c| "\\`*_<>|&~$".contains(c).then(|| format!("\\{c}"))).replace("](", "]\\(")
}

pub fn table(table: &Table) -> String {
    let row = |cells: &[String]| format!("| {} |\n", cells.iter().map(|c| escape(c)).collect::<Vec<_>>().join(" | "));
    let rule: String = (0..table.header.len()).map(|i| if table.is_numeric(i) { "--:|" } else { "---|" }).collect();
    let rows: String = table.rows.iter().map(|cells| row(cells)).collect();
    format!("{}\n\n{}|{rule}\n{rows}", escape(&table.caption), row(&table.header))
}

/// The section without its title. Figures are linked as from the `tables` folder.
pub fn section(section: &Section) -> String {
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("### {}\n", escape(text)),
        Block::Paragraph(text) => escape(text) + "\n",
        Block::List(items) => items.iter().map(|item| format!("- {}\n", escape(item))).collect(),
        Block::Table(content) => table(content),
        Block::Figure(figure) => format!(
            "<img src=\"../figures/{name}.svg\" alt=\"{name}\" width=\"480\">\n\n*{}*\n",
            escape(&figure.caption),
            name = figure.name,
        ),
    };
    section.blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}
