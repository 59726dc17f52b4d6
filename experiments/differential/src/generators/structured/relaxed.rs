//! Relaxed vector instructions. Engines may differ on them, so the module itself tests each lane of a result against
//! those that the specification permits, and only the outcome of that test is compared.

use super::Generator;
use super::Type::V128;
use super::vectors::canonical_lanes;

const A: &str = "(local.get $a)";
const B: &str = "(local.get $b)";
const C: &str = "(local.get $c)";

/// The variables that a check needs.
pub(super) const VARIABLES: &str = " (local $a v128) (local $b v128) (local $c v128) (local $result v128)";

/// An instruction on the variables, and the results of which each lane must equal one.
struct Check {
    /// The integer shape whose lanes are compared.
    lanes: &'static str,
    result: String,
    permitted: Vec<String>,
}

fn splat(shape: &str, scalar: &str, value: &str) -> String {
    format!("({shape}.splat ({scalar}.const {value}))")
}

/// `special` in the lanes where `mask` is set, and `usual` in the others.
fn where_set(mask: &str, special: &str, usual: &str) -> String {
    format!("(v128.bitselect {special} {usual} {mask})")
}

impl Generator {
    /// An `i32` that is 1 in a correct engine.
    pub fn relaxed_check(&mut self, depth: usize) -> String {
        let operands: String = self.values(&[V128; 3], depth);
        let Check { lanes, result, permitted } = match self.random.below(8) {
            0 => swizzle(),
            1 => self.truncation(),
            2 | 3 => self.multiply_add(),
            4 => self.lane_select(),
            5 => self.extreme(),
            6 => rounding_product(),
            _ => self.dot_product(),
        };
        let matches = permitted.iter().map(|value| format!("({lanes}.eq (local.get $result) {value})"));
        let any: String = matches.reduce(|x, y| format!("(v128.or {x} {y})")).unwrap_or_default();
        format!(
            "(block (result i32) {operands}(local.set $c) (local.set $b) (local.set $a) (local.set $result {result}) \
             ({lanes}.all_true {any}))"
        )
    }

    fn float_shape(&mut self) -> (&'static str, &'static str) {
        self.random.pick(&[("f32x4", "i32x4"), ("f64x2", "i64x2")])
    }

    fn truncation(&mut self) -> Check {
        let (shape, sign): (&str, &str) = (self.float_shape().0, self.random.word("s u"));
        let zero: &str = if shape == "f64x2" { "_zero" } else { "" };
        let (low, high): (&str, &str) = if sign == "s" { ("-0x1p31", "0x1p31") } else { ("-1", "0x1p32") };
        // Out of range, engines give too many different numbers to list. Those lanes are cleared first.
        let [low, high]: [String; 2] = [low, high].map(|bound| splat(shape, &shape[..3], bound));
        let operand: String = format!("(v128.and {A} (v128.and ({shape}.gt {A} {low}) ({shape}.lt {A} {high})))");
        Check {
            lanes: "i32x4",
            result: format!("(i32x4.relaxed_trunc_{shape}_{sign}{zero} {operand})"),
            permitted: vec![format!("(i32x4.trunc_sat_{shape}_{sign}{zero} {operand})")],
        }
    }

    /// The operands are small whole numbers, on which one rounding and two give the same.
    fn multiply_add(&mut self) -> Check {
        let (shape, lanes): (&str, &str) = self.float_shape();
        let convert: &str = if shape == "f32x4" { "convert" } else { "convert_low" };
        let [a, b, c]: [String; 3] =
            [A, B, C].map(|x| format!("({shape}.{convert}_i32x4_s (i32x4.shr_s {x} (i32.const 21)))"));
        let (name, sum): (&str, &str) = self.random.pick(&[("madd", "add"), ("nmadd", "sub")]);
        Check {
            lanes,
            result: format!("({shape}.relaxed_{name} {a} {b} {c})"),
            permitted: vec![format!("({shape}.{sum} {c} ({shape}.mul {a} {b}))")],
        }
    }

    fn lane_select(&mut self) -> Check {
        let lanes: &str = self.random.word("i8x16 i16x8 i32x4 i64x2");
        let top_bits = |shape: &str| format!("({shape}.shr_s {C} (i32.const -1))");
        let mut masks: Vec<String> = vec![C.into(), top_bits(lanes)];
        masks.extend((lanes == "i16x8").then(|| top_bits("i8x16")));
        Check {
            lanes,
            result: format!("({lanes}.relaxed_laneselect {A} {B} {C})"),
            permitted: masks.iter().map(|mask| where_set(mask, A, B)).collect(),
        }
    }

    fn extreme(&mut self) -> Check {
        let ((shape, lanes), name): ((&str, &str), &str) = (self.float_shape(), self.random.word("min max"));
        let exact: String = format!("({shape}.{name} {A} {B})");
        let nan_or_zeros: String = format!("(v128.not (v128.or ({shape}.lt {A} {B}) ({shape}.gt {A} {B})))");
        Check {
            lanes,
            result: canonical_lanes(shape, &format!("({shape}.relaxed_{name} {A} {B})")),
            permitted: [&exact, A, B].map(|x| canonical_lanes(shape, &where_set(&nan_or_zeros, x, &exact))).into(),
        }
    }

    /// The second operand has the seven bits that determine the result.
    fn dot_product(&mut self) -> Check {
        let b: String = format!("(v128.and {B} {})", splat("i8x16", "i32", "127"));
        let pairs: String = format!(
            "(i16x8.add (i16x8.mul (i16x8.shr_s (i16x8.shl {A} (i32.const 8)) (i32.const 8)) (v128.and {b} {})) \
             (i16x8.mul (i16x8.shr_s {A} (i32.const 8)) (i16x8.shr_u {b} (i32.const 8))))",
            splat("i16x8", "i32", "255")
        );
        let (result, exact): (String, String) = match self.random.percent(50) {
            true => (format!("(i16x8.relaxed_dot_i8x16_i7x16_s {A} {b})"), pairs),
            false => (
                format!("(i32x4.relaxed_dot_i8x16_i7x16_add_s {A} {b} {C})"),
                format!("(i32x4.add (i32x4.extadd_pairwise_i16x8_s {pairs}) {C})"),
            ),
        };
        Check { lanes: "i32x4", result, permitted: vec![exact] }
    }
}

fn swizzle() -> Check {
    let wrapped: String = format!("(v128.and {B} {})", splat("i8x16", "i32", "0x8F"));
    Check {
        lanes: "i8x16",
        result: format!("(i8x16.relaxed_swizzle {A} {B})"),
        permitted: [B, &wrapped].map(|indices| format!("(i8x16.swizzle {A} {indices})")).into(),
    }
}

fn rounding_product() -> Check {
    let (least, exact): (String, String) = (splat("i16x8", "i32", "-32768"), format!("(i16x8.q15mulr_sat_s {A} {B})"));
    let overflows: String = format!("(v128.and (i16x8.eq {A} {least}) (i16x8.eq {B} {least}))");
    Check {
        lanes: "i16x8",
        result: format!("(i16x8.relaxed_q15mulr_s {A} {B})"),
        permitted: vec![where_set(&overflows, &least, &exact), exact],
    }
}
