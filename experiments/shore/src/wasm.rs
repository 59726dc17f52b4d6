//! `run`, `compile` and `dump` for WebAssembly modules.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use shoreline::{
    Engine, Error, Executed, ExternType, HeapType, Instance, Module, RefType, Store, Trap, Value, ValueType, Wasi,
};

use crate::arguments::{Compile, Dump, Host, Run};
use crate::perf_map::PerfMap;
use crate::stats::milliseconds;

pub fn compile(command: &Compile, engine: &Engine) -> Result<ExitCode> {
    let module = engine.compile(&fs::read(&command.file)?)?;
    let statistics = module.statistics();
    command.measuring.write(engine, statistics, &[])?;
    let (file, bytes, time) = (command.file.display(), statistics.code_bytes, statistics.compile_time);
    writeln!(io::stdout(), "{file}: {bytes} bytes of code in {time:.1?}")?;
    Ok(ExitCode::SUCCESS)
}

pub fn dump(command: &Dump, engine: &Engine) -> Result<ExitCode> {
    let text = engine.dump(&fs::read(&command.file)?, command.function.as_deref(), command.format)?;
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

pub fn run(command: &Run, engine: &Engine, file: &Path) -> Result<ExitCode> {
    let source: Vec<u8> = fs::read(file)?;
    let plain: Module = engine.compile(&source)?;
    let counting: Option<Module> =
        command.measuring.counters.then(|| engine.compile_counting_checks(&source)).transpose()?;
    let module: &Module = counting.as_ref().unwrap_or(&plain);
    let call: Option<Call> = command.host.call(module, &command.program)?;
    if command.perf_map {
        PerfMap::create()?.add_module(&source, module, engine)?;
    }
    drop(source);
    let mut store = Store::new();
    store.define_wasi(command.host.wasi(&command.program))?;

    let started = Instant::now();
    let outcome = execute(&mut store, module, call);
    let run_time = store.bench_time().unwrap_or_else(|| started.elapsed());
    if matches!(outcome, Ok(_) | Err(Error::Trap(_))) {
        let mut more = vec![("run_ms", milliseconds(run_time)), ("collections", store.collections().into())];
        more.extend(module.executed().iter().flat_map(Executed::named).map(|(name, count)| (name, count.into())));
        command.measuring.write(engine, plain.statistics(), &more)?;
    }
    match outcome {
        Ok(results) => results.iter().try_for_each(|result| writeln!(io::stdout(), "{result}"))?,
        Err(Error::Trap(Trap::Exit(status))) => return Ok(crate::exit_code(status)),
        Err(error) => return Err(error.into()),
    }
    Ok(ExitCode::SUCCESS)
}

/// An export, and its arguments.
type Call<'a> = (&'a str, Vec<Value>);

/// Instantiates the module, and makes the call or else starts it.
pub fn execute(store: &mut Store, module: &Module, call: Option<Call>) -> Result<Vec<Value>, Error> {
    let instance: Instance = store.instantiate(module)?;
    let exported = |wanted| module.exports().any(|(name, _)| name == wanted);
    match call {
        Some((name, arguments)) => {
            // A WASI library expects this call before any other.
            if name != "_initialize" && exported("_initialize") {
                store.invoke(instance, "_initialize", &[])?;
            }
            store.invoke(instance, name, &arguments)
        }
        None if exported("_start") => store.invoke(instance, "_start", &[]),
        None if module.has_start_function() => Ok(Vec::new()),
        None => Err(Error::Export("the module exports no `_start`; name a function with --invoke".into())),
    }
}

/// `words` are the file and the program's own arguments.
impl Host {
    pub fn wasi(&self, words: &[OsString]) -> Wasi {
        let wasi: Wasi = self.env.iter().fold(Wasi::new().args(words), |wasi, (name, value)| wasi.env(name, value));
        self.folders().fold(wasi, |wasi, (host, guest)| wasi.dir(host, guest))
    }

    pub fn call(&self, module: &Module, words: &[OsString]) -> Result<Option<Call<'_>>> {
        self.invoke.as_deref().map(|name| Ok((name, arguments(module, name, &words[1..])?))).transpose()
    }
}

/// Reads the arguments of `--invoke` as the types that the function takes.
fn arguments(module: &Module, name: &str, words: &[OsString]) -> Result<Vec<Value>> {
    let Some((_, ExternType::Function(ty))) = module.exports().find(|(export, _)| *export == name) else {
        bail!("the module exports no function named {name:?}");
    };
    ensure!(ty.params().len() == words.len(), "{name:?} has type {ty}, but got {} arguments", words.len());
    let parse = |(ty, word): (&ValueType, &OsString)| {
        word.to_str()
            .and_then(|word| argument(*ty, word))
            .with_context(|| format!("{word:?} is not a value of type {ty}"))
    };
    ty.params().iter().zip(words).map(parse).collect()
}

fn argument(ty: ValueType, word: &str) -> Option<Value> {
    // Integers have no sign of their own, so both readings are accepted.
    let integer = |bits: u32| {
        let value = word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| i128::from_str_radix(hex, 16)).ok()?;
        (-(1 << (bits - 1))..1 << bits).contains(&value).then_some(value)
    };
    Some(match (ty, word) {
        (ValueType::I32, _) => Value::I32(integer(32)? as i32),
        (ValueType::I64, _) => Value::I64(integer(64)? as i64),
        (ValueType::F32, _) => Value::F32(word.parse().ok()?),
        (ValueType::F64, _) => Value::F64(word.parse().ok()?),
        (ValueType::V128, _) => Value::V128(u128::from_str_radix(word.strip_prefix("0x")?, 16).ok()?),
        (ValueType::FuncRef, "null") => Value::FuncRef(None),
        (ValueType::ExternRef, "null") => Value::ExternRef(None),
        (ValueType::Ref(RefType { nullable: true, heap }), "null") => match heap {
            HeapType::NoFunc => Value::FuncRef(None),
            HeapType::NoExtern => Value::ExternRef(None),
            HeapType::Exn | HeapType::NoExn => Value::ExnRef(None),
            _ => Value::AnyRef(None),
        },
        (ValueType::ExternRef, _) => Value::ExternRef(Some(word.parse().ok()?)),
        _ => return None,
    })
}
