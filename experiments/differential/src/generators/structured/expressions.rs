//! Expressions. None names a label, so any may be written again elsewhere in its function.

use super::Generator;
use super::Type::{self, F32, F64, I32, I64, Reference, V128};

const INTEGER_OPERATORS: &str = "add add add sub sub mul mul and and or or xor xor shl shl shr_s shr_u rotl rotr";
const INTEGER_COMPARISONS: &str = "eq ne lt_s lt_u le_s le_u gt_s gt_u ge_s ge_u";

type Production = fn(&mut Generator, Type, usize) -> String;

impl Generator {
    pub fn expression(&mut self, ty: Type, depth: usize) -> String {
        if depth == 0 || (self.function.is_small && self.random.percent(60)) {
            return self.leaf(ty);
        }
        let only = |holds: bool, weight: usize| if holds { weight } else { 0 };
        let (number, integer): (bool, bool) = (ty.is_number(), matches!(ty, I32 | I64));
        let production = self.random.weighted::<Production>(&[
            (14, |this, ty, _| this.leaf(ty)),
            (only(number, 34), Self::binary),
            (only(number, 6), Self::unary),
            (only(number, 6), Self::division),
            (only(integer, 3), Self::shift_idiom),
            (only(number, 10), Self::conversion),
            (only(ty == I32, 8), |this, _, depth| this.comparison(depth)),
            (6, Self::choice),
            (2, Self::assignment),
            (2 + self.exception_weight, Self::call_for_value),
            (only(ty != Reference, self.memory_weight), Self::load),
            (only(integer, self.atomic_weight), Self::atomic),
            (only(ty == V128, 70), |this, _, depth| this.vector(depth)),
            (only(number, self.weight(V128)), Self::lane_or_summary),
            (only(ty == Reference, 30), |this, _, depth| this.reference(depth)),
            (12 * self.weight(Reference), Self::field_value),
            (only(ty == I32, 4 * self.weight(Reference)), |this, _, depth| this.fact_about_reference(depth)),
        ]);
        let text = production(self, ty, depth - 1);
        if text.len() < 160 {
            self.function.seen[ty as usize].push(text.clone());
        }
        text
    }

    pub fn values(&mut self, types: &[Type], depth: usize) -> String {
        types.iter().map(|&ty| self.expression(ty, depth) + " ").collect()
    }

    pub fn leaf(&mut self, ty: Type) -> String {
        let seen = &self.function.seen[ty as usize];
        match self.random.below(20) {
            0..=3 if !seen.is_empty() => self.random.pick(&seen[seen.len().saturating_sub(6)..]),
            4 | 5 => self.constant(ty),
            6 => format!("(global.get {})", self.global(ty)),
            7..=10 if ty == I32 && self.function.loops > 0 => {
                format!("(local.get $counter{})", self.random.below(self.function.loops))
            }
            _ => format!("(local.get {})", self.variable(ty)),
        }
    }

    pub fn variable(&mut self, ty: Type) -> String {
        if self.is_used(ty) {
            format!("${ty}_{}", self.random.below(self.function.variables))
        } else {
            format!("$scratch_{ty}")
        }
    }

    pub fn global(&mut self, ty: Type) -> String {
        format!("$g{ty}_{}", self.random.below(2))
    }

    pub fn constant(&mut self, ty: Type) -> String {
        match ty {
            V128 => self.vector_constant(),
            Reference if self.random.percent(40) => "(ref.null eq)".into(),
            Reference => format!("(ref.i31 {})", self.constant(I32)),
            _ => format!("({ty}.const {})", self.literal(ty)),
        }
    }

    pub fn literal(&mut self, number: Type) -> String {
        match number {
            F32 => format!("{:e}", self.random.float() as f32).to_lowercase(),
            F64 => format!("{:e}", self.random.float()).to_lowercase(),
            I32 => (self.integer(32) as i32).to_string(),
            _ => self.integer(64).to_string(),
        }
    }

    /// Many rules need two constants that are equal, adjacent or complementary.
    fn integer(&mut self, bits: usize) -> i64 {
        let last = self.last_integer;
        self.last_integer = match self.random.below(24) {
            0..=3 => last,
            4 => last.wrapping_add(1),
            5 => last.wrapping_sub(1),
            6 => (bits as i64).wrapping_sub(last),
            7 => !last,
            _ => self.random.integer(bits),
        };
        self.last_integer
    }

