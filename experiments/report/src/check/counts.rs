//! Counts, which repeat exactly or nearly so, program by program.

use std::collections::{BTreeMap, BTreeSet};

use super::Check;
use super::tolerance::Tolerance;
use crate::data::{Dataset, Measure, PipelineId, ProgramId};
use crate::document::Table;
use crate::format::{Language, metric, phase};
use crate::stats::Series;
use crate::words;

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
        let mut measures: Vec<Measure<'_>> = run.measures();
        measures.retain(|measure| same_copies || !COPIES.contains(&measure.metric));
        for tolerance in Tolerance::ALL.into_iter().filter(|tolerance| same_features || !tolerance.needs_same_features)
        {
            let mut tally = Tally { tolerance, compared: 0, outside: Vec::new() };
            for &measure in measures.iter().filter(|&&measure| Tolerance::of(measure) == Some(tolerance)) {
                tally.compare(run, reference, &cells, measure);
            }
            let Tally { compared, outside, .. } = tally;
            if compared > 0 {
                let counts: [String; 2] = [compared.to_string(), outside.len().to_string()];
                totals.rows.push([[tolerance.kind.to_owned(), tolerance.words()], counts].concat());
            }
            if !outside.is_empty() {
                self.objections.push(format!("{} of the {} differ", outside.len(), tolerance.kind));
            }
            differences.rows.extend(outside);
        }
        differences.rows.truncate(MAX_LISTED_DIFFERENCES);
        self.tables.extend([totals, differences]);
    }
}

/// The comparisons of one kind of count.
struct Tally {
    tolerance: Tolerance,
    compared: usize,
    /// Rows of the table of differences.
    outside: Vec<Vec<String>>,
}

impl Tally {
    fn compare(&mut self, run: &Dataset, reference: &Dataset, cells: &[(Cell, Cell)], measure: Measure<'_>) {
        let tolerance: Tolerance = self.tolerance;
        let mut object = |program: &str, pipeline: PipelineId, expected: String, found: String| {
            self.outside.push(vec![
                program.to_owned(),
                run.name(pipeline).to_owned(),
                measure.label(),
                expected,
                found,
            ]);
        };
        let mut strays: BTreeMap<PipelineId, Vec<f64>> = BTreeMap::new();
        for &((program, pipeline), theirs) in cells {
            let found: Option<&Series> = run.series(program, pipeline, measure);
            let Some((found, expected)) = found.zip(reference.series(theirs.0, theirs.1, measure)) else { continue };
            let expected: f64 = expected.median();
            self.compared += 1;
            strays.entry(pipeline).or_default().push(tolerance.stray(found.median(), expected));
            if let Some(found) = found.values().find(|&found| !tolerance.allows(found, expected)) {
                object(&run.programs[program].info.name, pipeline, expected.to_string(), found.to_string());
            }
        }
        let Some(mean_share) = tolerance.mean_share else { return };
        for (pipeline, strays) in strays {
            let mean: f64 = strays.iter().sum::<f64>() / strays.len() as f64;
            self.compared += 1;
            if mean.abs() > mean_share {
                object("(on average)", pipeline, "100%".to_owned(), format!("{:.0}%", 100.0 * (1.0 + mean)));
            }
        }
    }
}
