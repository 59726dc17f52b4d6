//! What each optimisation costs and gains in the sea and in the CFG, from an ablation of both.

use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, SON};
use crate::document::{Section, Table};
use crate::format::Language;
use crate::stats::{Estimate, Interval};
use crate::words::{self, NOTHING};

const IRS: [(&str, &str); 2] = [(SON, "sea"), (CFG, "CFG")];
const MEASURES: [(&str, Measure<'_>); 2] = [("compile", Measure::TOTAL_TIME), ("run", Measure::RUN_TIME)];
const MOST_NAMED: usize = 4;

/// One switch, on over off: by IR, and then by measure.
struct Effect<'a> {
    switch: &'a str,
    ratios: [[Option<Estimate>; 2]; 2],
}

pub fn section(data: &Dataset) -> Section {
    let mut section = Section::new("optimisations", "What each optimisation costs and gains");
    let by_language = data.languages().into_iter().map(|language| (language, effects(data, language)));
    let is_of_both = |effects: &[Effect<'_>]| (0..2).all(|ir| effects.iter().any(|it| it.ratios[ir] != [None; 2]));
    let by_language: Vec<(Language, Vec<Effect<'_>>)> =
        by_language.filter(|(_, effects)| is_of_both(effects)).collect();
    section.list(by_language.iter().map(|(language, effects)| sentence(*language, effects)).collect());
    by_language.iter().for_each(|(language, effects)| section.table(table(*language, effects)));
    section
}

/// Those that gain most come first.
fn effects(data: &Dataset, language: Language) -> Vec<Effect<'_>> {
    let ratios = |preset: &str, switch: &str| -> Option<[Option<Estimate>; 2]> {
        let on: PipelineId = data.preset(preset)?;
        let pair: Pair = Pair::of(Some(on), data.named(&format!("{}:{switch}=false", data.name(on))))?;
        let mean = |measure| data.mean_ratio(&data.benchmarks(language), pair, measure);
        Some(MEASURES.map(|(_, measure)| mean(measure).map(Estimate::of_these_programs)))
    };
    let switches = data.preset(SON).into_iter().flat_map(|son| data.pipelines[son].switches.keys());
    let mut effects: Vec<Effect<'_>> = switches
        .map(|switch| Effect { switch, ratios: IRS.map(|(ir, _)| ratios(ir, switch).unwrap_or_default()) })
        .collect();
    effects.retain(|effect| effect.ratios != [[None; 2]; 2]);
    let gain =
        |effect: &Effect<'_>| effect.ratios.iter().filter_map(|[_, run]| *run).map(|it| it.value.ln()).sum::<f64>();
    effects.sort_by(|a, b| gain(a).total_cmp(&gain(b)));
    effects
}

fn sentence(language: Language, effects: &[Effect<'_>]) -> String {
    let clearest = |ir: usize, measure: usize, verb: &str, is_clear: fn(Interval) -> bool| {
        let ratios = effects.iter().filter_map(|effect| Some((effect.switch, effect.ratios[ir][measure]?)));
        let mut clear: Vec<(&str, Estimate)> =
            ratios.filter(|(_, ratio)| ratio.interval.is_some_and(is_clear)).collect();
        clear.sort_by(|a, b| b.1.value.ln().abs().total_cmp(&a.1.value.ln().abs()));
        let named =
            clear.iter().take(MOST_NAMED).map(|(switch, it)| format!("{switch} ({:+.1}%)", 100.0 * (it.value - 1.0)));
        let what: &str = MEASURES[measure].0;
        match clear.is_empty() {
            true => format!("{what} time is not clearly {verb} by any single optimisation"),
            false => format!("{what} time is {verb} most by {}", words::list(&named.collect::<Vec<String>>())),
        }
    };
    let of_ir = |ir: usize| {
        format!(
            " In the {}, {}, and {}.",
            IRS[ir].1,
            clearest(ir, 1, "lowered", |interval| interval.high < 1.0),
            clearest(ir, 0, "raised", |interval| interval.low > 1.0),
        )
    };
    format!("{}.{}{}", words::language(language), of_ir(0), of_ir(1))
}

fn table(language: Language, effects: &[Effect<'_>]) -> Table {
    let titles = IRS.into_iter().flat_map(|(_, ir)| MEASURES.map(|(what, _)| format!("{ir}: {what} time")));
    let header: Vec<String> = ["optimisation".to_owned()].into_iter().chain(titles).collect();
    let programs = effects.iter().flat_map(|effect| effect.ratios.as_flattened()).flatten().map(|it| it.programs).max();
    let caption: String = format!(
        "{}, {}: the change that each optimisation makes when all others are on. The 95% intervals are for these very programs, and \
         are not corrected for their number.",
        words::language(language),
        words::count(programs.unwrap_or_default(), "program"),
    );
    let mut table = Table::new(format!("optimisations-{}", language.as_str()), caption, &header);
    for Effect { switch, ratios } in effects {
        let cells = ratios.as_flattened().iter().map(|it| it.as_ref().map_or(NOTHING.to_owned(), words::change));
        table.rows.push([(*switch).to_owned()].into_iter().chain(cells).collect());
    }
    table
}
