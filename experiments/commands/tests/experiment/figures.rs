//! `[figure.NAME]` and `[table.NAME]`.

use shoreline_report::format::{Language, Sample, encode_samples, samples_header};

use crate::lab::{HELLO, Lab};

/// Markup in every format that a report writes.
pub const HOSTILE: &str = r#"=</script><img src=x onerror="alert(1)">&\input{x}%--"#;

/// The times of `cfg` in microseconds, and those of `son` as a factor of them.
const PROGRAMS: [(&str, f64, f64); 5] = [
    ("lua", 900.0, 2.0),
    ("sqlite-O0", 30_000.0, 0.5),
    ("sqlite-O2", 2e6, 8.0),
    ("zlib", 7.0, 1.25),
    (HOSTILE, 40.0, 1.5),
];

/// A folder `out` with compile times by phase and function, and run times, in which each block is within 2% of the truth.
pub fn with_samples() -> Lab {
    let mut rows = Vec::new();
    for (program, microseconds, factor) in PROGRAMS {
        for (repetition, noise) in [(0, 1.02), (1, 1.0), (2, 1.0 / 1.02)] {
            for (pipeline, factor) in [("cfg", 1.0), ("son", factor * noise), ("node", 1.1)] {
                let mut add = |metric: &str, phase: &str, function: &str, value: f64| {
                    let [program, pipeline, metric, phase, function] =
                        [program, pipeline, metric, phase, function].map(String::from);
                    let language = if program == "zlib" { Language::Js } else { Language::Wasm };
                    let value = Some(value);
                    rows.push(Sample {
                        program,
                        language,
                        pipeline,
                        repetition,
                        function,
                        phase,
                        metric,
                        value,
                        ..Sample::default()
                    });
                };
                let time = 1e3 * microseconds * factor;
                add("run_time", "run", "", 1e6 / factor);
                if pipeline != "node" {
                    for (phase, share) in [("total", 1.0), ("build", 0.25), ("allocate", 0.75)] {
                        add("compile_time", phase, "", time * share);
                    }
                    for (function, size) in [("0 small", 20.0), (&*format!("1 {HOSTILE}"), 3000.0)] {
                        add("compile_time", "total", function, time * size / 3020.0);
                        add("bytecode_ops", "total", function, size);
                    }
                }
            }
        }
    }
    let lab = Lab::with_programs("", &[]);
    lab.write("out/samples.csv", [samples_header().into_bytes(), encode_samples(&rows)].concat());
    lab
}

const REDRAW: &str = "report out --config paper.toml";

/// The chosen columns of each row of a CSV file in which no cell has a comma.
fn columns(lab: &Lab, file: &str, chosen: &[usize]) -> Vec<String> {
    let cells = |line: &str| chosen.iter().map(|&n| line.split(',').nth(n).unwrap()).collect::<Vec<_>>().join("|");
    lab.read(file).lines().skip(1).map(cells).collect()
}

