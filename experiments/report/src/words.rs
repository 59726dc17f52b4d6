//! Numbers and names as they appear in sentences and tables.

use crate::format::Language;
use crate::format::metric::Unit;
use crate::stats::Estimate;

/// What stands in a cell that has no value.
pub const NOTHING: &str = "–";

/// Three significant digits, but ratios near 1 keep two decimals on both sides of it.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if size >= 1e7 => format!("{value:.1e}"),
        size if size >= 99.95 || size == 0.0 => format!("{value:.0}"),
        size if size >= 9.995 => format!("{value:.1}"),
        size if size >= 0.0995 => format!("{value:.2}"),
        size if size >= 0.001 => format!("{value:.3}"),
        _ => format!("{value:.1e}"),
    }
}

/// A threshold or a tick: no trailing zeros.
pub fn plain(value: f64) -> String {
    ((value * 1e6).round() / 1e6).to_string()
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// "1.12 [1.08, 1.16]", or the value alone where it is exact or has no interval.
pub fn estimate(estimate: &Estimate) -> String {
    with_interval(estimate, number)
}

pub fn with_interval(estimate: &Estimate, show: fn(f64) -> String) -> String {
    match estimate.interval.filter(|interval| interval.low < interval.high) {
        Some(interval) => format!("{} [{}, {}]", show(estimate.value), show(interval.low), show(interval.high)),
        None => show(estimate.value),
    }
}

pub fn cell(value: Option<Estimate>) -> String {
    value.as_ref().map_or_else(|| NOTHING.to_owned(), estimate)
}

/// A value with the unit that suits its size.
pub fn quantity(value: f64, unit: Unit) -> String {
    let (step, names): (f64, &[&str]) = match unit {
        Unit::Nanoseconds => (1000.0, &[" ns", " µs", " ms", " s"]),
        Unit::Bytes => (1024.0, &[" B", " KiB", " MiB", " GiB"]),
        Unit::Count => (1000.0, &["", "k", "M", "G"]),
    };
    let steps = (1..names.len()).take_while(|&steps| value >= step.powi(steps as i32)).count();
    let scaled = value / step.powi(steps as i32);
    format!("{}{}", if scaled.fract() == 0.0 { plain(scaled) } else { number(scaled) }, names[steps])
}

/// "1 program", "2 programs".
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c".
pub fn list(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

pub fn language(language: Language) -> &'static str {
    match language {
        Language::Wasm => "Wasm",
        Language::Js => "JavaScript",
    }
}

/// `text` on one line, without the characters that XML forbids or a terminal obeys.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
