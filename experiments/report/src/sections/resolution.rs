//! How small a difference the run could have shown.

use crate::comparisons::Purpose;
use crate::data::{Measure, Pair};
use crate::document::{Section, Table};
use crate::format::Language;
use crate::stats::median;
use crate::summary::{Family, ProgramRatio, Summary};
use crate::words::{self, NOTHING};

pub fn section(summary: &Summary<'_>) -> Section {
    let mut section = Section::new("resolution", "What this run can resolve");
    section.table(table(summary));
    section
}

pub fn table(summary: &Summary<'_>) -> Table {
    let caption = "What this run can resolve: how far the noise of its 95% intervals reaches, in the noisiest of all its \
                   comparisons. A smaller difference may go unseen.";
    let precision: Option<f64> = summary.data.manifest.precision;
    let mut header: Vec<String> =
        ["on", "measure", "clock", "blocks", "mean", "typical program", "worst program"].map(String::from).into();
    header.extend(precision.map(|precision| format!("programs within {}%", words::plain(precision * 100.0))));
    let mut table = Table::new("resolution", caption, &header);
    let pairs: Vec<Pair> = summary.pairs(&[Purpose::Featured, Purpose::Variant, Purpose::Other, Purpose::Noise]);
    for language in summary.data.languages() {
        for (label, measure) in [("compile time", Measure::TOTAL_TIME), ("run time", Measure::RUN_TIME)] {
            let families: Vec<&Family<'_>> =
                pairs.iter().filter_map(|&pair| summary.family(pair, measure, language)).collect();
            table.rows.extend(row(summary, &families, language, label));
        }
    }
    table
}

/// A mean or a program counts with the widest of its ratios.
fn row(summary: &Summary<'_>, families: &[&Family<'_>], language: Language, label: &str) -> Option<Vec<String>> {
    let data = summary.data;
    let ratios = || families.iter().flat_map(|family| &family.programs);
    let blocks = || ratios().map(|ratio: &ProgramRatio| ratio.blocks);
    let blocks: String = words::range([blocks().min()?, blocks().max()?].map(|count| count.to_string()));
    let mut clocks: Vec<String> = ratios().map(|ratio| ratio.clock.as_str().to_owned()).collect();
    clocks.sort_unstable();
    clocks.dedup();

    let widest = |program: usize| {
        let own = ratios().filter(|ratio| ratio.program == program);
        Some((own.filter_map(|ratio| ratio.ratio.reach()).reduce(f64::max)?, program))
    };
    let programs: Vec<(f64, usize)> = data.programs_in(language).filter_map(widest).collect();
    let mut reaches: Vec<f64> = programs.iter().map(|&(reach, _)| reach).collect();
    let mean: Option<f64> = families.iter().filter_map(|family| family.overall()?.noise).reduce(f64::max);
    let worst = programs.iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let either_way =
        |reach: f64| if reach > 1.0 { "over 2×".to_owned() } else { format!("±{}", words::percent(reach)) };
    let figures: [Option<String>; 3] = [
        mean.map(|noise| either_way(noise.exp_m1())),
        worst.map(|_| either_way(median(&mut reaches))),
        worst.map(|&(reach, program)| format!("{} on {}", either_way(reach), data.programs[program].info.name)),
    ];

    let mut row = vec![words::language(language).to_owned(), label.to_owned(), words::list(&clocks), blocks];
    row.extend(figures.map(|figure| figure.unwrap_or_else(|| NOTHING.to_owned())));
    row.extend(data.manifest.precision.map(|precision| {
        format!("{} of {}", reaches.iter().filter(|&&reach| reach <= precision).count(), reaches.len())
    }));
    Some(row)
}
