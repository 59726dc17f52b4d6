//! From lines to functions: headers, labels and operations, and the names by which they refer to each other.

use std::collections::HashMap;

use super::print::list;
use super::tokens::{Parsed, Tokens};
use super::{Block, DEAD, Error, Function, Operation, contract, operator, types};
use crate::references::{HeapType, TypeHierarchy};
use crate::{BlockId, Convention, Opcode, Operator, SwitchTable, Type, Value, require_at};

/// In one function. Finding dominators can take time in the square of this.
pub const MOST_OPERATIONS: usize = 250_000;

const FIRST_LINE: &str = "a line such as `function (a: i32) -> i32`";

/// Reads every function of `text`.
pub fn parse(text: &str) -> Result<Vec<Function>, Error> {
    let text: String = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut functions: Vec<Function> = Vec::new();
    let mut draft: Option<Draft> = None;
    let mut title: Option<&str> = None;
    for (line, content) in (1..).zip(text.split(['\n', '\r'])) {
        let mut tokens: Tokens = Tokens::new(content);
        let is_title: bool = content.trim_start().starts_with("==");
        let is_header: bool = tokens.peek() == "function" && !matches!(tokens.second(), "=" | ":");
        if is_title || is_header {
            functions.extend(draft.take().map(Draft::finish).transpose()?);
        }
        let outcome: Parsed<()> = if is_title {
            title = Some(content.trim());
            continue;
        } else if is_header {
            let function: Function = Function { line, title: title.take().map(String::from), ..Function::default() };
            draft.insert(Draft { function, line, ..Draft::default() }).header(&mut tokens)
        } else if tokens.peek().is_empty() {
            continue;
        } else if let Some(draft) = &mut draft {
            draft.line = line;
            draft.statement(&mut tokens)
        } else {
            Err(tokens.unexpected(FIRST_LINE))
        };
        outcome.and_then(|()| tokens.expect_end()).map_err(|message| Error::Malformed { line, message })?;
    }
    functions.extend(draft.map(Draft::finish).transpose()?);
    require_at!(1, !functions.is_empty(), "there is no function; one starts with {FIRST_LINE}");
    Ok(functions)
}

/// An input as it is written.
#[derive(Clone, Copy)]
enum Reference<'a> {
    Name(&'a str),
    Known(Value),
}

/// The names that an operation uses, which may be defined further down.
#[derive(Default)]
struct References<'a> {
    values: Vec<Reference<'a>>,
    memory: Vec<Reference<'a>>,
    control: Vec<Reference<'a>>,
    successors: Vec<&'a str>,
}

/// A function whose last line is still to come.
#[derive(Default)]
struct Draft<'a> {
    function: Function,
    /// The line that is being read.
    line: usize,
    names: HashMap<&'a str, Value>,
    labels: HashMap<&'a str, BlockId>,
    /// The first of each constant, which stands for the equal ones.
    constants: HashMap<(Type, u64), Value>,
    references: Vec<(Value, References<'a>)>,
    predecessors: Vec<(BlockId, Vec<&'a str>)>,
}

fn value_type(tokens: &mut Tokens) -> Parsed<Type> {
    let named = |word: &str| types::VALUES.iter().copied().find(|ty| ty.name() == word);
    tokens.read(&format!("one of {}", list(types::VALUES)), named)
}

/// `[a, b]`. One label needs no brackets.
fn labels<'a>(tokens: &mut Tokens<'a>) -> Parsed<Vec<&'a str>> {
    if tokens.eat("[") { tokens.list("]", Tokens::name) } else { Ok(vec![tokens.name()?]) }
}

impl<'a> Draft<'a> {
    /// `function (a: i32, f64) -> i32, script, memory 65536`.
    fn header(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        tokens.expect("function")?;
        tokens.expect("(")?;
        tokens.list(")", |tokens| self.parameter(tokens))?;
        if tokens.eat("->") {
            self.function.unit.result = value_type(tokens)?;
        }
        while tokens.eat(",") {
            if tokens.eat("script") {
                self.function.unit.convention = Convention::Script;
            } else if tokens.eat("memory") {
                self.function.unit.minimum_memory = tokens.number("a size in bytes", u64::MAX)?;
            } else {
                return Err(tokens.unexpected("`script` or `memory`"));
            }
        }
        Ok(())
    }

    fn parameter(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let name: Option<&'a str> = (tokens.second() == ":").then(|| tokens.name()).transpose()?;
        name.iter().try_for_each(|_| tokens.expect(":"))?;
        let (ty, index): (Type, usize) = (value_type(tokens)?, self.function.unit.parameters.len());
        self.function.unit.parameters.push(ty);
        name.iter().try_for_each(|_| self.add(name, Operator::parameter(ty, index as u32), None).map(drop))
    }

