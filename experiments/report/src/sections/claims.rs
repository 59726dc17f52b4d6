//! The verdicts, as a section, as `claims.csv` and as macros.

use std::path::Path;

use crate::claims::{CLAIMS, Judged, Judgement, Setting, UNTESTED, fewest_code_bases};
use crate::data::{Dataset, Measure};
use crate::document::latex::Macros;
use crate::document::{Section, Table};
use crate::format::Language;
use crate::format::guard;
use crate::format::metric::Source;
use crate::summary_file::decimal;
use crate::words::{self, NOTHING};

pub fn section(data: &Dataset, claims: &[Judged]) -> Section {
    let mut section = Section::new("claims", "The claims");
    section.paragraph(format!(
        "V claims are from \"Land ahoy: leaving the Sea of Nodes\" (v8.dev, 2025). They are judged on the V8-style models \
         (son-turbofan against cfg-turboshaft) and at best (son against cfg). C claims are from Cliff Click's reply, \
         and are judged on son. A claim holds when its whole interval meets the threshold. When the whole interval \
         misses it, the effect is smaller than claimed if it lies on the claimed side of 1, and otherwise the claim \
         does not hold. A verdict on a mean needs programs from {} code bases, or {} on Wasm GC; with fewer there is \
         only a value. The builds of one code base count as one. docs/claims.md defines each measure.",
        fewest_code_bases(Language::Wasm),
        fewest_code_bases(Language::WasmGc),
    ));
    section.table(verdicts(data, claims));
    section.table(repeats(claims));
    let untested: String = words::list(&UNTESTED.map(str::to_owned));
    section.paragraph(format!("No run tests what the two authors say of {untested}."));
    for judged in claims {
        let claim = judged.claim;
        section.heading(format!("{}: {}", claim.id, claim.statement));
        let late: &str = if claim.is_late { " This measure was defined after the first data were seen." } else { "" };
        section.paragraph(format!("Measured: {}. Threshold: {}.{late}", claim.quantity, claim.bound()));
        section.list(judged.judgements.iter().map(|judgement| sentences(judged, judgement)).collect());
        section.figure(judged.figure(data));
    }
    let lacks: Table = lacks(data, claims);
    if !lacks.rows.is_empty() {
        section.heading("What this run lacks");
        section.table(lacks);
    }
    section
}

fn sentences(judged: &Judged, judgement: &Judgement) -> String {
    let (programs, context): (usize, &[String]) = (judgement.evidence.estimate.programs, &judgement.evidence.context);
    let case: String = words::capitalised(&judgement.case());
    let mut text: String = format!("{case}: {}, at {}", judgement.wording(), judged.value(judgement));
    if programs > 1 {
        text += &format!(" over {programs} programs");
    }
    if let (None, Some(why)) = (judgement.verdict, &judgement.qualification) {
        text += &format!(" ({why})");
    }
    if !context.is_empty() {
        text += &format!(". {}", words::capitalised(&context.join("; ")));
    }
    text + "."
}

/// The simulated claims under other models of the cache.
fn repeats(claims: &[Judged]) -> Table {
    let caption: &str = "The claims on caches again, with a prefetcher or by the processor's own counters.";
    let header: [&str; 5] = ["", "case", "without a prefetcher", "repeat", "its outcome"];
    let mut table = Table::new("cache-repeats", caption, &header);
    for (judged, judgement) in claims.iter().flat_map(|it| it.judgements.iter().map(move |judgement| (it, judgement))) {
        for (label, repeat) in &judgement.evidence.repeats {
            let verdict: &str =
                judgement.verdict.map_or("no verdict", |_| judged.claim.threshold.judge(repeat).as_str());
            table.rows.push(vec![
                judged.claim.marked_id(),
                judgement.case(),
                format!("{}: {}", judgement.word(), judged.value(judgement)),
                (*label).to_owned(),
                format!("{verdict}: {}", words::estimate(repeat)),
            ]);
        }
    }
    table
}

