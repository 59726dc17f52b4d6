//! Mistakes in a config, and the forms that a right one may take.

use std::collections::BTreeSet;

use crate::lab::{Lab, values};

#[test]
fn a_mistake_gives_its_line_and_the_nearest_name() {
    let cases = [
        ("repetitons = 3", "config.toml:2: unknown key `repetitons`; did you mean `repetitions`?"),
        (
            "pipelines = [\n\"son\",\n\"cfg-turboshat\"]",
            ":4: unknown pipeline `cfg-turboshat`; did you mean `cfg-turboshaft`?",
        ),
        ("metrics = \"compiel\"", ":2: unknown metric `compiel`; did you mean `compile`?"),
        ("[pipeline.x]\nbase = \"son\"\nhoits = false", ":4: unknown switch `hoits`; did you mean `hoist`?"),
        ("[pipeline.x]\nbase = \"son\"\nlayout = \"wde\"", ":4: unknown value `wde`; did you mean `wide`?"),
        (
            "[pipeline.x]\nbase = \"son\"\nbuiltin.Math.sqr = false",
            ":4: unknown switch `builtin.Math.sqr`; did you mean `builtin.Math.sqrt`?",
        ),
        (
            "[pipeline.x]\nbase = \"son\"\npasses = [\"dead-cod\"]",
            ":4: unknown pass `dead-cod`; did you mean `dead-code`?",
        ),
        (
            "[pipeline.x]\nbase = \"cfg\"\npasses = [\"lower\", \"phi-untagging\"]",
            ":4: `phi-untagging` cannot come after",
        ),
        ("[pipeline.x]\nbase = \"cfg\"\npasses = []\ndead_code = true", ":2: `dead_code` is set to true, but"),
        ("[pipeline.x]\nbase = \"son\"\nunroll_factor = [2, 17]", ":4: `unroll_factor` must be from 1 to 16"),
        ("[pipeline.x]\nbase = \"son\"\nunroll_budget = []", ":4: `unroll_budget` must be from 0"),
        ("[pipeline.x]\nbase = \"son\"\nhoist = [true, false]", ":4: `hoist` takes one value"),
        (
            "[pipeline.x]\nbase = \"son\"\nthreads = [1,2,3,4,5]\nunroll_factor = [1,2,3,4]\npeel_budget = [1,2,3,4]",
            ":2: `x` sweeps 80 pipelines; the limit is 64",
        ),
        ("ablate = \"son\"\nablate_switches = \"unroll_budget\"", ":3: `unroll_budget` has no values to flip"),
        ("[pipeline.x]\nbase = \"sun\"", ":3: unknown pipeline `sun`; did you mean `son`?"),
        ("[pipeline.x]\nhoist = false", ":2: `x` needs a base"),
        ("[pipeline.x]\nbase = \"y\"\n[pipeline.y]\nbase = \"x\"", "is defined in terms of itself"),
        ("[pipeline.son]\nbase = \"cfg\"", ":2: `son` is built in"),
        ("[[corpus]]\nfile = [\"a.wat\"]", ":3: unknown key `file`; did you mean `files`?"),
        ("[[corpus]]\nbuiltin = \"kernel\"", ":2: unknown built-in corpus `kernel`; did you mean `kernels`?"),
        ("[[corpus]]\nfiles = [\"nowhere/*.wasm\"]", ":2: no file matches `"),
        ("[cache]\nsource = \"valgrind\"", ":3: unknown value `valgrind`; did you mean `callgrind`?"),
        ("[cache]\nl1d = \"48KiB\"", "the number of sets must be a power of two"),
        ("[cache]\nprefetch = true\nll = \"1MiB\"", "`prefetch` simulates only the first-level data cache"),
        ("repetitions = 2\nsequential_repetitions = 3", ":3: `sequential_repetitions` must be from 0 to 2"),
        ("[cache]\nl1d = \"32kB\"", ":3: \"32kB\" is not a size"),
        ("[cache]\nonly = \"c*\"", ":3: no program of this file is named `c*`"),
        ("repetitions = 0", ":2: `repetitions` must be from 1 to"),
        ("timing = \"pared\"", ":2: unknown value `pared`; did you mean `paired`?"),
        ("precision = 1", ":2: `precision` is a share"),
        ("max_repetitions = 20", ":2: `max_repetitions` limits the search for `precision`"),
        ("precision = 0.01\nmax_repetitions = 3\nrepetitions = 5", ":4: `repetitions` cannot exceed"),
        ("block_time = -1", ":2: `block_time` must be from"),
        ("timeout = nan", ":2: `timeout` must be from"),
        ("pipelines = []", ":2: this list is empty"),
        ("baseline = \"hybrid\"", ":2: unknown measured pipeline `hybrid`"),
        ("ablate = \"cranelift\"", ":2: `cranelift` is a peer"),
        ("include = \"gone.toml\"", ":2: gone.toml: No such file"),
        ("pipelines = [“son”]", ":2: TOML needs straight quotes"),
        ("pipelines = \"interpreter\"", "none of these metrics applies"),
    ];
    for (settings, message) in cases {
        let lab = Lab::new(settings);
        let outcome = lab.measure().exits(2).says(message);
        assert_eq!(outcome.text.lines().count(), 1, "{}", outcome.text);
        assert!(!lab.path("out").exists());
    }
}

