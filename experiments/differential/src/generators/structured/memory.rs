//! Loads and stores, which mostly fall within the same few bytes, so that they alias in every way.

use super::Generator;
use super::Type::{self, I32, I64};

impl Generator {
    pub fn load(&mut self, ty: Type, depth: usize) -> String {
        let operator = match ty {
            I32 => self.random.word("load load load load8_s load8_u load16_s load16_u"),
            I64 => self.random.word("load load load load8_s load8_u load16_s load16_u load32_s load32_u"),
            _ => "load",
        };
        format!("({ty}.{operator} {})", self.place(depth))
    }

    pub fn store(&mut self) -> String {
        let ty = self.any_type();
        let suffix = match ty {
            I32 => self.random.pick(&["", "", "", "8", "16"]),
            I64 => self.random.pick(&["", "", "", "8", "16", "32"]),
            _ => "",
        };
        let place = self.place(1);
        let value = match self.random.below(8) {
            0 if !ty.is_float() => {
                let old = if suffix.is_empty() { "load".into() } else { format!("load{suffix}_u") };
                format!("({ty}.{} ({ty}.{old} {place}) {})", self.random.word("add sub and or xor"), self.leaf(ty))
            }
            1 => self.load(ty, 0),
            2 | 3 => self.leaf(ty),
            _ => self.expression(ty, 2),
        };
        format!("({ty}.store{suffix} {place} {})", self.canonical(ty, value))
    }

    /// An operation on a whole range of memory, or on its size.
    pub fn bulk(&mut self) -> String {
        let length = match self.random.percent(60) {
            true => format!("(i32.const {})", self.random.pick(&[0, 1, 2, 3, 4, 8, 12, 16, 33])),
            false => format!("(i32.and {} (i32.const 31))", self.leaf(I32)),
        };
        match self.random.below(8) {
            0..=2 => format!("(memory.fill {} {} {length})", self.address(0), self.leaf(I32)),
            3..=5 => format!("(memory.copy {} {} {length})", self.address(0), self.address(0)),
            6 => format!("(local.set {} (memory.size))", self.variable(I32)),
            _ => format!("(local.set {} (memory.grow (i32.const {})))", self.variable(I32), self.random.below(2)),
        }
    }

    /// A static offset and an address.
    fn place(&mut self, depth: usize) -> String {
        let offset = match self.dares() {
            true => self.random.pick(&[65_500, 65_528, 65_533, 0x7FFF_FFFF, 0x8000_0000, u32::MAX]),
            false => self.random.pick(&[0, 0, 0, 0, 0, 1, 2, 4, 4, 7, 8, 8]),
        };
        format!("offset={offset} {}", self.address(depth))
    }

    fn address(&mut self, depth: usize) -> String {
        if self.dares() {
            return self.expression(I32, depth);
        }
        if !self.function.addresses.is_empty() && self.random.percent(65) {
            let known = self.random.pick(&self.function.addresses);
            return match self.random.below(8) {
                0 => format!("(i32.add {known} (i32.const {}))", self.random.pick(&[1, 4, 8])),
                // The sum wraps, unlike a static offset.
                1 => format!("(i32.add (i32.or {known} (i32.const 0xFFFFFF00)) (i32.const 0x100))"),
                _ => known,
            };
        }
        let address = match self.random.below(6) {
            0 | 1 => format!("(i32.const {})", self.random.pick(&[0, 0, 4, 8, 9, 16])),
            2 if self.function.loops > 0 => {
                let counter = format!("(local.get $counter{})", self.function.loops - 1);
                format!("(i32.shl (i32.and {counter} (i32.const 15)) (i32.const {}))", self.random.below(4))
            }
            _ => {
                format!("(i32.and {} (i32.const {}))", self.expression(I32, depth), self.random.pick(&[4, 12, 15, 56]))
            }
        };
        self.function.addresses.push(address.clone());
        address
    }
}