    fn statement(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        if tokens.second() == ":" {
            self.label(tokens)
        } else if tokens.second() == "=" {
            let name: &'a str = tokens.name()?;
            tokens.take();
            self.operation(Some(name), tokens)
        } else if tokens.eat("table") {
            self.table(tokens)
        } else if tokens.eat("vector") {
            self.vector(tokens)
        } else if tokens.eat("type") {
            self.defined_type(tokens)
        } else if tokens.eat("shapes") {
            contract::shapes(tokens, &mut self.function.unit).map(drop)
        } else if tokens.eat("contract") {
            contract::contract(tokens, &mut self.function.unit)
        } else if tokens.eat("chained") {
            self.function.chained = Some(self.line);
            Ok(())
        } else {
            self.operation(None, tokens)
        }
    }

    /// `table 0 [0, 1, 0] default 2`.
    fn table(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let successor = |tokens: &mut Tokens| tokens.number("a successor", MOST_OPERATIONS as u32);
        tokens.expect(&self.function.unit.switch_tables.len().to_string())?;
        tokens.expect("[")?;
        let cases: Vec<u32> = tokens.list("]", successor)?;
        tokens.expect("default")?;
        let default: u32 = successor(tokens)?;
        let successors: u32 = 1 + cases.iter().fold(default, |highest, &case| highest.max(case));
        self.function.unit.switch_tables.push(SwitchTable { cases, default, successors });
        Ok(())
    }

    /// `vector 1 0x00000004000000030000000200000001`.
    fn vector(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let next: u32 = self.function.unit.vectors.last_index() + 1;
        tokens.expect(&next.to_string())?;
        let hexadecimal = |word: &str| u128::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        let index: u32 = self.function.unit.vectors.add(tokens.read("128 bits in hexadecimal", hexadecimal)?);
        if index == next { Ok(()) } else { Err(format!("these are the bits of `vector {index}`")) }
    }

    /// `type 0 under struct`, `type 1 under 0 final`.
    fn defined_type(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let types: &mut TypeHierarchy = &mut self.function.unit.types;
        let number: u32 = types.types().len() as u32;
        tokens.expect(&number.to_string())?;
        tokens.expect("under")?;
        let parent: HeapType = operator::heap_type(tokens)?;
        match parent {
            HeapType::Defined(index) if index < number && types[index].depth > TypeHierarchy::MOST_SUPERTYPES => {
                return Err(format!("a type can have only {} supertypes", TypeHierarchy::MOST_SUPERTYPES));
            }
            HeapType::Defined(index) if index < number && !types[index].is_final => {}
            HeapType::Struct | HeapType::Array | HeapType::Func | HeapType::Exn => {}
            _ => {
                return Err(
                    "a type is under `struct`, `array`, `func`, `exn`, or an earlier type that is not final".into()
                );
            }
        }
        types.add(number, parent, tokens.eat("final"));
        Ok(())
    }

    /// `b3: loop from [b1, b7], under b1`. The word `loop` and the dominator are only for the reader's eyes.
    fn label(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let label: &'a str = tokens.name()?;
        tokens.take();
        let block: Block = Block { line: self.line, label: Some(label.into()), ..Block::default() };
        let block: BlockId = self.function.blocks.add(block);
        if let Some(earlier) = self.labels.insert(label, block) {
            return Err(format!("`{label}` already labels the block on line {}", self.function.blocks[earlier].line));
        }
        tokens.eat("loop");
        if tokens.eat("from") {
            self.predecessors.push((block, labels(tokens)?));
        }
        if tokens.eat(",") {
            tokens.expect("under")?;
            tokens.name()?;
        }
        Ok(())
    }

    fn operation(&mut self, name: Option<&'a str>, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let (op, bits): (Operator, Option<u64>) = operator::read(tokens)?;
        let mut references: References = References::default();
        if !matches!(tokens.peek(), "" | "memory" | "control" | "->") {
            references.values = self.inputs(tokens, op)?;
        }
        if tokens.eat("memory") {
            references.memory = self.inputs(tokens, op)?;
        }
        if tokens.eat("control") {
            references.control = self.inputs(tokens, op)?;
        }
        if tokens.eat("->") {
            references.successors = labels(tokens)?;
        }
        let value: Value = self.add(name, op, bits)?;
        self.references.push((value, references));
        if !matches!(op.opcode, Opcode::Const | Opcode::Param | Opcode::Context) {
            match self.function.blocks.last_mut() {
                Some(block) => block.members.push(value),
                None => self.function.blocks.push(Block { line: self.line, members: vec![value], ..Block::default() }),
            }
        }
        Ok(())
    }

