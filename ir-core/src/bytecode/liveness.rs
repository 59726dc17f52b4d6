//! Which variables are live at each label and loop header, so that neither IR builds phis that nothing reads.
//!
//! Two backward passes suffice. The first ignores back edges, which gives each header all that its own loop can read.
//! Adding the set of the enclosing header then bounds the truth from above, and the second pass uses that bound at the
//! back edges. The sets are dense, so their total size is capped in proportion to the function: variables that do not
//! fit get the coarser answer of [`Spans`].

use super::spans::Spans;
use super::{Bytecode, Label, LoopId, Variable};
use crate::{Id, Table};

/// The words that all sets together may take, for each operation of the function.
const WORDS_PER_OPERATION: usize = 2;
/// The bit of a variable that is never read beyond the run of code that wrote it.
const NEVER_LIVE: u32 = u32::MAX;

/// What the analysis needs of the code, in order.
#[derive(Clone, Copy)]
pub(super) enum Event {
    Read(Variable),
    Write(Variable),
    Edge(Label),
    Bind { label: Label, falls_in: bool },
    Header(LoopId),
    End { id: LoopId, repeats: bool },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Liveness {
    bit_of: Table<Variable, u32>,
    bits: u32,
    words: usize,
    /// A set for each label, then one for each loop.
    sets: Vec<u64>,
    /// Only if some variables do not fit in the sets.
    spans: Option<Spans>,
}

impl Liveness {
    pub fn clear(&mut self) {
        self.bit_of.clear();
        self.bits = 0;
    }

    #[inline]
    pub fn add_variable(&mut self) {
        self.bit_of.push(NEVER_LIVE);
    }

    /// Notes that `variable` is read beyond the run of code that wrote it.
    #[inline]
    pub fn note_read(&mut self, variable: Variable) {
        let bit: &mut u32 = &mut self.bit_of[variable];
        let is_first: bool = *bit == NEVER_LIVE;
        *bit = self.bits.min(*bit);
        self.bits += u32::from(is_first);
    }

    #[inline]
    pub fn is_live(&self, point: usize, variable: Variable) -> bool {
        let bit: usize = self.bit_of[variable] as usize;
        if bit / 64 < self.words {
            self.sets[point * self.words + bit / 64] >> (bit % 64) & 1 == 1
        } else {
            bit != NEVER_LIVE as usize && self.is_in_span(point, variable)
        }
    }

    /// If this is false at the header of a loop, the variable is dead there and at the headers of all loops around it.
    #[inline]
    pub fn is_in_span(&self, point: usize, variable: Variable) -> bool {
        self.spans.as_ref().is_none_or(|spans| spans.contain(point, variable))
    }

    /// How many variables are read beyond the run of code that wrote them.
    pub fn read_variables(&self) -> usize {
        self.bits as usize
    }
}

#[derive(Default)]
pub(super) struct LivenessScratch {
    live: Vec<u64>,
}

impl LivenessScratch {
    pub fn analyse(&mut self, function: &mut Bytecode, events: &[Event]) {
        let (labels, points): (usize, usize) = (function.label_count, function.label_count + function.loops.len());
        let result: &mut Liveness = &mut function.liveness;
        let bits: u32 = result.bits;
        let words: usize = (bits.div_ceil(64) as usize).min(WORDS_PER_OPERATION * function.code.len() / points.max(1));
        result.words = words;
        function.liveness.spans = (bits as usize > 64 * words).then(|| Spans::new(function, events));
        let result: &mut Liveness = &mut function.liveness;
        result.sets.clear();
        result.sets.resize(points * words, 0);
        if points == 0 || words == 0 {
            return;
        }
        self.pass(result, labels, events);
        if !function.loops.is_empty() {
            for (id, inner) in function.loops.iter().enumerate().filter(|(_, inner)| inner.parent != LoopId::NONE) {
                for word in 0..words {
                    result.sets[(labels + id) * words + word] |=
                        result.sets[(labels + inner.parent.index()) * words + word];
                }
            }
            self.pass(result, labels, events);
        }
    }

    /// Nearly every function has sets of one word, which then stay in a register.
    fn pass(&mut self, result: &mut Liveness, labels: usize, events: &[Event]) {
        if result.words == 1 {
            return LivenessScratch::pass_with(&mut [0], result, labels, events);
        }
        self.live.clear();
        self.live.resize(result.words, 0);
        LivenessScratch::pass_with(&mut self.live, result, labels, events);
    }

    #[inline(always)]
    fn pass_with(live: &mut [u64], result: &mut Liveness, labels: usize, events: &[Event]) {
        let words: usize = live.len();
        for &event in events.iter().rev() {
            match event {
                Event::Read(variable) | Event::Write(variable) => {
                    let bit: usize = result.bit_of[variable] as usize;
                    if let Some(word) = live.get_mut(bit / 64) {
                        *word = *word & !(1 << (bit % 64)) | u64::from(matches!(event, Event::Read(_))) << (bit % 64);
                    }
                }
                Event::Edge(label) => unite(live, &result.sets[label.index() * words..][..words]),
                Event::End { id, repeats: true } => unite(live, &result.sets[(labels + id.index()) * words..][..words]),
                Event::End { repeats: false, .. } => {}
                Event::Bind { label, falls_in } => {
                    result.sets[label.index() * words..][..words].copy_from_slice(live);
                    if !falls_in {
                        live.fill(0);
                    }
                }
                Event::Header(id) => result.sets[(labels + id.index()) * words..][..words].copy_from_slice(live),
            }
        }
    }
}

#[inline]
fn unite(live: &mut [u64], other: &[u64]) {
    live.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}
