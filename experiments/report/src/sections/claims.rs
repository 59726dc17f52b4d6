//! The verdicts, as a section, as `claims.csv` and as macros.

use std::path::Path;

use crate::claims::{CLAIMS, Judged, Setting, fewest_code_bases};
use crate::data::Dataset;
use crate::document::latex::Macros;
use crate::document::{Section, Table};
use crate::format::Language;
use crate::format::guard;
use crate::format::metric::Source;
use crate::summary_file::decimal;
use crate::words::{self, NOTHING};

pub fn section(data: &Dataset, claims: &[Judged]) -> Section {
    let mut section = Section::new("claims", "The claims");
    if claims.is_empty() {
        return section;
    }
    let mut fewest: String = words::count(fewest_code_bases(Language::Wasm), "code base");
    if data.languages().contains(&Language::WasmGc) {
        fewest += &format!(", or {} on Wasm GC", fewest_code_bases(Language::WasmGc));
    }
    section.paragraph(format!(
        "V claims are from \"Land ahoy: leaving the Sea of Nodes\" (v8.dev, 2025). Each is judged as V8 built it \
         (son-turbofan against cfg-turboshaft) and at best (son against cfg). C claims are from Cliff Click's reply, \
         and are judged on son. A claim holds when its whole interval meets the threshold. When the whole interval \
         misses it, the effect is smaller than claimed if it lies on the claimed side of 1, and otherwise the claim \
         does not hold. A verdict needs programs from {fewest}; with fewer there is only a value."
    ));
    section.table(verdicts(claims));
    let missing = CLAIMS.iter().filter(|claim| !claims.iter().any(|judged| judged.claim.id == claim.id));
    let missing: Vec<String> = missing.map(|claim| claim.id.to_owned()).collect();
    if !missing.is_empty() {
        section.paragraph(format!("This run has no data on {}.", words::list(&missing)));
    }
    for judged in claims {
        let claim = judged.claim;
        section.heading(format!("{}: {}", claim.id, claim.statement));
        section.paragraph(format!("Measured: {}. Threshold: {}.", claim.quantity, claim.bound()));
        let sentences = judged.judgements.iter().map(|judgement| {
            let (programs, context) = (judgement.evidence.estimate.programs, &judgement.evidence.context);
            format!(
                "{}: {}, at {}{}{}.{}",
                words::capitalised(&judgement.case()),
                judgement.wording(),
                judged.value(judgement),
                if programs > 1 { format!(" over {programs} programs") } else { String::new() },
                judgement
                    .qualification
                    .iter()
                    .filter(|_| judgement.verdict.is_none())
                    .map(|why| format!(" ({why})"))
                    .collect::<String>(),
                if context.is_empty() {
                    String::new()
                } else {
                    format!(" {}.", words::capitalised(&context.join("; ")))
                },
            )
        });
        section.list(sentences.collect());
        section.figure(judged.figure(data));
    }
    section
}

fn verdicts(claims: &[Judged]) -> Table {
    let header = ["", "claim", "threshold", "on", Setting::AsBuilt.as_str(), Setting::AtBest.as_str()];
    let mut table =
        Table::new("verdicts", "The verdict on each claim, with the measured value and its 95% interval.", &header);
    for judged in claims {
        for (position, cases) in judged.judgements.chunk_by(|a, b| a.language == b.language).enumerate() {
            let once = |text: String| if position == 0 { text } else { String::new() };
            let cell = |setting| match judged.find(cases[0].language, setting) {
                Some(judgement) => format!("{}: {}", judgement.wording(), judged.value(judgement)),
                None => NOTHING.to_owned(),
            };
            table.rows.push(vec![
                once(judged.claim.id.to_owned()),
                once(judged.claim.statement.to_owned()),
                once(judged.claim.bound()),
                words::language(cases[0].language).to_owned(),
                cell(Setting::AsBuilt),
                cell(Setting::AtBest),
            ]);
        }
    }
    table
}

pub fn write_csv(claims: &[Judged], path: &Path) -> csv::Result<()> {
    let mut writer = csv::Writer::from_path(path)?;
    writer.write_record(
        "claim,language,setting,verdict,value,ci_low,ci_high,threshold,n,simulated,beside,qualification".split(','),
    )?;
    for judged in claims {
        for judgement in &judged.judgements {
            let (evidence, interval) = (&judgement.evidence, judgement.evidence.estimate.interval);
            writer.write_record([
                judged.claim.id,
                judgement.language.as_str(),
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
            let language = judgement.language.as_str();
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
