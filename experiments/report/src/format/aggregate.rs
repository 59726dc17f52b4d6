//! Rows for `middle`, `total` and the other aggregates.

use rustc_hash::FxHashMap;

use super::metric::{self, Combine};
use super::phase::{self, Stage};
use super::{Sample, Status};

/// Adds the aggregate phases to the rows of one process. An aggregate that was measured directly is kept, and one
/// with a part that could not be read is left out.
pub fn add_aggregates(samples: &mut Vec<Sample>) {
    let mut positions = FxHashMap::default();
    let mut groups: Vec<Vec<&Sample>> = Vec::new();
    for sample in samples.iter() {
        let key = (&sample.function, &sample.metric, &sample.cache, sample.iteration);
        let position = *positions.entry(key).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[position].push(sample);
    }
    let added: Vec<Sample> = groups.iter().flat_map(|group| aggregates(group)).collect();
    samples.extend(added);
}

fn aggregates(rows: &[&Sample]) -> Vec<Sample> {
    let combine = metric::find(&rows[0].metric).map_or(Combine::Never, |metric| metric.combine);
    if combine == Combine::Never || rows.iter().any(|row| row.status != Status::Ok) {
        return Vec::new();
    }
    let given = |name: &str| rows.iter().find(|row| row.phase == name).and_then(|row| row.value);
    let fold = |values: &mut dyn Iterator<Item = f64>| {
        values.reduce(|a, b| if combine == Combine::Max { a.max(b) } else { a + b })
    };
    let stage = |name: &str, stage: Stage| {
        let mut parts = rows.iter().filter(|row| phase::stage(&row.phase) == Some(stage)).filter_map(|row| row.value);
        given(name).or_else(|| fold(&mut parts))
    };
    let frontend = stage(phase::FRONTEND, Stage::Frontend);
    let middle = stage(phase::MIDDLE, Stage::Middle);
    let backend = stage(phase::BACKEND, Stage::Backend);
    let total = given(phase::TOTAL).or_else(|| fold(&mut [frontend, middle, backend].into_iter().flatten()));
    let handover = given(phase::HANDOVER).filter(|_| combine == Combine::Sum);
    let without_handover = |whole: Option<f64>| Some((whole? - handover?).max(0.0));
    [
        (phase::FRONTEND, frontend),
        (phase::MIDDLE, middle),
        (phase::MIDDLE_NO_HANDOVER, without_handover(middle)),
        (phase::BACKEND, backend),
        (phase::TOTAL, total),
        (phase::TOTAL_NO_HANDOVER, without_handover(total)),
    ]
    .into_iter()
    .filter(|(name, value)| value.is_some() && given(name).is_none())
    .map(|(name, value)| Sample { phase: name.to_owned(), value, ..rows[0].clone() })
    .collect()
}

/// Whether a row for a single function is worth storing. Every phase and counter of every function would be
/// hundreds of rows a function; these are the ones that figures and claims plot against size.
pub fn is_wanted_for_functions(sample: &Sample) -> bool {
    matches!(
        (sample.metric.as_str(), sample.phase.as_str()),
        (metric::COMPILE_TIME, phase::TOTAL | phase::MIDDLE | phase::LOAD_ELIMINATION)
            | (metric::BYTECODE_OPS | metric::CODE_BYTES, phase::TOTAL)
            | (metric::WORKING_SET | metric::IR_BYTES | metric::OPTIMISING_VISITS | metric::MOST_NODES, phase::MIDDLE)
    )
}
