//! The masks of `VShuffle`.

use std::array;

/// For each byte of a result, its number among the 16 bytes of the first input and the 16 of the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shuffle(pub [u8; 16]);

impl Shuffle {
    /// The number of the second input's first byte.
    pub const SECOND: u8 = 16;
    pub const IDENTITY: Shuffle = Shuffle([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

    pub fn from_bits(mask: u128) -> Shuffle {
        Shuffle(mask.to_le_bytes().map(|byte| byte % (2 * Shuffle::SECOND)))
    }

    pub fn to_bits(self) -> u128 {
        u128::from_le_bytes(self.0)
    }

    /// Moves whole lanes of `bytes` bytes, each from the lane that `source` gives.
    pub fn of_lanes(bytes: usize, source: &dyn Fn(usize) -> usize) -> Shuffle {
        Shuffle(array::from_fn(|byte| (source(byte / bytes) * bytes + byte % bytes) as u8))
    }

    /// The lane of `bytes` bytes that the result's `lane` is a copy of, if it is one.
    pub fn source_of(self, bytes: usize, lane: usize) -> Option<usize> {
        let taken: &[u8] = &self.0[lane * bytes..][..bytes];
        let source: usize = usize::from(taken[0]) / bytes;
        taken.iter().zip(source * bytes..).all(|(&byte, wanted)| usize::from(byte) == wanted).then_some(source)
    }

    /// The sources of all `N` lanes, if it moves them whole.
    pub fn as_lanes<const N: usize>(self) -> Option<[u8; N]> {
        let mut sources: [u8; N] = [0; N];
        for (lane, source) in sources.iter_mut().enumerate() {
            *source = self.source_of(self.0.len() / N, lane)? as u8;
        }
        Some(sources)
    }

    /// The same shuffle with its inputs exchanged.
    pub fn swapped(self) -> Shuffle {
        Shuffle(self.0.map(|byte| byte ^ Shuffle::SECOND))
    }

    /// The same shuffle when both inputs are the first.
    pub fn of_first(self) -> Shuffle {
        Shuffle(self.0.map(|byte| byte % Shuffle::SECOND))
    }

    /// The position of the input that it reads, if it reads only one.
    pub fn only_input(self) -> Option<usize> {
        let input: u8 = self.0[0] / Shuffle::SECOND;
        self.0.iter().all(|byte| byte / Shuffle::SECOND == input).then_some(input.into())
    }

    pub fn apply(self, first: u128, second: u128) -> u128 {
        let bytes: [[u8; 16]; 2] = [first.to_le_bytes(), second.to_le_bytes()];
        u128::from_le_bytes(self.0.map(|byte| bytes.as_flattened()[usize::from(byte)]))
    }
}