    fn inputs(&mut self, tokens: &mut Tokens<'a>, op: Operator) -> Parsed<Vec<Reference<'a>>> {
        let mut inputs: Vec<Reference> = Vec::new();
        while inputs.is_empty() || tokens.eat(",") {
            inputs.push(self.input(tokens, op, inputs.len())?);
        }
        Ok(inputs)
    }

    fn input(&mut self, tokens: &mut Tokens<'a>, op: Operator, position: usize) -> Parsed<Reference<'a>> {
        let (constant, bits): (Operator, Option<u64>) = if tokens.eat("dead") {
            return Ok(Reference::Known(DEAD));
        } else if tokens.peek().starts_with("Const.") {
            operator::read(tokens)?
        } else if tokens.peek().starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first))
            && tokens.peek() != "->"
        {
            let untyped = || tokens.unexpected("a name, or a constant with its type such as `Const.i32[1]`");
            let ty: Type = types::of_number(op, position, &self.function.unit).ok_or_else(untyped)?;
            (Operator::new(Opcode::Const, ty), Some(operator::constant(tokens, ty)?))
        } else {
            return tokens.name().map(Reference::Name);
        };
        let known: Option<Value> = bits.and_then(|bits| self.constants.get(&(constant.ty, bits)).copied());
        known.map_or_else(|| self.add(None, constant, bits), Ok).map(Reference::Known)
    }

    fn add(&mut self, name: Option<&'a str>, op: Operator, bits: Option<u64>) -> Parsed<Value> {
        if self.function.operations.len() == MOST_OPERATIONS {
            return Err(format!("the function has more than {MOST_OPERATIONS} operations"));
        }
        let value: Value = self.function.operations.add(Operation {
            line: self.line,
            name: name.map(String::from),
            op,
            bits,
            values: Vec::new(),
            memory: Vec::new(),
            control: Vec::new(),
            successors: Vec::new(),
        });
        if let Some(bits) = bits {
            self.constants.entry((op.ty, bits)).or_insert(value);
        }
        match name.and_then(|name| self.names.insert(name, value)).map(|earlier| &self.function.operations[earlier]) {
            Some(earlier) => Err(format!("{earlier} is already defined on line {}", earlier.line)),
            None => Ok(value),
        }
    }

    fn finish(mut self) -> Result<Function, Error> {
        self.resolve().map_err(|message| Error::Malformed { line: self.line, message })?;
        self.function.check_types()?;
        Ok(self.function)
    }

    fn resolve(&mut self) -> Parsed<()> {
        for (value, references) in std::mem::take(&mut self.references) {
            self.line = self.function.operations[value].line;
            self.function.operations[value].values = self.values(&references.values)?;
            self.function.operations[value].memory = self.values(&references.memory)?;
            self.function.operations[value].control = self.values(&references.control)?;
            self.function.operations[value].successors = self.blocks(&references.successors)?;
        }
        for (block, labels) in std::mem::take(&mut self.predecessors) {
            self.line = self.function.blocks[block].line;
            self.function.blocks[block].from = Some(self.blocks(&labels)?);
        }
        Ok(())
    }

    fn values(&mut self, references: &[Reference<'a>]) -> Parsed<Vec<Value>> {
        let resolve = |&reference: &Reference<'a>| match reference {
            Reference::Known(value) => Ok(value),
            Reference::Name(name) => self.named(name),
        };
        references.iter().map(resolve).collect()
    }

    /// `start` and `context` need no line of their own.
    fn named(&mut self, name: &'a str) -> Parsed<Value> {
        match (self.names.get(name), name) {
            (Some(&value), _) => {
                let Operation { op, bits, .. } = self.function.operations[value];
                Ok(bits.map_or(value, |bits| self.constants[&(op.ty, bits)]))
            }
            (None, "start") => self.add(Some(name), Operator::new(Opcode::Start, Type::Void), None),
            (None, "context") => self.add(Some(name), Operator::new(Opcode::Context, Type::I64), None),
            (None, _) => Err(format!("`{name}` is not defined")),
        }
    }

    fn blocks(&self, labels: &[&str]) -> Parsed<Vec<BlockId>> {
        let find =
            |label: &&str| self.labels.get(label).copied().ok_or_else(|| format!("no block is labelled `{label}`"));
        labels.iter().map(find).collect()
    }
}