#[test]
fn each_kind_has_the_values_that_were_chosen() {
    let lab = with_samples();
    let kinds = ["ratios", "values", "means", "phases", "trade-off", "by-size"];
    let tables = kinds.map(|kind| {
        ["figure", "table"].map(|form| format!("[{form}.{kind}]\nkind = '{kind}'\nprograms = ['sql*', 'lua']\n"))
    });
    let chosen = "[figure.chosen]\nprograms = ['zlib', 'lua', 'sqlite-O?']\npipelines = 'cfg'\nbaseline = 'son'\nmetrics = 'run'\n\
                  order = 'descending'\nwidth = '5in'\nlabels = { lua = 'Lua', son = 'Sea', js = 'Scripts', geomean = 'all' }\n";
    lab.write("paper.toml", format!("\u{feff}{}{chosen}", tables.concat().concat()).replace('\n', "\r\n"));
    lab.run(REDRAW).exits(0);

    let values = |kind: &str, chosen: &[usize]| columns(&lab, &format!("out/figures/{kind}.csv"), chosen);
    assert_eq!(values("ratios", &[1, 4, 7]), ["sqlite-O0|0.5|1", "lua|2|1", "sqlite-O2|8|1", "geometric mean|2|3"]);
    assert_eq!(values("values", &[1, 2, 4])[..2], ["lua|cfg|900000", "lua|son|1800000"]);
    assert_eq!(values("means", &[1, 2, 4]), ["node|run time|0.909091", "son|total compile time|2", "son|run time|0.5"]);
    assert_eq!(values("phases", &[1, 2])[..3], ["build|cfg", "build|son", "allocate|cfg"]);
    assert_eq!(values("phases", &[4])[2], "0.75");
    assert_eq!(values("trade-off", &[1, 8, 4]), ["node||0.909091", "son|2|0.5", "cfg|1|1"]);
    assert_eq!(values("by-size", &[1, 3, 8, 4])[..3], ["||20|2", "||3000|2", "small #0|sqlite-O0|20|0.5"]);
    assert_eq!(
        values("chosen", &[0, 1, 2, 4]),
        [
            "Wasm|sqlite-O2|cfg / Sea|8",
            "Wasm|Lua|cfg / Sea|2",
            "Wasm|sqlite-O0|cfg / Sea|0.5",
            "Wasm|all|cfg / Sea|2",
            "Scripts|zlib|cfg / Sea|1.25"
        ]
    );
    assert!(lab.read("out/figures/chosen.svg").starts_with("<svg width=\"360pt\""));
    for kind in kinds {
        assert!(std::fs::read(lab.path(&format!("out/figures/{kind}.pdf"))).unwrap().starts_with(b"%PDF"));
        assert!(lab.read(&format!("out/tables/{kind}.tex")).contains("\\midrule"));
        assert!(lab.read("out/report.html").contains(&format!("id=\"table-{kind}\"")));
    }
    assert_eq!(lab.read("out/tables/ratios.csv"), lab.read("out/figures/ratios.csv"));
    assert!(lab.read("out/tables/ratios.md").contains("| lua | 2.00 [1.9"));
    assert!(lab.read("out/tables/by-size.md").contains("| 1000 to 9999 | 2.00 ["));
}

#[test]
fn a_label_stays_text() {
    let lab = with_samples();
    let keys = format!(
        "programs = 'lua'\npipelines = 'son'\ncaption = '{HOSTILE}'\nlabels.lua = '{HOSTILE}'\nwidth = '900pt'"
    );
    lab.write("paper.toml", format!("[figure.headline]\n{keys}\n[table.t]\n{keys}"));
    lab.run(REDRAW).exits(0);
    assert!(lab.read("out/figures/headline.svg").contains("=&lt;/script&gt;&lt;img src=x"));
    assert!(lab.read("out/figures/headline.csv").contains(",\"'=</script>"));
    assert!(lab.read("out/tables/t.tex").contains(r"\textgreater{}\&\textbackslash{}input\{x\}\%-{}- & 2.00"));
    assert!(lab.read("out/tables/t.tex").contains(r"\begin{tabular*}{900pt}"));
    assert!(lab.read("out/tables/t.md").contains(r"| =\</script\>"));
    let page = lab.read("out/report.html");
    assert!(!page.contains("<img") && page.matches("</script").count() == 1);
    assert_eq!(page.matches("id=\"figure-headline\"").count(), 1);
}

