//! What is missing from a run, and how the rest was obtained.

use std::collections::{BTreeMap, BTreeSet};

use crate::comparisons::comparisons;
use crate::data::{Dataset, Pair, Program, ProgramId};
use crate::document::{Section, Table};
use crate::format::{Build, RecordingInfo, Role, Status, Timing};
use crate::words;

pub const INCOMPLETE: &str =
    "These results are incomplete. Every figure below rests only on the samples that are there.";

pub fn gaps(data: &Dataset) -> Section {
    let mut section = Section::new("incomplete", "Incomplete results");
    if !data.gaps.is_empty() {
        section.paragraph(INCOMPLETE);
        section.list(data.gaps.clone());
    }
    section
}

/// For each other build, the scripts for which it recorded other compilations than a build that it is compared with.
pub fn differing_recordings(data: &Dataset) -> Vec<String> {
    let build =
        |id: usize| data.pipelines[id].build.as_ref().map_or(&data.manifest.binary_sha256, |b| &b.binary_sha256);
    let mut said: BTreeSet<BTreeSet<&String>> = BTreeSet::new();
    let pairs = comparisons(data).into_iter().map(|(pair, _)| pair);
    let sentence = |pair: Pair| {
        let difference = |program: &Program| {
            let [ours, theirs]: [Option<&RecordingInfo>; 2] =
                [pair.pipeline, pair.baseline].map(|id| program.info.recordings.get(build(id)));
            let (ours, theirs) = ours.zip(theirs).filter(|(ours, theirs)| ours != theirs)?;
            Some(format!(
                "{} ({} of {} operations against {} of {})",
                program.info.name,
                words::count(ours.compilations, "compilation"),
                ours.operations,
                theirs.compilations,
                theirs.operations,
            ))
        };
        let differences: Vec<String> = data.programs.iter().filter_map(difference).collect();
        (!differences.is_empty()).then(|| {
            format!(
                "The builds of {} and {} recorded different compilations for {}, so their compile times there are not for \
                 the same work.",
                data.name(pair.pipeline),
                data.name(pair.baseline),
                words::some_of(differences.iter().map(String::as_str), 6),
            )
        })
    };
    pairs.filter(|pair| said.insert([build(pair.pipeline), build(pair.baseline)].into())).filter_map(sentence).collect()
}

pub fn problems(data: &Dataset) -> Section {
    const MAX_NAMED: usize = 6;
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
        let count: String = words::count(programs.len(), "program");
        let names: String = if programs.len() < data.programs.len() {
            format!(" ({})", words::some_of(programs, MAX_NAMED))
        } else {
            String::new()
        };
        format!("Some values are {} for {count}{names}: {cause}", status.as_str())
    };
    section.list(unread.into_iter().map(sentence).collect());
    section
}

pub fn method(data: &Dataset) -> Section {
    let manifest = &data.manifest;
    let mut section = Section::new("method", "Method and provenance");
    let timing = match manifest.timing {
        Timing::Paired => {
            "The pipelines of a block take turns on one core, and each is charged its own processor time. Short work is \
             repeated in new processes, whose trimmed mean is the block's value. Pipelines with several threads and \
             programs that wait run one after the other by the wall clock, as does the other side of their ratios."
        }
        Timing::Sequential => {
            "The pipelines of a block run one after the other in random order, by the wall clock, and a process stands \
             for its iterations by their median."
        }
    };
    section.paragraph(format!(
        "{timing} Ratios are taken within a block, and no block is dropped. Brackets hold 95% intervals from a seeded \
         hierarchical bootstrap over programs and blocks, so the interval of a mean also says how much programs differ. \
         An interval that excludes 1 is a difference; one that includes it and lies within 2% of it is equality. Values \
         marked as simulated come from Callgrind."
    ));
    let mut table = Table::new("provenance", "What was measured, and with what.", &["item", "value"]);
    let mut add =
        |item: &str, value: String| table.rows.extend((!value.is_empty()).then(|| vec![item.to_owned(), value]));
    add("samples", data.rows.to_string());
    for language in data.languages() {
        let is_generated = |&program: &ProgramId| data.programs[program].role == Role::Generated;
        let apart: String = match data.programs_in(language).filter(is_generated).count() {
            0 => String::new(),
            generated => format!(", {generated} of them generated"),
        };
        add(
            &format!("{} programs", words::language(language)),
            data.programs_in(language).count().to_string() + &apart,
        );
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
        add("timing", manifest.timing.as_str().to_owned());
        add("seed", manifest.seed.to_string());
        add("shard", manifest.shard.map(|shard| format!("{} of {}", shard.index, shard.count)).unwrap_or_default());
        add("binary (SHA-256)", manifest.binary_sha256.clone());
        add("corpus (SHA-256)", manifest.corpus_sha256.clone());
        add("processor features used", manifest.target_features.join(", "));
    }
    for pipeline in &data.pipelines {
        if let Some(Build { version, commit, build_profile, binary_sha256, .. }) = &pipeline.build {
            let commit: &str = commit.as_deref().unwrap_or("unknown");
            add(
                &format!("build of {}", pipeline.name),
                format!("{version}, commit {commit}, {build_profile}, SHA-256 {binary_sha256}"),
            );
        }
    }
    let toolchains: BTreeSet<&str> =
        data.programs.iter().filter_map(|program| program.info.toolchain.as_deref()).collect();
    toolchains.into_iter().for_each(|toolchain| add("corpus built with", toolchain.to_owned()));
    // A host's name would tell a reviewer whose work this is.
    let machines = manifest.machines.iter().flatten().filter(|(item, _)| *item != "host");
    manifest.tools.iter().chain(machines).for_each(|(item, value)| add(item, value.clone()));
    section.table(table);
    section.table(durations(data));
    section
}

/// Only for a config of several files.
fn durations(data: &Dataset) -> Table {
    let caption: &str = "The time that this run spent on what each config file asks for, with all that it includes. Files share \
                         measurements, so the rows do not add up.";
    let mut table = Table::new("durations", caption, &["config", "minutes"]);
    let mut files: Vec<(&String, &f64)> =
        data.manifest.seconds.iter().filter(|_| data.manifest.seconds.len() > 1).collect();
    files.sort_by_key(|&(file, _)| (file.split(|c: char| c.is_ascii_digit()).next(), file.len()));
    table.rows.extend(files.into_iter().map(|(file, seconds)| vec![file.clone(), format!("{:.1}", seconds / 60.0)]));
    table
}
