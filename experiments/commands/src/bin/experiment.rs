//! `experiment`: measures pipelines on programs, and reports the comparison.

use std::process::ExitCode;

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[global_allocator]
static ALLOCATOR: shoreline_experiments::CountingAllocator = shoreline_experiments::CountingAllocator;

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn main() -> ExitCode {
    shoreline_experiments::experiment()
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn main() -> ExitCode {
    eprintln!("error: `experiment` runs only on Linux on x86-64");
    ExitCode::from(2)
}
