//! The child process. It reads the names of tests, runs each in a new realm, and answers each with one line.

use std::collections::HashMap;
use std::io::{self, Write};

use anyhow::{Result, bail, ensure};
use shoreline::js::{Realm, Script};
use shoreline::{Capture, Engine};

use super::header::Header;
use super::suite::Suite;
use crate::arguments::Test262;

/// The answers. Any other line is the reason for a failure, or with the last of these in front, for a crash.
pub const PASSED: &str = "passed";
pub const SKIPPED: &str = "skipped";
pub const PANICKED: &str = "it crashed: ";

const PRINT: &str = "function print(text) { console.log(text); }";
const COMPLETE: &str = "Test262:AsyncTestComplete";
const LONGEST_REASON: usize = 300;

struct Worker<'w> {
    command: &'w Test262,
    suite: &'w Suite,
    engine: Engine,
    print: Script,
    /// The files of the harness, each parsed once.
    harness: HashMap<String, Script>,
}

fn answer(text: &str) -> io::Result<()> {
    let line: String = text.chars().take(LONGEST_REASON).map(|c| if c.is_control() { ' ' } else { c }).collect();
    writeln!(io::stdout(), "{line}")
}

pub fn serve(command: &Test262, suite: &Suite) -> Result<()> {
    std::panic::set_hook(Box::new(|panic| {
        let _ = answer(&format!("{PANICKED}{panic}"));
        std::process::exit(1);
    }));
    let (engine, print) = (command.compiler.engine(None)?, Script::parse(PRINT, "print")?);
    let mut worker = Worker { command, suite, engine, print, harness: HashMap::new() };
    for name in io::stdin().lines() {
        match worker.test(&name?) {
            Ok(verdict) => answer(verdict)?,
            Err(reason) => answer(&format!("{reason:#}"))?,
        }
    }
    Ok(())
}

impl Worker<'_> {
    fn test(&mut self, name: &str) -> Result<&'static str> {
        let source: String = self.suite.read(name)?;
        let header = Header::of(&source);
        if header.has("module") {
            return Ok(SKIPPED);
        }
        let file: &str = name.rsplit('/').next().unwrap_or(name);
        if !header.has("onlyStrict") {
            self.run(&source, file, &header)?;
        }
        if !header.has("noStrict") && !header.has("raw") {
            // Without a line break, so that errors name the right line.
            self.run(&format!("\"use strict\";{source}"), file, &header).map_err(|error| error.context("strict"))?;
        }
        Ok(PASSED)
    }

    fn run(&mut self, source: &str, file: &str, header: &Header) -> Result<()> {
        let script: Script = match (Script::parse(source, file), header.negative.filter(|it| it.phase == "parse")) {
            (Ok(_), Some(_)) => bail!("it should not parse"),
            (Err(_), Some(_)) => return Ok(()),
            (parsed, None) => parsed?,
        };
        let output = Capture::default();
        match (self.realm(header, &output)?.execute(&script), header.negative.map(|negative| negative.error)) {
            (Ok(()), Some(expected)) => bail!("it should throw {expected}"),
            (Err(error), Some(expected)) if is_uncaught(&error.to_string(), expected) => return Ok(()),
            (outcome, _) => outcome?,
        }
        if header.has("async") {
            let printed: String = String::from_utf8_lossy(&output.bytes()).into_owned();
            ensure!(printed.contains(COMPLETE) && !printed.contains("Failure"), "it did not complete: {printed}");
        }
        Ok(())
    }

    /// A new realm, in which the harness has run.
    fn realm(&mut self, header: &Header, output: &Capture) -> Result<Realm> {
        let options = self.command.scripting.options(&self.command.compiler, None)?;
        let mut realm = Realm::new(&self.engine, options.stdout(output.clone()).ignore_unhandled_rejections(true))?;
        self.command.scripting.load.iter().try_for_each(|script| realm.load(script))?;
        if header.has("raw") {
            return Ok(realm);
        }
        realm.execute(&self.print)?;
        let finisher: Option<&str> = header.has("async").then_some("doneprintHandle.js");
        for file in ["assert.js", "sta.js"].into_iter().chain(finisher).chain(header.includes.iter().copied()) {
            if !self.harness.contains_key(file) {
                self.harness.insert(file.into(), Script::parse(&self.suite.read(&format!("harness/{file}"))?, file)?);
            }
            realm.execute(&self.harness[file])?;
        }
        Ok(realm)
    }
}

/// Whether `message` reports an uncaught exception of the class `expected`.
fn is_uncaught(message: &str, expected: &str) -> bool {
    message.split_once("Uncaught ").is_some_and(|(_, exception)| exception.starts_with(expected))
}
