//! What a report opens with.

use shoreline_report::format::{Build, Role, Sample, metric, phase};

use crate::synthetic::{Plan, Study, text};
use crate::wording::{add_variant, reported};

/// `son`, and `mine`, which has one more pass and takes a tenth longer to compile and a fifth less to run.
fn study(programs: usize) -> Study {
    let mut study = Plan { functions: 3, ..Plan::wasm(programs) }.measure();
    study.manifest.pipelines.truncate(1);
    study.manifest.pipelines[0].switches.insert("passes".into(), "dead-code".into());
    study.samples.retain(|row| row.pipeline == "son");
    add_variant(&mut study, "mine", &[("passes", "my-pass,dead-code")], 0.8);
    study.scale("mine", metric::COMPILE_TIME, 1.1);
    study
}

fn add_count(study: &mut Study, [program, pipeline, function]: [&str; 3], metric: &str, value: f64) {
    let [program, pipeline, function, metric, phase] =
        [program, pipeline, function, metric, phase::TOTAL].map(String::from);
    study.samples.push(Sample { program, pipeline, function, metric, phase, value: Some(value), ..Sample::default() });
}

fn count_rewrites(study: &mut Study, programs: usize) {
    for (program, pipeline) in (0..programs).flat_map(|n| ["son", "mine"].map(|it| (format!("program-{n}"), it))) {
        add_count(study, [&program, pipeline, ""], metric::REWRITES, 5.0);
        add_count(study, [&program, pipeline, ""], "rewrites.Identity", 5.0);
    }
}

#[test]
fn every_format_leads_with_the_cost_the_gain_the_rewrites_and_what_moved() {
    let mut study = study(3);
    count_rewrites(&mut study, 3);
    add_count(&mut study, ["program-0", "mine", ""], "rewrites.my-pass", 30.0);
    add_count(&mut study, ["program-2", "mine", ""], "rewrites.my-pass", 8.0);
    for (function, ours, theirs) in [("0 still", 70.0, 70.0), ("1 grows", 130.0, 100.0), ("2 shrinks", 400.0, 900.0)] {
        add_count(&mut study, ["program-2", "mine", function], metric::CODE_BYTES, ours);
        add_count(&mut study, ["program-2", "son", function], metric::CODE_BYTES, theirs);
    }
    // The variant is the numerator even where it is the run's baseline.
    study.manifest.baseline = Some("mine".into());
    let (folder, closing) = reported(&study);

    let opening = "With mine in place of son (it adds my-pass):";
    let (markdown, page) = (text(folder.path(), "tables/section-answer.md"), text(folder.path(), "report.html"));
    let (page, _) = page.split_once("<main>").unwrap().1.split_once("</section>").unwrap();
    assert!(closing.starts_with(opening) && markdown.starts_with(opening), "{closing}");
    assert!(page.contains(opening) && page.contains("figure-headline") && page.contains("mine / son"));
    for sentence in [
        "On Wasm (3 programs), it costs 10.0% in compile time, and gains 20.0% in run time.",
        "Rewrites: my-pass fired 38 times, in 2 of 3 programs; in all there are 53 against 15 on son.",
        "in 2 of 3 functions, most in shrinks #2 of program-2 (-500 B) and grows #1 of program-2 (+30 B).",
    ] {
        assert!([&closing, &markdown, page].iter().all(|text| text.contains(sentence)), "{sentence}\n{closing}");
    }
}

#[test]
fn intervals_are_given_and_only_clear_moves_are_named() {
    let mut study = Plan { functions: 40, ..Plan::wasm(5) }.measure();
    // The baseline's twin is a variant that differs in noise alone, but for what is changed here.
    study.manifest.pipelines[2].name = "mine".into();
    study.manifest.pipelines[2].base = Some("cfg".into());
    study.manifest.pipelines[2].build = Some(Build::default());
    let times = study.samples.iter().filter(|row| row.pipeline == "cfg" && !row.function.is_empty());
    let times: Vec<Sample> = times.filter(|row| row.metric == metric::COMPILE_TIME).cloned().collect();
    for (n, row) in times.into_iter().enumerate() {
        let cost = if (&*row.program, &*row.function) == ("program-1", "8") { 3.0 } else { 1.0 };
        let value = row.value.map(|value| value * cost * [0.97, 1.0, 1.03][n % 3]);
        let total = Sample { phase: phase::TOTAL.into(), ..row };
        study.samples.extend([total.clone(), Sample { pipeline: "mine".into(), value, ..total }]);
    }
    for row in study.samples.iter_mut().filter(|row| row.pipeline == "cfg~again") {
        row.pipeline = "mine".into();
        let gain = if row.program == "program-3" { 0.5 } else { 0.9 };
        row.value = row.value.map(|value| if row.metric == metric::RUN_TIME { value * gain } else { value });
    }
    let (_, closing) = reported(&study);
    assert!(closing.starts_with("With mine in place of cfg (it is another build"), "{closing}");
    for words in [
        "it leaves compile time equal within 2% (",
        "No single program's compile time moved beyond its noise.",
        "Run time moved most in program-3 (-",
        "compile time moved most in #8 of program-1 (+",
        "do not say how often anything fired",
    ] {
        assert!(closing.contains(words), "{words}\n{closing}");
    }
    let functions = closing.lines().find(|line| line.contains("Of single functions")).unwrap();
    assert_eq!(functions.matches('#').count(), 1, "{functions}");

    // The sea's cost is the other answer, and its interval is in order.
    let cost = closing.split_once("(son / cfg):").unwrap().1.split_once("it costs ").unwrap().1;
    let numbers: Vec<f64> = cost.split(['%', '[', ',', ' ']).filter_map(|word| word.parse().ok()).take(3).collect();
    assert!(numbers[1] < numbers[0] && numbers[0] < numbers[2] && (numbers[0] - 12.5).abs() < 1.0, "{cost}");
}

#[test]
fn a_pass_that_never_fires_is_said_to() {
    let mut study = study(1);
    count_rewrites(&mut study, 1);
    let (_, closing) = reported(&study);
    assert!(
        closing.contains("my-pass never fired; each rule and pass fired as often as on son, 5 times in all."),
        "{closing}"
    );
}

#[test]
fn an_ablation_leads_with_a_table_after_the_pipelines_that_have_names() {
    let mut study = study(1);
    (0..5).for_each(|n| add_variant(&mut study, &format!("son:switch-{n}=false"), &[], 1.5));
    let (_, closing) = reported(&study);
    let (sentences, table) = closing.split_once("Each variant against its base").unwrap();
    assert!(sentences.starts_with("With mine") && !sentences.contains("switch"), "{closing}");
    assert!(table.lines().any(|row| row.contains("son:switch-4=false / son") && row.contains("+50.0%")), "{closing}");
}

#[test]
fn a_generated_shape_is_not_among_the_programs_that_moved() {
    let mut plan = Plan::wasm(3);
    plan.programs[0].2 = Role::Generated;
    let mut study = plan.measure();
    let slowed = study.samples.iter_mut().filter(|row| row.pipeline == "son" && row.program == "program-0");
    slowed.for_each(|row| row.value = row.value.map(|value| value * 9.0));
    let (_, closing) = reported(&study);
    let moved = closing.lines().find(|line| line.contains("Compile time moved most")).unwrap();
    assert!(moved.contains("program-1") && !moved.contains("program-0"), "{moved}");
}
