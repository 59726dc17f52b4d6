//! The programs of all the sections of a config.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use shoreline_corpus::{Cache, Program, sha256};
use shoreline_report::format::{Language, ProgramInfo, Role};
use wasmparser::CompositeInnerType::{Array, Struct};
use wasmparser::{FunctionBody, OperatorsReader, Parser, Payload, SubType};

use crate::config::Config;
use crate::error::{At, Result};
use crate::protocol;

/// How often a script's `benchmark` function is called, unless its entry says.
const DEFAULT_CALLS: u32 = 20;

/// A program, once, however many sections list it.
pub struct Listed {
    pub program: Program,
    /// The name of the entry that it came from.
    corpus: String,
    pub language: Language,
    uses_simd: bool,
    pub role: Role,
    pub bytes: u64,
    /// The positions of the sections that list it.
    pub sections: Vec<usize>,
    /// Whether its pipelines must agree on its output, for want of an expected one.
    pub compares_outputs: bool,
}

impl Listed {
    pub fn info(&self) -> ProgramInfo {
        ProgramInfo {
            name: self.program.name.clone(),
            corpus: self.corpus.clone(),
            sha256: self.program.sha256.clone(),
            bytes: self.bytes,
            optimised: self.program.level.as_ref().map(|level| level != "O0"),
            simd: self.uses_simd,
            code_base: self.program.code_base.clone(),
            toolchain: self.program.toolchain.clone(),
            ..ProgramInfo::default()
        }
    }

    /// The folder from which its inputs are found, without links in its path.
    pub fn home(&self) -> PathBuf {
        let main: &Path = self.program.files.last().expect("a program has a file");
        let folder: &Path = self.program.folder.as_deref().or(main.parent()).unwrap_or(main);
        folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
    }

    pub fn for_worker(&self) -> protocol::Program {
        let Program { files, args, stdin, folder, output_file, expected, iterations, .. } = self.program.clone();
        protocol::Program {
            // Workers treat all modules alike, and those of an older build know no other word.
            language: if self.language == Language::Js { Language::Js } else { Language::Wasm },
            files,
            args,
            stdin,
            folder: folder.map(|_| self.home()),
            output_file,
            expected_sha256: expected.map(|expected| expected.sha256),
            calls: iterations.unwrap_or(DEFAULT_CALLS) as usize,
        }
    }

    /// `text` without the folders of the program's files, which would tell a reader of the report whose they are.
    pub fn without_paths(&self, text: &str) -> String {
        let folders = self.program.files.iter().filter_map(|file| Some(file.parent()?.to_owned())).chain([self.home()]);
        let folders = folders.filter(|folder| folder.parent().is_some());
        folders.fold(text.to_owned(), |text, folder| text.replace(&format!("{}/", folder.display()), ""))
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
                    earlier.compares_outputs &= section.compare_outputs;
                    continue;
                }
                let generated =
                    entry.generate.is_some() || matches!(entry.builtin.as_deref(), Some("shapes" | "script-shapes"));
                let (language, uses_simd): (Language, bool) = classify(&program)?;
                listed.push(Listed {
                    corpus: entry.name.clone().or_else(|| entry.builtin.clone()).unwrap_or_default(),
                    language,
                    uses_simd,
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
                    compares_outputs: section.compare_outputs && program.expected.is_none(),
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

/// The language of a program, and whether it uses SIMD.
fn classify(program: &Program) -> Result<(Language, bool)> {
    if program.language == shoreline_corpus::Language::JavaScript {
        return Ok((Language::Js, false));
    }
    let source: Vec<u8> = fs::read(&program.files[0]).at(&program.files[0])?;
    // What does not parse is reported when it is compiled.
    let module: Cow<'_, [u8]> = wat::parse_bytes(&source).unwrap_or_default();
    Ok((if declares_objects(&module) { Language::WasmGc } else { Language::Wasm }, uses_simd(&module)))
}

fn uses_simd(module: &[u8]) -> bool {
    const SIMD_PREFIX: u8 = 0xfd;
    let has_vector_instruction = |body: FunctionBody<'_>| {
        let operators = body.get_operators_reader().into_iter().flat_map(OperatorsReader::into_iter_with_offsets);
        operators.map_while(|operator| operator.ok()).any(|(_, offset)| module[offset as usize] == SIMD_PREFIX)
    };
    Parser::new(0).parse_all(module).map_while(|payload| payload.ok()).any(|payload| match payload {
        Payload::CodeSectionEntry(body) => body.as_bytes().contains(&SIMD_PREFIX) && has_vector_instruction(body),
        _ => false,
    })
}

/// Whether a module has a struct or array type.
fn declares_objects(module: &[u8]) -> bool {
    let is_object = |ty: &SubType| matches!(ty.composite_type.inner, Struct(_) | Array(_));
    Parser::new(0).parse_all(module).map_while(|payload| payload.ok()).any(|payload| match payload {
        Payload::TypeSection(groups) => groups.into_iter().flatten().any(|group| group.types().any(is_object)),
        _ => false,
    })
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
