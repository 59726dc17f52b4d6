//! Writes a synthetic result folder of over a million samples, on which to time `experiment report`.

#[allow(dead_code, reason = "the rest serves the tests")]
#[path = "../tests/report/synthetic.rs"]
mod synthetic;

use std::path::PathBuf;

use shoreline_report::format::{Language, Role};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the folder to write")?);
    std::fs::create_dir(&folder)?;
    let program = |number: usize| {
        let language = if number % 5 == 4 { Language::Js } else { Language::Wasm };
        (format!("program-{number}"), language, if number % 3 == 2 { Role::HeldOut } else { Role::Benchmark })
    };
    let plan = synthetic::Plan {
        programs: (0..200).map(program).collect(),
        repetitions: 20,
        functions: 12,
        whole: true,
        seed: 1,
    };
    let study = plan.measure();
    study.write(&folder);
    println!("wrote {} samples", study.samples.len());
    Ok(())
}
