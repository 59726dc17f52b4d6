//! Runs the script format of the WebAssembly test suite.

use std::collections::HashMap;

use shoreline_frontend_wasm::unfold_try;
use wast::core::{AbstractHeapType, HeapType, NanPattern, V128Const, V128Pattern, WastArgCore, WastRetCore};
use wast::lexer::Lexer;
use wast::parser::{self, ParseBuffer};
use wast::token::Id;
use wast::{QuoteWat, QuoteWatTest, Wast, WastArg, WastDirective, WastExecute, WastInvoke, WastRet};

use crate::{AnyRef, Engine, Error, Instance, Module, Store, Trap, Value};

/// The module that every script may import from.
const SPECTEST: &str = r#"(module
  (func (export "print"))
  (func (export "print_i32") (param i32))
  (func (export "print_i64") (param i64))
  (func (export "print_f32") (param f32))
  (func (export "print_f64") (param f64))
  (func (export "print_i32_f32") (param i32 f32))
  (func (export "print_f64_f64") (param f64 f64))
  (global (export "global_i32") i32 (i32.const 666))
  (global (export "global_i64") i64 (i64.const 666))
  (global (export "global_f32") f32 (f32.const 666.6))
  (global (export "global_f64") f64 (f64.const 666.6))
  (table (export "table") 10 20 funcref)
  (table (export "table64") i64 10 20 funcref)
  (memory (export "memory") 1 2)
  (memory (export "shared_memory") 1 2 shared))"#;

/// The outcome of a script. No command is skipped: one that cannot be carried out is a failure.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WastReport {
    /// How many commands succeeded.
    pub passed: usize,
    pub failures: Vec<WastFailure>,
}

/// A command that failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WastFailure {
    pub line: usize,
    pub message: String,
}

impl Engine {
    /// Runs a `.wast` script to its end. The error is for a script that does not parse.
    pub fn run_wast(&self, script: &str) -> Result<WastReport, Error> {
        let script: &str = &unfold_try(script.trim_start_matches('\u{feff}'));
        let line = |span: wast::token::Span| span.linecol_in(script).0 + 1;
        let syntax = |error: wast::Error| Error::Wast { line: line(error.span()), message: error.message() };
        let mut lexer = Lexer::new(script);
        lexer.allow_confusing_unicode(true);
        let buffer = ParseBuffer::new_with_lexer(lexer).map_err(syntax)?;
        let directives = parser::parse::<Wast>(&buffer).map_err(syntax)?.directives;

        let mut runner = Runner {
            engine: self,
            store: Store::new(),
            latest: None,
            named: HashMap::new(),
            definitions: HashMap::new(),
        };
        let spectest = runner.store.instantiate(&self.compile(SPECTEST.as_bytes())?)?;
        runner.store.register("spectest", spectest);

        let mut report = WastReport::default();
        for directive in directives {
            let span = directive.span();
            match runner.run(directive) {
                Ok(()) => report.passed += 1,
                Err(message) => report.failures.push(WastFailure { line: line(span), message }),
            }
        }
        Ok(report)
    }
}

struct Runner<'a> {
    engine: &'a Engine,
    store: Store,
    latest: Option<Instance>,
    named: HashMap<&'a str, Instance>,
    /// Modules by name, and under `None` the latest.
    definitions: HashMap<Option<&'a str>, Module>,
}

impl<'a> Runner<'a> {
    fn run(&mut self, directive: WastDirective<'a>) -> Result<(), String> {
        match directive {
            WastDirective::Module(module) => {
                let name: Option<Id> = module.name();
                self.latest = None;
                self.define(module)
                    .and_then(|()| self.instantiate_definition(name, None))
                    .map_err(|error| error.to_string())
            }
            WastDirective::ModuleDefinition(module) => self.define(module).map_err(|error| error.to_string()),
            WastDirective::ModuleInstance { instance, module, .. } => {
                self.instantiate_definition(instance, module).map_err(|error| error.to_string())
            }
            WastDirective::Register { name, module, .. } => {
                self.store.register(name, self.instance(module).map_err(|error| error.to_string())?);
                Ok(())
            }
            WastDirective::Invoke(call) => self.invoke(call).map(drop).map_err(|error| error.to_string()),
            WastDirective::AssertReturn { exec, results, .. } => {
                let values = self.execute(exec).map_err(|error| error.to_string())?;
                let allowed =
                    |(value, pattern): (&Value, &WastRet)| matches!(pattern, WastRet::Core(p) if matches(*value, p));
                if values.len() == results.len() && values.iter().zip(&results).all(allowed) {
                    return Ok(());
                }
                Err(format!("expected {results:?}, got {values:?}"))
            }
            WastDirective::AssertTrap { exec, message, .. } => expect_trap(self.execute(exec), message),
            WastDirective::AssertException { exec, .. } => {
                let is_exception = |error: &Error| matches!(error, Error::Trap(Trap::UncaughtException(_)));
                expect_error(self.execute(exec), "an uncaught exception", is_exception)
            }
            WastDirective::AssertExhaustion { call, message, .. } => expect_trap(self.invoke(call), message),
            WastDirective::AssertMalformed { module, message, .. }
            | WastDirective::AssertInvalid { module, message, .. } => {
                // What is malformed in 3.0 may belong to a later proposal, which is then the reason given.
                let refused =
                    |error: &Error| matches!(error, Error::Invalid(_) | Error::Unsupported(_) | Error::Limit(_));
                expect_error(self.compile(module), message, refused)
            }
            WastDirective::AssertUnlinkable { module, message, .. } => {
                let unlinkable = |error: &Error| matches!(error, Error::Link(cause) if cause.starts_with(message));
                expect_error(self.instantiate(QuoteWat::Wat(module)), message, unlinkable)
            }
            WastDirective::Thread(_) | WastDirective::Wait { .. } => Err("spawning threads is not supported".into()),
            _ => Err("this command is not part of WebAssembly 3.0".into()),
        }
    }

