//! Where the compilers spend their time and their cache misses.

use crate::chart::{Axis, Figure, Mark};
use crate::comparisons::Purpose;
use crate::data::{Dataset, Measure, PipelineId, ProgramId};
use crate::document::{Section, Table};
use crate::format::metric;
use crate::format::{Language, PipelineKind, phase};
use crate::stats::{Estimate, Series};
use crate::summary::Summary;
use crate::{plots, words};

const MAX_PIPELINES: usize = 4;

pub fn section(summary: &Summary<'_>) -> Section {
    let data = summary.data;
    let mut pipelines: Vec<PipelineId> = Vec::new();
    let featured = summary.pairs(&[Purpose::Featured]).into_iter().flat_map(|pair| [pair.pipeline, pair.baseline]);
    for pipeline in featured.chain(data.baseline()) {
        if data.pipelines[pipeline].kind == PipelineKind::Shoreline && !pipelines.contains(&pipeline) {
            pipelines.push(pipeline);
        }
    }
    pipelines.truncate(MAX_PIPELINES);

    let mut section = Section::new("phases", "Phases and function sizes");
    let simulated = Measure::new(metric::SIM_L1D_MISSES, phase::TOTAL).with_cache(data.main_cache());
    let counted = Measure::new(metric::L1D_MISSES, phase::TOTAL);
    for language in data.languages() {
        for (slug, total) in [("time", Measure::TOTAL_TIME), ("simulated-misses", simulated), ("misses", counted)] {
            section.figure(by_phase(data, &pipelines, language, slug, total));
        }
        section.figure(super::sizes::against_size(data, &pipelines, language));
    }
    data.languages().into_iter().for_each(|language| section.table(locality(data, &pipelines, language)));
    section
}

fn by_phase(
    data: &Dataset,
    pipelines: &[PipelineId],
    language: Language,
    slug: &str,
    total: Measure<'_>,
) -> Option<Figure> {
    let reference = data.baseline().filter(|baseline| pipelines.contains(baseline)).or(pipelines.first().copied())?;
    let phases: Vec<&str> = data.by_phase(total).iter().map(|measure| measure.phase).collect();
    let has = |program, pipeline| data.series(program, pipeline, total).is_some();
    let common = plots::common_programs(&data.benchmarks(language), pipelines, has);

    let axis = Axis::share(format!("share of the total of {}", data.name(reference)));
    let chart = plots::by_row(data, (axis, Mark::Bar), pipelines, &phases, |programs, pipeline, phase| {
        let programs: Vec<ProgramId> = programs.iter().copied().filter(|program| common.contains(program)).collect();
        plots::phase_share(data, &programs, [pipeline, reference], total, phase)
    });
    let caption = format!(
        "{} by phase: means over {}, with 95% intervals.",
        words::capitalised(&total.in_phase("").label()),
        words::count(common.len(), &format!("{} program", words::language(language))),
    );
    Figure::new(format!("{slug}-by-phase-{}", language.as_str()), caption, chart)
}

/// Locality as the IR's own counters show it.
fn locality(data: &Dataset, pipelines: &[PipelineId], language: Language) -> Table {
    let caption = format!("Locality counted in the IR on {}: means over the programs.", words::language(language));
    let header =
        ["pipeline", "distance between visits (bytes)", "IR bytes for each operation", "dead share of the arena"];
    let mut table = Table::new(format!("locality-{}", language.as_str()), caption, &header);
    let (programs, censuses) = (data.benchmarks(language), data.by_phase(Measure::new(metric::DEAD_NODES, "")));
    for &pipeline in pipelines {
        let quotient = |numerator: &str, denominator: Measure<'_>| {
            data.mean_of(&programs, |program| {
                let series = |measure| data.series(program, pipeline, measure);
                series(Measure::new(numerator, phase::MIDDLE))?.over(series(denominator)?)
            })
        };
        let dead_share = |&program: &ProgramId| -> Option<Series> {
            censuses.iter().rev().filter(|census| phase::is_optimising(census.phase)).find_map(|&dead| {
                let live = data.series(program, pipeline, Measure::new(metric::NODES_OUT, dead.phase))?;
                let share = data.series(program, pipeline, dead)?.pair(live, |dead, live| dead / (dead + live));
                share.filter(|share| share.values().all(f64::is_finite))
            })
        };
        let dead: Option<Estimate> =
            data.bootstrap().mean_share(&programs.iter().filter_map(dead_share).collect::<Vec<_>>());
        if let Some(distance) = quotient(metric::VISIT_DISTANCE, Measure::new(metric::VISITS, phase::MIDDLE)) {
            table.rows.push(vec![
                data.name(pipeline).to_owned(),
                words::estimate(&distance),
                words::cell(quotient(metric::IR_BYTES, Measure::SIZE)),
                dead.map_or_else(|| words::NOTHING.to_owned(), |share| words::with_interval(&share, words::percent)),
            ]);
        }
    }
    table
}
