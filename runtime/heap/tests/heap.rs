//! The collector under a language of its own: a cell is a count, and then that many references.

use shoreline_runtime_heap::{Cursors, Extent, Heap, Marking, Tracer};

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
        self.collect_in(Extent::Whole, roots)
    }

    fn collect_in(&mut self, extent: Extent, roots: impl FnOnce(&mut Marking)) -> Vec<usize> {
        let mut scanner =
            Scanner { marking: Marking::begin(&mut self.heap, &mut self.cursors, extent), scanned: Vec::new() };
        roots(&mut scanner.marking);
        scanner.trace();
        scanner.marking.finish();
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
    assert!(statistics.collections > 5 && statistics.peak_bytes < 8 << 20, "{statistics:?}");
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
fn dead_cells_are_zeroed_when_used_again_and_never_guessed_before() {
    for count in [1, 3, 5, 7, 9, 60, 500, 1100] {
        let mut machine = Machine::new();
        let leaf = machine.cell(&[0]);
        let cells: Vec<usize> = (0..200).map(|_| machine.cell(&vec![leaf; count])).collect();
        let mut alive: Vec<usize> = (0..200).filter(|index| index % 23 % 7 == 3).map(|index| cells[index]).collect();
        alive.push(leaf);
        // Each round leaves a run half used, and gaps that have not been handed out.
        for _ in 0..12 {
            alive.sort_unstable();
            assert_eq!(machine.collect(|marking| alive.iter().for_each(|&cell| marking.mark(cell))), alive);
            alive.extend([(); 4].map(|()| machine.cell(&vec![leaf; count])));
            alive.sort_unstable();
            let guess_all = |marking: &mut Marking| cells.iter().chain(&alive).for_each(|&cell| marking.guess(cell));
            assert_eq!(machine.collect(guess_all), alive, "with {count} references");
        }
    }
}

#[test]
fn a_young_collection_keeps_what_old_cells_refer_to_and_scans_few_of_them() {
    // Full blocks, sparse ones, cells too long to filter, and large ones.
    for (count, total, kept_one_in) in [(3, 20_000, 1), (3, 20_000, 5), (100, 300, 1), (9000, 8, 1)] {
        let mut machine = Machine::new();
        let all: Vec<usize> = (0..total).map(|_| machine.cell(&vec![0; count])).collect();
        let old: Vec<usize> = all.into_iter().step_by(kept_one_in).collect();
        machine.collect(|marking| old.iter().for_each(|&cell| marking.mark(cell)));
        let mut expected: Vec<usize> = old.clone();
        for (turn, &holder) in old.iter().step_by(old.len() / 7).enumerate() {
            let [inner, _dead] = [(); 2].map(|()| machine.cell(&[0, 0, 0]));
            let outer = machine.cell(&[inner, holder]);
            *word(holder, 1 + turn * 1009 % count) = outer;
            expected.extend([inner, outer]);
        }
        let scanned = machine.collect_in(Extent::Young, |_| {});
        assert!(expected[old.len()..].iter().all(|young| scanned.contains(young)));
        assert!(scanned.len() < 100 || (count, kept_one_in) != (3, 1), "{} were scanned", scanned.len());
        let bytes: usize = expected[old.len()..].iter().map(|&cell| machine.heap.cell_size(cell)).sum();
        let kept: usize = machine.heap.statistics().live_bytes;
        machine.collect(|marking| old.iter().for_each(|&cell| marking.mark(cell)));
        assert!(kept > bytes && kept == machine.heap.statistics().live_bytes);
    }
}

#[test]
fn a_large_heap_gets_young_collections_while_little_survives_them() {
    let young_among_twenty = |keeps: bool| {
        let mut machine = Machine::new();
        let [ballast, mut list] = [1 << 19, 1].map(|count| machine.cell(&vec![0; count]));
        let mut young = 0;
        for _ in 0..20 {
            while !machine.heap.wants_collection(0) {
                let cell = machine.heap.allocate(&mut machine.cursors, 1 << 20);
                (*word(cell, 0), *word(cell, 1)) = (1, list);
                list = if keeps && machine.heap.statistics().collections < 3 { cell } else { list };
            }
            assert_eq!(machine.heap.extents(64 << 20), [Extent::Whole]);
            let &[extent] = machine.heap.extents(0) else { panic!("one is due") };
            machine.collect_in(extent, |marking| [ballast, list].into_iter().for_each(|root| marking.mark(root)));
            young += usize::from(extent == Extent::Young);
            if keeps && machine.heap.statistics().collections == 4 {
                break;
            }
        }
        young
    };
    assert_eq!([young_among_twenty(false), young_among_twenty(true)], [17, 0]);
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
