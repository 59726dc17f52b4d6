//! Vectors. Any lane may be read as an integer, so a chain of floating-point operations ends by making NaNs canonical.

use super::Generator;
use super::Type::{self, F32, F64, I32, I64, V128};

/// How a vector is divided.
#[derive(Clone, Copy)]
struct Shape {
    name: &'static str,
    lanes: usize,
    scalar: Type,
    unary: &'static str,
    binary: &'static str,
}

const SHAPES: [Shape; 6] = [
    Shape {
        name: "i8x16",
        lanes: 16,
        scalar: I32,
        unary: "abs neg popcnt",
        binary: "add sub add_sat_s add_sat_u sub_sat_s sub_sat_u min_s min_u max_s max_u avgr_u narrow_i16x8_s \
                 narrow_i16x8_u swizzle eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u",
    },
    Shape {
        name: "i16x8",
        lanes: 8,
        scalar: I32,
        unary: "abs neg extadd_pairwise_i8x16_s extadd_pairwise_i8x16_u extend_low_i8x16_s extend_low_i8x16_u \
                extend_high_i8x16_s extend_high_i8x16_u",
        binary: "add sub mul add_sat_s add_sat_u sub_sat_s sub_sat_u min_s min_u max_s max_u avgr_u q15mulr_sat_s \
                 narrow_i32x4_s narrow_i32x4_u extmul_low_i8x16_s extmul_low_i8x16_u extmul_high_i8x16_s \
                 extmul_high_i8x16_u eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u",
    },
    Shape {
        name: "i32x4",
        lanes: 4,
        scalar: I32,
        unary: "abs neg extadd_pairwise_i16x8_s extadd_pairwise_i16x8_u extend_low_i16x8_s extend_low_i16x8_u \
                extend_high_i16x8_s extend_high_i16x8_u trunc_sat_f32x4_s trunc_sat_f32x4_u trunc_sat_f64x2_s_zero \
                trunc_sat_f64x2_u_zero",
        binary: "add add sub mul min_s min_u max_s max_u dot_i16x8_s extmul_low_i16x8_s extmul_low_i16x8_u \
                 extmul_high_i16x8_s extmul_high_i16x8_u eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u",
    },
    Shape {
        name: "i64x2",
        lanes: 2,
        scalar: I64,
        unary: "abs neg extend_low_i32x4_s extend_low_i32x4_u extend_high_i32x4_s extend_high_i32x4_u",
        binary: "add sub mul extmul_low_i32x4_s extmul_low_i32x4_u extmul_high_i32x4_s extmul_high_i32x4_u eq ne lt_s \
                 gt_s le_s ge_s",
    },
    Shape {
        name: "f32x4",
        lanes: 4,
        scalar: F32,
        unary: "abs neg convert_i32x4_s convert_i32x4_u",
        binary: "pmin pmax eq ne lt gt le ge",
    },
    Shape {
        name: "f64x2",
        lanes: 2,
        scalar: F64,
        unary: "abs neg convert_low_i32x4_s convert_low_i32x4_u",
        binary: "pmin pmax eq ne lt gt le ge",
    },
];

type Production = fn(&mut Generator, Shape, usize) -> String;

/// `vector`, with one fixed NaN in place of any other.
pub(super) fn canonical_lanes(shape: &str, vector: &str) -> String {
    let nans: &str = if shape == "f32x4" { "nan nan nan nan" } else { "nan nan" };
    format!(
        "(v128.bitselect (local.tee $scratch_v128 {vector}) (v128.const {shape} {nans}) \
         ({shape}.eq (local.get $scratch_v128) (local.get $scratch_v128)))"
    )
}

impl Generator {
    /// Mostly the shape of the last operation, as in real code.
    fn shape(&mut self) -> Shape {
        if self.random.percent(35) {
            self.last_shape = self.random.below(SHAPES.len());
        }
        SHAPES[self.last_shape]
    }

    pub fn vector_constant(&mut self) -> String {
        let shape: Shape = self.shape();
        let mut lane = || match shape.scalar {
            F32 | F64 => self.literal(shape.scalar),
            _ => self.random.integer(128 / shape.lanes).to_string(),
        };
        let mut lanes: Vec<String> = (0..shape.lanes).map(|_| lane()).collect();
        match self.random.below(8) {
            0 => return format!("(v128.const i64x2 {})", self.random.pick(&["0 0", "-1 -1"])),
            1..=3 => lanes = vec![lanes[0].clone(); shape.lanes],
            _ => {}
        }
        format!("(v128.const {} {})", shape.name, lanes.join(" "))
    }

    pub fn vector(&mut self, depth: usize) -> String {
        let production: Production = self.random.weighted::<Production>(&[
            (24, |this, shape, depth| {
                let first: String = this.expression(V128, depth);
                format!("({}.{} {})", shape.name, this.random.word(shape.binary), this.operands(V128, first, depth))
            }),
            (10, |this, shape, depth| {
                format!("({}.{} {})", shape.name, this.random.word(shape.unary), this.expression(V128, depth))
            }),
            (10, |this, shape, depth| match shape.scalar {
                F32 | F64 => canonical_lanes(shape.name, &this.float_lanes(shape, depth + 1)),
                _ => this.shift_lanes(shape, depth),
            }),
            (8, Self::bitwise),
            (9, Self::shuffle),
            (4, |this, shape, depth| format!("({}.splat {})", shape.name, this.lane_value(shape, depth))),
            (4, |this, shape, depth| {
                let (lane, vector): (usize, String) = (this.random.below(shape.lanes), this.expression(V128, depth));
                format!("({}.replace_lane {lane} {vector} {})", shape.name, this.lane_value(shape, depth))
            }),
        ]);
        let shape: Shape = self.shape();
        production(self, shape, depth)
    }

