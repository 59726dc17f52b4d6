//! Finds the pipelines that a question needs. A name is only a set of switches, and a config may give any name to
//! any set, so pipelines are recognised by their switches. Names serve only when there is no manifest.

use super::{Dataset, PipelineId};
use crate::format::{PipelineKind, Switches, TWIN_SUFFIX};

pub const SON: &str = "son";
pub const CFG: &str = "cfg";
pub const TURBOFAN: &str = "son-turbofan";
pub const TURBOSHAFT: &str = "cfg-turboshaft";

/// The numerator and the denominator of a ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pair {
    pub pipeline: PipelineId,
    pub baseline: PipelineId,
}

impl Pair {
    pub fn of(pipeline: Option<PipelineId>, baseline: Option<PipelineId>) -> Option<Self> {
        Some(Self { pipeline: pipeline?, baseline: baseline? }).filter(|pair| pair.pipeline != pair.baseline)
    }

    pub fn reversed(self) -> Self {
        Self { pipeline: self.baseline, baseline: self.pipeline }
    }
}

impl Dataset {
    pub fn named(&self, name: &str) -> Option<PipelineId> {
        self.pipelines.iter().position(|pipeline| pipeline.name == name)
    }

    /// "son / cfg".
    pub fn pair_label(&self, pair: Pair) -> String {
        format!("{} / {}", self.name(pair.pipeline), self.name(pair.baseline))
    }

    /// The pipeline that `twin` repeats.
    pub fn original(&self, twin: PipelineId) -> Option<PipelineId> {
        self.named(self.name(twin).strip_suffix(TWIN_SUFFIX)?)
    }

    /// The pipeline that `variant` was defined from, if it was measured.
    pub fn declared_base(&self, variant: PipelineId) -> Option<PipelineId> {
        self.named(self.pipelines[variant].base.as_deref()?)
    }

    /// The pipeline that `variant` varies: its declared base, or `son` for a built-in one such as `son-noopt`.
    pub fn base(&self, variant: PipelineId) -> Option<PipelineId> {
        let family =
            || self.name(variant).split_once('-').filter(|_| self.manifest.presets.contains_key(self.name(variant)));
        self.declared_base(variant).or_else(|| self.preset(family()?.0))
    }

    pub fn peer(&self, kind: PipelineKind) -> Option<PipelineId> {
        (0..self.pipelines.len()).find(|&id| self.pipelines[id].kind == kind && self.original(id).is_none())
    }

    /// The pipeline that is `preset` as shipped, on one thread.
    pub fn preset(&self, preset: &str) -> Option<PipelineId> {
        if self.manifest.presets.is_empty() { self.named(preset) } else { self.variant(preset, &[]) }
    }

    /// The pipeline that is `preset` but for `changes`, on one thread.
    pub fn variant(&self, preset: &str, changes: &[(&str, &str)]) -> Option<PipelineId> {
        let mut wanted = self.manifest.presets.get(preset)?.clone();
        wanted.extend(changes.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        self.with_switches(&wanted, 1)
    }

    /// The pipeline that is `preset` with `switches` set as in the preset `donor`.
    pub fn crossed(&self, preset: &str, donor: &str, switches: &[&str]) -> Option<PipelineId> {
        let donor = self.manifest.presets.get(donor)?;
        let changes: Option<Vec<_>> = switches.iter().map(|&name| Some((name, donor.get(name)?.as_str()))).collect();
        self.variant(preset, &changes?)
    }

    /// Of several, one that a config has named comes before an ablation's, which may have other metrics and programs.
    pub fn with_switches(&self, switches: &Switches, threads: u32) -> Option<PipelineId> {
        let alike = (0..self.pipelines.len()).filter(|&id| {
            let pipeline = &self.pipelines[id];
            pipeline.is_plain()
                && pipeline.switches == *switches
                && pipeline.threads.unwrap_or(1) == threads
                && self.original(id).is_none()
        });
        alike.min_by_key(|&id| self.name(id).contains(':'))
    }

    pub fn preset_pair(&self, pipeline: &str, baseline: &str) -> Option<Pair> {
        Pair::of(self.preset(pipeline), self.preset(baseline))
    }

    /// V8's own sea of nodes over its own CFG.
    pub fn v8_pair(&self) -> Option<Pair> {
        Pair::of(self.peer(PipelineKind::V8Turbofan), self.peer(PipelineKind::V8Turboshaft))
    }

    /// The sea over the CFG: at best, in the V8-style models, and in V8 itself.
    pub fn rival_pairs(&self) -> Vec<Pair> {
        [self.preset_pair(SON, CFG), self.preset_pair(TURBOFAN, TURBOSHAFT), self.v8_pair()]
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn baseline(&self) -> Option<PipelineId> {
        let chosen = self.manifest.baseline.as_deref().and_then(|name| self.named(name));
        chosen.or_else(|| self.preset(CFG)).or((!self.pipelines.is_empty()).then_some(0))
    }
}
