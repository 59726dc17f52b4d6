//! Shuffles. The patterns that have an instruction come first, since `pshufb` needs a constant, and one for each input.

use shoreline_ir_core::Value;
use shoreline_ir_core::vector::{Lanes, ONES, Shuffle};

use super::Selector;
use crate::sse::{Sse, Sse::*};

/// In the mask of `pshufb`, this gives zero.
const CLEAR: u8 = 0x80;

/// The instructions that interleave the low or the high halves of two vectors, by the bytes of a lane.
const UNPACKS: [(usize, [Sse; 2]); 4] = [
    (1, [Punpcklbw, Punpckhbw]),
    (2, [Punpcklwd, Punpckhwd]),
    (4, [Punpckldq, Punpckhdq]),
    (8, [Punpcklqdq, Punpckhqdq]),
];

/// The first of those whose own mask `is_wanted`.
fn unpack(is_wanted: &dyn Fn(Shuffle) -> bool) -> Option<Sse> {
    UNPACKS.into_iter().find_map(|(bytes, instructions)| {
        let count: usize = size_of::<u128>() / bytes;
        let mask = |half: usize| Shuffle::of_lanes(bytes, &|lane| lane % 2 * count + half * count / 2 + lane / 2);
        (0..2).find(|&half| is_wanted(mask(half))).map(|half| instructions[half])
    })
}

/// Sixteen bytes in a row, from byte `start` of the first input on into the second.
fn window(start: u8) -> Shuffle {
    Shuffle(Shuffle::IDENTITY.0.map(|byte| byte + start))
}

/// Two bits for each of four lanes.
fn selectors(lanes: &[u8]) -> u8 {
    lanes.iter().rev().fold(0, |imm, lane| imm << 2 | (lane % 4))
}

/// A bit for each of `N` lanes that comes from the second input.
fn second_lanes<const N: usize>(sources: [u8; N]) -> u8 {
    sources.iter().rev().fold(0, |imm, &source| imm << 1 | u8::from(usize::from(source) >= N))
}

fn stay_in_place<const N: usize>(sources: &[u8; N]) -> bool {
    sources.iter().enumerate().all(|(lane, &source)| usize::from(source) % N == lane)
}