    fn lane_value(&mut self, shape: Shape, depth: usize) -> String {
        let value: String =
            if self.random.percent(25) { self.load(shape.scalar, 0) } else { self.expression(shape.scalar, depth) };
        self.canonical(shape.scalar, value)
    }

    /// Its NaNs are not determined.
    fn float_lanes(&mut self, shape: Shape, depth: usize) -> String {
        if depth == 0 {
            return self.leaf(V128);
        }
        let (name, first): (&str, String) = (shape.name, self.float_lanes(shape, depth - 1));
        match (self.random.below(8), shape.scalar) {
            (0, F32) => format!("(f32x4.demote_f64x2_zero {})", self.leaf(V128)),
            (0, _) => format!("(f64x2.promote_low_f32x4 {})", self.leaf(V128)),
            (1 | 2, _) => format!("({name}.{} {first})", self.random.word("sqrt ceil floor trunc nearest abs neg")),
            _ => format!("({name}.{} {})", self.random.word("add sub mul div min max"), self.operands(V128, first, 0)),
        }
    }

    fn shift_lanes(&mut self, shape: Shape, depth: usize) -> String {
        let count: String =
            if self.random.percent(60) { format!("(i32.const {})", self.random.below(70)) } else { self.leaf(I32) };
        format!("({}.{} {} {count})", shape.name, self.random.word("shl shr_s shr_u"), self.expression(V128, depth))
    }

    fn bitwise(&mut self, shape: Shape, depth: usize) -> String {
        let first: String = self.expression(V128, depth);
        match self.random.word("and or xor andnot not bitselect bitselect") {
            "not" => format!("(v128.not {first})"),
            "bitselect" => {
                let mask: String = match self.random.percent(50) {
                    true => format!("({}.{} {})", shape.name, self.random.word("eq ne"), self.values(&[V128; 2], 0)),
                    false => self.expression(V128, depth),
                };
                format!("(v128.bitselect {} {mask})", self.operands(V128, first, depth))
            }
            operator => format!("(v128.{operator} {})", self.operands(V128, first, depth)),
        }
    }

    /// One of the patterns that have an instruction of their own, or a near miss, or any.
    fn shuffle(&mut self, shape: Shape, depth: usize) -> String {
        let (count, pattern): (usize, usize) = (shape.lanes, self.random.below(9));
        let (start, half): (usize, usize) = (self.random.below(2 * count), self.random.below(2));
        let lanes: Vec<usize> = (0..count)
            .map(|lane| match pattern {
                0 => start,
                1 => (start + lane) % (2 * count),
                2 => lane + count * self.random.below(2),
                3 => lane / 2 + half * count / 2 + lane % 2 * count,
                4 => 2 * lane + half,
                5 => self.random.below(count) + half * count,
                6 => self.random.below(count) + count * usize::from(2 * lane >= count),
                7 => lane ^ start,
                _ => self.random.below(2 * count),
            })
            .collect();
        let width: usize = 16 / count;
        let mut bytes: Vec<usize> = (0..16).map(|byte| lanes[byte / width] * width + byte % width).collect();
        if self.random.percent(12) {
            bytes[self.random.below(16)] = self.random.below(32);
        }
        let (mask, first): (String, String) =
            (bytes.iter().map(|byte| format!("{byte} ")).collect(), self.expression(V128, depth));
        format!("(i8x16.shuffle {mask}{})", self.operands(V128, first, depth))
    }

    /// A number that comes out of a vector.
    pub fn lane_or_summary(&mut self, ty: Type, depth: usize) -> String {
        let shapes: Vec<Shape> = SHAPES.into_iter().filter(|shape| shape.scalar == ty).collect();
        let (shape, integers): (Shape, &str) = (self.random.pick(&shapes), self.random.pick(&SHAPES[..4]).name);
        let choice: usize = if ty == I32 { self.random.below(10) } else { usize::MAX };
        if choice < 2 {
            return self.relaxed_check(depth);
        }
        let vector: String = self.expression(V128, depth + 1);
        match choice {
            2 => format!("(v128.any_true {vector})"),
            3 => format!("({integers}.all_true {vector})"),
            4 => format!("({integers}.bitmask {vector})"),
            _ => {
                let suffix: &str = if shape.lanes > 4 { self.random.word("_s _u") } else { "" };
                format!("({}.extract_lane{suffix} {} {vector})", shape.name, self.random.below(shape.lanes))
            }
        }
    }

    pub fn load_vector(&mut self, depth: usize) -> String {
        if self.random.percent(20) {
            return self.access_lane("load", depth);
        }
        let operator: &str = self.random.word(
            "load load load load load load load load load8x8_s load8x8_u load16x4_s load16x4_u load32x2_s load32x2_u \
             load8_splat load16_splat load32_splat load64_splat load32_zero load64_zero",
        );
        format!("(v128.{operator} {})", self.place(depth))
    }

    pub fn store_vector(&mut self) -> String {
        match self.random.percent(25) {
            true => self.access_lane("store", 1),
            false => format!("(v128.store {} {})", self.place(1), self.expression(V128, 2)),
        }
    }

    fn access_lane(&mut self, verb: &str, depth: usize) -> String {
        let bits: usize = self.random.pick(&[8, 16, 32, 64]);
        let (immediates, address): (String, String) = self.immediates_and_address(depth);
        let lane: usize = self.random.below(128 / bits);
        format!("(v128.{verb}{bits}_lane {immediates} {lane} {address} {})", self.expression(V128, depth))
    }
}
