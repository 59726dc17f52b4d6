//! The table of functions, the most different first.

use shoreline::inspect::Function;

use super::Session;
use super::paired::Estimate;
use super::text::{self, Align, TimeUnit};
use crate::arguments::Metric;
use crate::names;

/// `--function` shows the whole name.
const MAX_NAME_CHARS: usize = 100;

pub struct Entry {
    pub function: Function,
    pub estimate: Estimate,
    /// The phase that makes most of a difference in compile time.
    pub phase: Option<&'static str>,
}

pub struct Ranking {
    pub entries: Vec<Entry>,
    pub totals: Vec<(&'static str, Estimate)>,
    /// How the times were taken. `None` for counts, which are exact.
    pub method: Option<String>,
}

impl Metric {
    fn noun(self) -> &'static str {
        match self {
            Metric::CompileTime => "compile time",
            Metric::Operations => "final operations",
            Metric::Spills => "spills",
            Metric::CodeBytes => "bytes of code",
            Metric::RunTime => "run time",
        }
    }
}

impl Ranking {
    pub fn table(mut self, session: &Session) -> String {
        let (by, is_timed): (Metric, bool) = (session.command.by, self.method.is_some());
        let [a, b]: [&str; 2] = session.sides.each_ref().map(|side| side.name.as_str());
        let count: usize = self.entries.len();
        let differs =
            |entry: &Entry| if is_timed { entry.estimate.is_certain() } else { entry.estimate.difference != 0.0 };
        let more =
            |sign: f64| self.entries.iter().filter(|it| differs(it) && it.estimate.difference * sign > 0.0).count();
        let (higher, lower): (usize, usize) = (more(1.0), more(-1.0));

        self.entries.retain(|entry| if is_timed { entry.estimate.values != [0.0; 2] } else { differs(entry) });
        self.entries.sort_by(|x, y| y.estimate.difference.abs().total_cmp(&x.estimate.difference.abs()));
        let hidden: usize = self.entries.len().saturating_sub(session.command.top.get());
        self.entries.truncate(self.entries.len() - hidden);

        let largest: f64 = self.entries.iter().flat_map(|entry| entry.estimate.values).fold(0.0, f64::max);
        let unit: Option<TimeUnit> = is_timed.then(|| TimeUnit::for_seconds(largest));
        let mut rows: Vec<[String; 8]> = Vec::new();
        rows.push([a, b, "difference", "95% interval", "ratio", "mostly in", "index", "function"].map(String::from));
        for Entry { function, estimate, phase } in &self.entries {
            let name: String = names::shortened(&names::title(function), MAX_NAME_CHARS);
            let phase: &str = phase.filter(|_| estimate.is_certain()).unwrap_or_default();
            rows.push(row(estimate, unit, [phase.into(), function.index.to_string(), name]));
        }
        for (name, total) in &self.totals {
            rows.push(row(total, unit, [String::new(), String::new(), format!("({name})")]));
        }

        let measure: String = unit.map_or(by.noun().into(), |unit| format!("{} in {}", by.noun(), unit.name));
        let mut lines: Vec<String> = vec![format!("{}: {measure}, {}", session.file().display(), session.against())];
        lines.extend(self.method.map(|method| method + " A ? marks a difference that may be noise."));
        use Align::{Left, Right};
        lines.push(format!("\n{}", text::table(&rows, [Right, Right, Right, Right, Right, Left, Right, Left])));
        let sampled: &str = if by == Metric::RunTime { " that were sampled" } else { "" };
        lines.push(format!("Of {count} functions{sampled}, {a} is higher in {higher} and {b} in {lower}."));
        if hidden > 0 {
            lines.push(format!("--top {} shows all.", self.entries.len() + hidden));
        }
        lines.extend(self.entries.first().map(|first| format!("--function {} shows the first.", first.function.index)));
        lines.join("\n") + "\n"
    }
}

/// `unit` is `None` for counts.
fn row(estimate: &Estimate, unit: Option<TimeUnit>, [phase, index, name]: [String; 3]) -> [String; 8] {
    let Estimate { values: [a, b], difference, interval } = *estimate;
    let number = |value: f64| unit.map_or_else(|| value.to_string(), |unit| unit.number(value));
    let signed = |value: f64| format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value));
    let doubt: &str = if unit.is_some() && !estimate.is_certain() { "? " } else { "" };
    let interval: String = interval.map_or(String::new(), |[low, high]| format!("{} to {}", signed(low), signed(high)));
    [number(a), number(b), format!("{doubt}{}", signed(difference)), interval, text::ratio(a, b), phase, index, name]
}
