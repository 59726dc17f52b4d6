//! The code buffer, with jump relaxation.
//!
//! `dynasm` never shortens a jump. So jumps and padding are kept out of the assembler's bytes, as *gaps* between them, and
//! put in when their sizes are known. Every jump starts long and all padding at its largest; sizes then only shrink, so a
//! jump that has become short stays in range, and a fixed number of passes keeps the time linear.

use dynasmrt::DynasmApi;
use shoreline_ir_core::compiled::{Landing, LazyExit, Purpose, Relocation, TrapSite};
use shoreline_ir_core::{CompiledCode, Table, TrapCode, index_type};

use super::bytes::Bytes;
use crate::lir::Cond;

index_type!(pub Label, "L");

/// Of a vector.
const ALIGNMENT: u32 = crate::FUNCTION_ALIGNMENT as u32;
/// A processor fetches from one line of its cache at a time, so each line that a loop touches costs it a cycle.
const LINE: u32 = 64;
/// A loop of more lines than this is not moved to save one.
const MOST_LINES: u32 = 2;
/// The most padding before a loop of several lines.
const MODEST_PADDING: u32 = 24;
const RELAXATION_PASSES: usize = 2;
const SHORT_JUMP: u8 = 2;

/// The no-operations that Intel and AMD recommend, by length.
const NOPS: [&[u8]; 12] = [
    &[],
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0x00],
    &[0x0F, 0x1F, 0x40, 0x00],
    &[0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x66, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x66, 0x66, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

/// What is to be filled in or listed once a place's final offset is known.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    /// The four bytes before are the distance from here to the label.
    Reference(Label),
    /// As `Reference`, in an instruction that has one more byte.
    EarlyReference(Label),
    /// The four bytes before are the distance from the start of their table to a label.
    TableEntry {
        table: Label,
        target: Label,
    },
    /// The four bytes before are the distance to this function.
    Call(u32),
    Trap(TrapCode),
    /// A call returns here, or to the label if the code was invalidated.
    LazyExit(Label),
    /// A call returns here, or goes on at the label if it throws.
    Landing(Label),
    /// The instructions end here.
    Data,
    /// What follows has the next of [`Buffer::purposes`].
    Purpose,
}

/// A place among the assembler's bytes, after so many gaps.
#[derive(Clone, Copy)]
struct Point {
    offset: u32,
    gaps: u32,
}

const UNBOUND: Point = Point { offset: u32::MAX, gaps: u32::MAX };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Filling {
    Jump,
    JumpIf(Cond),
    /// Before a vector.
    Padding,
    /// Before a loop, which ends at the target. It stays empty if there is none.
    LoopPadding,
}

#[derive(Clone, Copy)]
struct Gap {
    filling: Filling,
    size: u8,
    /// Among the assembler's bytes.
    offset: u32,
    /// The sum of the sizes of the gaps before it.
    added: u32,
    target: Label,
}

#[derive(Default)]
pub struct Buffer {
    pub ops: Bytes,
    gaps: Vec<Gap>,
    /// The number of the one before the loop that is being written, if that is to be aligned.
    open_loop: Option<usize>,
    /// The sum of their sizes.
    added: u32,
    marks: Vec<(Point, Mark)>,
    labels: Table<Label, Point>,
    purposes: Vec<Purpose>,
}

