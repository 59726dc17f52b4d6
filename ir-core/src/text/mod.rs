//! The text form of the IRs, as far as they share it: lines, names, operators, types and errors.
//!
//! [`parse`] gives each [`Function`] with its names resolved and its types checked. What orders the operations is left to
//! the IR: [`Function::to_blocks`] checks it for the CFG, and the sea has a reader of its own. Between them they refuse
//! whatever a pass assumes cannot happen.

mod blocks;
mod contract;
mod lines;
mod operator;
pub mod print;
mod tokens;
mod types;

use std::fmt;

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

pub use lines::{MOST_OPERATIONS, parse};

use crate::{BlockId, Id, Operator, Table, Unit, Value, VerifyError};

/// Why a text could not be optimised.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Lines count from 1.
    #[error("line {line}: {message}")]
    Malformed { line: usize, message: String },
    #[error(transparent)]
    Verifier(#[from] VerifyError),
}

/// Returns [`Error::Malformed`] with the line and the formatted message unless the condition holds.
#[macro_export]
macro_rules! require_at {
    ($line:expr, $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::text::Error::Malformed { line: $line, message: format!($($message)+) });
        }
    };
}

/// The input `dead`, which stands for an edge from unreachable code.
pub const DEAD: Value = Value::NONE;

/// One function, as it was written.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The line before it that starts with `==`.
    pub title: Option<String>,
    pub line: usize,
    pub unit: Unit,
    /// The line that says `chained`: the sea has one effect chain.
    pub chained: Option<usize>,
    /// In the order of the text. Named parameters and numbers among the inputs are operations too.
    pub operations: Table<Value, Operation>,
    /// Operations before any label are in a block without one.
    pub blocks: Table<BlockId, Block>,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub line: usize,
    pub name: Option<String>,
    pub op: Operator,
    /// Those of a constant.
    pub bits: Option<u64>,
    pub values: Vec<Value>,
    pub memory: Vec<Value>,
    pub control: Vec<Value>,
    pub successors: Vec<BlockId>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub line: usize,
    pub label: Option<String>,
    /// Its predecessors, if it lists them.
    pub from: Option<Vec<BlockId>>,
    /// Without constants, parameters and the context, which are available everywhere.
    pub members: Vec<Value>,
}

impl Operation {
    /// Values, then memory, then control.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        self.values.iter().chain(&self.memory).chain(&self.control).copied()
    }
}

impl Function {
    /// The operations, each after its inputs. Only the edges that `closes_loop` names, by their user and their position
    /// among its inputs, may make a cycle.
    pub fn definitions_first(&self, closes_loop: impl Fn(&Operation, usize) -> bool) -> Result<Vec<Value>, Error> {
        let mut graph: DiGraph<(), ()> = DiGraph::new();
        for _ in self.operations.ids() {
            graph.add_node(());
        }
        for (user, operation) in self.operations.ids().zip(self.operations.iter()) {
            for (position, input) in operation.inputs().enumerate() {
                if input != DEAD && !closes_loop(operation, position) {
                    graph.add_edge(NodeIndex::new(input.index()), NodeIndex::new(user.index()), ());
                }
            }
        }
        let order: Vec<NodeIndex> = toposort(&graph, None).map_err(|cycle| {
            let member: &Operation = &self.operations[Value::new(cycle.node_id().index())];
            let message: String = format!("{member} depends on itself, and not through the back edge of a loop");
            Error::Malformed { line: member.line, message }
        })?;
        Ok(order.into_iter().map(|node| Value::new(node.index())).collect())
    }
}

/// Reads each function of `text`, and writes its title, its header and the body that `rewrite` gives for it.
pub fn transform(text: &str, mut rewrite: impl FnMut(&Function) -> Result<String, Error>) -> Result<String, Error> {
    let written = |function: &Function| -> Result<String, Error> {
        let title: String = function.title.iter().map(|title| format!("{title}\n")).collect();
        Ok(format!("{title}{}{}", print::header(&function.unit), rewrite(function)?))
    };
    Ok(parse(text)?.iter().map(written).collect::<Result<Vec<String>, Error>>()?.join("\n"))
}

/// How a message refers to it.
impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "`{name}`"),
            None => write!(f, "`{}`", print::label(self.op, self.bits)),
        }
    }
}

/// How a message refers to it.
impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.label {
            Some(label) => write!(f, "`{label}`"),
            None => f.write_str("the entry block"),
        }
    }
}
