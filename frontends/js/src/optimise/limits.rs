//! The few functions that are not compiled.

use std::fmt;

use shoreline_ir_core::bytecode::{Builder, PhiLimit};

use crate::bytecode::{Instruction, Pc, Template};
use crate::layout::context::MAX_ARGUMENTS;
use crate::snapshot::Entry;

/// Thousands of variables that each change on their own way through thousands of merges need a quadratic number of phis.
const PHI_LIMIT: PhiLimit = PhiLimit { phis: 1_000_000, inputs: 8_000_000 };
/// With no more registers than this, the phis are in proportion to the code.
const FEW_REGISTERS: u16 = 64;
/// Code that starts at a loop repeats the loops around it. It may be this many times as long as the function...
const MOST_REPEATS: usize = 16;
/// ...and this many instructions besides.
const FREE_INSTRUCTIONS: usize = 1 << 16;

/// Why a function is not compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Arguments,
    Phis,
    /// Only for the code that would start at one loop, or resume a coroutine in one.
    DeepLoop,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Obstacle::Arguments => write!(f, "it has over {MAX_ARGUMENTS} parameters, or operands in one call"),
            Obstacle::Phis => {
                write!(f, "it would need over {} phis or {} inputs to them", PHI_LIMIT.phis, PHI_LIMIT.inputs)
            }
            Obstacle::DeepLoop => write!(f, "its hot loop lies within too many others"),
        }
    }
}

/// What can be told before translating.
pub fn check_source(template: &Template, entry: &Entry) -> Result<(), Obstacle> {
    let is_too_long = |instruction: &Instruction| instruction.reads(template).len() > MAX_ARGUMENTS;
    let has_room: bool = usize::from(template.registers) <= MAX_ARGUMENTS;
    if !has_room && (usize::from(template.parameters) > MAX_ARGUMENTS || template.code.iter().any(is_too_long)) {
        return Err(Obstacle::Arguments);
    }
    let is_repeated = |start: Pc, end: Pc| match entry {
        Entry::Loop { header, .. } => (start..end).contains(header),
        Entry::Call => template.is_resumed,
    };
    let repeated = template.code.iter().zip(0..).map(|(instruction, start)| match *instruction {
        Instruction::LoopHeader { end } if is_repeated(Pc(start), end) => end.index() - start as usize,
        _ => 0,
    });
    let fits: bool = repeated.sum::<usize>() <= MOST_REPEATS * template.code.len() + FREE_INSTRUCTIONS;
    fits.then_some(()).ok_or(Obstacle::DeepLoop)
}

/// What only the translation in `builder` tells.
pub fn check_translation(template: &Template, builder: &mut Builder) -> Result<(), Obstacle> {
    let fits: bool = template.registers <= FEW_REGISTERS || builder.finish_within(PHI_LIMIT).is_some();
    fits.then_some(()).ok_or(Obstacle::Phis)
}
