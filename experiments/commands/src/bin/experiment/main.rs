//! `experiment`: measures pipelines on programs, and reports the comparison.

use std::process::ExitCode;

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod commands;

/// The command itself could not go on. Status 1 is for failed measurements and for claims that do not reproduce.
const CANNOT_GO_ON: u8 = 2;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    let outcome = commands::execute();
    #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
    let outcome = Err("`experiment` runs only on Linux on x86-64");
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(CANNOT_GO_ON)
    })
}
