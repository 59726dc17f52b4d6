//! `shore`: compile, run and inspect one program.

fn main() -> std::process::ExitCode {
    shoreline_shore::shore()
}
