//! What is counted in a whole graph after a phase, in the same way for every IR.

use crate::{Effects, Opcode, Operator, TrapCode};

/// The size of an IR after a phase.
#[derive(Clone, Copy, Debug, Default)]
pub struct Census {
    pub pinned: usize,
    pub floating: usize,
    /// The phis and projections, which are among the pinned.
    pub phis: usize,
    pub loads: usize,
    /// Those that [become code](becomes_code).
    pub operations: usize,
    pub type_checks: usize,
    pub dead: usize,
    pub bytes: usize,
    pub walk: Walk,
}

impl Census {
    /// Counts a live node.
    pub fn add(&mut self, op: Operator, is_pinned: bool) {
        *(if is_pinned { &mut self.pinned } else { &mut self.floating }) += 1;
        self.phis += usize::from(matches!(op.opcode, Opcode::Phi | Opcode::MemoryPhi | Opcode::Proj));
        self.operations += usize::from(becomes_code(op.opcode));
        self.loads += usize::from(op.has(Effects::READS));
        self.type_checks += usize::from(is_type_check(op));
    }
}

/// Whether an operation of a schedule counts among its final ones. The others differ between the IRs and cost nothing:
/// the backend makes constants and parameters where they are used, lays blocks out afresh, and gives a frame state a
/// table entry for each exit however many share it. Only the sea has fences. Phis and clones count.
fn becomes_code(opcode: Opcode) -> bool {
    use Opcode::*;
    !matches!(opcode, Const | Param | Context | Goto | Fence) && !opcode.is_frame_description()
}

/// Whether `op` traps on a null reference or a failed cast. Such a guard keeps its trap when it is lowered.
pub(super) fn is_type_check(op: Operator) -> bool {
    use TrapCode::*;
    op.opcode == Opcode::TrapIf
        && matches!(op.trap(), NullReference | NullStruct | NullArray | NullI31 | NullFunction | CastFailure)
}

/// What one pass over a whole graph does to memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Walk {
    pub(super) distance: usize,
    pub(super) steps: usize,
    pub(super) misses: usize,
    /// Those of the misses that a prefetcher does not foresee.
    pub(super) unprefetched_misses: usize,
}

impl Walk {
    /// Each visit is the address of a node, and those of its inputs. It reads them all, as a peephole does.
    pub fn through(visits: impl Iterator<Item = (usize, impl Iterator<Item = usize>)>) -> Walk {
        let (mut walk, mut last): (Walk, Option<usize>) = (Walk::default(), None);
        let mut cache: Cache = Cache([[usize::MAX; WAYS]; SETS]);
        let mut streams: Streams = Streams([None; STREAMS]);
        for (address, inputs) in visits {
            if let Some(last) = last.replace(address) {
                walk.distance += last.abs_diff(address);
                walk.steps += 1;
            }
            for missed in std::iter::once(address).chain(inputs).filter(|&read| cache.misses(read)) {
                walk.misses += 1;
                walk.unprefetched_misses += usize::from(!streams.foresee(missed / LINE_BYTES));
            }
        }
        walk
    }
}

const LINE_BYTES: usize = 64;
const WAYS: usize = 8;
const SETS: usize = 32 * 1024 / LINE_BYTES / WAYS;

/// A first-level cache without a prefetcher. Each set lists its lines, the most recently used first.
struct Cache([[usize; WAYS]; SETS]);

impl Cache {
    fn misses(&mut self, address: usize) -> bool {
        let line: usize = address / LINE_BYTES;
        let set: &mut [usize; WAYS] = &mut self.0[line % SETS];
        let found: Option<usize> = set.iter().position(|&held| held == line);
        set.copy_within(..found.unwrap_or(WAYS - 1), 1);
        set[0] = line;
        found.is_none()
    }
}

const STREAMS: usize = 8;

/// A prefetcher with buffers of its own, which follows runs of misses in neighbouring lines, upwards or downwards. Each
/// stream is its last line and the step that led there. The most recently used comes first.
struct Streams([Option<(usize, isize)>; STREAMS]);

impl Streams {
    /// Whether the miss of `line` is the third or a later one of a run.
    fn foresee(&mut self, line: usize) -> bool {
        let step_from = |last: usize| line.wrapping_sub(last) as isize;
        let found: Option<usize> = self.0.iter().position(|it| it.is_some_and(|(last, _)| step_from(last).abs() == 1));
        let (step, before): (isize, isize) =
            found.and_then(|stream| self.0[stream]).map_or((0, 0), |(last, before)| (step_from(last), before));
        self.0.copy_within(..found.unwrap_or(STREAMS - 1), 1);
        self.0[0] = Some((line, step));
        step != 0 && step == before
    }
}

#[cfg(test)]
mod tests {
    use super::Walk;

    fn misses_of_two_sweeps(bytes: usize, stride: usize) -> usize {
        let sweep = (0..bytes).step_by(stride);
        Walk::through(sweep.clone().chain(sweep).map(|address| (address, std::iter::empty()))).misses
    }

    #[test]
    fn the_prefetcher_follows_neighbouring_lines_and_nothing_else() {
        let left = |lines: Vec<usize>| {
            let walk = Walk::through(lines.into_iter().map(|line| (64 * line, std::iter::empty())));
            (walk.misses, walk.unprefetched_misses)
        };
        assert_eq!(left((0..100).collect()), (100, 2));
        assert_eq!(left((0..100).rev().collect()), (100, 2));
        assert_eq!(left((0..50).flat_map(|line| [line, 1000 - line]).collect()), (100, 4));
        assert_eq!(left((0..100).map(|line| line * 37 % 101).collect()), (100, 100));
    }

    #[test]
    fn the_cache_holds_32_kibibytes_in_eight_ways() {
        assert_eq!(misses_of_two_sweeps(32 * 1024, 16), 512);
        assert_eq!(misses_of_two_sweeps(64 * 1024, 16), 2 * 1024);
        assert_eq!(misses_of_two_sweeps(8 * 4096, 4096), 8);
        assert_eq!(misses_of_two_sweeps(9 * 4096, 4096), 18);
    }
}
