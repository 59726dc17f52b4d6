//! How a frontend says where in the program it is.

use super::{Builder, Bytecode};
use crate::{Origin, Position, PositionId, Value};

#[derive(Default)]
pub(super) struct Cursor {
    is_on: bool,
    last: Option<PositionId>,
    /// The call whose callee is being written.
    call: Option<PositionId>,
}

impl Cursor {
    #[inline]
    pub fn clear(&mut self) {
        (self.last, self.call) = (None, None);
    }
}

impl Builder {
    /// Whether the functions from now on get their [`Bytecode::sources`].
    pub fn keep_sources(&mut self, on: bool) {
        self.cursor.is_on = on;
    }

    #[inline]
    pub fn keeps_sources(&self) -> bool {
        self.cursor.is_on
    }

    /// What is written next comes from the instruction at `offset`.
    #[inline]
    pub fn at(&mut self, function: u32, offset: u32) {
        if self.cursor.is_on {
            self.move_cursor(Position { function, offset, call: self.cursor.call });
        }
    }

    /// What is written next is a copy of an operation of `callee`.
    #[inline]
    pub fn at_copy_of(&mut self, callee: &Bytecode, value: Value) {
        if self.cursor.is_on
            && let Some(id) = callee.sources.find(Origin(value.0))
        {
            self.move_cursor(Position { call: self.cursor.call, ..callee.sources.position(id) });
        }
    }

    /// The positions up to the matching [`Builder::leave_callee`] are inlined at the present one.
    #[inline]
    pub fn enter_callee(&mut self) {
        self.cursor.call = self.cursor.last;
    }

    #[inline]
    pub fn leave_callee(&mut self) {
        if let Some(call) = self.cursor.call {
            self.move_cursor(self.function.sources.position(call));
        }
    }

    #[cold]
    fn move_cursor(&mut self, position: Position) {
        self.cursor.call = position.call;
        self.cursor.last = Some(self.function.sources.push(Origin(self.function.code.next_value().0), position));
    }
}
