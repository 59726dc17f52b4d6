//! Makes a module time itself, for an engine that can only be run as a command.
//!
//! The module gains a function that reads WASI's clocks and writes a record to standard error. It is called around
//! `_start`, before `proc_exit`, and in place of `bench.start` and `bench.end`. No other code changes.

use wasm_encoder::reencode::{self, Reencode, utils};
use wasm_encoder::{
    CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, ImportSection, InstructionSink,
    MemArg, Module, SectionId, TypeSection, ValType,
};
use wasmparser::types::Types;
use wasmparser::{Parser, Payload, TypeRef, Validator, WasmFeatures};

const WASI: &str = "wasi_snapshot_preview1";
/// Starts a record. A byte for the [`Event`] follows, and then the wall clock and the processor's, in 64 bits each.
const MAGIC: &[u8; 7] = b"\0\xffclock";
const RECORD_BYTES: usize = 24;
/// The record, the vector that points to it, and the count of bytes written. Their memory is saved and restored.
const SCRATCH_WORDS: u32 = 5;

/// What a module was doing when it read the clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Enter,
    Start,
    End,
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub event: Event,
    /// In nanoseconds.
    pub wall: u64,
    pub processor: u64,
}

/// The records in what a module wrote to standard error, and the rest of that.
pub fn take_records(mut written: &[u8]) -> (Vec<Record>, Vec<u8>) {
    let (mut records, mut rest): (Vec<Record>, Vec<u8>) = (Vec::new(), Vec::new());
    while let [first, others @ ..] = written {
        let record: Option<Record> = written.first_chunk::<RECORD_BYTES>().and_then(|bytes| {
            let [tag, wall, processor] = bytes.as_chunks::<8>().0.try_into().ok()?;
            let event: Event = *[Event::Enter, Event::Start, Event::End, Event::Leave].get(usize::from(tag[7]))?;
            tag.starts_with(MAGIC).then(|| Record {
                event,
                wall: u64::from_le_bytes(wall),
                processor: u64::from_le_bytes(processor),
            })
        });
        written = if record.is_some() { &written[RECORD_BYTES..] } else { others };
        match record {
            Some(record) => records.push(record),
            None => rest.push(*first),
        }
    }
    (records, rest)
}

/// A module that times itself, and what its engine may need to know of it.
pub struct SelfTiming {
    pub bytes: Vec<u8>,
    pub marks_intervals: bool,
    pub opens_files: bool,
    /// Its first global is an `i32` that each function restores, as in C. Go's functions leave theirs changed.
    pub has_stack_pointer: bool,
}

/// The functions that a module gains, in order.
#[derive(Clone, Copy)]
enum Added {
    /// Takes an [`Event`].
    Record,
    Start,
    End,
    Exit,
    Main,
}

/// The types that it gains, in order.
#[derive(Clone, Copy)]
enum Signature {
    ClockTimeGet,
    FdWrite,
    OneInteger,
    Nothing,
}

/// The three functions of WASI that it gains, before all others.
const CLOCK_TIME_GET: u32 = 0;
const FD_WRITE: u32 = 1;
const PROC_EXIT: u32 = 2;
const NEW_IMPORTS: u32 = 3;

struct Rewriter {
    types: u32,
    functions: u32,
    /// The imported functions that give way to added ones, in ascending order.
    replaced: Vec<(u32, Added)>,
    main: u32,
}

fn replacement(module: &str, name: &str) -> Option<Added> {
    match (module, name) {
        ("bench", "start") => Some(Added::Start),
        ("bench", "end") => Some(Added::End),
        (WASI, "proc_exit") => Some(Added::Exit),
        _ => None,
    }
}

/// Fails with the reason if `module` is not a valid WASI command with a 32-bit memory.
pub fn time_itself(module: &[u8]) -> Result<SelfTiming, String> {
    let types: Types =
        Validator::new_with_features(WasmFeatures::all()).validate_all(module).map_err(|cause| cause.to_string())?;
    let types = types.as_ref();
    if types.memory_count() == 0 || types.memory_at(0).memory64 || types.memory_at(0).initial == 0 {
        return Err("to time itself, it needs a page of 32-bit memory".into());
    }
    let (mut imports, mut main): (Vec<(&str, &str)>, Option<u32>) = (Vec::new(), None);
    let mut is_go: bool = false;
    for payload in Parser::new(0).parse_all(module).flatten() {
        match payload {
            Payload::CustomSection(section) => is_go |= section.name() == "go:buildid",
            Payload::ImportSection(section) => {
                let functions = section.into_imports().flatten().filter(|import| matches!(import.ty, TypeRef::Func(_)));
                imports.extend(functions.map(|import| (import.module, import.name)));
            }
            Payload::ExportSection(section) => {
                main = section.into_iter().flatten().find(|export| export.name == "_start").map(|export| export.index);
            }
            _ => {}
        }
    }
    let mut rewriter = Rewriter {
        types: types.core_type_count_in_module(),
        functions: types.function_count(),
        replaced: (0..)
            .zip(&imports)
            .filter_map(|(index, (module, name))| Some((index, replacement(module, name)?)))
            .collect(),
        main: main.ok_or("it exports no `_start`")?,
    };
    let mut rewritten = Module::new();
    rewriter.parse_core_module(&mut rewritten, Parser::new(0), module).map_err(|cause| cause.to_string())?;
    Ok(SelfTiming {
        bytes: rewritten.finish(),
        has_stack_pointer: !is_go
            && types.global_count() > 0
            && types.global_at(0).content_type == wasmparser::ValType::I32,
        marks_intervals: imports.contains(&("bench", "start")),
        opens_files: imports.iter().any(|(_, name)| name.starts_with("path_") || *name == "fd_readdir"),
    })
}

