//! Reads what `Operator` and `Constant` display.

use super::print::list;
use super::tokens::{Parsed, Tokens, integer, quote};
use super::types::{self, Signature};
use crate::references::{HeapType, RefType, TypeHierarchy};
use crate::vector::{Lanes, Rounding};
use crate::{
    AliasClass, AliasSet, CallFlags, CastKind, Field, Format, JsOperation, Likelihood, NumberHint, Opcode, Operator,
    TrapCode, Type, Width,
};

/// Passes and readers count on from the highest identity of an object and from the highest number of a loop.
const HIGHEST_IDENTITY: u32 = i32::MAX as u32;
const WIDTHS: [Width; 8] =
    [Width::U8, Width::S8, Width::U16, Width::S16, Width::U32, Width::S32, Width::U64, Width::U128];
const CAST_COMPARISONS: [Opcode; 6] = [Opcode::Eq, Opcode::Ne, Opcode::LtS, Opcode::LeS, Opcode::LtU, Opcode::LeU];

/// An operator, with its bits if it is a constant.
pub(super) fn read(tokens: &mut Tokens) -> Parsed<(Operator, Option<u64>)> {
    let word: &str = tokens.read("an operator", |word| word.starts_with(char::is_alphabetic).then_some(word))?;
    let (name, mut suffixes): (&str, Vec<&str>) =
        word.split_once('.').map_or((word, Vec::new()), |(name, rest)| (name, rest.split('.').collect()));
    let opcode: Opcode = opcode(name)?;
    let is_negated: bool = opcode.can_be_negated() && suffixes.pop_if(|last| *last == "not").is_some();
    let (operand, ty): (Type, Type) = read_types(opcode, &suffixes)?;
    if opcode == Opcode::Const {
        tokens.expect("[")?;
        let bits: u64 = constant(tokens, ty)?;
        return tokens.expect("]").map(|()| (Operator::new(opcode, ty), Some(bits)));
    }
    // Without brackets, every parameter must have a default.
    let op: Operator = if tokens.eat("[") {
        let op: Operator = parameters(tokens, opcode, operand, ty)?;
        tokens.expect("]").map(|()| op)?
    } else {
        let lacking = |_| format!("`{name}` needs parameters in brackets");
        parameters(&mut Tokens::new("]"), opcode, operand, ty).map_err(lacking)?
    };
    types::check_operator(op)?;
    let op: Operator = match tokens.keyed("@", Operator::MOST_CONTRACTS as u32 - 1)? {
        Some(number) => op.with_contract(number as usize).ok_or_else(|| format!("`{op}` cannot have a contract"))?,
        None => op,
    };
    Ok((if is_negated { op.negate_if(true) } else { op }, None))
}

fn opcode(name: &str) -> Parsed<Opcode> {
    let known = || Opcode::ALL.iter().copied().filter(|&opcode| types::signature(opcode).is_some());
    known().find(|opcode| opcode.name() == name).ok_or_else(|| {
        let shown: String = quote(name);
        let nearest: Option<Opcode> = known().min_by_key(|opcode| strsim::damerau_levenshtein(&shown, opcode.name()));
        format!("unknown operator {shown}; did you mean `{}`?", nearest.map_or("", Opcode::name))
    })
}

/// The operand's type, if the opcode has one, and the result's. That can be left out if it is `Void` or the only one,
/// and so can the `Tagged` of an `Allocate`.
fn read_types(opcode: Opcode, suffixes: &[&str]) -> Parsed<(Type, Type)> {
    let Signature { operands, results } = types::signature(opcode).unwrap_or_default();
    let mut suffixes = suffixes.iter().copied();
    let mut next = |role: &str, choices: &[Type]| -> Parsed<Type> {
        let found: Option<Type> = match suffixes.next() {
            Some(suffix) => choices.iter().copied().find(|ty| ty.name() == suffix),
            None => choices
                .first()
                .copied()
                .filter(|&first| choices.len() == 1 || matches!(first, Type::Void | Type::Tagged)),
        };
        let choices = list(choices.iter().map(|ty| format!(".{ty}")));
        found.ok_or_else(|| format!("`{}` needs the type of its {role}, one of {choices}", opcode.name()))
    };
    let operand: Type = if opcode.format() == Format::Operand { next("operand", operands)? } else { Type::Void };
    let result: Type = next("result", results)?;
    suffixes.next().map_or(Ok((operand, result)), |extra| Err(format!("{} is one suffix too many", quote(extra))))
}

