//! `report.html`: one file, with no script and nothing to fetch.

use std::collections::BTreeMap;

use super::{Block, Section, Table};

const TITLE: &str = "Shoreline: sea of nodes against CFG";
/// Longer tables start folded.
const MAX_OPEN_ROWS: usize = 45;

fn escape(text: &str) -> String {
    super::escape(text, |c| "<>&\"'".contains(c).then(|| format!("&#{};", u32::from(c))))
}

/// `drawings` holds the SVG of each figure, by name.
pub fn page(sections: &[Section], drawings: &BTreeMap<&str, String>) -> String {
    let links: String = sections.iter().map(|s| format!("<a href=\"#{}\">{}</a>\n", s.name, s.title)).collect();
    let body: String = sections.iter().map(|section| self::section(section, drawings)).collect();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{TITLE}</title>\n<style>\n{}</style>\n</head>\n\
         <body>\n<h1>{TITLE}</h1>\n<nav>\n{links}</nav>\n<main>\n{body}</main>\n</body>\n</html>\n",
        include_str!("report.css"),
    )
}

fn section(section: &Section, drawings: &BTreeMap<&str, String>) -> String {
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("<h3>{}</h3>\n", escape(text)),
        Block::Paragraph(text) => format!("<p>{}</p>\n", escape(text)),
        Block::List(items) => {
            format!(
                "<ul>\n{}</ul>\n",
                items.iter().map(|item| format!("<li>{}</li>\n", escape(item))).collect::<String>()
            )
        }
        Block::Table(content) => table(content),
        Block::Figure(figure) => format!(
            "<figure id=\"figure-{name}\">\n{}<figcaption>{} <code>figures/{name}</code></figcaption>\n</figure>\n",
            drawings[figure.name.as_str()],
            escape(&figure.caption),
            name = figure.name,
        ),
    };
    let blocks: String = section.blocks.iter().map(block).collect();
    format!("<section id=\"{}\">\n<h2>{}</h2>\n{blocks}</section>\n", section.name, section.title)
}

fn table(table: &Table) -> String {
    let class = |column| if table.is_numeric(column) { " class=\"number\"" } else { "" };
    let classes: Vec<&str> = (0..table.header.len()).map(class).collect();
    let row = |tag: &str, cells: &[String]| {
        let cells = cells.iter().zip(&classes).map(|(cell, class)| format!("<{tag}{class}>{}</{tag}>", escape(cell)));
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    format!(
        "<details{}>\n<summary>{}</summary>\n<div class=\"table\"><table>\n<thead>{}</thead>\n<tbody>\n{}</tbody>\n\
         </table></div>\n</details>\n",
        if table.rows.len() <= MAX_OPEN_ROWS { " open" } else { "" },
        escape(&table.caption),
        row("th", &table.header),
        table.rows.iter().map(|cells| row("td", cells)).collect::<String>(),
    )
}