    /// `first` and a second operand that is often a constant or `first` again, in either order.
    pub fn operands(&mut self, ty: Type, first: String, depth: usize) -> String {
        let second = match self.random.below(20) {
            0..=9 => self.constant(ty),
            10 if first.len() < 160 => first.clone(),
            _ => self.expression(ty, depth),
        };
        if self.random.percent(15) { format!("{second} {first}") } else { format!("{first} {second}") }
    }

    fn binary(&mut self, ty: Type, depth: usize) -> String {
        let operators = if ty.is_float() { "add add sub sub mul mul min max" } else { INTEGER_OPERATORS };
        let mut operator = self.random.word(operators);
        let innermost = self.expression(ty, depth);
        let mut text = format!("({ty}.{operator} {})", self.operands(ty, innermost.clone(), depth));
        while self.random.percent(30) {
            if self.random.percent(55) {
                operator = self.random.word(operators);
            }
            let repeats = innermost.len() < 160 && self.random.percent(20);
            let operands = if repeats { format!("{text} {innermost}") } else { self.operands(ty, text, 0) };
            text = format!("({ty}.{operator} {operands})");
        }
        text
    }

    fn unary(&mut self, ty: Type, depth: usize) -> String {
        let mut text = self.expression(ty, depth);
        for _ in 0..self.random.pick(&[1, 1, 2]) {
            text = match self.random.word(match ty {
                I32 => "clz ctz popcnt extend8_s extend16_s negate not eqz eqz",
                I64 => "clz ctz popcnt extend8_s extend16_s extend32_s negate not",
                _ => "neg neg abs abs sqrt ceil floor trunc nearest copysign",
            }) {
                "negate" => format!("({ty}.sub ({ty}.const 0) {text})"),
                "not" => format!("({ty}.xor {text} ({ty}.const -1))"),
                "copysign" => {
                    let sign = self.expression(ty, depth);
                    format!("({ty}.copysign {text} {})", self.canonical(ty, sign))
                }
                operator => format!("({ty}.{operator} {text})"),
            };
        }
        text
    }

    /// A rotation, an extension or a bit field, as a compiler would write it with shifts, or a near miss.
    fn shift_idiom(&mut self, ty: Type, _depth: usize) -> String {
        let (value, bits) = (self.leaf(ty), ty.bits());
        let any = self.random.below(bits + 2);
        let left = self.random.pick(&[any, any, bits - 8, bits - 16, 32]);
        let (miss, sign) = (usize::from(self.random.percent(15)), self.random.word("u u s"));
        let raised = format!("({ty}.shl {value} ({ty}.const {left}))");
        if self.random.percent(50) {
            return format!("({ty}.shr_{sign} {raised} ({ty}.const {}))", left + miss);
        }
        let lowered = format!("({ty}.shr_{sign} {value} ({ty}.const {}))", bits.abs_diff(left) + miss);
        format!("({ty}.{} {raised} {lowered})", self.random.word("or or xor add"))
    }

    fn division(&mut self, ty: Type, depth: usize) -> String {
        let dividend = self.expression(ty, depth);
        if ty.is_float() || self.dares() {
            let operator = if ty.is_float() { "div" } else { self.random.word("div_s div_u rem_s rem_u") };
            return format!("({ty}.{operator} {})", self.operands(ty, dividend, depth));
        }
        let operator = self.random.word("div_s div_u rem_s rem_u");
        let variable = format!("(local.get {})", self.variable(ty));
        let divisor = match self.random.below(8) {
            0 => format!("({ty}.or {} ({ty}.const 1))", self.expression(ty, depth)),
            1 => format!("({ty}.add ({ty}.and {} ({ty}.const 255)) ({ty}.const 1))", self.expression(ty, depth)),
            2 => {
                let division = format!("({ty}.{operator} {dividend} {variable})");
                let test = format!("({ty}.{} {variable} ({ty}.const 0))", self.random.word("ne gt_s gt_u lt_s"));
                return format!("(if (result {ty}) {test} (then {division}) (else {variable}))");
            }
            _ => format!("({ty}.const {})", Some(self.random.integer(ty.bits())).filter(|&n| n != 0).unwrap_or(7)),
        };
        format!("({ty}.{operator} {dividend} {divisor})")
    }

