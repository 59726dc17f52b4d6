mod js;
mod orders;
mod reach;
mod text;
mod walks;
mod wasm;

use std::process::Command;

/// Runs `campaign` and returns what it printed, if the engines always agreed.
fn campaign(arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_campaign"));
    let output = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}
