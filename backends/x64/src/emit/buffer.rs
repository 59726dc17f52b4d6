//! The code buffer, with jump relaxation.
//!
//! `dynasm` never shortens a jump. So jumps, labels and padding are kept out of the assembler's bytes, as marks between
//! them, and put in when their sizes are known. Every jump starts long and all padding at its largest; sizes then only
//! shrink, so a jump that has become short stays in range, and a fixed number of passes keeps the time linear.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler};
use shoreline_ir_core::compiled::{Landing, LazyExit, Purpose, Relocation, TrapSite};
use shoreline_ir_core::{CompiledCode, Table, TrapCode, index_type};

use crate::lir::Cond;

index_type!(pub Label, "L");

const ALIGNMENT: u32 = 16;
const RELAXATION_PASSES: usize = 2;
const SHORT_JUMP: u8 = 2;

/// The no-operations that Intel and AMD recommend, by length.
const NOPS: [&[u8]; 9] = [
    &[],
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0x00],
    &[0x0F, 0x1F, 0x40, 0x00],
    &[0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

#[derive(Clone, Copy, Debug)]
pub enum Mark {
    Bind(Label),
    Jump(Option<Cond>, Label),
    /// A loop or a vector starts here.
    Align,
    /// The four bytes before are the distance from here to the label.
    Reference(Label),
    /// As `Reference`, in an instruction that has one more byte.
    EarlyReference(Label),
    /// The four bytes before are the distance to the label from the label last bound.
    TableEntry(Label),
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

#[derive(Clone, Copy)]
struct Placed {
    mark: Mark,
    /// Among the assembler's bytes.
    offset: u32,
    /// The bytes that it adds.
    size: u8,
}

pub struct Buffer {
    pub ops: VecAssembler<X64Relocation>,
    marks: Vec<Placed>,
    labels: Table<Label, u32>,
    raw: Vec<u8>,
    purposes: Vec<Purpose>,
}

impl Default for Buffer {
    fn default() -> Buffer {
        Buffer {
            ops: VecAssembler::new(0),
            marks: Vec::new(),
            labels: Table::default(),
            raw: Vec::new(),
            purposes: Vec::new(),
        }
    }
}

impl Buffer {
    /// The next label's number. They count from zero in each function.
    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.labels.add(u32::MAX)
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        self.ops.offset().0 as u32
    }

    #[inline]
    pub fn mark(&mut self, mark: Mark) {
        let size = match mark {
            Mark::Jump(None, _) => 5,
            Mark::Jump(Some(_), _) => 6,
            Mark::Align => ALIGNMENT as u8 - 1,
            _ => 0,
        };
        self.marks.push(Placed { mark, offset: self.offset(), size });
    }

    /// Says what the next instructions are for.
    #[cold]
    pub fn explain(&mut self, purpose: Purpose) {
        self.purposes.push(purpose);
        self.mark(Mark::Purpose);
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.mark(Mark::Bind(label));
    }

    #[inline]
    pub fn jump(&mut self, label: Label) {
        self.mark(Mark::Jump(None, label));
    }

    #[inline]
    pub fn jump_if(&mut self, cond: Cond, label: Label) {
        match cond {
            Cond::ORDERED_EQUAL => {
                let unordered = self.new_label();
                self.mark(Mark::Jump(Some(Cond::PARITY), unordered));
                self.mark(Mark::Jump(Some(Cond::EQUAL), label));
                self.bind(unordered);
            }
            Cond::UNORDERED_OR_UNEQUAL => {
                self.mark(Mark::Jump(Some(Cond::NOT_EQUAL), label));
                self.mark(Mark::Jump(Some(Cond::PARITY), label));
            }
            _ => self.mark(Mark::Jump(Some(cond), label)),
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
        if let Some(last) = self.marks.last_mut().filter(|last| last.offset == here)
            && let Mark::Reference(label) = last.mark
        {
            last.mark = Mark::EarlyReference(label);
        }
        self.ops.push(byte);
    }

    /// Leaves the buffer empty.
    pub fn finish(&mut self) -> CompiledCode {
        self.raw.clear();
        self.raw.extend(self.ops.drain().expect("the assembler has no labels of its own to miss"));
        for _ in 0..RELAXATION_PASSES {
            self.place_labels(false);
            if !self.shorten_jumps() {
                break;
            }
        }
        let added = self.place_labels(true);
        let code = self.write(self.raw.len() + added as usize);
        self.marks.clear();
        self.labels.clear();
        self.purposes.clear();
        code
    }

    /// Returns the bytes that the marks add.
    fn place_labels(&mut self, is_final: bool) -> u32 {
        let mut added = 0;
        for placed in &mut self.marks {
            match placed.mark {
                Mark::Bind(label) => self.labels[label] = placed.offset + added,
                Mark::Align if is_final => {
                    placed.size = ((placed.offset + added).wrapping_neg() % ALIGNMENT) as u8;
                }
                _ => {}
            }
            added += u32::from(placed.size);
        }
        added
    }

    /// Returns whether another pass could shorten more.
    fn shorten_jumps(&mut self) -> bool {
        let (mut added, mut has_changed, mut has_near_miss) = (0, false, false);
        for placed in &mut self.marks {
            let start = placed.offset + added;
            added += u32::from(placed.size);
            if let Mark::Jump(_, label) = placed.mark
                && placed.size > SHORT_JUMP
            {
                let target = self.labels[label];
                let length = if target > start { target - start - u32::from(placed.size) } else { start + 1 - target };
                if length < 128 {
                    (placed.size, has_changed) = (SHORT_JUMP, true);
                } else {
                    has_near_miss |= length < 192;
                }
            }
        }
        has_changed && has_near_miss
    }

    fn write(&self, length: usize) -> CompiledCode {
        let mut code =
            CompiledCode { bytes: Vec::with_capacity(length), data_offset: length as u32, ..Default::default() };
        let (mut copied, mut last_bound) = (0, Label::NONE);
        for &Placed { mark, offset, size } in &self.marks {
            if let Mark::Bind(label) = mark {
                last_bound = label;
                continue;
            }
            let bytes = &mut code.bytes;
            bytes.extend_from_slice(&self.raw[copied..offset as usize]);
            copied = offset as usize;
            let here = bytes.len() as u32;
            let mut patch = |distance: u32| bytes[here as usize - 4..].copy_from_slice(&distance.to_le_bytes());
            match mark {
                Mark::Bind(_) => {}
                Mark::Jump(cond, label) => {
                    let [a, b, c, d] = self.labels[label].wrapping_sub(here + u32::from(size)).to_le_bytes();
                    match (cond, size) {
                        (None, SHORT_JUMP) => bytes.extend([0xEB, a]),
                        (None, _) => bytes.extend([0xE9, a, b, c, d]),
                        (Some(cond), SHORT_JUMP) => bytes.extend([0x70 | cond.0, a]),
                        (Some(cond), _) => bytes.extend([0x0F, 0x80 | cond.0, a, b, c, d]),
                    }
                }
                Mark::Align => {
                    let first = usize::from(size).min(NOPS.len() - 1);
                    bytes.extend(NOPS[first].iter().chain(NOPS[usize::from(size) - first]));
                }
                Mark::Reference(label) => patch(self.labels[label].wrapping_sub(here)),
                Mark::EarlyReference(label) => patch(self.labels[label].wrapping_sub(here + 1)),
                Mark::TableEntry(label) => patch(self.labels[label].wrapping_sub(self.labels[last_bound])),
                Mark::Call(function) => code.relocations.push(Relocation { offset: here - 4, function }),
                Mark::Trap(trap) => code.traps.push(TrapSite { offset: here, code: trap }),
                Mark::LazyExit(label) => {
                    code.lazy_exits.push(LazyExit { return_offset: here, exit_offset: self.labels[label] });
                }
                Mark::Landing(label) => {
                    code.landings.push(Landing { return_offset: here, landing_offset: self.labels[label] });
                }
                Mark::Data => code.data_offset = here,
                Mark::Purpose => code.purposes.push((here, self.purposes[code.purposes.len()])),
            }
        }
        code.bytes.extend_from_slice(&self.raw[copied..]);
        code
    }
}
