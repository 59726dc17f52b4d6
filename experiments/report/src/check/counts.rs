//! Counts, which repeat exactly or nearly so, program by program.

use std::collections::BTreeSet;

use super::Check;
use crate::data::{Dataset, Measure, PipelineId, ProgramId};
use crate::document::Table;
use crate::format::metric::{self, Source};
use crate::format::{Language, phase};
use crate::stats::Series;
use crate::words;

/// Simulated counts move with the addresses that the allocator and the loader choose.
const SIMULATED_TOLERANCE: f64 = 0.05;
/// A simulated count may always differ by this much: in small counts a few cache conflicts are a large share.
const SIMULATED_SLACK: f64 = 2000.0;
const COPIES: [&str; 3] = [metric::SPILLS, metric::RELOADS, metric::MOVES];
const MAX_LISTED_DIFFERENCES: usize = 20;

/// A program on a pipeline.
type Cell = (ProgramId, PipelineId);

/// Whether both are of format 1, or neither.
fn share_an_era(run: &Dataset, reference: &Dataset) -> bool {
    (run.manifest.format_version == 1) == (reference.manifest.format_version == 1)
}

/// Earlier folders do not list AVX2 and FMA, which come with BMI2 wherever there is AVX.
fn deciding_features(data: &Dataset) -> impl Iterator<Item = &String> {
    data.manifest.target_features.iter().filter(|feature| !["avx2", "fma"].contains(&feature.as_str()))
}

impl Check {
    /// Another commit's frontend may make other `Bytecode` of a program, and the IRs then have another input. Its size
    /// usually tells. But a script's holds the numbers of shapes, and those all moved when the library of format 1 grew.
    fn leave_out_retranslated(&mut self, run: &Dataset, reference: &Dataset, cells: &mut Vec<(Cell, Cell)>) {
        let size = |data: &Dataset, (program, pipeline): Cell| {
            data.series(program, pipeline, Measure::new(metric::BYTECODE_OPS, phase::TOTAL)).map(Series::median)
        };
        let differs = |&&(ours, theirs): &&(Cell, Cell)| {
            size(run, ours).zip(size(reference, theirs)).is_some_and(|(a, b)| a != b)
                || (run.programs[ours.0].language == Language::Js && !share_an_era(run, reference))
        };
        let programs: BTreeSet<ProgramId> = cells.iter().filter(differs).map(|((program, _), _)| *program).collect();
        if run.manifest.commit != reference.manifest.commit && !programs.is_empty() {
            cells.retain(|((program, _), _)| !programs.contains(program));
            let names: Vec<String> = programs.iter().map(|&program| run.programs[program].info.name.clone()).collect();
            self.notes.push(format!(
                "The reference is of another commit, whose frontend made other bytecode, so counts are not compared: {}.",
                words::list(&names)
            ));
        }
    }

    pub(super) fn compare_counts(&mut self, run: &Dataset, reference: &Dataset) {
        let same_features = deciding_features(run).eq(deciding_features(reference));
        let same_input = |ours: usize, theirs: usize| {
            let (ours, theirs) = (&run.programs[ours].info, &reference.programs[theirs].info);
            let same_bytes: bool = ours.sha256 == theirs.sha256 || ours.sha256.is_empty() || theirs.sha256.is_empty();
            same_bytes && ours.differing_input(theirs).is_none()
        };
        let (mut cells, mut rebuilt) = (Vec::new(), Vec::new());
        for (program, pipeline) in run.cells() {
            match run.counterpart(program, pipeline, reference) {
                Some(theirs) if same_input(program, theirs.0) => cells.push(((program, pipeline), theirs)),
                _ => rebuilt.push(run.programs[program].info.name.clone()),
            }
        }
        rebuilt.dedup();
        if !rebuilt.is_empty() {
            self.notes.push(format!(
                "Built to other bytes or given other files than in the reference, so counts are not compared: {}.",
                words::list(&rebuilt)
            ));
        }
        self.leave_out_retranslated(run, reference, &mut cells);
        if !same_features {
            self.notes.push("The processor features differ, so code sizes and simulated counts are not compared; set `processor` as in the reference.".to_owned());
        }

        let same_copies: bool = share_an_era(run, reference);
        if !same_copies {
            self.notes.push(
                "Format 1 counts fewer kinds of spills, reloads and moves, so these are compared only as ratios."
                    .to_owned(),
            );
        }

        let mut totals = Table::new("counts", "Counts.", &["kind", "tolerance", "compared", "outside it"]);
        let header = ["program", "pipeline", "measure", "reference", "this run"];
        let mut differences = Table::new("differences", "The first counts that differ.", &header);
        let measures = run.measures();
        for (source, kind) in [
            (Source::Counted, "IR counters"),
            (Source::Emitted, "code sizes and spills"),
            (Source::Simulated, "simulated counts"),
        ] {
            if source != Source::Counted && !same_features {
                continue;
            }
            let simulated = source == Source::Simulated;
            let is_compared =
                |measure: &&Measure<'_>| measure.source() == source && (!simulated || measure.is_aggregate());
            let (mut compared, mut outside) = (0, 0);
            let is_alike = |measure: &&Measure<'_>| same_copies || !COPIES.contains(&measure.metric);
            for &measure in measures.iter().filter(is_compared).filter(is_alike) {
                for &(ours, theirs) in &cells {
                    let found = run.series(ours.0, ours.1, measure);
                    let Some((found, expected)) = found.zip(reference.series(theirs.0, theirs.1, measure)) else {
                        continue;
                    };
                    let expected = expected.median();
                    let allowed = if simulated { SIMULATED_SLACK.max(SIMULATED_TOLERANCE * expected) } else { 0.0 };
                    compared += 1;
                    let Some(found) = found.values().find(|found| (found - expected).abs() > allowed) else { continue };
                    outside += 1;
                    if differences.rows.len() < MAX_LISTED_DIFFERENCES {
                        let (program, pipeline) = (run.programs[ours.0].info.name.clone(), run.name(ours.1).to_owned());
                        differences.rows.push(vec![
                            program,
                            pipeline,
                            measure.label(),
                            expected.to_string(),
                            found.to_string(),
                        ]);
                    }
                }
            }
            let tolerance = if simulated {
                format!("{:.0}% or {SIMULATED_SLACK}", SIMULATED_TOLERANCE * 100.0)
            } else {
                "exact".to_owned()
            };
            if compared > 0 {
                totals.rows.push(vec![kind.to_owned(), tolerance, compared.to_string(), outside.to_string()]);
            }
            if outside > 0 {
                self.objections.push(format!("{outside} of the {kind} differ"));
            }
        }
        self.tables.extend([totals, differences]);
    }
}