fn verdicts(data: &Dataset, claims: &[Judged]) -> Table {
    let header = ["", "claim", "threshold", "on", Setting::AsBuilt.as_str(), Setting::AtBest.as_str()];
    let caption: &str = "The verdict on each claim, with the measured value and its 95% interval. A star marks a measure \
                         that was defined after the first data were seen.";
    let mut table = Table::new("verdicts", caption, &header);
    for judged in claims {
        for (position, cases) in judged.judgements.chunk_by(|a, b| a.language == b.language).enumerate() {
            let once = |text: String| if position == 0 { text } else { String::new() };
            let cell = |setting| match judged.find(cases[0].language, setting) {
                Some(judgement) => {
                    let in_v8: Option<String> = (judgement.language)
                        .filter(|_| judged.claim.id == "V1" && setting == Setting::AsBuilt)
                        .map(|language| super::calibration::beside(data, language, Measure::TOTAL_TIME));
                    format!("{}: {}{}", judgement.wording(), judged.value(judgement), in_v8.unwrap_or_default())
                }
                None => NOTHING.to_owned(),
            };
            table.rows.push(vec![
                once(judged.claim.marked_id()),
                once(judged.claim.statement.to_owned()),
                once(judged.claim.bound()),
                cases[0].workload().to_owned(),
                cell(Setting::AsBuilt),
                cell(Setting::AtBest),
            ]);
        }
    }
    table
}

fn lacks(data: &Dataset, claims: &[Judged]) -> Table {
    let caption: &str = "What would supply the values that are missing, and the config in study/ that has it all.";
    let mut table = Table::new("claims-lacking", caption, &["", "needs", "config"]);
    for claim in CLAIMS {
        let judged: Option<&Judged> = claims.iter().find(|judged| judged.claim.id == claim.id);
        table.rows.extend(claim.lacks(data, judged).map(|needs| vec![claim.id.to_owned(), needs, claim.config()]));
    }
    table
}

pub fn write_csv(claims: &[Judged], path: &Path) -> csv::Result<()> {
    let mut writer = csv::Writer::from_path(path)?;
    writer.write_record(
        "claim,language,setting,verdict,value,ci_low,ci_high,threshold,n,simulated,beside,qualification,code_bases,late"
            .split(','),
    )?;
    for judged in claims {
        for judgement in &judged.judgements {
            let (evidence, interval) = (&judgement.evidence, judgement.evidence.estimate.interval);
            writer.write_record([
                judged.claim.id,
                judgement.language.map_or("", Language::as_str),
                setting_word(judgement.setting),
                judgement.word(),
                &decimal(Some(evidence.estimate.value)),
                &decimal(interval.map(|interval| interval.low)),
                &decimal(interval.map(|interval| interval.high)),
                &judged.claim.threshold.bound().to_string(),
                &evidence.estimate.programs.to_string(),
                &(evidence.source == Source::Simulated).to_string(),
                &guard(&evidence.context.join("; ")),
                judgement.qualification.as_deref().unwrap_or_default(),
                &evidence.code_bases.to_string(),
                &judged.claim.is_late.to_string(),
            ])?;
        }
    }
    Ok(writer.flush()?)
}

fn setting_word(setting: Setting) -> &'static str {
    if setting == Setting::AsBuilt { "as-built" } else { "at-best" }
}

/// Macros such as `\shoreVOneWasmAtBest` and `\shoreVOneWasmAtBestVerdict`.
pub fn macros(claims: &[Judged], macros: &mut Macros) {
    for judged in claims {
        for judgement in &judged.judgements {
            let language: &str = judgement.language.map_or("", Language::as_str);
            let name = format!("{} {language} {}", judged.claim.id, setting_word(judgement.setting));
            macros.estimate(
                &name,
                &judgement.evidence.estimate,
                judged.claim.notation.formatter(&judgement.evidence.estimate),
            );
            macros.text(&format!("{name} verdict"), &judgement.wording());
        }
    }
}
