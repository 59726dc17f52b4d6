//! Simulated caches: starting Callgrind, steering it from inside, and reading its dump.

mod client;
mod dump;

use std::path::Path;
use std::process::Command;

pub use client::{Markers, RunWindow};
pub use dump::rows;

use crate::config::Geometry;
use crate::group::Group;

/// Runs `executable` at little cost until it asks for simulation, and writes one `dump` when it exits.
pub fn command(geometry: Geometry, group: Group, dump: &Path, executable: &Path) -> Command {
    let mut command = Command::new("valgrind");
    // The user's own options would change what is counted.
    command.args(["--command-line-only=yes", "--tool=callgrind", "--quiet", "--vgdb=no", "--cache-sim=yes"]);
    command.args(["--instr-atstart=no", "--dump-line=no", "--compress-strings=no", "--read-inline-info=no"]);
    command.args(geometry.callgrind_flags());
    if group == Group::RunCache {
        // Generated code traps by faulting, and the handler needs the exact registers.
        command.arg("--px-default=allregs-at-each-insn");
    }
    // `%` starts a substitution in this option, so the path goes through one.
    command.arg("--callgrind-out-file=%q{SHORELINE_DUMP}").env("SHORELINE_DUMP", dump).arg(executable);
    command
}
