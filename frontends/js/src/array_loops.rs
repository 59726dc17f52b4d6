//! The loops of `forEach` and its kin, written in JavaScript so that they can be inlined along with their callbacks.
//!
//! The builtins themselves are the runtime's, and a callback can be inlined only where a deoptimisation has a frame to
//! return to. So compiled code that knows the callback, and has checked for a plain array, inlines one of these functions
//! in place of the builtin. Each does exactly what the standard says from there on, whatever the callback does to the
//! array. The interpreter finishes one after a deoptimisation, and call stacks leave them out.

use std::sync::Arc;

use crate::bytecode::{Instruction, Oddball, Template};
use crate::{Dynamic, compile_dynamic};

/// The name of each method, and how many arguments it must be given.
pub(crate) const METHODS: [(&str, usize); 8] = [
    ("forEach", 1),
    ("map", 1),
    ("filter", 1),
    ("some", 1),
    ("every", 1),
    ("find", 1),
    ("findIndex", 1),
    ("reduce", 2),
];

/// A function that gives the loops their feedback, and returns an array of them. `None` if the stack is too short.
pub fn compile(spare_stack: usize) -> Option<Arc<Template>> {
    let mut script: Arc<Template> =
        compile_dynamic(include_str!("array_loops.js"), &Dynamic::IndirectEval, spare_stack).ok()?;
    for function in &mut Arc::get_mut(&mut script)?.functions[..METHODS.len()] {
        let template: &mut Template = Arc::get_mut(function)?;
        template.is_builtin = true;
        for instruction in &mut template.code {
            *instruction = match *instruction {
                // An assignment could meet a setter that the callback has put on a prototype.
                Instruction::SetElement { object, src, .. } => Instruction::Append { array: object, src },
                Instruction::LoadOddball { dst, value: Oddball::Null } => {
                    Instruction::LoadOddball { dst, value: Oddball::Hole }
                }
                other => other,
            };
        }
    }
    Some(script)
}
