//! Tables for `booktabs`, and macros that put computed numbers into a paper's sentences.

use std::collections::BTreeMap;

use super::Table;
use crate::stats::Estimate;
use crate::words;

/// A column with a longer cell than this is set as a paragraph.
const MAX_LINE_CELL: usize = 44;

/// TeX would join hyphens in a row into a dash, and only a dash may become one.
fn escape(text: &str) -> String {
    let parts = text.split('–').map(|part| escape_characters(part).replace("--", "-{}-").replace("--", "-{}-"));
    parts.collect::<Vec<String>>().join("--")
}

fn escape_characters(text: &str) -> String {
    super::escape(text, |c| {
        let command = match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => return Some(format!("\\{c}")),
            // After `\\` or a rule, these would be read as its arguments.
            '[' | ']' | '*' => return Some(format!("{{{c}}}")),
            '\\' => r"\textbackslash{}",
            '~' => r"\textasciitilde{}",
            '^' => r"\textasciicircum{}",
            '<' => r"\textless{}",
            '>' => r"\textgreater{}",
            '|' => r"\textbar{}",
            '`' => r"\textasciigrave{}",
            '"' => r"\texttt{\char34}",
            '×' => r"$\times$",
            '≥' => r"$\geq$",
            '≤' => r"$\leq$",
            '±' => r"$\pm$",
            'µ' => r"$\mu$",
            _ => return None,
        };
        Some(command.to_owned())
    })
}

/// A bare `tabular`, so that the paper chooses the float and the caption.
pub fn table(table: &Table) -> String {
    let column = |column: usize| match table.rows.iter().any(|row| row[column].chars().count() > MAX_LINE_CELL) {
        true => "p{12em}",
        false if table.is_numeric(column) => "r",
        false => "l",
    };
    let row = |cells: &[String]| cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" & ") + " \\\\\n";
    let (environment, size, spread): (&str, String, &str) = match table.width {
        Some(width) => ("tabular*", format!("{{{}pt}}", words::plain(width)), r"@{\extracolsep{\fill}}"),
        None => ("tabular", String::new(), ""),
    };
    format!(
        "% {}\n% Needs \\usepackage{{booktabs}}.\n\\begin{{{environment}}}{size}{{{spread}{}}}\n\\toprule\n{}\\midrule\n{}\
         \\bottomrule\n\\end{{{environment}}}\n",
        words::printable(&table.caption),
        (0..table.header.len()).map(column).collect::<String>(),
        row(&table.header),
        table.rows.iter().map(|cells| row(cells)).collect::<String>(),
    )
}

/// `\newcommand`s, named in camel case after what they hold.
#[derive(Default)]
pub struct Macros(BTreeMap<String, String>);

impl Macros {
    pub fn text(&mut self, name: &str, value: &str) {
        let mut name = macro_name(name);
        // Names that differ only in punctuation or in letters that TeX does not take.
        while self.0.contains_key(&name) {
            name.push('X');
        }
        self.0.insert(name, escape(value));
    }

    /// The value under `name`, and its interval under `name` with `Low` and `High`.
    pub fn estimate(&mut self, name: &str, estimate: &Estimate, show: fn(f64) -> String) {
        self.text(name, &show(estimate.value));
        if let Some(interval) = estimate.interval {
            self.text(&format!("{name} low"), &show(interval.low));
            self.text(&format!("{name} high"), &show(interval.high));
        }
    }

    pub fn source(&self) -> String {
        self.0.iter().map(|(name, value)| format!("\\newcommand{{\\{name}}}{{{value}}}\n")).collect()
    }
}

/// TeX names hold letters only, so digits are spelt out.
fn macro_name(name: &str) -> String {
    const DIGITS: [&str; 10] = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];
    let camel: String = name.split(|c: char| !c.is_ascii_alphanumeric()).map(words::capitalised).collect();
    let spell = |c: char| c.to_digit(10).map_or_else(|| c.to_string(), |digit| DIGITS[digit as usize].to_owned());
    std::iter::once("shore".to_owned()).chain(camel.chars().map(spell)).collect()
}