/// The mask of `pshufb` for the bytes of the first input, with zeros for those of the second.
fn first_bytes(mask: Shuffle) -> u128 {
    u128::from_le_bytes(mask.0.map(|byte| if byte < Shuffle::SECOND { byte } else { CLEAR }))
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, mask: Shuffle, a: Value, b: Value) -> Value {
        if let Some(only) = mask.only_input().or((a == b).then_some(0)) {
            return self.permute(mask.of_first(), [a, b][only]);
        }
        let orders: [(Shuffle, Value, Value); 2] = [(mask, a, b), (mask.swapped(), b, a)];
        if let Some(&(mask, a, _)) = orders.iter().find(|&&(_, _, other)| self.known(other) == Some(0)) {
            return self.permute_with_zeros(mask, a);
        }
        if let Some(result) = orders.into_iter().find_map(|(mask, a, b)| self.combine(mask, a, b)) {
            return result;
        }
        if let Some(sources) = mask.as_lanes::<4>() {
            let [a, b]: [Value; 2] = [(a, 0), (b, 1)].map(|(input, position)| {
                let source =
                    |lane: usize| if sources[lane] / 4 == position { usize::from(sources[lane] % 4) } else { lane };
                self.permute(Shuffle::of_lanes(4, &source), input)
            });
            return self.binary_with(Blendps, a, b, second_lanes(sources));
        }
        if self.features.avx && stay_in_place(&mask.0) {
            let second: Value = self.lir.add_vector_constant(mask.apply(0, ONES));
            return self.ternary_of(Vpblendvb, a, b, second);
        }
        let [a, b]: [Value; 2] = orders.map(|(mask, input, _)| self.binary_constant(Pshufb, input, first_bytes(mask)));
        self.binary_of(Por, a, b)
    }

    /// A shuffle of one input.
    fn permute(&mut self, mask: Shuffle, a: Value) -> Value {
        if mask == Shuffle::IDENTITY {
            return a;
        }
        match (mask.as_lanes::<4>(), mask.as_lanes::<8>()) {
            (Some(sources), _) => return self.unary_with(Pshufd, a, selectors(&sources)),
            (_, Some([low @ .., 4, 5, 6, 7])) if low.iter().all(|&source| source < 4) => {
                return self.unary_with(Pshuflw, a, selectors(&low));
            }
            (_, Some([0, 1, 2, 3, high @ ..])) if high.iter().all(|&source| source >= 4) => {
                return self.unary_with(Pshufhw, a, selectors(&high));
            }
            _ => {}
        }
        if let Some(unpack) = unpack(&|own| own.of_first() == mask) {
            self.binary_of(unpack, a, a)
        } else if window(mask.0[0]).of_first() == mask {
            self.binary_with(Palignr, a, a, mask.0[0])
        } else {
            self.binary_constant(Pshufb, a, mask.to_bits())
        }
    }

    /// A shuffle whose second input is zero, so that it does not matter which of its bytes are taken.
    fn permute_with_zeros(&mut self, mask: Shuffle, a: Value) -> Value {
        let is_wanted = |own: Shuffle| first_bytes(own) == first_bytes(mask);
        let zeros: u8 = mask.0.iter().filter(|&&byte| byte >= Shuffle::SECOND).count() as u8;
        match unpack(&is_wanted) {
            Some(Punpcklbw) => self.extend_low(Lanes::U8, a),
            Some(Punpcklwd) => self.extend_low(Lanes::U16, a),
            Some(Punpckldq) => self.extend_low(Lanes::U32, a),
            _ if is_wanted(window(zeros)) => self.shift_by(Psrldq, a, zeros.into()),
            _ if is_wanted(window(Shuffle::SECOND - zeros).swapped()) => self.shift_by(Pslldq, a, zeros.into()),
            _ if mask.0.iter().zip(0..).all(|(&byte, place)| byte == place || byte >= Shuffle::SECOND) => {
                self.binary_constant(Pand, a, mask.apply(ONES, 0))
            }
            _ => self.binary_constant(Pshufb, a, first_bytes(mask)),
        }
    }

    /// A shuffle of two inputs that one instruction does with them in this order.
    fn combine(&mut self, mask: Shuffle, a: Value, b: Value) -> Option<Value> {
        if let Some(unpack) = unpack(&|own| own == mask) {
            return Some(self.binary_of(unpack, a, b));
        }
        if mask.0[0] < Shuffle::SECOND && mask == window(mask.0[0]) {
            return Some(self.binary_with(Palignr, b, a, mask.0[0]));
        }
        let Some(sources) = mask.as_lanes::<4>() else {
            let sources: [u8; 8] = mask.as_lanes().filter(stay_in_place)?;
            return Some(self.binary_with(Pblendw, a, b, second_lanes(sources)));
        };
        let mut moved = (0..4).filter(|&lane| sources[usize::from(lane)] != lane);
        match (second_lanes(sources), moved.next(), moved.next()) {
            (second, ..) if stay_in_place(&sources) => Some(self.binary_with(Blendps, a, b, second)),
            (0b1100, ..) => Some(self.binary_with(Shufps, a, b, selectors(&sources))),
            (_, Some(lane), None) => {
                Some(self.binary_with(InsertpsLane, a, b, (sources[usize::from(lane)] % 4) << 6 | lane << 4))
            }
            _ => None,
        }
    }

    /// `pshufb` gives zero only for an index from 128 on, to which a saturating addition brings those from 16.
    pub(super) fn swizzle(&mut self, is_relaxed: bool, bytes: Value, mut indices: Value) -> Value {
        if !is_relaxed {
            indices = self.binary_constant(Paddusb, indices, Lanes::U8.splat((CLEAR - Shuffle::SECOND).into()));
        }
        self.binary_of(Pshufb, bytes, indices)
    }
}
