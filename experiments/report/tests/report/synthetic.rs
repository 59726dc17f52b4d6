//! Result folders made from a model whose true ratios are known.

use std::collections::BTreeMap;
use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shoreline_report::format::{
    self, Clock, Language, Manifest, PipelineInfo, ProgramInfo, Role, SAMPLES_FILE, Sample, Switches, metric, phase,
};
use statrs::distribution::{ContinuousCDF, Normal};
use tempfile::TempDir;

pub struct Noise(ChaCha8Rng);

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// A log-normal factor with median 1.
    pub fn factor(&mut self, sigma: f64) -> f64 {
        (sigma * Normal::standard().inverse_cdf(self.0.random_range(1e-9..1.0))).exp()
    }
}

/// Each switch in which the two seas differ: its value in `son`, its value in `son-turbofan`, and what the latter
/// multiplies the model's middle-end time by.
pub const CHOICES: [(&str, &str, &str, f64); 5] = [
    ("visit_order", "definitions", "end-first", 1.3),
    ("layout", "compact", "wide", 1.2),
    ("memory", "split", "chain", 1.1),
    ("block_order", "source", "pressure", 1.0),
    ("casts", "true", "false", 1.05),
];
/// The further cost of the first two choices together.
pub const JOINT_COST: f64 = 1.1;
/// The model's middle-end time of `son` over that of `cfg`.
pub const SEA_COST: f64 = 1.25;

fn switches(ir: &str, v8_choices: &[&str]) -> Switches {
    let choices = CHOICES.iter().map(|&(name, ours, v8, _)| (name, if v8_choices.contains(&name) { v8 } else { ours }));
    choices.chain([("ir", ir), ("clone", "true")]).map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

fn with(mut switches: Switches, name: &str, value: &str) -> Switches {
    switches.insert(name.to_owned(), value.to_owned());
    switches
}

pub struct Study {
    pub manifest: Manifest,
    pub samples: Vec<Sample>,
}

pub struct Plan {
    pub programs: Vec<(String, Language, Role)>,
    pub repetitions: u32,
    pub functions: u32,
    /// Adds the pipelines of the claims and of the factor analysis to `son` and `cfg`.
    pub whole: bool,
    pub seed: u64,
}

impl Plan {
    pub fn wasm(programs: usize) -> Self {
        let programs = (0..programs).map(|n| (format!("program-{n}"), Language::Wasm, Role::Benchmark)).collect();
        Self { programs, repetitions: 5, functions: 0, whole: false, seed: 1 }
    }

    fn manifest(&self) -> Manifest {
        let all = CHOICES.map(|choice| choice.0);
        let presets = BTreeMap::from([
            ("son".to_owned(), switches("sea", &[])),
            ("cfg".to_owned(), switches("cfg", &[])),
            ("son-turbofan".to_owned(), switches("sea", &all)),
            ("cfg-turboshaft".to_owned(), with(switches("cfg", &[]), "clone", "false")),
        ]);
        let mut pipelines = Vec::new();
        let mut add = |name: &str, switches: Switches, base: Option<&str>| {
            pipelines.push(PipelineInfo {
                name: name.to_owned(),
                switches,
                base: base.map(String::from),
                ..Default::default()
            });
        };
        for (name, preset) in [("son", "son"), ("cfg", "cfg"), ("cfg~again", "cfg")] {
            add(name, presets[preset].clone(), None);
        }
        if self.whole {
            // Not called by their presets' names: claims must find them by their switches.
            add("old-sea", presets["son-turbofan"].clone(), None);
            add("new-cfg", presets["cfg-turboshaft"].clone(), None);
            for name in all {
                let others: Vec<_> = all.into_iter().filter(|&other| other != name).collect();
                add(&format!("son+{name}"), switches("sea", &[name]), Some("son"));
                add(&format!("old-sea-{name}"), switches("sea", &others), Some("old-sea"));
            }
            add("son+two", switches("sea", &all[..2]), Some("son"));
            add("son-clone", with(presets["son"].clone(), "clone", "false"), Some("son"));
            add("old-sea-clone", with(presets["son-turbofan"].clone(), "clone", "false"), Some("old-sea"));
        }
        let program = |(name, ..): &(String, _, _)| ProgramInfo { name: name.clone(), ..Default::default() };
        Manifest {
            seed: self.seed,
            presets,
            pipelines,
            programs: self.programs.iter().map(program).collect(),
            ..Manifest::new()
        }
    }

    pub fn measure(&self) -> Study {
        let mut study = Study { manifest: self.manifest(), samples: Vec::new() };
        let mut noise = Noise::new(self.seed);
        for (number, (program, language, role)) in self.programs.iter().enumerate() {
            for repetition in 0..self.repetitions {
                let drift = noise.factor(0.2);
                for PipelineInfo { name, switches, .. } in &study.manifest.pipelines {
                    let (program, pipeline) = (program.clone(), name.clone());
                    let template =
                        Sample { program, language: *language, role: *role, pipeline, repetition, ..Sample::default() };
                    let mut process = Process { template, switches, size: 1.0 + number as f64, rows: Vec::new() };
                    process.times(drift * noise.factor(0.01), drift * noise.factor(0.01));
                    if repetition == 0 {
                        process.counts(self.whole);
                    }
                    format::add_aggregates(&mut process.rows);
                    if ["son", "cfg", "old-sea", "new-cfg"].contains(&name.as_str()) {
                        (0..self.functions).for_each(|function| process.function(function, &mut noise));
                    }
                    study.samples.append(&mut process.rows);
                }
            }
        }
        study
    }
}

struct Process<'a> {
    template: Sample,
    switches: &'a Switches,
    size: f64,
    rows: Vec<Sample>,
}

