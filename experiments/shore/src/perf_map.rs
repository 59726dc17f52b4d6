//! The file from which Linux's `perf` takes the names of generated code.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result};
use shoreline::inspect::{Function, Program, Symbol};
use shoreline::js::ScriptOptions;
use shoreline::{Engine, Module};

use crate::names;

/// Each line is written before its code runs, so the map is complete however the process ends.
#[derive(Clone)]
pub struct PerfMap(Rc<RefCell<io::Result<File>>>);

/// `perf` looks nowhere else.
fn path() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

fn line(addresses: Range<usize>, name: &str, pipeline: &str, tier: &str) -> String {
    format!("{:x} {:x} {name} [{pipeline}, {tier}]\n", addresses.start, addresses.len())
}

impl PerfMap {
    /// Replaces the map of an earlier process with this number. It never writes through a link that lies there.
    pub fn create() -> Result<PerfMap> {
        _ = fs::remove_file(path());
        let file: File = File::create_new(path()).with_context(|| format!("cannot create {}", path()))?;
        Ok(PerfMap(Rc::new(RefCell::new(Ok(file)))))
    }

    pub fn add_module(&self, source: &[u8], module: &Module, engine: &Engine) -> Result<()> {
        let functions: Vec<Function> = Program::Module(source).functions()?;
        let mut defined = functions.iter().peekable();
        let name_piece = |(index, addresses): (u32, Range<usize>)| -> String {
            let name: String = defined.next_if(|function| function.index == index).map_or("glue".into(), names::title);
            line(addresses, &name, engine.pipeline().name(), "top tier")
        };
        self.write(&(0..).zip(module.code_ranges()).map(name_piece).collect::<String>());
        self.check()
    }

    /// Adds each function of a script as it is compiled.
    pub fn follow(&self, options: ScriptOptions) -> ScriptOptions {
        let map: PerfMap = self.clone();
        options.on_code(move |Symbol { addresses, function, pipeline, is_mid_tier, .. }| {
            let tier: &str = if is_mid_tier { "mid tier" } else { "top tier" };
            map.write(&line(addresses, &names::title(&function), &pipeline, tier));
        })
    }

    fn write(&self, lines: &str) {
        let file: &mut io::Result<File> = &mut self.0.borrow_mut();
        if let Ok(Err(error)) = file.as_mut().map(|file| file.write_all(lines.as_bytes())) {
            *file = Err(error);
        }
    }

    /// Fails if a line could not be written.
    pub fn check(&self) -> Result<()> {
        self.0.borrow().as_ref().map(drop).map_err(|error| anyhow::anyhow!("cannot write {}: {error}", path()))
    }
}
