//! A folder with small programs in which to run `experiment`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use shoreline_report::format::{Manifest, Sample, read_samples};
use tempfile::TempDir;

/// A WASI command whose `_start` is `body`. Memory holds a vector for `$write` and `$read`, over the bytes `hello`.
pub fn module(body: &str) -> String {
    format!(
        r#"(module
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "bench" "start" (func $start))
  (import "bench" "end" (func $end))
  (memory (export "memory") 64)
  (data (i32.const 0) "\10\00\00\00\05\00\00\00") (data (i32.const 16) "hello")
  (func $write (drop (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
  (func $read (drop (call $fd_read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8))))
  (func $touch_lines (param $n i32)
    (loop $again
      (i32.store offset=4096 (i32.shl (local.get $n) (i32.const 6)) (local.get $n))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
  (func (export "_start") {body}))"#
    )
}

pub const HELLO: &str = "(call $touch_lines (i32.const 1000)) (call $write)";
pub const ENDLESS: &str = "(loop $again (br $again))";

pub struct Lab(TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    /// Both output streams.
    pub text: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "expected {words:?} in:\n{}", self.text);
        self
    }
}

/// A run in the background, which does not outlive its test.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

impl Lab {
    /// `settings` on the programs `a` and `b`, with results in `out`.
    pub fn new(settings: &str) -> Self {
        Self::with_programs(settings, &[("a", HELLO), ("b", HELLO)])
    }

    pub fn with_programs(settings: &str, programs: &[(&str, &str)]) -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        programs.iter().for_each(|(name, body)| lab.write(&format!("{name}.wat"), module(body)));
        lab.configure(settings, "files = [\"*.wat\"]");
        lab
    }

    pub fn configure(&self, settings: &str, entry: &str) {
        self.write("config.toml", format!("output = \"out\"\n{settings}\n[[corpus]]\n{entry}\n"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `arguments` are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_experiment"));
        command.args(arguments.split(' ')).current_dir(self.0.path()).env("SHORELINE_CACHE", self.path("cache"));
        command.env("TMPDIR", self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        finish(&mut self.command(arguments))
    }

    /// Measures into `out`. Being the only shard spares the test the figures.
    pub fn measure(&self) -> Outcome {
        self.run(MEASURE)
    }

    pub fn spawn(&self) -> Background {
        Background(self.command(MEASURE).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn rows(&self, folder: &str) -> Vec<Sample> {
        let mut rows = Vec::new();
        read_samples(&self.path(folder).join("samples.csv"), |row| rows.push(row.clone())).unwrap();
        rows
    }

    pub fn manifest(&self, folder: &str) -> Manifest {
        Manifest::read(&self.path(folder)).unwrap()
    }

    /// What each row is a measurement of. No two rows may be of the same.
    pub fn keys(&self, folder: &str) -> BTreeSet<String> {
        let rows = self.rows(folder);
        let key = |row: &Sample| format!("{:?}", Sample { value: None, ..row.clone() });
        let keys: BTreeSet<String> = rows.iter().map(key).collect();
        assert_eq!(keys.len(), rows.len(), "a sample is doubled");
        keys
    }
}

pub const MEASURE: &str = "config.toml --shard 1/1 --output out";

pub fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    Outcome { code: output.status.code(), text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap() }
}

/// The values of the whole-program rows that match.
pub fn values(rows: &[Sample], pipeline: &str, metric: &str, phase: &str) -> Vec<f64> {
    let matches =
        |row: &&Sample| [&row.pipeline, &row.metric, &row.phase, &row.function] == [pipeline, metric, phase, ""];
    rows.iter().filter(matches).filter_map(|row| row.value).collect()
}

pub fn wait_for<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// The state and the parent of a process.
pub fn process(pid: u32) -> Option<(String, u32)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
}

/// The process that is measuring for `run`.
pub fn worker_of(run: &Background) -> u32 {
    let is_worker = |&pid: &u32| {
        process(pid).is_some_and(|(_, parent)| parent == run.0.id())
            && fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|line| line.contains("measure-child"))
    };
    let pids = || fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    wait_for(|| pids().find(is_worker))
}
