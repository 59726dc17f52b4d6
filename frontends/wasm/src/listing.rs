//! A function's instructions for people to read, much as the text format writes them.

use std::fmt::Write;

use wasmparser::{
    BlockType, BrTable, HeapType, Ieee32, Ieee64, MemArg, MemArgTarget, Operator, Ordering, RefType, ResumeTable,
    TryTable, V128, ValType,
};

use crate::ParsedModule;

/// Deeper blocks are indented no further.
const MAX_INDENT: usize = 6;
const MAX_TARGETS: usize = 12;
/// The first words that a dot follows.
const FAMILIES: &str = "i32 i64 f32 f64 v128 i8x16 i16x8 i32x4 i64x2 f32x4 f64x2 \
    local global memory table data elem ref struct array i31 any extern atomic";

/// One instruction.
pub struct Line {
    /// From the start of the module.
    pub offset: u32,
    pub text: String,
    /// The function that it names.
    pub callee: Option<u32>,
}

impl ParsedModule<'_> {
    /// The instructions of a defined function, as far as they can be decoded.
    pub fn listing(&self, function: u32) -> Vec<Line> {
        let mut depth: usize = 0;
        let operators = self.body(function).get_operators_reader().into_iter();
        let line = |(operator, offset): (Operator, _)| -> Line {
            use Operator::*;
            let continues: bool = matches!(operator, Else | Catch { .. } | CatchAll);
            depth = depth.saturating_sub(usize::from(continues || matches!(operator, End | Delegate { .. })));
            let text: String = " ".repeat(depth.min(MAX_INDENT)) + &describe(&operator);
            let opens: bool = matches!(operator, Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. });
            depth += usize::from(continues || opens);
            let callee: Option<u32> = match operator {
                Call { function_index } | ReturnCall { function_index } | RefFunc { function_index } => {
                    Some(function_index)
                }
                _ => None,
            };
            Line { offset: offset as u32, text, callee }
        };
        operators.flat_map(|reader| reader.into_iter_with_offsets()).map_while(Result::ok).map(line).collect()
    }
}

macro_rules! define_describe {
    ($(@$proposal:ident $op:ident $({ $($argument:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {
        fn describe(operator: &Operator) -> String {
            match operator {
                $(Operator::$op $({ $($argument),* })? => spell(stringify!($visit), &[$($($argument),*)?]),)*
                _ => "?".into(),
            }
        }
    };
}

wasmparser::for_each_operator!(define_describe);

#[inline(never)]
fn spell(visitor: &str, immediates: &[&dyn Immediate]) -> String {
    let name: &str = visitor.trim_start_matches("visit_").trim_start_matches("typed_");
    let mut text: String = match name.split_once('_') {
        Some((family, rest)) if FAMILIES.split(' ').any(|known| known == family) => {
            format!("{family}.{}", rest.replacen("atomic_", "atomic.", 1))
        }
        _ => name.into(),
    };
    immediates.iter().for_each(|immediate| immediate.append_to(&mut text));
    text
}

trait Immediate {
    /// Writes a space and itself, unless it is left out.
    fn append_to(&self, _text: &mut String) {}
}

impl Immediate for BlockType {}
impl Immediate for Ordering {}
impl Immediate for ResumeTable {}
impl Immediate for TryTable {}
impl Immediate for Vec<ValType> {}

macro_rules! shown_as {
    ($($($ty:ty),+ => $format:literal, $show:expr;)*) => {$($(
        impl Immediate for $ty {
            fn append_to(&self, text: &mut String) {
                _ = write!(text, $format, $show(*self));
            }
        }
    )+)*};
}

shown_as! {
    u8, u32, i32, i64, ValType, RefType => " {}", std::convert::identity;
    [u8; 16] => " {:?}", std::convert::identity;
    Ieee32 => " {:?}", f32::from;
    Ieee64 => " {:?}", f64::from;
    V128 => " {:#034x}", u128::from;
}

impl Immediate for MemArg {
    fn append_to(&self, text: &mut String) {
        if let MemArgTarget::Memory(memory @ 1..) = self.target {
            memory.append_to(text);
        }
        if self.offset != 0 {
            _ = write!(text, " offset={}", self.offset);
        }
    }
}

impl Immediate for HeapType {
    fn append_to(&self, text: &mut String) {
        match self {
            HeapType::Abstract { ty, .. } => *text += &format!(" {ty:?}").to_lowercase(),
            HeapType::Concrete(index) | HeapType::Exact(index) => {
                index.as_module_index().iter().for_each(|index| index.append_to(text));
            }
        }
    }
}

impl Immediate for BrTable<'_> {
    fn append_to(&self, text: &mut String) {
        self.targets().map_while(Result::ok).take(MAX_TARGETS).for_each(|target| target.append_to(text));
        if self.len() as usize > MAX_TARGETS {
            *text += " …";
        }
        self.default().append_to(text);
    }
}
