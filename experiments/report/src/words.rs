//! Numbers and names as they appear in sentences and tables.

use crate::format::Language;
use crate::format::metric::Unit;
use crate::stats::{Estimate, Interval};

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
    with_interval(estimate, digits_for(estimate))
}

/// [`number`], with one more digit where two decimals would hide the interval or its side of 1.
pub fn digits_for(estimate: &Estimate) -> fn(f64) -> String {
    let is_blurred = |Interval { low, high }: Interval| {
        let rounds_to_one = |end: f64| (1e-9..0.005).contains(&(end - 1.0).abs());
        (low < high && high - low < 0.02) || rounds_to_one(low) || rounds_to_one(high)
    };
    match estimate.interval.is_some_and(is_blurred) && (0.0995..9.995).contains(&estimate.value) {
        true => |value: f64| format!("{value:.3}"),
        false => number,
    }
}

/// A ratio as a change: "+3.1% [+2.0%, +4.2%]".
pub fn change(ratio: &Estimate) -> String {
    let decimals: usize = decimals_of_change(ratio);
    with_interval(ratio, |value| format!("{:+.decimals$}%", (value - 1.0) * 100.0).replace("-0.0%", "+0.0%"))
}

/// The size of a change whose interval lies on one side of 1: "3.1% [2.0%, 4.2%]".
pub fn size_of_change(ratio: &Estimate) -> String {
    let decimals: usize = decimals_of_change(ratio);
    let show = |value: f64| format!("{:.decimals$}%", (value - 1.0).abs() * 100.0);
    match ratio.interval.filter(|interval| interval.low < interval.high) {
        Some(Interval { low, high }) if high < 1.0 => format!("{} [{}, {}]", show(ratio.value), show(high), show(low)),
        _ => with_interval(ratio, show),
    }
}

/// One, or two where one would hide the side of an interval's end.
fn decimals_of_change(ratio: &Estimate) -> usize {
    let rounds_to_zero = |end: f64| (1e-9..0.0005).contains(&(end - 1.0).abs());
    1 + usize::from(ratio.interval.is_some_and(|Interval { low, high }| rounds_to_zero(low) || rounds_to_zero(high)))
}

/// "2% to 8%", for two shares of which the first is the smaller.
pub fn percent_range(from: f64, to: f64) -> String {
    let decimals: usize = [0.015, 0.0005].into_iter().take_while(|&limit| from < limit).count();
    range([from, to].map(|share| format!("{:.decimals$}%", share * 100.0)))
}

/// "a to b", or "a" if they are the same.
pub fn range([from, to]: [String; 2]) -> String {
    if from == to { from } else { format!("{from} to {to}") }
}

/// " on 3 programs", if `figure` stands beside a mean over another number of them.
pub fn scope_beside(figure: &Estimate, mean: &Estimate) -> String {
    if figure.programs == mean.programs { String::new() } else { format!(" on {}", count(figure.programs, "program")) }
}

/// The ratio of `instructions` that stands beside one of `time`.
pub fn instructions_beside(instructions: Option<Estimate>, time: &Estimate) -> Option<String> {
    instructions.map(|ratio| format!("{}{}", number(ratio.value), scope_beside(&ratio, time)))
}

/// "1.12 [1.08, 1.16]; instructions 1.10".
pub fn time_ratio(time: Option<Estimate>, instructions: Option<Estimate>) -> String {
    let beside: Option<String> = time.and_then(|time| instructions_beside(instructions, &time));
    cell(time) + &beside.map(|ratio| format!("; instructions {ratio}")).unwrap_or_default()
}

pub fn with_interval(estimate: &Estimate, show: impl Fn(f64) -> String) -> String {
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

/// A difference of two values, with its sign.
pub fn signed(difference: f64, unit: Unit) -> String {
    let sign: &str = if difference < 0.0 {
        "-"
    } else if difference > 0.0 {
        "+"
    } else {
        ""
    };
    format!("{sign}{}", quantity(difference.abs(), unit))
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

/// The first `limit` of `names` as a list, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>, limit: usize) -> String {
    let mut names: Vec<String> = names.into_iter().map(str::to_owned).collect();
    if names.len() > limit + 1 {
        let more: usize = names.split_off(limit).len();
        names.push(format!("{more} more"));
    }
    list(&names)
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

pub fn language(language: Language) -> &'static str {
    match language {
        Language::Wasm => "Wasm",
        Language::WasmGc => "Wasm GC",
        Language::Js => "JavaScript",
    }
}

/// A function as the samples name it, by its number and then its name, with the name in front.
pub fn function(name: &str) -> String {
    match name.split_once(' ').unwrap_or((name, "")) {
        (number, _) if number.parse::<u32>().is_err() => name.to_owned(),
        (number, "") => format!("#{number}"),
        (number, name) => format!("{name} #{number}"),
    }
}

/// Says that `name` is unknown, and which of the `valid` names is nearest. A pattern is held against their parts.
pub fn unknown<'a>(what: &str, name: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 100;
    let valid: Vec<&str> = valid.into_iter().collect();
    let wanted: String = name.to_lowercase().replace('*', "");
    let distance = |candidate: &&&str| {
        let whole: String = candidate.to_lowercase();
        let letters: Vec<char> = if name.contains('*') { whole.chars().collect() } else { Vec::new() };
        let parts = letters.windows(wanted.chars().count().max(1)).map(String::from_iter);
        parts.chain([whole]).map(|part| strsim::damerau_levenshtein(&wanted, &part)).min()
    };
    let nearest = valid.iter().min_by_key(distance).map(|nearest| format!("; did you mean `{nearest}`?"));
    let all = (1..=MOST_LISTED).contains(&valid.len()).then(|| format!(" (valid: {})", valid.join(", ")));
    printable(&format!("unknown {what} `{name}`{}{}", nearest.unwrap_or_default(), all.unwrap_or_default()))
}

/// `text` on one line, without the characters that XML forbids or a terminal obeys.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
