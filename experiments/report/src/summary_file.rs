//! `summary.csv`.

use std::fs::File;
use std::path::Path;

use crate::data::{PipelineId, ProgramId};
use crate::format::metric::Unit;
use crate::format::{Clock, guard};
use crate::stats::{Difference, Estimate};
use crate::summary::{Family, Scope, Summary};

const HEADER: &str = "program,metric,phase,pipeline,baseline,ratio,ci_low,ci_high,verdict,language,scope,cache,n,value,\
                      baseline_value,clock,instructions_ratio";

/// One program of a family, or one of its means.
#[derive(Default)]
struct Line<'a> {
    name: String,
    scope: &'a str,
    ratio: Option<(Estimate, Difference)>,
    n: usize,
    program: Option<ProgramId>,
    clock: Option<Clock>,
    instructions: Option<Estimate>,
}

pub fn write(summary: &Summary<'_>, path: &Path) -> csv::Result<()> {
    let mut writer = csv::Writer::from_path(path)?;
    writer.write_record(HEADER.split(','))?;
    for family in &summary.families {
        lines(summary, family).iter().try_for_each(|line| write_line(&mut writer, summary, family, line))?;
    }
    Ok(writer.flush()?)
}

fn lines<'a>(summary: &Summary<'a>, family: &Family<'a>) -> Vec<Line<'static>> {
    let instructions: Option<&Family<'_>> = summary.instructions(family);
    let is_time: bool = family.measure.unit() == Unit::Nanoseconds;
    let of_program = |program: ProgramId| Line {
        name: summary.data.programs[program].info.name.clone(),
        scope: "program",
        program: Some(program),
        ..Line::default()
    };
    let programs = family.programs.iter().map(|row| Line {
        ratio: Some((row.ratio, row.verdict)),
        n: row.blocks,
        clock: is_time.then_some(row.clock),
        instructions: instructions.and_then(|counted| Some(counted.program(row.program)?.ratio)),
        ..of_program(row.program)
    });
    let means = family.means.iter().map(|&(scope, mean)| Line {
        name: if scope == Scope::All { "geomean".to_owned() } else { format!("geomean-{}", scope.as_str()) },
        scope: scope.as_str(),
        ratio: Some((mean, Difference::of(&mean))),
        n: mean.programs,
        instructions: instructions.and_then(|counted| counted.mean(scope)),
        ..Line::default()
    });
    programs.chain(family.without_ratio.iter().copied().map(of_program)).chain(means).collect()
}

fn write_line(
    writer: &mut csv::Writer<File>,
    summary: &Summary<'_>,
    family: &Family<'_>,
    line: &Line<'_>,
) -> csv::Result<()> {
    let (data, pair, measure) = (summary.data, family.pair, family.measure);
    let estimate: Option<Estimate> = line.ratio.map(|(estimate, _)| estimate);
    let interval = estimate.and_then(|estimate| estimate.interval);
    let median = |side: PipelineId| {
        let median: Option<f64> = line.program.and_then(|program| family.median(data, program, side));
        median.map(|median| median.to_string()).unwrap_or_default()
    };
    writer.write_record([
        &*guard(&line.name),
        &guard(measure.metric),
        &guard(measure.phase),
        &guard(data.name(pair.pipeline)),
        &guard(data.name(pair.baseline)),
        &decimal(estimate.map(|estimate| estimate.value)),
        &decimal(interval.map(|interval| interval.low)),
        &decimal(interval.map(|interval| interval.high)),
        line.ratio.map_or("no-ratio", |(_, verdict)| verdict.as_str()),
        family.language.as_str(),
        line.scope,
        &guard(measure.cache),
        &line.n.to_string(),
        &median(pair.pipeline),
        &median(pair.baseline),
        line.clock.map_or("", Clock::as_str),
        &decimal(line.instructions.map(|ratio| ratio.value)),
    ])
}

/// A cell for a ratio.
pub fn decimal(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.6}")).unwrap_or_default()
}
