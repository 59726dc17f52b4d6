//! `report.html`: one file, with nothing to fetch. Its script only adds sorting, filtering and quicker tips.

use std::collections::{BTreeMap, BTreeSet};

use super::{ANSWER, Block, ProgramPage, Section, Table};
use crate::chart::{Drawing, Figure, Spot};

const TITLE: &str = "Shoreline: sea of nodes against CFG";
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// Longer tables start folded.
const MAX_OPEN_ROWS: usize = 45;
/// What follows the name of a held-out program in a table.
pub const HELD_OUT: &str = " (held out)";

fn escape(text: &str) -> String {
    super::escape(text, |c| "<>&\"'".contains(c).then(|| format!("&#{};", u32::from(c))))
}

/// `drawings` holds each figure, by name.
pub fn page(sections: &[Section], programs: &[ProgramPage], drawings: &BTreeMap<&str, Drawing>) -> String {
    let numbers: BTreeMap<&str, usize> = programs.iter().map(|program| program.name.as_str()).zip(1..).collect();
    let mut writer: Writer<'_> = Writer { drawings, numbers, shown: BTreeSet::new() };
    let titles = sections.iter().map(|section| (section.name, section.title)).chain([("each-program", "Each program")]);
    let links: String = titles.map(|(name, title)| format!("<a href=\"#{name}\">{title}</a>\n")).collect();
    let body: String = sections.iter().map(|section| writer.section(section)).collect();
    let programs: String = programs.iter().map(|program| writer.program(program)).collect();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{TITLE}</title>\n<style>\n{}</style>\n</head>\n\
         <body>\n<h1>{TITLE}</h1>\n<nav>\n{links}</nav>\n<main>\n{body}\
         <section id=\"each-program\">\n<h2>Each program</h2>\n{programs}</section>\n</main>\n\
         <script>\n{}</script>\n</body>\n</html>\n",
        include_str!("report.css"),
        include_str!("report.js"),
    )
}

struct Writer<'a> {
    drawings: &'a BTreeMap<&'a str, Drawing>,
    /// Of each program's anchor, by its name.
    numbers: BTreeMap<&'a str, usize>,
    /// The figures so far.
    shown: BTreeSet<String>,
}

impl Writer<'_> {
    fn section(&mut self, section: &Section) -> String {
        let mut blocks = |is_wanted: fn(&Block) -> bool| -> String {
            section.blocks.iter().filter(|block| is_wanted(block)).map(|block| self.block(block)).collect()
        };
        let contents: String = match section.name {
            ANSWER => format!(
                "<div class=\"lead\">\n<div>\n{}</div>\n{}</div>\n",
                blocks(|block| !matches!(block, Block::Figure(_))),
                blocks(|block| matches!(block, Block::Figure(_))),
            ),
            _ => blocks(|_| true),
        };
        format!("<section id=\"{}\">\n<h2>{}</h2>\n{contents}</section>\n", section.name, section.title)
    }

    fn block(&mut self, block: &Block) -> String {
        match block {
            Block::Heading(text) => format!("<h3>{}</h3>\n", escape(text)),
            Block::Paragraph(text) => format!("<p>{}</p>\n", escape(text)),
            Block::List(items) => {
                let items: String = items.iter().map(|item| format!("<li>{}</li>\n", escape(item))).collect();
                format!("<ul>\n{items}</ul>\n")
            }
            Block::Table(table) => self.table(table),
            Block::Figure(figure) if self.shown.insert(figure.name.clone()) => self.figure(figure),
            Block::Figure(_) => String::new(),
        }
    }

    /// `contents`, as a link if `program` is the name of one.
    fn linked(&self, program: &str, contents: String, attributes: &str) -> String {
        match self.numbers.get(program) {
            Some(number) => format!("<a href=\"#program-{number}\"{attributes}>{contents}</a>"),
            None => contents,
        }
    }

    /// A `title` in SVG is a tip even without scripts.
    fn figure(&self, Figure { name, caption, width, .. }: &Figure) -> String {
        let drawing: &Drawing = &self.drawings[name.as_str()];
        let spot = |Spot { at: (x, y), radius, text, program }: &Spot| {
            let circle =
                format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"{radius}\"><title>{}</title></circle>", escape(text));
            // The tables have the same links, for the keyboard.
            self.linked(program, circle, " tabindex=\"-1\"") + "\n"
        };
        format!(
            "<figure id=\"figure-{name}\" style=\"width: {:.0}px\">\n{}<g class=\"spots\">\n{}</g>\n</svg>\n\
             <figcaption>{} <code>figures/{name}</code></figcaption>\n</figure>\n",
            2.0 * width,
            drawing.svg.trim_end_matches("</svg>\n"),
            drawing.spots.iter().map(spot).collect::<String>(),
            escape(caption),
        )
    }

    fn table(&self, table: &Table) -> String {
        let class = |column| if table.is_numeric(column) { " class=\"number\"" } else { "" };
        let classes: Vec<&str> = (0..table.header.len()).map(class).collect();
        let header: String = table
            .header
            .iter()
            .zip(&classes)
            .map(|(cell, class)| format!("<th{class}>{}</th>", escape(cell)))
            .collect();
        let cell = |((cell, class), title): ((&String, &&str), &String)| {
            let is_program: bool = title == "program";
            let program: &str = if self.numbers.contains_key(&**cell) { cell } else { cell.trim_end_matches(HELD_OUT) };
            format!(
                "<td{class}>{}</td>",
                if is_program { self.linked(program, escape(cell), "") } else { escape(cell) }
            )
        };
        let row = |cells: &Vec<String>| {
            format!("<tr>{}</tr>\n", cells.iter().zip(&classes).zip(&table.header).map(cell).collect::<String>())
        };
        format!(
            "<details{}{}>\n<summary>{}</summary>\n<div class=\"table\"><table>\n<thead><tr>{header}</tr></thead>\n\
             <tbody>\n{}</tbody>\n</table></div>\n</details>\n",
            if table.name.is_empty() { String::new() } else { format!(" id=\"table-{}\"", table.name) },
            if table.rows.len() <= MAX_OPEN_ROWS { " open" } else { "" },
            escape(&table.caption),
            table.rows.iter().map(row).collect::<String>(),
        )
    }

    /// The anchor lies within the folded part, so that a link to it unfolds that.
    fn program(&self, ProgramPage { name, about, tables, note }: &ProgramPage) -> String {
        format!(
            "<details class=\"program\">\n<summary><b>{}</b> ({})</summary>\n<div id=\"program-{}\">\n{}{}</div>\n</details>\n",
            escape(name),
            escape(about),
            self.numbers[name.as_str()],
            tables.iter().map(|table| self.table(table)).collect::<String>(),
            note.map(|note| format!("<p>{}</p>\n", escape(note))).unwrap_or_default(),
        )
    }
}
