//! Samples are never lost, doubled, mixed or destroyed.

use std::io::Write;
use std::os::unix::process::CommandExt;

use crate::lab::{ENDLESS, Lab, MEASURE, finish, module, wait_for, worker_of};

const SETTINGS: &str = "repetitions = 5\niterations = 1\nblock_time = 0";

fn assert_same_as_an_undisturbed_run(lab: &Lab) {
    lab.run("config.toml --shard 1/1 --output undisturbed").exits(0);
    assert_eq!(lab.keys("out"), lab.keys("undisturbed"));
    assert!(!lab.path("out.old-1").exists());
}

#[test]
fn a_run_that_is_killed_again_and_again_resumes() {
    let lab = Lab::new(SETTINGS);
    let mut kept = String::new();
    for _ in 0..3 {
        let mut run = lab.spawn();
        let grown = || lab.read("out/samples.csv").len() > kept.len();
        wait_for(|| (grown() || run.0.try_wait().unwrap().is_some()).then_some(()));
        drop(run);
        kept = lab.read("out/samples.csv");
    }
    lab.measure().exits(0).says("Resuming");
    // The kill may have torn the last block, which is then measured again.
    let last_block = kept.len().saturating_sub(20_000).max(kept.find('\n').unwrap());
    assert!(lab.read("out/samples.csv").starts_with(&kept[..last_block]));
    assert_same_as_an_undisturbed_run(&lab);
}

#[test]
fn a_run_that_finds_no_room_resumes() {
    let lab = Lab::new(SETTINGS);
    lab.run("config.toml --shard 1/1 --output sized").exits(0);
    let room = (lab.read("sized/samples.csv").len() * 3 / 4) as u64;
    let mut command = lab.command(MEASURE);
    // SAFETY: between fork and exec the closure makes one system call.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: room, rlim_max: room });
            Ok(())
        });
    }
    finish(&mut command).exits(2).says("samples.csv: File too large").says("the same command resumes");
    let kept = lab.read("out/samples.csv");
    assert!(!lab.rows("out").is_empty());
    lab.measure().exits(0).says("Resuming");
    assert!(lab.read("out/samples.csv").starts_with(&kept));
    assert_same_as_an_undisturbed_run(&lab);
}

#[test]
fn after_any_change_the_old_folder_is_moved_aside_whole() {
    let lab = Lab::new("metrics = \"size\"");
    lab.measure().exits(0);
    let edit_manifest = || {
        let mut manifest = lab.manifest("out");
        manifest.binary_sha256 = "another".to_owned();
        manifest.write(&lab.path("out")).unwrap();
    };
    let changes: [(&str, &dyn Fn()); 4] = [
        ("the config changed", &|| lab.configure("metrics = \"size\"\nseed = 2", "files = [\"*.wat\"]")),
        ("the corpus changed", &|| lab.write("a.wat", module(""))),
        ("the binary changed", &edit_manifest),
        ("changed by another program", &|| {
            lab.write("out/samples.csv", lab.read("out/samples.csv").replace('\n', "\r\n"))
        }),
    ];
    for (number, (reason, change)) in (1..).zip(changes) {
        change();
        let old = lab.read("out/samples.csv");
        lab.measure().exits(0).says(reason).says(&format!("out.old-{number}"));
        assert_eq!(lab.read(&format!("out.old-{number}/samples.csv")), old);
        assert_eq!(lab.keys("out").len(), old.lines().count() - 1);
    }
}

#[test]
fn a_comment_is_no_change() {
    let lab = Lab::new("metrics = \"size\"");
    lab.measure().exits(0);
    let samples = lab.read("out/samples.csv");
    lab.write("config.toml", format!("# A note.\nseed = 1\n{}", lab.read("config.toml")));
    lab.measure().exits(0).says("Resuming: 4 of 4");
    assert_eq!(lab.read("out/samples.csv"), samples);
}

#[test]
fn a_folder_of_other_files_is_left_alone() {
    for name in ["out/thesis.tex", "out/.journal", "out/manifest.json", "out/samples.csv"] {
        let lab = Lab::new("metrics = \"size\"");
        lab.write(name, "years of work");
        lab.measure().exits(2).says("not results");
        assert_eq!((std::fs::read_dir(lab.path("out")).unwrap().count(), &*lab.read(name)), (1, "years of work"));
    }
}

#[test]
fn compressed_samples_are_still_the_run_s_own() {
    let compress = |lab: &Lab| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(lab.read("out/samples.csv").as_bytes()).unwrap();
        lab.write("out/samples.csv.gz", encoder.finish().unwrap());
        std::fs::remove_file(lab.path("out/samples.csv")).unwrap();
    };
    let finished = Lab::new("metrics = \"size\"");
    finished.measure().exits(0);
    compress(&finished);
    finished.measure().exits(0).says("Resuming: 4 of 4");
    assert!(!finished.path("out/samples.csv").exists());

    let unfinished = Lab::new(SETTINGS);
    let run = unfinished.spawn();
    wait_for(|| (unfinished.read("out/samples.csv").lines().count() > 10).then_some(()));
    drop(run);
    compress(&unfinished);
    unfinished.measure().exits(0).says("Resuming");
    assert!(!unfinished.path("out/samples.csv.gz").exists());
    assert_same_as_an_undisturbed_run(&unfinished);
}

#[test]
fn two_runs_cannot_write_one_folder() {
    let lab = Lab::with_programs("metrics = \"run\"", &[("spins", ENDLESS)]);
    let first = lab.spawn();
    worker_of(&first);
    lab.configure("metrics = \"size\"", "files = [\"*.wat\"]");
    lab.measure().exits(2).says("another run is writing");
    lab.run("report out").exits(2).says("another run is writing");
    assert!(!lab.path("out.old-1").exists());
}
