//! Reads the lines that name a function's shapes and contracts.

use super::operator::heap_type;
use super::tokens::{Parsed, Tokens};
use crate::Unit;
use crate::contract::{Contract, MOST_SHAPES, Need, Promise};
use crate::references::{HeapType, RefType};

/// `[3, 17]`. Gives the bits that stand for them.
pub(super) fn shapes(tokens: &mut Tokens, unit: &mut Unit) -> Parsed<u64> {
    tokens.expect("[")?;
    let bits: Vec<u64> = tokens.list("]", |tokens| {
        let shape: u32 = tokens.number("a shape", u32::MAX)?;
        unit.name_shape(shape).ok_or_else(|| format!("a function can name only {MOST_SHAPES} shapes"))
    })?;
    Ok(bits.into_iter().fold(0, |all, bit| all | bit))
}

/// `0 needs 1 gives null 2`.
pub(super) fn contract(tokens: &mut Tokens, unit: &mut Unit) -> Parsed<()> {
    tokens.expect(&unit.contracts.len().to_string())?;
    let mut contract: Contract = Contract::default();
    if tokens.eat("needs") {
        contract.needs = if tokens.eat("cell") {
            Need::Cell
        } else if tokens.eat("shape") {
            Need::Shape(shapes(tokens, unit)?)
        } else if tokens.eat("element") {
            Need::Element(declared_type(tokens, unit)?)
        } else {
            Need::Object(declared_type(tokens, unit)?)
        };
    }
    if tokens.eat("gives") {
        contract.gives = if tokens.eat("shape") {
            Promise::Shape
        } else {
            Promise::Reference(RefType { nullable: tokens.eat("null"), heap: declared_type(tokens, unit)? })
        };
    }
    unit.contracts.push(contract);
    Ok(())
}

fn declared_type(tokens: &mut Tokens, unit: &Unit) -> Parsed<HeapType> {
    match heap_type(tokens)? {
        HeapType::Defined(index) if index as usize >= unit.types.types().len() => {
            Err(format!("there is no `type {index}` above this line"))
        }
        heap => Ok(heap),
    }
}