    /// After a failure, no later command finds an earlier module in this one's place.
    fn define(&mut self, module: QuoteWat<'a>) -> Result<(), Error> {
        let names: [Option<&str>; 2] = [None, module.name().map(|name| name.name())];
        for name in names {
            self.definitions.remove(&name);
        }
        let module: Module = self.compile(module)?;
        self.definitions.extend(names.map(|name| (name, module.clone())));
        Ok(())
    }

    fn instantiate_definition(&mut self, name: Option<Id<'a>>, definition: Option<Id<'a>>) -> Result<(), Error> {
        self.latest = None;
        let undefined = || Error::Export("the module that this command refers to is not defined".into());
        let module: &Module = self.definitions.get(&definition.map(|name| name.name())).ok_or_else(undefined)?;
        let instance: Instance = self.store.instantiate(module)?;
        self.latest = Some(instance);
        self.named.extend(name.map(|name| (name.name(), instance)));
        Ok(())
    }

    fn compile(&self, mut module: QuoteWat) -> Result<Module, Error> {
        match module.to_test().map_err(|error| Error::Invalid(error.message()))? {
            QuoteWatTest::Binary(binary) => self.engine.compile_binary(&binary),
            QuoteWatTest::Text(text) => self.engine.compile(&text),
        }
    }

    fn instantiate(&mut self, module: QuoteWat) -> Result<Instance, Error> {
        self.store.instantiate(&self.compile(module)?)
    }

    fn instance(&self, name: Option<Id>) -> Result<Instance, Error> {
        let instance = name.map_or(self.latest, |name| self.named.get(name.name()).copied());
        instance.ok_or_else(|| Error::Export("the module that this command refers to is not instantiated".into()))
    }

    fn execute(&mut self, action: WastExecute) -> Result<Vec<Value>, Error> {
        match action {
            WastExecute::Invoke(call) => self.invoke(call),
            WastExecute::Wat(module) => self.instantiate(QuoteWat::Wat(module)).map(|_| Vec::new()),
            WastExecute::Get { module, global, .. } => Ok(vec![self.store.global(self.instance(module)?, global)?]),
        }
    }

    fn invoke(&mut self, call: WastInvoke) -> Result<Vec<Value>, Error> {
        let arguments: Result<Vec<_>, _> = call.args.iter().map(argument).collect();
        self.store.invoke(self.instance(call.module)?, call.name, &arguments?)
    }
}

fn expect_error<T>(outcome: Result<T, Error>, expected: &str, accept: impl Fn(&Error) -> bool) -> Result<(), String> {
    match outcome {
        Err(error) if accept(&error) => Ok(()),
        Err(error) => Err(format!("expected \"{expected}\", got: {error}")),
        Ok(_) => Err(format!("expected \"{expected}\", but it succeeded")),
    }
}

fn expect_trap(outcome: Result<Vec<Value>, Error>, expected: &str) -> Result<(), String> {
    // Scripts give a prefix of the message, or add the index of the element to it.
    let agrees = |message: String| message.starts_with(expected) || expected.starts_with(&message);
    expect_error(outcome, expected, |error| matches!(error, Error::Trap(trap) if agrees(trap.to_string())))
}

/// A defined type is known by its index or name alone, which does not say what kind of null it has.
fn null(ty: &HeapType) -> Option<Value> {
    use AbstractHeapType::*;
    match ty {
        HeapType::Abstract { ty: Func | NoFunc, .. } => Some(Value::FuncRef(Option::None)),
        HeapType::Abstract { ty: Extern | NoExtern, .. } => Some(Value::ExternRef(Option::None)),
        HeapType::Abstract { ty: Exn | NoExn, .. } => Some(Value::ExnRef(Option::None)),
        HeapType::Abstract { ty: Any | Eq | I31 | Struct | Array | None, .. } => Some(Value::AnyRef(Option::None)),
        _ => Option::None,
    }
}

