//! What a run would need for the cases of a claim on which it has no value.

use super::{Claim, Judged, Setting, Side};
use crate::data::Dataset;
use crate::format::Language;
use crate::words;

impl Claim {
    /// The config in `study/` that gives all its verdicts.
    pub fn config(&self) -> String {
        format!("claims/{}.toml", self.id.split('-').next().unwrap_or_default().to_lowercase())
    }

    /// The programs, pipelines and metrics to add, as a phrase; `None` if every case has a value.
    pub fn lacks(&self, data: &Dataset, judged: Option<&Judged>) -> Option<String> {
        let is_open = |&(language, setting, _): &(Option<Language>, Setting, &[Side])| {
            judged.is_none_or(|judged| judged.find(language, setting).is_none())
        };
        let [mut programs, mut pipelines, mut unmeasured]: [Vec<String>; 3] = Default::default();
        for (language, _, sides) in self.cases().filter(is_open) {
            let Some(language) = language else { return Some("a manifest with the IRs' lines".to_owned()) };
            let absent: Vec<String> = sides.iter().filter(|side| side.find(data).is_none()).map(describe).collect();
            let workload: String = words::language(language).to_owned();
            if data.benchmarks(language).is_empty() {
                programs.push(workload);
            } else if absent.is_empty() {
                unmeasured.push(workload);
            }
            for side in absent {
                pipelines.extend((!pipelines.contains(&side)).then_some(side));
            }
        }
        programs.dedup();
        unmeasured.dedup();
        let metrics: String = words::list(&self.metrics.iter().map(|&word| word.to_owned()).collect::<Vec<_>>());
        let parts: Vec<String> = [
            (!programs.is_empty()).then(|| format!("programs in {}", words::list(&programs))),
            (!pipelines.is_empty()).then(|| format!("pipelines: {}", pipelines.join(", "))),
            (!unmeasured.is_empty()).then(|| format!("values on {}", words::list(&unmeasured))),
        ]
        .into_iter()
        .flatten()
        .collect();
        (!parts.is_empty()).then(|| format!("{}; with the metrics {metrics}", parts.join("; ")))
    }
}

/// "son (casts = false)".
fn describe(side: &Side) -> String {
    let changes: Vec<String> = side.changes.iter().map(|(switch, value)| format!("{switch} = {value}")).collect();
    if changes.is_empty() { side.preset.to_owned() } else { format!("{} ({})", side.preset, changes.join(", ")) }
}
