//! One program's measures, phases and functions, to which its name leads in `report.html`.

use rayon::prelude::*;

use super::{answer, headlines, worth};
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::document::{ProgramPage, Table};
use crate::format::PipelineKind;
use crate::summary::Summary;
use crate::words::{self, NOTHING};

/// More make the tables too wide.
const MAX_PAIRS: usize = 3;

pub fn pages(summary: &Summary<'_>) -> Vec<ProgramPage> {
    let data: &Dataset = summary.data;
    let mut pairs: Vec<Pair> = answer::leading(summary);
    pairs.truncate(MAX_PAIRS);
    let mut pipelines: Vec<PipelineId> = Vec::new();
    for pipeline in pairs.iter().flat_map(|pair| [pair.pipeline, pair.baseline]).chain(data.baseline()) {
        pipelines.extend((!pipelines.contains(&pipeline)).then_some(pipeline));
    }
    let totals: Vec<(&str, Measure<'_>)> = headlines(data).iter().map(|it| (it.label, it.measure)).collect();
    let phases: Vec<(&str, Measure<'_>)> =
        data.by_phase(Measure::TOTAL_TIME).iter().map(|&it| (it.phase, it)).collect();
    let page = |program: ProgramId| {
        let columns: Columns<'_, '_> = Columns { summary, program, pipelines: &pipelines, pairs: &pairs };
        let mut tables: Vec<Table> = vec![
            columns.table("measure", "Medians, and paired ratios with 95% intervals.", &totals),
            columns.table("phase", "Compile time by phase.", &phases),
        ];
        let without_functions: usize = tables.len();
        for &pair in &pairs {
            for measure in [Measure::TOTAL_TIME, Measure::CODE_SIZE] {
                tables.push(worth::functions(data, pair, measure, &[program], String::new()));
            }
        }
        let has_phases: bool = pipelines.iter().any(|&it| data.pipelines[it].kind == PipelineKind::Shoreline);
        let lacks_functions: bool = has_phases && tables[without_functions..].iter().all(|table| table.rows.is_empty());
        tables.retain(|table| !table.rows.is_empty());
        ProgramPage {
            name: data.programs[program].info.name.clone(),
            about: format!(
                "{}, {}",
                words::language(data.programs[program].language),
                data.programs[program].role.as_str()
            ),
            tables,
            note: lacks_functions
                .then_some("No pair has values for its single functions. The metric group \"functions\" gives them."),
        }
    };
    (0..data.programs.len()).into_par_iter().map(page).collect()
}

struct Columns<'a, 'b> {
    summary: &'a Summary<'b>,
    program: ProgramId,
    pipelines: &'a [PipelineId],
    pairs: &'a [Pair],
}

impl Columns<'_, '_> {
    /// A row for each of `measures` that the program has, without the columns that would be empty.
    fn table(&self, first: &str, caption: &str, measures: &[(&str, Measure<'_>)]) -> Table {
        let (data, program): (&Dataset, ProgramId) = (self.summary.data, self.program);
        let cells = |measure: Measure<'_>| -> Vec<Option<String>> {
            let median = |&pipeline: &PipelineId| {
                Some(words::quantity(data.series(program, pipeline, measure)?.median(), measure.unit()))
            };
            let ratio = |&pair: &Pair| {
                let family = self.summary.family(pair, measure, data.programs[program].language);
                let known = family.and_then(|family| Some(family.program(program)?.ratio));
                known.or_else(|| data.mean_ratio(&[program], pair, measure)).as_ref().map(words::estimate)
            };
            self.pipelines.iter().map(median).chain(self.pairs.iter().map(ratio)).collect()
        };
        let mut rows: Vec<(&str, Vec<Option<String>>)> =
            measures.iter().map(|&(label, it)| (label, cells(it))).collect();
        rows.retain(|(_, cells)| cells.iter().any(Option::is_some));
        let titles = self.pipelines.iter().map(|&pipeline| data.name(pipeline).to_owned());
        let titles = titles.chain(self.pairs.iter().map(|&pair| data.pair_label(pair))).enumerate();
        let (columns, titles): (Vec<usize>, Vec<String>) =
            titles.filter(|&(column, _)| rows.iter().any(|(_, cells)| cells[column].is_some())).unzip();
        let mut table: Table = Table::new("", caption, &[vec![first.to_owned()], titles].concat());
        for (label, cells) in rows {
            let cells = columns.iter().map(|&column| cells[column].as_deref().unwrap_or(NOTHING));
            table.rows.push(std::iter::once(label).chain(cells).map(String::from).collect());
        }
        table
    }
}