#[test]
fn a_config_saved_by_windows_is_the_same_config() {
    let lab = Lab::new("metrics = \"size\"");
    lab.measure().exits(0);
    let text = lab.read("config.toml").replace('\n', "\r\n");
    lab.write("config.toml", format!("\u{feff}{text}"));
    lab.measure().exits(0).says("Resuming: 4 of 4");
    lab.write("config.toml", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    lab.measure().exits(2).says("save it as UTF-8");
}

#[test]
fn included_files_share_their_measurements() {
    let lab = Lab::new("");
    let section = |pipelines: &str, repetitions: u32, file: &str| {
        format!(
            "pipelines = {pipelines}\nmetrics = \"run\"\nrepetitions = {repetitions}\n[[corpus]]\nfiles = [\"../{file}\"]"
        )
    };
    lab.write("parts/one.toml", section("[\"son\", \"cfg\"]", 2, "*.wat"));
    lab.write("parts/two.toml", section("[\"son\", \"hybrid\"]", 3, "a.wat"));
    lab.write("config.toml", "include = [\"parts/one.toml\", \"parts/two.toml\", \"config.toml\"]");
    lab.measure().exits(0);
    let rows = lab.rows("out");
    let runs = ["son", "cfg", "cfg~again", "hybrid"].map(|pipeline| values(&rows, pipeline, "run_time", "run").len());
    assert_eq!(runs, [3 + 2, 2 + 2, 2 + 2, 3]);
}

#[test]
fn one_line_flips_each_switch_that_the_pipeline_heeds() {
    let lab = Lab::with_programs("ablate = \"cfg\"\nmetrics = \"size\"", &[("a", "")]);
    lab.measure().exits(0);
    let measured: BTreeSet<String> = lab.rows("out").into_iter().map(|row| row.pipeline).collect();
    for (pipeline, expected) in [
        ("cfg", true),
        ("cfg:hoist=false", true),
        ("cfg:tier=mid", true),
        ("cfg:phases=v8", false),
        ("cfg:layout=wide", false),
        ("cfg:phi_untagging=false", false),
        ("son", false),
    ] {
        assert_eq!(measured.contains(pipeline), expected, "{pipeline}");
    }
    let pipelines = lab.manifest("out").pipelines;
    // The mid tier also has a list of passes of its own.
    for ablation in pipelines.iter().filter(|pipeline| pipeline.base.is_some() && pipeline.name != "cfg:tier=mid") {
        let flipped = ablation.switches.iter().filter(|(switch, value)| pipelines[0].switches[*switch] != **value);
        assert_eq!(flipped.count(), 1, "{}", ablation.name);
    }
}

#[test]
fn a_list_of_numbers_is_a_sweep_with_a_figure_of_its_own() {
    let lab = Lab::with_programs(
        r#"pipelines = ["son", "line", "grid", "fixed"]
        metrics = "size"
        [pipeline.line]
        base = "son"
        passes = ["dead-code", "constant-propagation", "dead-code"]
        allocator = "regalloc2"
        unroll_factor = [8, 1, 2]
        [pipeline.grid]
        base = "line"
        unroll_budget = [0, 20]
        [pipeline.fixed]
        base = "line"
        unroll_factor = 8"#,
        &[("a", crate::lab::HELLO)],
    );
    lab.run("config.toml").exits(0);
    let (rows, pipelines) = (lab.rows("out"), lab.manifest("out").pipelines);
    let size = |pipeline: &str| values(&rows, pipeline, "code_bytes", "total")[0];
    let [one, two, eight] = [1, 2, 8].map(|factor| size(&format!("line:unroll_factor={factor}")));
    assert!(one < two && two < eight);
    assert_eq!([size("grid:unroll_budget=0:unroll_factor=8"), size("fixed")], [one, eight]);
    assert_eq!(pipelines.iter().filter(|pipeline| pipeline.sweep.is_some()).count(), 3 + 2 * 3);
    assert_eq!(pipelines[1].switches["passes"], "dead-code,constant-propagation,dead-code");
    assert_eq!(pipelines[1].switches["allocator"], "regalloc2");
    assert!(lab.read("out/figures/sweep-1-wasm.svg").contains("20, 8"));
    assert!(lab.read("out/figures/sweep-2-wasm.svg").contains("unroll_factor"));
}

#[test]
fn init_writes_a_valid_config_and_overwrites_nothing() {
    let lab = Lab::new("");
    let before = lab.read("config.toml");
    lab.run("init").exits(2).says("exists");
    assert_eq!(lab.read("config.toml"), before);
    lab.run("init new.toml").exits(0);
    let config = shoreline_experiments::Config::read(&lab.path("new.toml")).unwrap();
    assert_eq!(config.output, lab.path("results/local"));
}