#[test]
fn a_mistake_gives_its_line_and_the_nearest_name_and_writes_nothing() {
    let lab = with_samples();
    for (keys, message) in [
        ("progams = 'lua'", "paper.toml:2: unknown key `progams`; did you mean `programs`?"),
        ("kind = 'tradeoff'", ":2: unknown value `tradeoff`; did you mean `trade-off`?"),
        ("order = 'decending'", ":2: unknown value `decending`; did you mean `descending`?"),
        ("programs = [\n'lua',\n'sqlte*']", "paper.toml:4: unknown program `sqlte*`; did you mean `sqlite-O0`?"),
        ("programs = '[lua'", ":2: unknown program `[lua`; did you mean `lua`?"),
        ("programs = []", ":2: this list is empty"),
        ("pipelines = 'sun'", ":2: unknown pipeline `sun`; did you mean `son`?"),
        ("pipelines = 'son / cgf'", ":2: unknown pipeline `cgf`; did you mean `cfg`?"),
        ("pipelines = 'cfg'", ":2: `cfg` is the baseline, and there is no other"),
        ("pipelines = 'node'", ":1: `a` has nothing to show: the samples have no values of compile_time"),
        ("baseline = 'nod'", ":2: unknown pipeline `nod`; did you mean `node`?"),
        ("metrics = 'runtime'", ":2: unknown metric `runtime`; did you mean `run_time`?"),
        ("metrics = 'spills'", ":2: this run did not measure `spills`; it has compile_time"),
        ("metrics = 'compile_time/biuld'", ":2: unknown phase `biuld`; did you mean `build`?"),
        ("languages = 'wasn'", ":2: unknown language `wasn`; did you mean `wasm`?"),
        ("programs = 'lua'\nlanguages = 'js'", ":3: unknown language among these programs `js`"),
        ("[figure.a.labels]\nson = 'Sea'\nzlip = 'Z'", ":4: unknown name to label `zlip`; did you mean `zlib`?"),
        ("width = '240px'", ":2: `width` is a length from 150pt to 1000pt"),
        ("width = 'nanpt'", ":2: `width` is a length"),
        ("kind = 'trade-off'\nmetrics = 'run'", ":3: this kind takes 2 metrics"),
        ("kind = 'by-size'\nmetrics = 'run'", ":1: `a` has nothing to show"),
        ("kind = 'by-size'\norder = 'name'", ":1: `a` has no rows for `order` to sort"),
        ("kind = 'values'\nmetrics = ['run', 'bytecode_ops']", ":3: metrics of different units"),
        (
            "kind = 'values'\nmetrics = ['run', 'compile', 'compile/build', 'compile/allocate']",
            ":1: this figure would have 9 series",
        ),
        ("[figure.'../b']", ":2: `../b` cannot name files"),
        ("[table.numbers]", ":2: the report uses the name `numbers`"),
    ] {
        lab.write("paper.toml", format!("[figure.a]\n{keys}"));
        let outcome = lab.run(REDRAW).exits(2).says(message);
        assert_eq!(outcome.text.lines().count(), 1, "{}", outcome.text);
        assert_eq!(std::fs::read_dir(lab.path("out")).unwrap().count(), 1, "{keys}");
    }
}

#[test]
fn a_run_checks_names_first_and_never_measures_again_for_a_figure() {
    let settings =
        |table: &str| format!("repetitions = 1\nmetrics = 'run'\ntiming = 'sequential'\n{table}\nmetrics = 'run'");
    let lab = Lab::with_programs(&settings("[table.one]\nprograms = 'b'"), &[("a", HELLO)]);
    lab.run("config.toml").exits(2).says("config.toml:6: unknown program `b`; did you mean `a`?");
    assert!(!lab.path("out").exists());
    let tables =
        |folder: &str| ["one", "two", "paper"].map(|name| lab.path(&format!("{folder}/tables/{name}.tex")).exists());

    lab.configure(&settings("[table.one]"), "files = ['a.wat']");
    lab.measure().exits(0);
    let samples = lab.read("out/samples.csv");
    lab.configure(&settings("[table.two]"), "files = ['a.wat']");
    lab.measure().exits(0);
    assert_eq!(lab.read("out/samples.csv"), samples);
    lab.run("merge all out").exits(0);
    assert_eq!(tables("all"), [false, true, false]);

    lab.write("paper.toml", "[table.paper]\nmetrics = 'run'");
    lab.run("report all --config paper.toml").exits(0);
    lab.run("report all").exits(0);
    assert_eq!(tables("all"), [false, true, true]);
    lab.write("paper.toml", "");
    lab.run("report all --config paper.toml").exits(0).says("warning: paper.toml has no [figure.NAME]");
    assert_eq!(tables("all"), [false, true, false]);
}

#[test]
fn a_variant_is_explained_without_being_asked_and_a_figure_without_data_loses_no_report() {
    let settings = "pipelines = ['son', 'plain']\nrepetitions = 1\nmetrics = 'run'\ntiming = 'sequential'\n\
                    [pipeline.plain]\nbase = 'son'\nstrength_reduction = false\n[figure.f]\nmetrics = 'compile'";
    let lab = Lab::with_programs(
        settings,
        &[("a", "(i32.store (i32.const 64) (i32.div_u (i32.load (i32.const 0)) (i32.const 7)))")],
    );
    lab.run("config.toml")
        .exits(2)
        .says("With plain in place of son (it sets strength_reduction = false):")
        .says("DivideByConstant no longer fires (once on son, in 1 of 1 program)")
        .says("The code changed size in 1 of 4 functions")
        .says("error: config.toml:10: this run did not measure `compile_time`");
    assert!(lab.path("out/report.html").exists());
}
