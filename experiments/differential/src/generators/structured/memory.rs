//! Loads and stores, which mostly fall within the same few bytes, so that they alias in every way.

use super::Generator;
use super::Type::{self, I32, I64, V128};

impl Generator {
    pub fn load(&mut self, ty: Type, depth: usize) -> String {
        let operator = match ty {
            V128 => return self.load_vector(depth),
            I32 => self.random.word("load load load load8_s load8_u load16_s load16_u"),
            I64 => self.random.word("load load load load8_s load8_u load16_s load16_u load32_s load32_u"),
            _ => "load",
        };
        format!("({ty}.{operator} {})", self.place(depth))
    }

    pub fn store(&mut self) -> String {
        if self.any_type() == V128 {
            return self.store_vector();
        }
        let ty = self.any_number();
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

    /// A load, a store and a load, or a read-modify-write, at an address that is aligned unless the generator dared.
    pub fn atomic(&mut self, ty: Type, depth: usize) -> String {
        let bits: usize = self.random.pick(&[8, 16, 32, ty.bits()]);
        let (size, sign): (String, &str) =
            if bits == ty.bits() { (String::new(), "") } else { (bits.to_string(), "_u") };
        let (memory, mask): (usize, usize) = (self.any_memory(), if self.dares() { 63 } else { 64 - bits / 8 });
        let address: String = format!("(i32.and {} (i32.const {mask}))", self.address(depth));
        let place: String =
            format!("{memory} offset={} {}", self.random.pick(&[0, 0, 8]), self.widened(memory, address));
        let load: String = format!("({ty}.atomic.load{size}{sign} {place})");
        match self.random.word("load store add sub and or xor xchg cmpxchg cmpxchg") {
            "load" => load,
            "store" => {
                format!(
                    "(block (result {ty}) ({ty}.atomic.store{size} {place} {}) (atomic.fence) {load})",
                    self.leaf(ty)
                )
            }
            "cmpxchg" => {
                let expected: String = if self.random.percent(50) { load } else { self.leaf(ty) };
                format!("({ty}.atomic.rmw{size}.cmpxchg{sign} {place} {expected} {})", self.leaf(ty))
            }
            operator => format!("({ty}.atomic.rmw{size}.{operator}{sign} {place} {})", self.leaf(ty)),
        }
    }

    /// An operation on a whole range of memory, or on its size.
    pub fn bulk(&mut self) -> String {
        let length: String = match self.random.percent(60) {
            true => format!("(i32.const {})", self.random.pick(&[0, 1, 2, 3, 4, 8, 12, 16, 33])),
            false => format!("(i32.and {} (i32.const 31))", self.leaf(I32)),
        };
        let (memory, source): (usize, usize) = (self.any_memory(), self.any_memory());
        let (ty, to): (Type, String) = (self.memories[memory], self.address_in(memory, 0));
        match self.random.below(8) {
            0..=2 => format!("(memory.fill {memory} {to} {} {})", self.leaf(I32), self.widened(memory, length)),
            3..=5 => {
                let length: String = self.widened(if ty == I32 { memory } else { source }, length);
                format!("(memory.copy {memory} {source} {to} {} {length})", self.address_in(source, 0))
            }
            6 => format!("(local.set {} (memory.size {memory}))", self.variable(ty)),
            _ => format!(
                "(local.set {} (memory.grow {memory} ({ty}.const {})))",
                self.variable(ty),
                self.random.below(2)
            ),
        }
    }

    fn any_memory(&mut self) -> usize {
        self.random.below(self.memories.len())
    }

    /// An `i32` as the type of the addresses of `memory`.
    fn widened(&self, memory: usize, value: String) -> String {
        if self.memories[memory] == I64 { format!("(i64.extend_i32_u {value})") } else { value }
    }

    /// A memory, a static offset and an address.
    pub fn place(&mut self, depth: usize) -> String {
        let (immediates, address): (String, String) = self.immediates_and_address(depth);
        format!("{immediates} {address}")
    }

    pub fn immediates_and_address(&mut self, depth: usize) -> (String, String) {
        let memory: usize = self.any_memory();
        let offset: u64 = match self.dares() {
            true if self.memories[memory] == I64 => self.random.pick(&[65_528, 1 << 32, u64::MAX - 3, u64::MAX]),
            true => self.random.pick(&[65_500, 65_528, 65_533, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF]),
            false => self.random.pick(&[0, 0, 0, 0, 0, 1, 2, 4, 4, 7, 8, 8]),
        };
        (format!("{memory} offset={offset}"), self.address_in(memory, depth))
    }

    fn address_in(&mut self, memory: usize, depth: usize) -> String {
        if self.memories[memory] == I64 && self.dares() {
            return self.expression(I64, depth);
        }
        let address: String = self.address(depth);
        self.widened(memory, address)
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