    fn conversion(&mut self, ty: Type, depth: usize) -> String {
        let from = self.any_number();
        let (operand, sign) = (self.expression(from, depth), self.random.word("s u"));
        match (ty, from) {
            (I32, I32) => format!("(i32.wrap_i64 (i64.extend_i32_{sign} {operand}))"),
            (I64, I64) => format!("(i64.extend_i32_{sign} (i32.wrap_i64 {operand}))"),
            (F32, F32) => format!("(f32.demote_f64 (f64.promote_f32 {operand}))"),
            (F64, F64) => format!("(f64.promote_f32 (f32.demote_f64 {operand}))"),
            (I32, I64) => format!("(i32.wrap_i64 {operand})"),
            (I64, I32) => format!("(i64.extend_i32_{sign} {operand})"),
            (F32, F64) => format!("(f32.demote_f64 {operand})"),
            (F64, F32) => format!("(f64.promote_f32 {operand})"),
            _ if ty.bits() == from.bits() && self.random.percent(40) => {
                format!("({ty}.reinterpret_{from} {})", self.canonical(from, operand))
            }
            (F32 | F64, _) => format!("({ty}.convert_{from}_{sign} {operand})"),
            _ if self.dares() || self.dares() => format!("({ty}.trunc_{from}_{sign} {operand})"),
            _ => format!("({ty}.trunc_sat_{from}_{sign} {operand})"),
        }
    }

    fn comparison(&mut self, depth: usize) -> String {
        let ty = self.any_number();
        let operator = self.random.word(if ty.is_float() { "eq ne lt le gt ge" } else { INTEGER_COMPARISONS });
        let first = self.expression(ty, depth);
        if !ty.is_float() && self.random.percent(12) {
            return format!("({ty}.eqz {first})");
        }
        format!("({ty}.{operator} {})", self.operands(ty, first, depth))
    }

    /// Mostly a test of a plain variable, so that one branch often decides another.
    pub fn condition(&mut self) -> String {
        let text = match self.random.below(12) {
            10 | 11 if !self.function.is_small || self.random.percent(50) => self.short_circuit(),
            _ if self.function.is_small => self.comparison(0),
            0 | 1 if self.is_used(Reference) => self.fact_about_reference(0),
            2 if self.is_used(V128) => self.lane_or_summary(I32, 0),
            0..=4 => self.comparison(0),
            5 => self.comparison(2),
            6 => format!("(i32.eqz {})", self.condition()),
            7 => format!("(i32.{} {} {})", self.random.word("and or"), self.comparison(0), self.comparison(0)),
            8 => self.leaf(I32),
            _ => self.expression(I32, 2),
        };
        if text.len() < 160 {
            self.function.seen[I32 as usize].push(text.clone());
        }
        text
    }

    /// `a || b` or `a && b`. The second operand sometimes leaves by a branch of its own.
    fn short_circuit(&mut self) -> String {
        let (first, mut second): (String, String) = (self.condition(), self.condition());
        if self.random.percent(15) {
            second = format!("(drop (br_if 0 {} {})) {second}", self.leaf(I32), self.comparison(0));
        }
        match self.random.percent(50) {
            true => format!("(if (result i32) {first} (then (i32.const 1)) (else {second}))"),
            false => format!("(if (result i32) {first} (then {second}) (else (i32.const 0)))"),
        }
    }

    fn choice(&mut self, ty: Type, depth: usize) -> String {
        let condition = self.condition();
        let (yes, no) = match self.random.below(8) {
            0 => (self.constant(ty), self.constant(ty)),
            1 if ty.is_number() => (format!("({ty}.const 1)"), format!("({ty}.const 0)")),
            _ => (self.expression(ty, depth), self.expression(ty, depth)),
        };
        self.either(&ty.to_string(), &condition, &yes, &no)
    }

    pub fn either(&mut self, ty: &str, condition: &str, yes: &str, no: &str) -> String {
        match self.random.below(5) {
            0 | 1 => format!("(if (result {ty}) {condition} (then {yes}) (else {no}))"),
            2 => format!("(block (result {ty}) (drop (br_if 0 {yes} {condition})) {no})"),
            _ => format!("(select (result {ty}) {yes} {no} {condition})"),
        }
    }

    fn assignment(&mut self, ty: Type, depth: usize) -> String {
        format!("(local.tee {} {})", self.variable(ty), self.expression(ty, depth))
    }

    /// `value`, with one fixed NaN in place of any other.
    pub fn canonical(&self, ty: Type, value: String) -> String {
        if !ty.is_float() {
            return value;
        }
        let again = format!("(local.get $scratch_{ty})");
        format!("(select (local.tee $scratch_{ty} {value}) ({ty}.const nan) ({ty}.eq {again} {again}))")
    }
}
