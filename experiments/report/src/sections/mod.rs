//! The report's sections, in the order in which they are read.

mod ablation;
mod answer;
mod calibration;
mod claims;
mod each_program;
mod factors;
mod findings;
mod in_short;
mod optimisations;
mod overview;
mod phases;
mod programs;
mod provenance;
mod resolution;
mod robustness;
mod sizes;
mod sweeps;
mod targets;
mod tiers;
mod trade;
mod worth;

pub use claims::{macros as claim_macros, write_csv as write_claims};
pub use each_program::pages as program_pages;
pub use findings::sentences as findings;
pub use overview::macros as overview_macros;
pub use provenance::INCOMPLETE;

use std::sync::Arc;

use crate::chart::Figure;
use crate::claims::Judged;
use crate::data::{Dataset, Measure};
use crate::document::{Section, Table};
use crate::format::{metric, phase};
use crate::robustness::Finding;
use crate::summary::Summary;

pub fn all(summary: &Summary<'_>, claims: &[Judged], headlines: &[Finding<'_>]) -> Vec<Section> {
    let data = summary.data;
    let headline: Option<Arc<Figure>> = answer::headline(summary).map(Arc::new);
    let sections = [
        provenance::gaps(data),
        answer::section(summary, headline.clone()),
        in_short::section(data, headlines),
        trade::section(data),
        findings::section(findings(summary, claims, headlines), headline),
        provenance::problems(data),
        optimisations::section(data),
        robustness::section(summary, headlines),
        worth::section(summary),
        overview::section(summary),
        resolution::section(summary),
        claims::section(data, claims),
        calibration::section(data),
        factors::section(data),
        programs::section(summary),
        tiers::section(summary),
        phases::section(summary),
        sizes::section(summary),
        ablation::section(summary),
        sweeps::section(data),
        targets::wasm(data, targets::Workload::Scalar),
        targets::wasm(data, targets::Workload::Simd),
        targets::wasm(data, targets::Workload::Gc),
        targets::javascript(data),
        provenance::method(data),
    ];
    sections.into_iter().filter(|section| !section.blocks.is_empty()).collect()
}

/// What a run prints when it ends.
pub fn closing_tables(summary: &Summary<'_>) -> Vec<Table> {
    let tables = overview::closing_tables(summary).into_iter().chain([resolution::table(summary)]);
    tables.filter(|table| !table.rows.is_empty()).collect()
}

/// A measure that the report puts first.
#[derive(Clone, Copy)]
pub struct Headline<'a> {
    /// Part of the names of files and macros.
    slug: &'static str,
    /// Short enough for a row of a figure.
    pub label: &'static str,
    pub measure: Measure<'a>,
}

pub fn headlines(data: &Dataset) -> Vec<Headline<'_>> {
    let simulated = |metric, phase| Measure::new(metric, phase).with_cache(data.main_cache());
    [
        ("compile-time", "compile time", Measure::TOTAL_TIME),
        ("middle-time", "middle-end time", Measure::MIDDLE_TIME),
        ("compile-instructions", "compiler instructions", Measure::new(metric::INSTRUCTIONS, phase::TOTAL)),
        (
            "simulated-compile-instructions",
            "compiler instructions (sim.)",
            simulated(metric::SIM_INSTRUCTIONS, phase::TOTAL),
        ),
        ("peak-memory", "peak memory", Measure::PEAK_MEMORY),
        ("middle-misses", "middle-end L1 misses", Measure::new(metric::L1D_MISSES, phase::MIDDLE)),
        ("simulated-misses", "middle-end L1 misses (sim.)", simulated(metric::SIM_L1D_MISSES, phase::MIDDLE)),
        ("run-time", "run time", Measure::RUN_TIME),
        ("instructions", "instructions run", Measure::new(metric::INSTRUCTIONS, phase::RUN)),
        ("simulated-instructions", "instructions run (sim.)", simulated(metric::SIM_INSTRUCTIONS, phase::RUN)),
        ("code-size", "code size", Measure::CODE_SIZE),
    ]
    .map(|(slug, label, measure)| Headline { slug, label, measure })
    .into()
}
