//! What bytecode leaves to the runtime because it is rare or slow anyway.

use serde::{Deserialize, Serialize};

use super::Coroutine;

/// The operation of a [`super::Instruction::Perform`], with its operands in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    /// `(body, prototype)`: a generator. An async function has no prototype: its body starts, and gives the promise.
    Start(Coroutine),
    /// `(iterable)`: its iterator.
    GetIterator,
    /// `(iterable)`: an array of its values, which may be the iterable itself, for a call to spread at once.
    ToList,
    /// `(iterable)`: its async iterator, or one made from its ordinary iterator.
    GetAsyncIterator,

    /// `(start, key, this)`: `super[key]`, where `start` is the prototype of the home object.
    GetInherited,
    /// `(start, key, this, value)`: `super[key] = value`.
    SetInherited,

    /// `(value)`.
    ToObject,
    /// `()`: an object for the variables that `eval` adds to a function.
    NewBindings,
    /// `(object, name)`: adds such a variable, unless it is there.
    DeclareBinding,
    /// `(object, name)`: whether `with (object)` has that variable.
    HasBinding,
    /// `(object, name)`.
    GetBinding,
    /// `(object, name, value)`.
    SetBinding,
    /// `(name, value)`: assigns to a global `var`, unless a `let` or `const` has taken the name.
    AssignGlobalVar,
    /// `(name)`: `delete name`.
    DeleteGlobal,

    /// `(specifier, options)`: `import()`.
    Import,
    /// `()`: `import.meta`.
    ImportMeta,

    /// `(callee)`: whether it is the standard `eval`.
    IsEval,
    /// `(text, scope, index)`: a direct `eval`, in that one of [`super::Template::environments`].
    Eval,
}