fn argument(argument: &WastArg) -> Result<Value, Error> {
    let value = match argument {
        WastArg::Core(WastArgCore::I32(value)) => Some(Value::I32(*value)),
        WastArg::Core(WastArgCore::I64(value)) => Some(Value::I64(*value)),
        WastArg::Core(WastArgCore::F32(value)) => Some(Value::F32(f32::from_bits(value.bits))),
        WastArg::Core(WastArgCore::F64(value)) => Some(Value::F64(f64::from_bits(value.bits))),
        WastArg::Core(WastArgCore::V128(value)) => Some(Value::V128(u128::from_le_bytes(value.to_le_bytes()))),
        WastArg::Core(WastArgCore::RefNull(ty)) => null(ty).or(Some(Value::AnyRef(None))),
        WastArg::Core(WastArgCore::RefExtern(value)) => Some(Value::ExternRef(Some(*value))),
        WastArg::Core(WastArgCore::RefHost(value)) => Some(Value::AnyRef(Some(AnyRef::Host(*value)))),
        _ => None,
    };
    value.ok_or_else(|| Error::Unsupported(format!("the argument {argument:?}")))
}

fn matches(value: Value, pattern: &WastRetCore) -> bool {
    /// `canonical` is the positive canonical NaN: its bits are the exponent and the quiet bit.
    fn float<T>(bits: u64, sign: u64, canonical: u64, pattern: &NanPattern<T>, bits_of: fn(&T) -> u64) -> bool {
        match pattern {
            NanPattern::CanonicalNan => bits & !sign == canonical,
            NanPattern::ArithmeticNan => bits & canonical == canonical,
            NanPattern::Value(expected) => bits == bits_of(expected),
        }
    }
    match (value, pattern) {
        (Value::I32(value), WastRetCore::I32(expected)) => value == *expected,
        (Value::I64(value), WastRetCore::I64(expected)) => value == *expected,
        (Value::F32(value), WastRetCore::F32(p)) => {
            float(value.to_bits().into(), 1 << 31, 0x1FF << 22, p, |f| f.bits.into())
        }
        (Value::F64(value), WastRetCore::F64(p)) => float(value.to_bits(), 1 << 63, 0xFFF << 51, p, |f| f.bits),
        (Value::V128(bits), WastRetCore::V128(pattern)) => lanes_match(bits, pattern),
        (
            Value::FuncRef(None) | Value::ExternRef(None) | Value::AnyRef(None) | Value::ExnRef(None),
            WastRetCore::RefNull(ty),
        ) => ty.as_ref().and_then(null).is_none_or(|null| null == value),
        (Value::AnyRef(Some(AnyRef::Host(value))), WastRetCore::RefHost(expected)) => value == *expected,
        (Value::Externalised(_), WastRetCore::RefExtern(None))
        | (Value::AnyRef(Some(_)), WastRetCore::RefAny)
        | (Value::AnyRef(Some(AnyRef::I31(_))), WastRetCore::RefI31 | WastRetCore::RefEq)
        | (Value::AnyRef(Some(AnyRef::Struct(_))), WastRetCore::RefStruct | WastRetCore::RefEq)
        | (Value::AnyRef(Some(AnyRef::Array(_))), WastRetCore::RefArray | WastRetCore::RefEq) => true,
        (Value::ExternRef(Some(value)), WastRetCore::RefExtern(expected)) => expected.is_none_or(|e| e == value),
        (Value::FuncRef(Some(_)), WastRetCore::RefFunc(None)) => true,
        (_, WastRetCore::Either(patterns)) => patterns.iter().any(|pattern| matches(value, pattern)),
        _ => false,
    }
}

fn lanes_match(bits: u128, pattern: &V128Pattern) -> bool {
    let single = |lane: usize| Value::F32(f32::from_bits((bits >> (32 * lane)) as u32));
    let double = |lane: usize| Value::F64(f64::from_bits((bits >> (64 * lane)) as u64));
    let exact: V128Const = match *pattern {
        V128Pattern::I8x16(lanes) => V128Const::I8x16(lanes),
        V128Pattern::I16x8(lanes) => V128Const::I16x8(lanes),
        V128Pattern::I32x4(lanes) => V128Const::I32x4(lanes),
        V128Pattern::I64x2(lanes) => V128Const::I64x2(lanes),
        V128Pattern::F32x4(lanes) => return (0..4).all(|lane| matches(single(lane), &WastRetCore::F32(lanes[lane]))),
        V128Pattern::F64x2(lanes) => return (0..2).all(|lane| matches(double(lane), &WastRetCore::F64(lanes[lane]))),
    };
    bits.to_le_bytes() == exact.to_le_bytes()
}
