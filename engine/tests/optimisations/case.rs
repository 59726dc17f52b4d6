//! A case, and the comments in it that begin with `!`:
//!
//! | Comment | Says |
//! |---|---|
//! | `! switch hoist` | The optimisation that the case is about |
//! | `! without peel` | Another that stays off, because it would do the same work |
//! | `! passes lower,dead-code` | The passes that run after the peepholes. By default none on the text of an IR, and else all |
//! | `! Mul in loops: 0, off 1` | How many there are with the switch on, and with it off |
//! | `! DivS: 0` | The same, whatever the switch |
//! | `! DeoptIf: fewer` | There are fewer with the switch on (or `more`) |
//! | `! Phi on cfg: 0, off 2` | A claim about one IR, for a switch that only that one needs |
//! | `! f 3 4 = 7` | WebAssembly: a call and its result. A script throws if its own results are wrong |

use std::fs;
use std::path::PathBuf;

use shoreline::js::{Realm, ScriptOptions};
use shoreline::{DumpFormat, Engine, Options, Pipeline, Store, Value};

use crate::listing::Listing;

/// Scripts call `f` 200 times.
const HOT: u32 = 50;

pub struct Claim {
    pub text: String,
    /// What is counted: see [`Listing::count`].
    subject: String,
    expected: String,
}

impl Claim {
    /// What is counted on `ir`, unless the claim is about the other.
    pub fn subject_on(&self, ir: &str) -> Option<&str> {
        self.subject.split_once(" on ").map_or(Some(&self.subject), |(subject, only)| (only == ir).then_some(subject))
    }

    /// Whether the counts with the switch on and off are as claimed.
    pub fn accepts(&self, (on, off): (usize, usize)) -> bool {
        match self.expected.as_str() {
            "fewer" => on < off,
            "more" => on > off,
            counts if on == off => counts == on.to_string(),
            counts => counts == format!("{on}, off {off}"),
        }
    }
}

pub struct Case {
    pub path: PathBuf,
    source: String,
    pub switch: Option<String>,
    without: Vec<String>,
    pub passes: String,
    pub claims: Vec<Claim>,
    calls: Vec<(Vec<Value>, Value)>,
}

impl Case {
    pub fn read(path: PathBuf) -> Case {
        let source: String = fs::read_to_string(&path).unwrap();
        let mut case: Case = Case {
            path,
            source: source.clone(),
            switch: None,
            without: Vec::new(),
            passes: String::new(),
            claims: Vec::new(),
            calls: Vec::new(),
        };
        let integer = |text: &str| Value::I32(text.parse().unwrap());
        for line in source.lines().filter_map(|line| line.strip_prefix(";; ! ").or(line.strip_prefix("// ! "))) {
            match line.split(' ').collect::<Vec<&str>>()[..] {
                ["switch", name] => case.switch = Some(name.into()),
                ["without", name] => case.without.push(name.into()),
                ["passes", list] => case.passes = list.into(),
                ["f", ref arguments @ .., "=", result] => {
                    case.calls.push((arguments.iter().copied().map(integer).collect(), integer(result)));
                }
                _ => {
                    let (subject, expected) = line.split_once(": ").expect("a claim has a colon");
                    case.claims.push(Claim { text: line.into(), subject: subject.into(), expected: expected.into() });
                }
            }
        }
        assert!(
            !case.claims.is_empty() && case.is("wat") != case.calls.is_empty(),
            "{} checks too little",
            case.name()
        );
        case
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap().to_string_lossy().into()
    }

    fn is(&self, extension: &str) -> bool {
        self.path.extension().unwrap() == extension
    }

    /// Runs the case on one IR, with its switch on or off, and returns what became of `f`.
    pub fn compile(&self, ir: &str, is_on: bool) -> Listing {
        let off: Option<(&str, &str)> = self.switch.as_deref().filter(|_| !is_on).map(|name| (name, "false"));
        self.compile_with(ir, off.as_slice())
    }

    /// The same, with these switches and values.
    pub fn compile_with(&self, ir: &str, changes: &[(&str, &str)]) -> Listing {
        let mut pipeline: Pipeline = Pipeline::named(ir).unwrap();
        // It would do part of the work that the other cases ask of the IRs.
        if self.switch.as_deref() != Some("frontend_folding") {
            pipeline.set("frontend_folding", "false").unwrap();
        }
        if self.is("ir") || !self.passes.is_empty() {
            pipeline.set("passes", &self.passes).unwrap();
        }
        for (name, value) in self.without.iter().map(|name| (name.as_str(), "false")).chain(changes.iter().copied()) {
            pipeline.set(name, value).unwrap();
        }
        let context: String = format!("{} on {pipeline}", self.name());
        let engine: Engine = Engine::new(pipeline, Options::new().threads(1).verify(true)).unwrap();
        if self.is("ir") {
            let output = engine.optimise_text(&self.text_of(ir));
            return Listing::from_ir(&output.unwrap_or_else(|error| panic!("{context}: {error}")));
        }
        let dump = if self.is("js") { self.run_script(&engine) } else { self.run_module(&engine, &context) };
        Listing::from_dump(&dump.unwrap_or_else(|error| panic!("{context}: {error}")))
    }

    /// The part under the title `== son` or `== cfg`, on the same lines as in the file.
    fn text_of(&self, ir: &str) -> String {
        let (before, rest) = self.source.split_once(&format!("== {ir}\n")).unwrap();
        "\n".repeat(before.lines().count() + 1) + rest.split("\n== ").next().unwrap()
    }

    fn run_module(&self, engine: &Engine, context: &str) -> Result<String, shoreline::Error> {
        let module = engine.compile(self.source.as_bytes())?;
        for (arguments, result) in &self.calls {
            let mut store: Store = Store::new();
            let instance = store.instantiate(&module)?;
            assert_eq!(store.invoke(instance, "f", arguments)?, [*result], "{context}, given {arguments:?}");
        }
        engine.dump(self.source.as_bytes(), Some("f"), DumpFormat::Text)
    }

    fn run_script(&self, engine: &Engine) -> Result<String, shoreline::Error> {
        let mut realm: Realm = Realm::new(engine, ScriptOptions::new().tier_up_after(HOT).record(true))?;
        realm.evaluate(include_str!("prelude.js"), "prelude.js")?;
        realm.evaluate(&self.source, &self.name())?;
        engine.dump_recording(&realm.recording(), Some("f"), DumpFormat::Text)
    }
}
