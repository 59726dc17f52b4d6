//! Simulated caches: starting Callgrind, steering it from inside, and reading its dump.

mod client;
mod dump;

use std::path::Path;
use std::process::Command;

pub use client::{Markers, RunWindow};
pub use dump::rows;

use crate::config::Geometry;
use crate::group::Group;

/// Callgrind counts `rep movsb` and `rep stosb` as an instruction for each byte, so that whether one `realloc` moves its
/// block would show in a whole stage. Under these thresholds the C library copies and fills with vectors.
const NO_STRING_INSTRUCTIONS: &str =
    "glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff";

/// Runs `executable` at little cost until it asks for simulation, and writes one `dump` when it exits.
pub fn command(geometry: Geometry, group: Group, dump: &Path, executable: &Path) -> Command {
    let mut command = Command::new("valgrind");
    // The user's own options would change what is counted.
    command.args(["--command-line-only=yes", "--tool=callgrind", "--quiet", "--vgdb=no", "--cache-sim=yes"]);
    command.args(["--instr-atstart=no", "--dump-line=no", "--compress-strings=no", "--read-inline-info=no"]);
    command.args(geometry.callgrind_flags());
    command.env("GLIBC_TUNABLES", NO_STRING_INSTRUCTIONS);
    if group == Group::RunCache {
        // Generated code traps by faulting, and the handler needs the exact registers.
        command.arg("--px-default=allregs-at-each-insn");
    }
    // `%` starts a substitution in this option, so the path goes through one.
    command.arg("--callgrind-out-file=%q{SHORELINE_DUMP}").env("SHORELINE_DUMP", dump).arg(executable);
    command
}