/// The bits of a constant: as a signed or unsigned number, or in hexadecimal for any type.
pub(super) fn constant(tokens: &mut Tokens, ty: Type) -> Parsed<u64> {
    if ty == Type::V128 {
        return tokens.number("the number of a vector", u32::MAX).map(u64::from);
    }
    let bits = |word: &str| -> Option<u64> {
        if !ty.is_float() || word.starts_with("0x") {
            let fits = |number: &i128| (-(1 << (ty.bits() - 1))..1 << ty.bits()).contains(number);
            return integer(word).filter(fits).map(|number| number as u64 & ty.mask());
        }
        let (bits, is_infinite): (u64, bool) = match ty {
            Type::F32 => word.parse().map(|number: f32| (number.to_bits().into(), number.is_infinite())).ok()?,
            _ => word.parse().map(|number: f64| (number.to_bits(), number.is_infinite())).ok()?,
        };
        (!is_infinite || word.ends_with("inf")).then_some(bits)
    };
    tokens.read(&format!("a number that fits {ty}"), bits)
}

/// What stands between the brackets.
fn parameters(tokens: &mut Tokens, opcode: Opcode, operand: Type, ty: Type) -> Parsed<Operator> {
    let is_empty: bool = tokens.peek() == "]";
    Ok(match opcode.format() {
        Format::Plain => Operator::new(opcode, ty),
        Format::Operand => Operator::convert(opcode, operand, ty),
        Format::Extension => Operator::sign_extend(ty, tokens.choice(&[Width::S8, Width::S16, Width::S32])?),
        Format::Linear if opcode == Opcode::Store => {
            Operator::store(tokens.choice(&WIDTHS)?, offset(tokens, u32::MAX)?)
        }
        Format::Linear => Operator::load(ty, tokens.choice(&WIDTHS)?, offset(tokens, u32::MAX)?).with_opcode(opcode),
        Format::Field => Operator::access(opcode, ty, field(tokens)?)
            .initialising_if(matches!(opcode, Opcode::StoreField | Opcode::StoreElement) && tokens.eat("initial")),
        Format::VirtualField => Operator::virtual_field(field(tokens)?, tokens.eat("tagged")),
        Format::VirtualObject => {
            let identity: u32 = tokens.number("an identity", HIGHEST_IDENTITY)?;
            tokens.expect("bytes")?;
            Operator::virtual_object(identity, cell_bytes(tokens)?)
        }
        Format::Allocation if ty == Type::Ref => {
            let bytes: u32 = cell_bytes(tokens)?;
            Operator::allocate_object(allocated_type(tokens)?, bytes)
        }
        Format::Allocation => Operator::allocate(cell_bytes(tokens)?),
        Format::NewObject => Operator::allocate_sized(allocated_type(tokens)?),
        Format::TypeTest => {
            let tested: RefType = RefType { nullable: tokens.eat("null"), heap: heap_type(tokens)? };
            Operator::type_test(tested, tokens.eat("address"))
        }
        Format::Frame | Format::Switch | Format::Loop if is_empty => Operator::numbered(opcode, ty, 0),
        Format::Loop => Operator::numbered(opcode, ty, tokens.number("a number", HIGHEST_IDENTITY)?),
        Format::Function if ty == Type::Ref => {
            Operator::numbered(opcode, ty, tokens.number("a function", Operator::HIGHEST_CALLEE)?)
        }
        Format::Parameter
        | Format::Function
        | Format::PureHelper
        | Format::Frame
        | Format::Switch
        | Format::Successor => Operator::numbered(opcode, ty, tokens.number("a number", u32::MAX)?),
        Format::Helper => Operator::call_out(opcode, ty, tokens.number("a helper", u32::MAX)?, call_flags(tokens)?),
        Format::Code => Operator::call_out(opcode, ty, 0, call_flags(tokens)?),
        Format::Trap => Operator::trapping(opcode, tokens.choice(TrapCode::ALL)?),
        Format::Reason => Operator::deoptimising(opcode, ty, tokens.keyed("reason", u32::MAX)?.unwrap_or(0)),
        Format::Branch if is_empty => Operator::branch(Likelihood::Unknown),
        Format::Branch => Operator::branch(tokens.choice(&Likelihood::ALL)?),
        Format::JsBinary => Operator::js_binary(
            tokens.choice(&JsOperation::ALL)?,
            tokens.choice(&NumberHint::ALL)?,
            tokens.keyed("helper", u8::MAX.into())?.unwrap_or(0) as u8,
            tokens.keyed("reason", Operator::MAX_JS_REASON)?.unwrap_or(0),
        ),
        Format::Classes => {
            Operator::memory_phi(AliasSet::from_summary(tokens.keyed("classes", u32::MAX)?.unwrap_or(u32::MAX)))
        }
        Format::Cast if tokens.eat("Tested") => {
            Operator::cast_of(CastKind::Tested, ty, either(tokens, "holds", "fails")?)
        }
        Format::Cast if tokens.eat("Outcome") => Operator::cast_of(CastKind::Outcome, ty, false),
        Format::Cast if tokens.eat("Merged") => Operator::cast_of(CastKind::Merged, ty, false),
        Format::Cast if tokens.eat("Safe") => {
            Operator::safe_cast(ty, tokens.number("a contract", Operator::MOST_CONTRACTS - 1)?)
        }
        Format::Cast => Operator::cast(
            Operator::compare(tokens.choice(&CAST_COMPARISONS)?, ty),
            either(tokens, "holds", "fails")?,
            either(tokens, "left", "right")?,
        ),
        Format::Lanes => Operator::lanewise(opcode, tokens.choice(&Lanes::ALL)?).relax_if(tokens.eat("relaxed")),
        Format::Lane => {
            let lanes: Lanes = tokens.choice(&Lanes::ALL)?;
            let op: Operator = Operator::on_lane(opcode, lanes, tokens.number("a lane", lanes.count() - 1)?);
            (op.ty == ty).then_some(op).ok_or_else(|| format!("a lane of {lanes:?} is not of type {ty}"))?
        }
        Format::LaneConversion => Operator::convert_lanes(tokens.choice(&Lanes::ALL)?, tokens.choice(&Lanes::ALL)?)
            .relax_if(tokens.eat("relaxed")),
        Format::LaneRounding => Operator::round_lanes(tokens.choice(&Lanes::ALL)?, tokens.choice(&Rounding::ALL)?),
        Format::Shuffle => Operator::shuffle(tokens.number("the number of a vector", u32::MAX)?),
        Format::Variable | Format::Label | Format::JumpIf => unreachable!("{opcode:?} has no signature"),
    })
}