impl Rewriter {
    fn added(&self, function: Added) -> u32 {
        NEW_IMPORTS + self.functions - self.replaced.len() as u32 + function as u32
    }

    fn renumbered(&self, function: u32) -> u32 {
        match self.replaced.binary_search_by_key(&function, |&(index, _)| index) {
            Ok(found) => self.added(self.replaced[found].1),
            Err(before) => NEW_IMPORTS + function - before as u32,
        }
    }

    fn new_imports(&self) -> ImportSection {
        let mut imports = ImportSection::new();
        for (name, signature) in [
            ("clock_time_get", Signature::ClockTimeGet),
            ("fd_write", Signature::FdWrite),
            ("proc_exit", Signature::OneInteger),
        ] {
            imports.import(WASI, name, EntityType::Function(self.types + signature as u32));
        }
        imports
    }

    fn record<'a, 'c>(&self, code: &'a mut InstructionSink<'c>, event: Event) -> &'a mut InstructionSink<'c> {
        code.i32_const(event as i32).call(self.added(Added::Record))
    }
}

fn body(locals: u32, write: impl FnOnce(&mut InstructionSink)) -> Function {
    let mut function = Function::new([(locals, ValType::I64)]);
    write(&mut function.instructions());
    function.instructions().end();
    function
}

fn write_record(code: &mut InstructionSink) {
    let at = |offset: u32| MemArg { offset: offset.into(), align: 0, target: Default::default(), ordering: None };
    for word in 0..SCRATCH_WORDS {
        code.i32_const(0).i64_load(at(8 * word)).local_set(1 + word);
    }
    let tag: [u8; 8] = std::array::from_fn(|index| MAGIC.get(index).copied().unwrap_or_default());
    code.i32_const(0).i64_const(i64::from_le_bytes(tag)).i64_store(at(0));
    code.i32_const(0).local_get(0).i32_store8(at(7));
    // WASI numbers the monotonic clock 1, and that of the thread 3. The process's would count the engine's other threads.
    for (clock, place) in [(1, 8), (3, 16)] {
        code.i32_const(clock).i64_const(1).i32_const(place).call(CLOCK_TIME_GET).drop();
    }
    code.i32_const(0).i64_const((RECORD_BYTES as i64) << 32).i64_store(at(24));
    code.i32_const(2).i32_const(24).i32_const(1).i32_const(32).call(FD_WRITE).drop();
    for word in 0..SCRATCH_WORDS {
        code.i32_const(0).local_get(1 + word).i64_store(at(8 * word));
    }
}

type Outcome<T = ()> = Result<T, reencode::Error>;

impl Reencode for Rewriter {
    type Error = std::convert::Infallible;

    fn function_index(&mut self, function: u32) -> Outcome<u32> {
        Ok(self.renumbered(function))
    }

    /// Names and debugging information would be wrong.
    fn parse_custom_section(&mut self, _: &mut Module, _: wasmparser::CustomSectionReader) -> Outcome {
        Ok(())
    }

    fn parse_type_section(&mut self, types: &mut TypeSection, section: wasmparser::TypeSectionReader) -> Outcome {
        use ValType::{I32, I64};
        utils::parse_type_section(self, types, section)?;
        types.ty().function([I32, I64, I32], [I32]);
        types.ty().function([I32; 4], [I32]);
        types.ty().function([I32], []);
        types.ty().function([], []);
        Ok(())
    }

    fn parse_import_section(
        &mut self,
        imports: &mut ImportSection,
        section: wasmparser::ImportSectionReader,
    ) -> Outcome {
        *imports = self.new_imports();
        for import in section.into_imports() {
            let import: wasmparser::Import = import?;
            if replacement(import.module, import.name).is_none() {
                self.parse_import(imports, import)?;
            }
        }
        Ok(())
    }

    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        after: Option<SectionId>,
        before: Option<SectionId>,
    ) -> Outcome {
        if after == Some(SectionId::Type) && before != Some(SectionId::Import) {
            module.section(&self.new_imports());
        }
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: wasmparser::FunctionSectionReader,
    ) -> Outcome {
        use Signature::{Nothing, OneInteger};
        utils::parse_function_section(self, functions, section)?;
        for signature in [OneInteger, Nothing, Nothing, OneInteger, Nothing] {
            functions.function(self.types + signature as u32);
        }
        Ok(())
    }

    fn parse_export(&mut self, exports: &mut ExportSection, export: wasmparser::Export) -> Outcome {
        if export.name != "_start" {
            return utils::parse_export(self, exports, export);
        }
        exports.export(export.name, ExportKind::Func, self.added(Added::Main));
        Ok(())
    }

    fn parse_code_section(&mut self, code: &mut CodeSection, section: wasmparser::CodeSectionReader) -> Outcome {
        utils::parse_code_section(self, code, section)?;
        code.function(&body(SCRATCH_WORDS, write_record));
        code.function(&body(0, |code| _ = self.record(code, Event::Start)));
        code.function(&body(0, |code| _ = self.record(code, Event::End)));
        code.function(&body(0, |code| _ = self.record(code, Event::Leave).local_get(0).call(PROC_EXIT)));
        code.function(&body(0, |code| {
            self.record(code, Event::Enter).call(self.renumbered(self.main));
            self.record(code, Event::Leave);
        }));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_first_global_that_callees_restore_is_a_stack_pointer() {
        let has_one = |fields: &str| {
            let module = wat::parse_str(format!(r#"(module (memory 1) (func (export "_start")) {fields})"#)).unwrap();
            super::time_itself(&module).unwrap().has_stack_pointer
        };
        let global = "(global (mut i32) (i32.const 0))";
        assert!(has_one(global) && !has_one("") && !has_one(&format!(r#"{global} (@custom "go:buildid" "")"#)));
    }
}
