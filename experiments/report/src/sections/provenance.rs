//! What is missing from a run, and how the rest was obtained.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::Dataset;
use crate::document::{Section, Table};
use crate::format::Status;
use crate::words;

pub fn problems(data: &Dataset) -> Section {
    let mut section = Section::new("missing", "Missing values");
    let caption = "Failed measurements. They have no value, and enter no ratio.";
    let mut failures = Table::new("failures", caption, &["program", "pipeline", "status", "rows", "cause"]);
    let mut unread: BTreeMap<(Status, &str), BTreeSet<&str>> = BTreeMap::new();
    for (problem, rows) in &data.problems {
        if problem.status.is_failure() {
            let status = problem.status.as_str().to_owned();
            failures.rows.push(vec![
                problem.program.clone(),
                problem.pipeline.clone(),
                status,
                rows.to_string(),
                problem.detail.clone(),
            ]);
        } else {
            unread.entry((problem.status, &problem.detail)).or_default().insert(&problem.program);
        }
    }
    section.table(failures);
    let sentence = |((status, cause), programs): ((Status, &str), BTreeSet<&str>)| {
        let cause = if cause.is_empty() { "no cause was recorded" } else { cause };
        format!("Some values are {} for {}: {cause}", status.as_str(), words::count(programs.len(), "program"))
    };
    section.list(unread.into_iter().map(sentence).collect());
    section
}

pub fn method(data: &Dataset) -> Section {
    let manifest = &data.manifest;
    let mut section = Section::new("method", "Method and provenance");
    section.paragraph(
        "The process is the sample, and stands for its iterations by their median. Pipelines run in randomised, \
         paired blocks, and ratios are taken within a block. Brackets hold 95% intervals from a seeded hierarchical \
         bootstrap over programs and blocks, so the interval of a mean also says how much programs differ. Ratios \
         within 2% are equal. No outlier is dropped. Values marked as simulated come from Callgrind.",
    );
    let mut table = Table::new("provenance", "This run.", &["item", "value"]);
    let mut add =
        |item: &str, value: String| table.rows.extend((!value.is_empty()).then(|| vec![item.to_owned(), value]));
    add("samples", data.rows.to_string());
    for language in data.languages() {
        add(&format!("{} programs", words::language(language)), data.programs_in(language).count().to_string());
    }
    add("pipelines", data.pipelines.len().to_string());
    if manifest.format_version == 0 {
        add(
            "manifest",
            "none, so pipelines are recognised by name and claims that flip a switch are not judged".to_owned(),
        );
    } else {
        add("Shoreline", manifest.version.clone());
        add("commit", manifest.commit.clone().unwrap_or_default());
        add("build profile", manifest.build_profile.clone());
        add("seed", manifest.seed.to_string());
        add("shard", manifest.shard.map(|shard| format!("{} of {}", shard.index, shard.count)).unwrap_or_default());
        add("binary (SHA-256)", manifest.binary_sha256.clone());
        add("corpus (SHA-256)", manifest.corpus_sha256.clone());
        add("processor features used", manifest.target_features.join(", "));
    }
    manifest.tools.iter().chain(manifest.machines.iter().flatten()).for_each(|(item, value)| add(item, value.clone()));
    section.table(table);
    section
}
