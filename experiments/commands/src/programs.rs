//! The programs of all the sections of a config.

use std::fs;

use shoreline_corpus::{Cache, Program, sha256};
use shoreline_report::format::{Language, ProgramInfo, Role};

use crate::config::Config;
use crate::error::{At, Result};

/// A program, once, however many sections list it.
pub struct Listed {
    pub program: Program,
    /// The name of the entry that it came from.
    corpus: String,
    pub role: Role,
    pub bytes: u64,
    /// The positions of the sections that list it.
    pub sections: Vec<usize>,
}

impl Listed {
    pub fn language(&self) -> Language {
        match self.program.language {
            shoreline_corpus::Language::Wasm => Language::Wasm,
            shoreline_corpus::Language::JavaScript => Language::Js,
        }
    }

    pub fn info(&self) -> ProgramInfo {
        ProgramInfo {
            name: self.program.name.clone(),
            corpus: self.corpus.clone(),
            sha256: self.program.sha256.clone(),
            bytes: self.bytes,
            optimised: self.program.level.as_ref().map(|level| level != "O0"),
        }
    }
}

/// Fetches, builds or generates the programs of `config`. `progress` hears of each slow step.
pub fn resolve(config: &Config, progress: &dyn Fn(&str)) -> Result<Vec<Listed>> {
    let cache = Cache::from_environment();
    let mut listed: Vec<Listed> = Vec::new();
    for (position, section) in config.sections.iter().enumerate() {
        for spanned in &section.corpus {
            let entry = spanned.get_ref();
            let error = |problem: String| section.source.error(spanned.span(), problem);
            let programs =
                shoreline_corpus::resolve(std::slice::from_ref(entry), section.source.folder(), &cache, progress);
            for program in programs.map_err(|cause| error(cause.to_string()))? {
                if let Some(earlier) = listed.iter_mut().find(|earlier| earlier.program.name == program.name) {
                    if identity(&earlier.program)? != identity(&program)? {
                        return Err(error(shoreline_corpus::Error::DuplicateName { name: program.name }.to_string()));
                    }
                    earlier.sections.push(position);
                    continue;
                }
                let generated = entry.generate.is_some() || entry.builtin.as_deref() == Some("shapes");
                listed.push(Listed {
                    corpus: entry.name.clone().or_else(|| entry.builtin.clone()).unwrap_or_default(),
                    role: match (generated, program.held_out) {
                        (true, _) => Role::Generated,
                        (false, true) => Role::HeldOut,
                        (false, false) => Role::Benchmark,
                    },
                    bytes: program
                        .files
                        .iter()
                        .map(|file| Ok(fs::metadata(file).at(file)?.len()))
                        .sum::<Result<_>>()?,
                    sections: vec![position],
                    program,
                });
            }
        }
        let own = listed.iter().filter(|listed| listed.sections.contains(&position));
        let names: Vec<&str> = own.map(|listed| listed.program.name.as_str()).collect();
        if let Some(pattern) = section.cache.idle_pattern(&names) {
            return Err(section.source.error(pattern.span(), format!("no program of this file is named `{pattern}`")));
        }
    }
    Ok(listed)
}

/// What a program is, is given and must answer, wherever its files lie.
fn identity(program: &Program) -> Result<String> {
    let input = program.stdin.as_ref().map(|path| fs::read(path).at(path)).transpose()?.map(|bytes| sha256(&bytes));
    let Program { name, sha256, args, iterations, output_file, expected, compile_only, held_out, .. } = program;
    Ok(serde_json::json!([name, sha256, args, input, iterations, output_file, expected, compile_only, held_out])
        .to_string())
}

pub fn corpus_sha256(programs: &[Listed]) -> Result<String> {
    let identities = programs.iter().map(|listed| identity(&listed.program)).collect::<Result<String>>()?;
    Ok(sha256(identities.as_bytes()))
}
