//! Which pipelines are compared with which.

use crate::data::{CFG, Dataset, Pair, PipelineId, SON};
use crate::format::{Manifest, PipelineKind};

/// Up to this many further pipelines are discussed beside the rivals; more are left to the tables.
const MAX_FEATURED_OTHERS: usize = 3;

/// Why two pipelines are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Discussed in the findings, and compared phase by phase.
    Featured,
    /// A pipeline over the one that it varies.
    Variant,
    /// A pipeline over the baseline or over a peer.
    Other,
    /// A variant over the baseline, which mixes its change with all in which its base differs from the baseline. Only
    /// `summary.csv` and the figure of all pipelines have it.
    Mixed,
    /// A pipeline over itself.
    Noise,
}

/// The pairs that a report on the pipelines of `manifest` will compare, as positions among them: numerator,
/// denominator, and whether the report shows the ratio.
pub fn planned_pairs(manifest: &Manifest) -> Vec<(usize, usize, bool)> {
    let pairs = comparisons(&Dataset::unmeasured(manifest)).into_iter();
    pairs.map(|(pair, purpose)| (pair.pipeline, pair.baseline, purpose != Purpose::Mixed)).collect()
}

/// As [`variants`], for the pipelines of `manifest`.
pub fn planned_variants(manifest: &Manifest) -> Vec<[usize; 2]> {
    variants(&Dataset::unmeasured(manifest)).into_iter().map(|pair| [pair.pipeline, pair.baseline]).collect()
}

/// Each pipeline over the one that it varies. A built-in one that has a rival is compared with that instead.
pub fn variants(data: &Dataset) -> Vec<Pair> {
    let rivals: Vec<Pair> = data.rival_pairs();
    let base = |id: PipelineId| match rivals.iter().any(|pair| pair.pipeline == id || pair.baseline == id) {
        true => data.declared_base(id),
        false => data.base(id),
    };
    data.distinct().filter_map(|id| Pair::of(Some(id), base(id))).collect()
}

/// The pairs worth comparing, each once, under its first purpose.
pub fn comparisons(data: &Dataset) -> Vec<(Pair, Purpose)> {
    let baseline: Option<PipelineId> = data.baseline();
    let over_baseline = |id: PipelineId| Pair::of(Some(id), baseline);
    let turn = |pair: Pair| if Some(pair.pipeline) == baseline { pair.reversed() } else { pair };
    let rivals: Vec<Pair> = data.rival_pairs().into_iter().map(turn).collect();
    let is_rival = |id: PipelineId| rivals.iter().any(|pair| pair.pipeline == id || pair.baseline == id);

    let over_base = |id: PipelineId| Pair::of(Some(id), data.base(id)).map(turn);
    let mut others: Vec<Pair> = Vec::new();
    for pair in data.distinct().filter(|&id| !is_rival(id)).filter_map(|id| over_base(id).or(over_baseline(id))) {
        others.extend((!others.contains(&pair)).then_some(pair));
    }
    let featured = if others.len() <= MAX_FEATURED_OTHERS || rivals.is_empty() { MAX_FEATURED_OTHERS } else { 0 };

    let variants = data.distinct().filter_map(|id| Pair::of(Some(id), data.declared_base(id)).map(turn));
    let roots = data.distinct().filter(|&id| data.declared_base(id).is_none()).filter_map(over_baseline);
    let twins = (0..data.pipelines.len()).filter_map(|id| Pair::of(Some(id), data.original(id)));
    let v8 = [PipelineKind::V8Turbofan, PipelineKind::V8Turboshaft].map(|kind| data.peer(kind));
    let over_peers = PipelineKind::PRODUCTION.into_iter().chain([PipelineKind::Interpreter]).flat_map(|kind| {
        [data.preset(SON), data.preset(CFG), v8[0], v8[1]].map(|ours| Pair::of(ours, data.peer(kind)))
    });

    let mut comparisons: Vec<(Pair, Purpose)> = Vec::new();
    let mut add = |purpose: Purpose, pairs: &mut dyn Iterator<Item = Pair>| {
        for pair in pairs {
            if !comparisons.iter().any(|&(known, _)| known == pair) {
                comparisons.push((pair, purpose));
            }
        }
    };
    add(Purpose::Featured, &mut rivals.iter().chain(others.iter().take(featured)).copied());
    add(Purpose::Variant, &mut variants.into_iter());
    add(Purpose::Other, &mut roots.chain(over_peers.flatten()));
    add(Purpose::Mixed, &mut data.distinct().filter_map(over_baseline));
    add(Purpose::Noise, &mut twins.into_iter());
    comparisons
}
