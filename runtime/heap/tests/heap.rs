//! The collector under a language of its own: a cell is a count, and then that many references.

use shoreline_runtime_heap::{Cursors, Heap, Marking, Tracer};

struct Machine {
    heap: Heap,
    cursors: Cursors,
}

struct Scanner<'h> {
    marking: Marking<'h>,
    scanned: Vec<usize>,
}

fn word(cell: usize, index: usize) -> &'static mut usize {
    // SAFETY: the tests name only words of live cells, one at a time.
    unsafe { &mut *(cell as *mut usize).add(index) }
}

impl<'h> Tracer<'h> for Scanner<'h> {
    fn marking(&mut self) -> &mut Marking<'h> {
        &mut self.marking
    }

    fn scan(&mut self, cell: usize) {
        self.scanned.push(cell);
        (1..=*word(cell, 0)).map(|index| *word(cell, index)).filter(|&to| to != 0).for_each(|to| self.marking.mark(to));
    }
}

impl Machine {
    fn new() -> Self {
        Self { heap: Heap::reserve().unwrap(), cursors: Cursors::default() }
    }

    fn cell(&mut self, references: &[usize]) -> usize {
        let size = 8 + 8 * references.len();
        let cell = self.cursors.allocate(size).unwrap_or_else(|| self.heap.allocate(&mut self.cursors, size));
        assert!(self.heap.cell_size(cell) >= size && (0..size / 8).all(|index| *word(cell, index) == 0));
        *word(cell, 0) = references.len();
        (1..).zip(references).for_each(|(index, &to)| *word(cell, index) = to);
        cell
    }

    /// Gives the cells that were scanned, in order of address.
    fn collect(&mut self, roots: impl FnOnce(&mut Marking)) -> Vec<usize> {
        let mut scanner = Scanner { marking: Marking::begin(&mut self.heap), scanned: Vec::new() };
        roots(&mut scanner.marking);
        scanner.trace();
        scanner.marking.finish(&mut self.cursors);
        scanner.scanned.sort_unstable();
        scanner.scanned
    }
}

#[test]
fn garbage_is_used_again_and_the_rest_is_kept() {
    let mut machine = Machine::new();
    let mut list = machine.cell(&[0]);
    for round in 1..=2000 {
        machine.cell(&vec![list; [1, 40, 900, 9000][round % 4]]);
        list = machine.cell(&[list]);
        if machine.heap.wants_collection(0) {
            assert_eq!(machine.collect(|marking| marking.mark(list)).len(), round + 1);
        }
    }
    let statistics = machine.heap.statistics();
    assert!(statistics.collections > 5 && statistics.peak_bytes < 5 << 20, "{statistics:?}");
}

#[test]
fn a_guess_finds_only_live_cells_from_anywhere_within() {
    let mut machine = Machine::new();
    let [small, dead, large] = [3, 3, 9000].map(|count| machine.cell(&vec![0; count]));
    let guesses = [small + 17, large + 70_000, dead + 32, 0, usize::MAX];
    assert_eq!(machine.collect(|marking| guesses.into_iter().for_each(|word| marking.guess(word))), [small, large]);
    assert_eq!(machine.collect(|marking| marking.guess(dead)), []);
}

#[test]
fn the_native_stack_is_a_root() {
    let mut machine = Machine::new();
    let held = std::hint::black_box([machine.cell(&[0])]);
    let scanned = machine.collect(|marking| marking.guess_from_stack());
    assert_eq!(scanned, *std::hint::black_box(&held));
}

#[test]
fn a_chain_of_ephemerons_in_any_order_scans_each_cell_once() {
    let mut machine = Machine::new();
    let cells: Vec<usize> = (0..3000).map(|_| machine.cell(&[0])).collect();
    let scanned = machine.collect(|marking| {
        // The link from 1999 to 2000 is missing.
        for link in (0..2999).map(|step| step * 1000 % 2999).filter(|&link| link != 1999) {
            marking.mark_with(cells[link], cells[link + 1]);
        }
        marking.mark(cells[0]);
    });
    assert_eq!(scanned, cells[..2000]);
}