fn offset(tokens: &mut Tokens, most: u32) -> Parsed<u32> {
    if matches!(tokens.peek(), "]" | "class") { Ok(0) } else { tokens.number("an offset", most) }
}

fn field(tokens: &mut Tokens) -> Parsed<Field> {
    let width: Width = tokens.choice(&WIDTHS)?;
    let offset: u32 = offset(tokens, Field::MAX_OFFSET)?;
    tokens.expect("class")?;
    Ok(Field { width, offset, class: AliasClass::from_index(tokens.number("a class", AliasClass::COUNT - 1)?) })
}

fn cell_bytes(tokens: &mut Tokens) -> Parsed<u32> {
    let (bytes, unit): (u32, u32) = (tokens.number("a size", Operator::MAX_VIRTUAL_BYTES)?, Operator::CELL_UNIT);
    if bytes.is_multiple_of(unit) { Ok(bytes) } else { Err(format!("the size {bytes} is not a multiple of {unit}")) }
}

fn allocated_type(tokens: &mut Tokens) -> Parsed<u32> {
    tokens.expect("type")?;
    tokens.number("a type", TypeHierarchy::MOST_TYPES)
}

pub(super) fn heap_type(tokens: &mut Tokens) -> Parsed<HeapType> {
    match HeapType::ABSTRACT.into_iter().find(|heap| tokens.eat(&heap.to_string())) {
        Some(heap) => Ok(heap),
        None => tokens.number("a heap type", TypeHierarchy::MOST_TYPES).map(HeapType::Defined),
    }
}

fn call_flags(tokens: &mut Tokens) -> Parsed<CallFlags> {
    if tokens.peek() == "]" { Ok(CallFlags::Plain) } else { tokens.choice(&CallFlags::ALL) }
}

fn either(tokens: &mut Tokens, yes: &str, no: &str) -> Parsed<bool> {
    tokens.read(&format!("`{yes}` or `{no}`"), |word| (word == yes || word == no).then_some(word == yes))
}
