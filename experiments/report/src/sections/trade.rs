//! What a compiler writer must choose between: compile time against run time, for every pipeline and peer.

use crate::chart::{Axis, Chart, Figure};
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::document::{Section, Table};
use crate::format::Language;
use crate::stats::Estimate;
use crate::{plots, words};

/// The names of more pipelines than this crowd a figure.
const MAX_POINTS: usize = 16;
const AXES: [(&str, Measure<'_>); 2] = [("compile time", Measure::TOTAL_TIME), ("run time", Measure::RUN_TIME)];

pub fn section(data: &Dataset) -> Section {
    let mut section = Section::new("trade", "Compile time against run time");
    let trades: Vec<Trade<'_>> = data.languages().into_iter().filter_map(|on| Trade::new(data, on)).collect();
    trades.iter().for_each(|trade| section.figure(trade.figure()));
    if !section.blocks.is_empty() {
        section.table(table(data, &trades));
    }
    section
}

struct Trade<'a> {
    data: &'a Dataset,
    language: Language,
    baseline: PipelineId,
    /// Those that a config derives from another are left out if they are many.
    pipelines: Vec<PipelineId>,
    /// For each axis, the programs that every point has, if there are any. Points on other programs would not compare.
    common: [Option<Vec<ProgramId>>; 2],
}

impl<'a> Trade<'a> {
    fn new(data: &'a Dataset, language: Language) -> Option<Self> {
        let baseline: PipelineId = data.baseline()?;
        let mut pipelines: Vec<PipelineId> = data.distinct().collect();
        if pipelines.len() > MAX_POINTS {
            pipelines.retain(|&id| id == baseline || data.pipelines[id].base.is_none());
        }
        let common = AXES.map(|(_, measure)| {
            let has = |program, pipeline| data.ratio(program, Pair { pipeline, baseline }, measure).is_some();
            Some(plots::common_programs(&data.benchmarks(language), &pipelines, has)).filter(|it| !it.is_empty())
        });
        Some(Self { data, language, baseline, pipelines, common })
    }

    fn mean(&self, pair: Pair, measure: Measure<'_>) -> Option<Estimate> {
        let data: &Dataset = self.data;
        match &self.common[AXES.iter().position(|&(_, axis)| axis == measure)?] {
            Some(programs) => data.mean_ratio(programs, pair, measure),
            None => [data.benchmarks(self.language), data.programs_in(self.language).collect()]
                .iter()
                .find_map(|programs| data.mean_ratio(programs, pair, measure)),
        }
    }

    fn figure(&self) -> Option<Figure> {
        let Self { data, language, baseline, .. } = *self;
        let pairs: Vec<(String, Pair)> = self
            .pipelines
            .iter()
            .map(|&pipeline| (data.name(pipeline).to_owned(), Pair { pipeline, baseline }))
            .collect();
        let axes = AXES.map(|(what, measure)| (Axis::ratio(format!("{what} / {}", data.name(baseline))), measure));
        let chart: Chart = plots::trade_off(data, axes, &pairs, |pair, measure| self.mean(pair, measure));
        let scope: String = match &self.common {
            [Some(compiled), Some(run)] => {
                format!(
                    "All points compile the same {} and run the same {}",
                    words::count(compiled.len(), "program"),
                    run.len()
                )
            }
            _ => "Each point is over the programs that it has".to_owned(),
        };
        let is_lazy = |&&id: &&PipelineId| data.pipelines[id].kind.compiles_while_running(language);
        let lazy: Vec<&str> = self.pipelines.iter().filter(is_lazy).map(|&id| data.name(id)).collect();
        let remark: String = match lazy.as_slice() {
            [] => String::new(),
            names => format!(" On {}, compile time is what V8's tiers chose to compile in a run.", names.join(" and ")),
        };
        let caption: String = format!(
            "Compile time against run time on {}, with 95% intervals; towards the lower left is better. {scope}. A dashed \
             line has no compile time.{remark}",
            words::language(language)
        );
        Figure::new(format!("compile-against-run-{}", language.as_str()), caption, chart)
    }
}

fn table(data: &Dataset, trades: &[Trade<'_>]) -> Table {
    let columns = || trades.iter().flat_map(|trade| AXES.map(|(what, measure)| (trade, what, measure)));
    let titles = columns().map(|(trade, what, _)| format!("{}: {what}", words::language(trade.language)));
    let header: Vec<String> = ["pipeline".to_owned()].into_iter().chain(titles).collect();
    let baseline: PipelineId = trades[0].baseline;
    let mut table = Table::new("trade", format!("The same points, as ratios to {}.", data.name(baseline)), &header);
    for &pipeline in trades[0].pipelines.iter().filter(|&&pipeline| pipeline != baseline) {
        let cells = columns().map(|(trade, _, measure)| words::cell(trade.mean(Pair { pipeline, baseline }, measure)));
        table.rows.push([data.name(pipeline).to_owned()].into_iter().chain(cells).collect());
    }
    table
}
