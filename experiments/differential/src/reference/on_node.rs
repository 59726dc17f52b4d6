//! Node as the reference engine, with V8's baseline compiler. Each thread keeps one process for all its modules.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::json;
use shoreline::{Trap, Value};
use wasmparser::ValType;
use wasmparser::types::{EntityType, Types};

use super::{Machine, NULL_TRAPS, Outcome, calls};
use crate::trace::{Memory, Observed, State};

/// Part of a message of V8's, and the traps that it may stand for. The first that matches counts.
const MESSAGES: &[(&str, &[Trap])] = &[
    ("exception", &[Trap::UncaughtException(String::new())]),
    ("unreachable", &[Trap::Unreachable]),
    ("memory access out of bounds", &[Trap::MemoryOutOfBounds]),
    ("data segment out of bounds", &[Trap::MemoryOutOfBounds]),
    ("unaligned", &[Trap::UnalignedAtomic]),
    ("table index is out of bounds", &[Trap::TableOutOfBounds, Trap::UndefinedElement]),
    ("element segment out of bounds", &[Trap::TableOutOfBounds]),
    ("null function", &[Trap::UninitializedElement]),
    // Node 26 says this of a null entry too.
    ("signature mismatch", &[Trap::IndirectCallTypeMismatch, Trap::UninitializedElement]),
    ("by zero", &[Trap::IntegerDivideByZero]),
    ("divide result unrepresentable", &[Trap::IntegerOverflow]),
    ("float unrepresentable", &[Trap::IntegerOverflow, Trap::InvalidConversionToInteger]),
    ("null", NULL_TRAPS),
    ("illegal cast", &[Trap::CastFailure]),
    ("array element access out of bounds", &[Trap::ArrayOutOfBounds]),
];

/// Numbers as text, or the message of what was thrown.
type Answer = Result<Vec<String>, String>;

thread_local! {
    /// The process ends when its input closes.
    static PROCESS: RefCell<Option<(ChildStdin, BufReader<ChildStdout>)>> = const { RefCell::new(None) };
}

fn start() -> Result<(ChildStdin, BufReader<ChildStdout>)> {
    let mut command: Command = node();
    command.args(["--liftoff-only", "--eval", include_str!("on_node.js")]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().context("cannot start `node`")?;
    child.stdin.take().zip(child.stdout.take().map(BufReader::new)).context("no pipes")
}

fn ask<T: DeserializeOwned>(request: &str, argument: serde_json::Value) -> Result<T> {
    PROCESS.with_borrow_mut(|process| {
        let (input, output) = match process {
            Some(pipes) => pipes,
            None => process.insert(start()?),
        };
        input.write_all(format!("{}\n", json!([request, argument])).as_bytes())?;
        let mut line = String::new();
        output.read_line(&mut line)?;
        serde_json::from_str(&line).context("Node gave no answer")
    })
}

pub(super) struct Node {
    /// The types of each function's results, and of each global's value.
    exports: HashMap<String, Vec<ValType>>,
}

impl Node {
    pub fn new(module: &[u8]) -> Result<Node> {
        let types: Types = calls::validate(module)?;
        ask::<Answer>("compile", json!(module))?.map_err(|message| anyhow!("{message} (is Node older than 24?)"))?;
        let exports = types.as_ref().core_exports().into_iter().flatten().map(|(name, entity)| match entity {
            EntityType::Func(ty) | EntityType::FuncExact(ty) => {
                (name.into(), types[ty].unwrap_func().results().to_vec())
            }
            EntityType::Global(ty) => (name.into(), vec![ty.content_type]),
            _ => (name.into(), Vec::new()),
        });
        Ok(Node { exports: exports.collect() })
    }
}

impl Machine for Node {
    fn instantiate(&mut self) -> Result<Outcome<()>> {
        outcome(ask("instantiate", json!(null))?, |_| Ok(()))
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Outcome<Vec<Observed>>> {
        let arguments: Vec<String> = arguments.iter().map(|&value| encode(value)).collect::<Result<_>>()?;
        outcome(ask("call", json!([function, arguments]))?, |texts| {
            self.exports[function].iter().zip(texts).map(|(&ty, text)| decode(ty, &text)).collect()
        })
    }

    fn state(&mut self) -> Result<State> {
        type Globals = Vec<(String, String)>;
        let (globals, memories): (Globals, Vec<(String, usize, String)>) = ask("state", json!(null))?;
        let mut state = State::default();
        for (name, text) in globals {
            let value: Observed = decode(self.exports[&name][0], &text)?;
            state.globals.push((name, value));
        }
        for (name, length, head) in memories {
            let mut bytes: Vec<u8> = head.chars().map(|byte| byte as u8).collect();
            bytes.resize(length, 0);
            state.memories.push((name, Memory::of(&bytes)));
        }
        Ok(state)
    }
}

fn encode(value: Value) -> Result<String> {
    Ok(match value {
        Value::I32(value) => value.to_string(),
        Value::I64(value) => format!("{value}n"),
        Value::F32(value) => encode(Value::F64(value.into()))?,
        Value::F64(value) => format!("{value:e}").replace("inf", "Infinity"),
        _ => bail!("only numbers can be passed to Node"),
    })
}

fn decode(ty: ValType, text: &str) -> Result<Observed> {
    Ok(Observed::from(match ty {
        ValType::I32 => Value::I32(text.parse()?),
        ValType::I64 => Value::I64(text.parse()?),
        ValType::F32 => Value::F32(text.parse::<f64>()? as f32),
        ValType::F64 => Value::F64(text.parse()?),
        _ => bail!("only numbers can be read from Node"),
    }))
}

fn outcome<T>(answer: Answer, read: impl FnOnce(Vec<String>) -> Result<T>) -> Result<Outcome<T>> {
    Ok(match answer {
        Ok(texts) => Outcome::Ended(Ok(read(texts)?)),
        Err(message) => match MESSAGES.iter().find(|(part, _)| message.contains(part)) {
            Some((_, traps)) => Outcome::Ended(Err(traps.to_vec())),
            None if message.contains("call stack") || message.contains("too large") => Outcome::Exhausted,
            None => bail!("Node throws \"{message}\", which stands for no trap"),
        },
    })
}

/// The Node that `SHORELINE_NODE` names, or else the one on the `PATH`.
pub fn node() -> Command {
    Command::new(std::env::var_os("SHORELINE_NODE").unwrap_or("node".into()))
}