impl Buffer {
    /// The next label's number. They count from zero in each function.
    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.labels.add(UNBOUND)
    }

    /// Makes the function's first labels.
    pub fn reserve_labels(&mut self, count: usize) {
        self.labels.reset(count, UNBOUND);
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        self.ops.offset().0 as u32
    }

    #[inline]
    fn here(&self) -> Point {
        Point { offset: self.offset(), gaps: self.gaps.len() as u32 }
    }

    #[inline]
    pub fn mark(&mut self, mark: Mark) {
        self.marks.push((self.here(), mark));
    }

    #[inline]
    fn gap(&mut self, filling: Filling, size: u8, target: Label) {
        self.gaps.push(Gap { filling, size, offset: self.offset(), added: self.added, target });
        self.added += u32::from(size);
    }

    pub fn start_loop(&mut self) {
        self.open_loop = Some(self.gaps.len());
        self.gap(Filling::LoopPadding, LINE as u8 - 1, Label::NONE);
    }

    /// Whatever loop was started is not worth any padding.
    #[inline]
    pub fn forget_loop(&mut self) {
        self.open_loop = None;
    }

    #[inline]
    pub fn end_loop(&mut self) {
        if let Some(gap) = self.open_loop.take() {
            self.gaps[gap].target = self.labels.add(self.here());
        }
    }

    /// A vector starts here.
    pub fn align(&mut self) {
        self.gap(Filling::Padding, ALIGNMENT as u8 - 1, Label::NONE);
    }

    /// Says what the next instructions are for.
    #[cold]
    pub fn explain(&mut self, purpose: Purpose) {
        self.purposes.push(purpose);
        self.mark(Mark::Purpose);
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.labels[label] = self.here();
    }

    #[inline]
    pub fn jump(&mut self, label: Label) {
        self.gap(Filling::Jump, 5, label);
    }

    #[inline]
    pub fn jump_if(&mut self, cond: Cond, label: Label) {
        match cond {
            Cond::ORDERED_EQUAL | Cond::UNORDERED_OR_UNEQUAL => self.jump_on_two_flags(cond, label),
            _ => self.gap(Filling::JumpIf(cond), 6, label),
        }
    }

    #[inline(never)]
    fn jump_on_two_flags(&mut self, cond: Cond, label: Label) {
        if cond == Cond::ORDERED_EQUAL {
            let unordered = self.new_label();
            self.jump_if(Cond::PARITY, unordered);
            self.jump_if(Cond::EQUAL, label);
            self.bind(unordered);
        } else {
            self.jump_if(Cond::NOT_EQUAL, label);
            self.jump_if(Cond::PARITY, label);
        }
    }

    /// Appends a 32-bit field for `mark` to fill in.
    #[inline]
    pub fn field(&mut self, mark: Mark) {
        self.ops.push_i32(0);
        self.mark(mark);
    }

    /// Ends an instruction with an immediate byte, which may follow a reference.
    pub fn last_byte(&mut self, byte: u8) {
        let here: u32 = self.offset();
        if let Some((point, mark)) = self.marks.last_mut()
            && point.offset == here
            && let Mark::Reference(label) = *mark
        {
            *mark = Mark::EarlyReference(label);
        }
        self.ops.push(byte);
    }

    /// Leaves the buffer empty.
    pub fn finish(&mut self) -> CompiledCode {
        // An empty gap at the end gives every point a next one, which knows what was added before it.
        self.gap(Filling::Padding, 0, Label::NONE);
        for _ in 0..RELAXATION_PASSES {
            if !self.shorten_jumps() {
                break;
            }
        }
        let alignment: u32 = self.settle_padding();
        let bytes: Vec<u8> = self.fill_gaps();
        let mut code = CompiledCode { data_offset: bytes.len() as u32, bytes, alignment, ..Default::default() };
        self.resolve_marks(&mut code);
        self.gaps.clear();
        self.marks.clear();
        self.labels.clear();
        self.purposes.clear();
        self.added = 0;
        code
    }

    #[inline]
    fn address(&self, point: Point) -> u32 {
        point.offset + self.gaps[point.gaps as usize].added
    }

    /// Returns whether another pass could shorten more. The gaps ahead still have their sums from the pass before.
    fn shorten_jumps(&mut self) -> bool {
        let (mut added, mut has_changed, mut has_near_miss): (u32, bool, bool) = (0, false, false);
        for index in 0..self.gaps.len() {
            let Gap { filling, mut size, offset, added: added_before, target } = self.gaps[index];
            self.gaps[index].added = added;
            if matches!(filling, Filling::Jump | Filling::JumpIf(_)) && size > SHORT_JUMP {
                let point: Point = self.labels[target];
                let length: u32 = if point.gaps as usize > index {
                    self.address(point) - (offset + added_before + u32::from(size))
                } else {
                    offset + added + 1 - self.address(point)
                };
                size = if length < 128 { SHORT_JUMP } else { size };
                has_changed |= length < 128;
                has_near_miss |= (128..192).contains(&length);
            } else if filling == Filling::LoopPadding && target == Label::NONE {
                size = 0;
            }
            self.gaps[index].size = size;
            added += u32::from(size);
        }
        has_changed && has_near_miss
    }

    /// Returns the alignment that the padding presumes.
    fn settle_padding(&mut self) -> u32 {
        let (mut added, mut alignment): (u32, u32) = (0, ALIGNMENT);
        for index in 0..self.gaps.len() {
            let Gap { filling, mut size, offset, added: added_before, target } = self.gaps[index];
            if filling == Filling::Padding && size > 0 {
                size = ((offset + added).wrapping_neg() % ALIGNMENT) as u8;
            } else if filling == Filling::LoopPadding && target != Label::NONE {
                let length: u32 = self.address(self.labels[target]) - (offset + added_before + u32::from(size));
                size = loop_padding(offset + added, length) as u8;
                alignment = if length <= MOST_LINES * LINE { LINE } else { alignment };
            }
            (self.gaps[index].size, self.gaps[index].added) = (size, added);
            added += u32::from(size);
        }
        self.added = added;
        alignment
    }

    /// Most runs between gaps are short. Copying a fixed number of bytes for those is quicker than counting them.
    fn fill_gaps(&mut self) -> Vec<u8> {
        const RUN: usize = 32;
        let (raw, length): (&[u8], usize) = self.ops.take();
        let mut bytes: Vec<u8> = vec![0; length + self.added as usize + RUN];
        let mut copied: usize = 0;
        for &Gap { filling, size, offset, added, target } in &self.gaps {
            let (start, here): (usize, usize) = (copied + added as usize, (offset + added) as usize);
            match raw[copied..].first_chunk::<RUN>() {
                Some(run) if here - start <= RUN => bytes[start..start + RUN].copy_from_slice(run),
                _ => bytes[start..here].copy_from_slice(&raw[copied..offset as usize]),
            }
            copied = offset as usize;
            let (short, long, long_bits): (u8, u64, u32) = match filling {
                Filling::Jump => (0xEB, 0xE9, 8),
                Filling::JumpIf(cond) => (0x70 | cond.0, u64::from(0x80 | cond.0) << 8 | 0x0F, 16),
                Filling::Padding | Filling::LoopPadding => {
                    let nops = bytes[here..][..size.into()].chunks_mut(NOPS.len() - 1);
                    nops.for_each(|nop| nop.copy_from_slice(NOPS[nop.len()]));
                    continue;
                }
            };
            let point: Point = self.labels[target];
            let address: u32 = point.offset + self.gaps[point.gaps as usize].added;
            let distance: u64 = address.wrapping_sub(here as u32 + u32::from(size)).into();
            let jump: u64 =
                if size == SHORT_JUMP { distance << 8 | u64::from(short) } else { distance << long_bits | long };
            bytes[here..here + 8].copy_from_slice(&jump.to_le_bytes());
        }
        bytes.truncate(bytes.len() - RUN);
        bytes
    }

    fn resolve_marks(&self, code: &mut CompiledCode) {
        let address = |label: Label| self.address(self.labels[label]);
        for &(point, mark) in &self.marks {
            let here: u32 = self.address(point);
            let mut patch =
                |distance: u32| code.bytes[here as usize - 4..][..4].copy_from_slice(&distance.to_le_bytes());
            match mark {
                Mark::Reference(label) => patch(address(label).wrapping_sub(here)),
                Mark::EarlyReference(label) => patch(address(label).wrapping_sub(here + 1)),
                Mark::TableEntry { table, target } => patch(address(target).wrapping_sub(address(table))),
                Mark::Call(function) => code.relocations.push(Relocation { offset: here - 4, function }),
                Mark::Trap(trap) => code.traps.push(TrapSite { offset: here, code: trap }),
                Mark::LazyExit(label) => {
                    code.lazy_exits.push(LazyExit { return_offset: here, exit_offset: address(label) });
                }
                Mark::Landing(label) => {
                    code.landings.push(Landing { return_offset: here, landing_offset: address(label) });
                }
                Mark::Data => code.data_offset = here,
                Mark::Purpose => code.purposes.push((here, self.purposes[code.purposes.len()])),
            }
        }
    }
}

/// The padding after which a loop that would start at `start` touches as few lines as it can, if that is worth having.
fn loop_padding(start: u32, length: u32) -> u32 {
    let (lines, padding): (u32, u32) = (length.div_ceil(LINE), start.wrapping_neg() % LINE);
    let saves_a_line: bool = (start % LINE + length).div_ceil(LINE) > lines;
    if saves_a_line && (lines == 1 || (lines <= MOST_LINES && padding <= MODEST_PADDING)) { padding } else { 0 }
}
