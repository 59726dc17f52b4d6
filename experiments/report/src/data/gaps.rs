//! What a folder lacks of the run that its manifest announces.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{Measure, Names};
use crate::format::{Manifest, Planned, Sample, phase};
use crate::words;

const MAX_NAMED: usize = 6;

/// The repetitions that have a row, whatever its status, by program, pipeline, metric and phase.
#[derive(Default)]
pub(super) struct Attendance {
    words: Names,
    repetitions: FxHashMap<[u32; 4], BTreeSet<u32>>,
}

/// The measurements of one kind that are missing.
#[derive(Default)]
struct Gap<'a> {
    planned: usize,
    missing: usize,
    programs: BTreeSet<&'a str>,
    pipelines: BTreeSet<&'a str>,
}

impl Attendance {
    pub fn add(&mut self, sample: &Sample) {
        if sample.function.is_empty() && [phase::TOTAL, phase::MIDDLE, phase::RUN].contains(&sample.phase.as_str()) {
            let key =
                [&sample.program, &sample.pipeline, &sample.metric, &sample.phase].map(|word| self.words.add(word));
            self.repetitions.entry(key).or_default().insert(sample.repetition);
        }
    }

    fn count(&self, key: [&str; 4]) -> usize {
        let key: [u32; 4] = key.map(|word| self.words.numbers.get(word).copied().unwrap_or(u32::MAX));
        self.repetitions.get(&key).map_or(0, BTreeSet::len)
    }

    /// A sentence for each thing that is missing from samples of so many `rows`; none if they are whole.
    pub fn gaps(&self, manifest: &Manifest, rows: usize, is_torn: bool) -> Vec<String> {
        let mut gaps: Vec<String> = Vec::new();
        match manifest.rows {
            Some(written) if written != rows => {
                gaps.push(format!("The run wrote {written} rows, and the samples now have {rows}."));
            }
            None if manifest.format_version > 1 && !manifest.plan.is_empty() => {
                gaps.push("The run did not finish; the command that started it resumes it.".to_owned());
            }
            _ => {}
        }
        gaps.extend(is_torn.then(|| "The samples end in the middle of a row.".to_owned()));
        if let Some(shard) = manifest.shard.filter(|shard| shard.count > 1) {
            gaps.push(format!(
                "This is shard {} of {}; `experiment merge` joins the shards.",
                shard.index, shard.count
            ));
        }
        gaps.extend(self.unmet(&manifest.plan).into_iter().filter(|(_, gap)| gap.missing > 0).map(|(measure, gap)| {
            format!(
                "Of {} of {}, {} missing: of {}, on {}.",
                words::count(gap.planned, "measurement"),
                Measure::new(measure[0], measure[1]).label(),
                if gap.missing == 1 { "1 is".to_owned() } else { format!("{} are", gap.missing) },
                words::some_of(gap.programs, MAX_NAMED),
                words::some_of(gap.pipelines, MAX_NAMED),
            )
        }));
        gaps
    }

    /// By metric and phase.
    fn unmet<'a>(&self, plan: &'a [Planned]) -> BTreeMap<[&'a str; 2], Gap<'a>> {
        let mut wanted: BTreeMap<[&str; 4], usize> = BTreeMap::new();
        for Planned { metric, phase, repetitions, pipelines, programs } in plan {
            for (program, pipeline) in programs.iter().flat_map(|program| pipelines.iter().map(move |p| (program, p))) {
                let most: &mut usize = wanted.entry([program, pipeline, metric, phase]).or_default();
                *most = (*repetitions as usize).max(*most);
            }
        }
        let mut gaps: BTreeMap<[&str; 2], Gap<'_>> = BTreeMap::new();
        for (key @ [program, pipeline, metric, phase], planned) in wanted {
            let gap: &mut Gap<'_> = gaps.entry([metric, phase]).or_default();
            gap.planned += planned;
            if let missing @ 1.. = planned.saturating_sub(self.count(key)) {
                gap.missing += missing;
                gap.programs.insert(program);
                gap.pipelines.insert(pipeline);
            }
        }
        gaps
    }
}
