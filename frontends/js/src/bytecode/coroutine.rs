//! What the runtime and the body of a generator or async function agree on.
//!
//! Such a function is two templates. The outer one takes the arguments, and makes a closure of the *body* over a scope
//! of its own, the *frame*. Each call of that closure goes on from where the last one stopped, so neither the
//! interpreter nor compiled code ever holds a suspended function.

use serde::{Deserialize, Serialize};

/// A kind of function that can be suspended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Coroutine {
    Generator,
    Async,
    AsyncGenerator,
}

impl Coroutine {
    pub const ALL: [Self; 3] = [Self::Generator, Self::Async, Self::AsyncGenerator];

    /// The kind of a function with these keywords.
    pub fn of(is_async: bool, is_generator: bool) -> Option<Self> {
        match (is_async, is_generator) {
            (false, false) => None,
            (false, true) => Some(Self::Generator),
            (true, false) => Some(Self::Async),
            (true, true) => Some(Self::AsyncGenerator),
        }
    }
}

/// The slots of a frame.
pub mod frame_slot {
    /// Where the body goes on: 0 at its start, and otherwise the number of a suspension.
    pub const STATE: u32 = 0;
    /// A [`Signal`](super::Signal). A body that returns without changing it has finished.
    pub const SIGNAL: u32 = 1;
    /// The value that it is resumed with.
    pub const SENT: u32 = 2;
    /// The promise of an async function.
    pub const PROMISE: u32 = 3;
    /// The first of the saved registers.
    pub const REGISTERS: u32 = 4;
}

/// How a body is resumed, or why it has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The only one that is zero.
    Next,
    Throw,
    Return,
    Yield,
    Await,
    /// As `Yield`, but with the result object of the iterator that `yield*` is going over.
    Delegate,
}

impl Signal {
    pub const ALL: [Self; 6] = [Self::Next, Self::Throw, Self::Return, Self::Yield, Self::Await, Self::Delegate];
}
