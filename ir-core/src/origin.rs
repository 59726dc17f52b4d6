//! Where operations came from. It is kept only if the meter asks, in side tables that no pass needs to know of.
//!
//! An *origin* is an operation of the `Bytecode`, and a [`SourceMap`] gives its place in the program. Each IR has a table
//! from its operations to their origins. Both only ever append operations, so making one need not touch the table: it is
//! enough to say, on taking up an old operation, that those from the next number on descend from it. That happens where the
//! meter counts visits, behind the one branch that the counter needs anyway.

use std::marker::PhantomData;

use crate::{EqualOrigins, Id, Table, Value, index_type};

index_type!(
    /// An operation of the function's `Bytecode`, by its number. Those of callees that an IR inlines are numbered after them.
    pub Origin, "o"
);
index_type!(
    /// A [`Position`] of a [`SourceMap`].
    pub PositionId, "p"
);

/// The origin of each operation of one graph. It allocates nothing until it is told of one.
#[derive(Clone, Debug)]
pub struct Origins<K> {
    settled: Vec<Origin>,
    /// That of every operation past `settled`.
    current: Origin,
    key: PhantomData<fn(K)>,
}

impl<K> Default for Origins<K> {
    fn default() -> Self {
        Origins { settled: Vec::new(), current: Origin::NONE, key: PhantomData }
    }
}

impl<K: Id> Origins<K> {
    #[inline]
    pub fn clear(&mut self) {
        self.settled.clear();
        self.current = Origin::NONE;
    }

    /// [`Origin::NONE`] if it is not known.
    pub fn of(&self, operation: K) -> Origin {
        self.settled.get(operation.index()).copied().unwrap_or(self.current)
    }

    /// The operations from number `next` on come from `origin`, even where the graph has taken one back.
    pub fn begin(&mut self, next: usize, origin: Origin) {
        self.settled.resize(next, self.current);
        self.current = origin;
    }

    pub fn set(&mut self, operation: K, origin: Origin) {
        self.settled.resize(self.settled.len().max(operation.index() + 1), self.current);
        self.settled[operation.index()] = origin;
    }

    /// If `replacement` was made since the last [`Origins::begin`], so were its parts: all up to number `next` take the
    /// origin of the operation that they replace.
    pub fn replace(&mut self, old: K, replacement: K, next: usize) {
        if (self.settled.len()..next).contains(&replacement.index()) {
            self.current = self.of(old);
            self.begin(next, Origin::NONE);
        }
    }

    /// Gives `operation` an origin if it has none.
    pub fn fill(&mut self, operation: K, origin: Origin) {
        if self.of(operation) == Origin::NONE {
            self.set(operation, origin);
        }
    }
}

/// An instruction of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The frontend's number for the function that it is in.
    pub function: u32,
    /// In WebAssembly, bytes from the start of the module. In JavaScript, the number of an interpreter's instruction.
    pub offset: u32,
    /// The call at which that function was inlined.
    pub call: Option<PositionId>,
}

/// The position of each origin. It is empty unless the frontend was asked to keep it.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// In order, each with the first origin that it gave.
    runs: Table<PositionId, (Origin, Position)>,
}

impl SourceMap {
    #[inline]
    pub fn clear(&mut self) {
        self.runs.clear();
    }

    /// The origins from `first` on are at `position`.
    pub fn push(&mut self, first: Origin, position: Position) -> PositionId {
        self.runs.add((first, position))
    }

    /// The last operation, which had `origin`, is gone. The next will have that origin, and the latest position.
    #[inline]
    pub(crate) fn take_back(&mut self, origin: Origin) {
        self.runs.iter_mut().rev().take_while(|run| run.0 > origin).for_each(|run| run.0 = origin);
    }

    /// What comes before the first instruction, as parameters do, counts as part of it.
    pub fn find(&self, origin: Origin) -> Option<PositionId> {
        let after: usize = self.runs.partition_point(|&(first, _)| first <= origin);
        (origin != Origin::NONE && !self.runs.is_empty()).then(|| PositionId::new(after.saturating_sub(1)))
    }

    pub fn position(&self, id: PositionId) -> Position {
        self.runs[id].1
    }

    /// Every position, each after the call that it is inlined at.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        self.runs.iter().map(|&(_, position)| position)
    }

    /// Adds a function that is inlined at `call`, and whose origins are numbered from `first`.
    pub(crate) fn append(&mut self, callee: &SourceMap, first: Origin, call: Origin) {
        let (call, shift): (Option<PositionId>, u32) = (self.find(call), self.runs.len() as u32);
        for &(own, position) in callee.runs.iter() {
            let call: Option<PositionId> = position.call.map(|inner| PositionId(shift + inner.0)).or(call);
            self.push(Origin(first.0 + own.0), Position { call, ..position });
        }
    }
}

/// The bodies that a middle end has read for one function: its own, and those that it inlined.
#[derive(Default)]
pub(crate) struct Bodies {
    pub sources: SourceMap,
    pub equals: EqualOrigins,
    /// The first origin of the body that is being read, and the first after it.
    pub start: u32,
    end: u32,
}

impl Bodies {
    pub fn add(&mut self, sources: &SourceMap, operations: usize, call: Origin) {
        (self.start, self.end) = (self.end, self.end + operations as u32);
        self.sources.append(sources, Origin(self.start), call);
    }

    pub fn origin(&self, value: Value) -> Origin {
        Origin(self.start + value.0)
    }
}
