//! `opt`: the text of an IR in, and out.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use shoreline::{Engine, Options};

use crate::arguments::Opt;

const MOST_MEBIBYTES: usize = 64;

impl Opt {
    pub fn engine(&self) -> Result<Engine> {
        let options: Options = Options::new().threads(1).verify(true).rewrite_limit(self.rewrite_limit);
        Ok(Engine::new(self.choice.pipeline()?, options)?)
    }
}

pub fn optimise(command: &Opt, engine: &Engine) -> Result<ExitCode> {
    io::stdout().write_all(engine.optimise_text(&read(&command.file)?)?.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn read(file: &Path) -> Result<String> {
    let source: Box<dyn Read> = if file == "-" { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    let (most, mut bytes): (usize, Vec<u8>) = (MOST_MEBIBYTES << 20, Vec::new());
    source.take(most as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= most, "too large: the text has more than {MOST_MEBIBYTES} MiB");
    String::from_utf8(bytes).map_err(|error| {
        let before: &[u8] = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        anyhow!("line {}: the text is not UTF-8", before.split(|&byte| byte == b'\n').count())
    })
}
