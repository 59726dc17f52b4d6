//! What the registry accepts and refuses. It belongs to the process, so these tests have one of their own.

use shoreline::extend::ir::{Level, MiddleEndInfo, PassInfo, SwitchInfo, Switches};
use shoreline::extend::{self, cfg, sea};
use shoreline::{Engine, Options, Pipeline};

const MODULE: &[u8] = br#"(module (func (export "f") (result i32) i32.const 1))"#;

macro_rules! pass {
    ($name:ident, $info:expr) => {
        /// Asks for as many rewrites as its first parameter says.
        #[derive(Default)]
        struct $name(u32);

        impl sea::Pass for $name {
            const INFO: &PassInfo = &$info;

            fn configure(&mut self, switches: &Switches) {
                self.0 = Self::INFO.parameters.first().map_or(0, |parameter| switches.get(parameter));
            }

            fn has_work(&self, _: &sea::Survey) -> bool {
                true
            }

            fn run<S: sea::Storage>(&mut self, run: &mut sea::Run<'_, S>) -> sea::Outcome {
                run.optimise(|editor, _| (0..self.0).for_each(|_| _ = editor.allow_own()))
            }
        }
    };
}

#[test]
fn a_registered_pass_has_its_switches_phase_and_counts_and_changes_no_named_pipeline() {
    const STEPS: SwitchInfo = SwitchInfo::number("idle_steps", 2, 0..=9, "Rewrites to ask for");
    pass!(Idle, PassInfo { parameters: &[STEPS], ..PassInfo::new("idle", SwitchInfo::pass("idle", "Do nothing")) });
    extend::register_pass(sea::entry::<Idle>()).unwrap();

    let counts = |settings: &[(&str, &str)]| {
        let mut pipeline = Pipeline::default();
        settings.iter().for_each(|(switch, value)| pipeline.set(switch, value).unwrap());
        let module = Engine::new(pipeline, Options::new().counters(true))?.compile(MODULE)?;
        let phases = module.statistics().phases.iter().filter(|row| row.phase.name() == "idle").count();
        let rewrites = module.statistics().rules.iter().find(|rule| rule.0 == "idle").map(|rule| rule.1);
        Ok::<_, shoreline::Error>((phases, rewrites))
    };
    assert_eq!(counts(&[]).unwrap(), (0, None));
    assert_eq!(counts(&[("passes", "idle")]).unwrap(), (1, Some(2)));
    assert_eq!(counts(&[("passes", "idle,idle"), ("idle_steps", "3"), ("layout", "wide")]).unwrap(), (1, Some(6)));
    assert_eq!(counts(&[("passes", "idle"), ("idle", "false")]).unwrap(), (0, None));
    let error = counts(&[("passes", "idle"), ("ir", "cfg")]).unwrap_err().to_string();
    assert_eq!(error, "the middle end `cfg` has no pass `idle`");
}

#[test]
fn a_composition_gives_each_half_its_passes() {
    extend::register_composition("twice", "cfg", "cfg", &["constant-propagation", "lower", "dead-code"]).unwrap();
    let mut pipeline = Pipeline::default();
    pipeline.set("ir", "twice").unwrap();
    extend::register_pipeline("cfg-twice", pipeline).unwrap();
    let engine = Engine::new("cfg-twice".parse().unwrap(), Options::new().verify(true)).unwrap();
    let dump = engine.dump(MODULE, None, shoreline::DumpFormat::Text).unwrap();
    let phases: Vec<&str> =
        dump.lines().filter_map(|line| Some(line.strip_prefix("== ")?.split_once(": ")?.1)).collect();
    let expected = ["build", "constant-propagation", "hand-over", "build", "lower", "dead-code", "hand-over"];
    assert_eq!(phases[1..phases.len() - 1], expected);
}

#[test]
fn a_name_that_is_taken_or_malformed_is_refused_and_leaves_nothing_behind() {
    const OWN: SwitchInfo = SwitchInfo::pass("refused", "");
    const CLASH: SwitchInfo = SwitchInfo::number("threads", 1, 1..=2, "");
    pass!(Again, PassInfo::new("dead-code", OWN));
    pass!(Phase, PassInfo::new("total", OWN));
    pass!(Comma, PassInfo::new("a,b", OWN));
    pass!(Switch, PassInfo::new("refused", SwitchInfo::pass("hoist", "")));
    pass!(
        Key,
        PassInfo { parameters: &[CLASH], levels: Level::Machine..=Level::Machine, ..PassInfo::new("refused", OWN) }
    );
    let outcomes = [
        (extend::register_pass(sea::entry::<Again>()), "`dead-code` cannot name this pass"),
        (extend::register_pass(sea::entry::<Phase>()), "`total` cannot name this pass"),
        (extend::register_pass(sea::entry::<Comma>()), "\"a,b\" cannot name a pass"),
        (extend::register_pass(sea::entry::<Switch>()), "`hoist` cannot name this switch"),
        (extend::register_pass(sea::entry::<Key>()), "`threads` cannot name this switch"),
        (
            extend::register_middle_end(MiddleEndInfo::new("sea", cfg::MIDDLE_END.create)),
            "`sea` cannot name this middle",
        ),
        (extend::register_composition("back", "cfg", "sea", &[]), "`sea` cannot start from a schedule"),
        (extend::register_pipeline("son", Pipeline::default()), "`son` cannot name this pipeline"),
        (extend::register_pipeline("node", Pipeline::default()), "`node` cannot name this pipeline"),
    ];
    for (outcome, expected) in outcomes {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert!(Pipeline::switches().iter().all(|switch| switch.name != "refused"));
    assert!(!Pipeline::default().available_passes().contains(&"refused"));
}

#[test]
fn a_middle_end_that_does_not_know_exceptional_edges_is_never_given_one() {
    extend::register_middle_end(MiddleEndInfo::new("unaware", cfg::MIDDLE_END.create)).unwrap();
    let mut pipeline = Pipeline::named("cfg-noopt").unwrap();
    pipeline.set("ir", "unaware").unwrap();
    let engine = Engine::new(pipeline, Options::new()).unwrap();
    engine.compile(b"(func $f (return_call $f))").unwrap();
    let error = engine.compile(b"(func $f (block (try_table (catch_all 0) (call $f))))").unwrap_err().to_string();
    assert!(error.contains("function 0 catches exceptions, and the middle end `unaware`"), "{error}");
}