impl Process<'_> {
    fn add(&mut self, metric: &str, phase: &str, value: f64) -> &mut Sample {
        self.rows.push(Sample {
            metric: metric.into(),
            phase: phase.into(),
            value: Some(value.round()),
            clock: [metric::COMPILE_TIME, metric::RUN_TIME].contains(&metric).then_some(Clock::Processor),
            ..self.template.clone()
        });
        self.rows.last_mut().unwrap()
    }

    fn when(&self, switch: &str, value: &str, factor: f64) -> f64 {
        if self.switches[switch] == value { factor } else { 1.0 }
    }

    fn cost(&self) -> f64 {
        let choices: f64 = CHOICES.iter().map(|&(name, _, v8, cost)| self.when(name, v8, cost)).product();
        self.when("ir", "sea", SEA_COST)
            * choices
            * self.when("layout", "wide", self.when("visit_order", "end-first", JOINT_COST))
    }

    fn times(&mut self, compile_noise: f64, run_noise: f64) {
        let unit = 1e6 * self.size * compile_noise;
        for (phase, share) in
            [(phase::BUILD, 0.3), (phase::LOAD_ELIMINATION, 0.4), (phase::SCHEDULE, 0.2), (phase::HANDOVER, 0.1)]
        {
            self.add(metric::COMPILE_TIME, phase, unit * share * self.cost());
        }
        self.add(metric::COMPILE_TIME, "allocate", unit);
        let without_cloning = self.when("ir", "sea", self.when("clone", "false", 1.1));
        self.add(metric::RUN_TIME, phase::RUN, 1e8 * run_noise * without_cloning);
    }

    fn counts(&mut self, whole: bool) {
        let nodes = 1e4 * self.size;
        self.add(metric::CODE_BYTES, "emit", 4.0 * nodes);
        self.add(metric::VISITS, phase::SIMPLIFY, nodes * self.when("visit_order", "end-first", 5.0));
        self.add(metric::SIM_L1D_MISSES, phase::BUILD, 10.0 * nodes * self.cost().powi(2)).cache = "32KiB".into();
        if whole {
            self.add(metric::SPILLS, "allocate", nodes * self.when("block_order", "pressure", 1.05));
        }
    }

    fn function(&mut self, function: u32, noise: &mut Noise) {
        let first = self.rows.len();
        let size = (10.0 * 3000f64.powf(f64::from(function * 618 % 1000) / 1000.0)).round();
        self.add(metric::COMPILE_TIME, phase::MIDDLE, 200.0 * size * self.cost() * noise.factor(0.2));
        if self.template.repetition == 0 {
            self.add(metric::BYTECODE_OPS, phase::TOTAL, size);
            self.add(metric::WORKING_SET, phase::MIDDLE, 100.0 * size);
        }
        self.rows[first..].iter_mut().for_each(|row| row.function = function.to_string());
    }
}

impl Study {
    pub fn write(&self, folder: &Path) {
        self.manifest.write(folder).unwrap();
        let text = [format::samples_header().into_bytes(), format::encode_samples(&self.samples)].concat();
        std::fs::write(folder.join(SAMPLES_FILE), text).unwrap();
    }

    pub fn folder(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        self.write(folder.path());
        folder
    }

    /// Multiplies the values of `metric` on `pipeline`.
    pub fn scale(&mut self, pipeline: &str, metric: &str, factor: f64) {
        let rows = self.samples.iter_mut().filter(|row| row.pipeline == pipeline && row.metric == metric);
        rows.for_each(|row| row.value = row.value.map(|value| value * factor));
    }
}

pub type Record = BTreeMap<String, String>;

/// The one row of a CSV file that has all of `cells`.
pub fn only_row(path: &Path, cells: &[(&str, &str)]) -> Record {
    let rows = csv::Reader::from_path(path).unwrap().into_deserialize::<Record>().map(Result::unwrap);
    let mut rows: Vec<_> = rows.filter(|row| cells.iter().all(|&(column, cell)| row[column] == cell)).collect();
    assert_eq!(rows.len(), 1, "rows with {cells:?}: {rows:?}");
    rows.remove(0)
}

pub fn number(row: &Record, column: &str) -> f64 {
    row[column].parse().unwrap()
}

pub fn text(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}
