//! What `report` writes.

use std::path::Path;

use shoreline_report::format::{Language, Role, Sample, Status, metric};
use shoreline_report::report;

use crate::synthetic::{Plan, Record, SEA_COST, number, only_row, text};

fn middle_time(folder: &Path, program: &str, pipeline: &str, language: &str) -> Record {
    let cells = [
        ("program", program),
        ("pipeline", pipeline),
        ("language", language),
        ("metric", "compile_time"),
        ("phase", "middle"),
    ];
    only_row(&folder.join("summary.csv"), &cells)
}

#[test]
fn means_keep_languages_and_roles_apart() {
    let mut plan = Plan::wasm(7);
    plan.programs[0].1 = Language::Js;
    plan.programs[1].2 = Role::Generated;
    plan.programs[2].2 = Role::HeldOut;
    let mut study = plan.measure();
    let is_slowed =
        |row: &&mut Sample| row.pipeline == "son" && (row.language == Language::Js || row.role == Role::Generated);
    study.samples.iter_mut().filter(is_slowed).for_each(|row| row.value = row.value.map(|value| value * 10.0));
    let folder = study.folder();
    let closing = report(folder.path()).unwrap().to_string();

    for (program, pipeline, language, count, ratio, verdict) in [
        ("geomean", "son", "wasm", 5, SEA_COST, "higher"),
        ("geomean-tuning", "son", "wasm", 4, SEA_COST, "higher"),
        ("geomean-held-out", "son", "wasm", 1, SEA_COST, "higher"),
        ("geomean-generated", "son", "wasm", 1, 10.0 * SEA_COST, "higher"),
        ("geomean", "son", "js", 1, 10.0 * SEA_COST, "higher"),
        ("geomean", "cfg~again", "wasm", 5, 1.0, "equal"),
    ] {
        let row = middle_time(folder.path(), program, pipeline, language);
        assert_eq!(
            (number(&row, "n"), &*row["verdict"], &*row["baseline"]),
            (f64::from(count), verdict, "cfg"),
            "{row:?}"
        );
        assert!((number(&row, "ratio") / ratio - 1.0).abs() < 0.02, "{row:?}");
    }
    assert!(closing.contains("(son / cfg), on Wasm: compiling is 1"), "{closing}");
    assert!(closing.contains("code size is equal within 2%") && closing.contains("The noise floor"), "{closing}");
}

#[test]
fn the_samples_alone_in_any_order_give_the_same_report() {
    let mut study = Plan { seed: 0, ..Plan::wasm(3) }.measure();
    let first = study.folder();
    study.samples.reverse();
    let second = study.folder();
    std::fs::remove_file(second.path().join("manifest.json")).unwrap();
    [&first, &second].into_iter().for_each(|folder| drop(report(folder.path()).unwrap()));
    for name in ["summary.csv", "figures/headline.svg", "tables/measures-wasm.tex"] {
        assert_eq!(text(first.path(), name), text(second.path(), name), "{name}");
    }
    assert!(text(first.path(), "tables/numbers.tex").contains("\\newcommand{\\shoreWasmSonOverCfgCodeSize}{1.00}"));
    assert!(std::fs::read(first.path().join("figures/headline.pdf")).unwrap().starts_with(b"%PDF"));
    let png = std::fs::File::open(first.path().join("figures/headline.png")).unwrap();
    let mut png = png::Decoder::new(png).read_info().unwrap();
    let mut pixels = vec![0; png.output_buffer_size()];
    assert_eq!(png.next_frame(&mut pixels).unwrap().width, 1200);
    assert!(pixels.starts_with(&[255; 4]) && pixels.ends_with(&[255; 4]) && pixels.contains(&25));
    png.finish().unwrap();
}

#[test]
fn users_text_stays_text_in_every_format() {
    const NAME: &str = "=<script>&\\input{x}%_|\u{1b}[2J";
    let mut plan = Plan::wasm(2);
    plan.programs[0].0 = NAME.to_owned();
    let mut study = plan.measure();
    study.manifest.pipelines[0].name = format!("../{NAME}");
    study.samples.iter_mut().filter(|row| row.pipeline == "son").for_each(|row| row.pipeline = format!("../{NAME}"));
    study.samples.push(Sample { status: Status::Crash, value: None, detail: NAME.into(), ..study.samples[0].clone() });
    let folder = study.folder();
    let closing = report(folder.path()).unwrap();

    assert_eq!(closing.failures, 1);
    assert!(!closing.to_string().contains('\u{1b}'));
    let page = text(folder.path(), "report.html");
    assert!(
        page.matches("<script").count() == 1
            && page.contains("&#60;script&#62;")
            && page.contains("Failed measurements")
    );
    assert!(text(folder.path(), "figures/compile-time-wasm.svg").contains("=&lt;script&gt;&amp;"));
    let escaped = r"=\textless{}script\textgreater{}\&\textbackslash{}input\{x\}\%\_\textbar{}";
    assert!(text(folder.path(), "tables/compile-time-wasm.tex").contains(escaped));
    assert!(text(folder.path(), "tables/compile-time-wasm.md").contains(r"=\<script\>\&\\input{x}%\_\|"));
    assert!(!text(folder.path(), "summary.csv").contains("\n="));
    assert!(!text(folder.path(), "figures/compile-time-wasm.csv").contains(",="));
}

#[test]
fn a_new_report_removes_its_stale_figures_and_no_others() {
    let mut study = Plan::wasm(2).measure();
    let folder = study.folder();
    report(folder.path()).unwrap();
    let (stale, own) = (folder.path().join("figures/run-time-wasm.svg"), folder.path().join("figures/mine.svg"));
    std::fs::copy(&stale, &own).unwrap();
    study.samples.retain(|row| row.metric != metric::RUN_TIME);
    study.write(folder.path());
    report(folder.path()).unwrap();
    assert!(!stale.exists() && own.exists());
}

#[test]
fn runs_with_little_to_compare_still_report() {
    type Change = fn(&mut Vec<Sample>);
    let changes: [(&str, Change); 4] = [
        ("no headline ratio", |rows| rows.retain(|row| row.pipeline == "son")),
        ("measured only once", |rows| rows.retain(|row| row.repetition == 0)),
        ("no headline ratio", |rows| rows.iter_mut().for_each(|row| row.value = Some(0.0))),
        ("distinct failures", |rows| rows.iter_mut().for_each(|row| (row.status, row.value) = (Status::Timeout, None))),
    ];
    for (phrase, change) in changes {
        let mut study = Plan::wasm(1).measure();
        change(&mut study.samples);
        let folder = study.folder();
        report(folder.path()).unwrap();
        let page = text(folder.path(), "report.html");
        let (page, _script) = page.split_once("</main>").unwrap();
        assert!(page.contains(phrase) && !page.contains("NaN"), "{phrase}");
    }
}
