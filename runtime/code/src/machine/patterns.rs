//! A small machine for matching text by backtracking, whose instructions are assembled to the processor's.
//!
//! It has a *position* in the text, the *character* that it loaded last, numbered *registers*, and a *trail*. An entry of
//! the trail is a word and the label of a handler. Backtracking jumps to the handler of the last entry, which pops it.
//! Positions are addresses, so zero is none.
//!
//! | `rbx` | `eax` | `r13`, `r12` | `r14` | `r15` | `rbp` |
//! |---|---|---|---|---|---|
//! | Position | Character | Start and end of the text | Top of the trail | A header, then the registers | Tables |

use std::io;
use std::ops::{Range, RangeInclusive};

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use crate::CodeMemory;

pub type Label = DynamicLabel;

/// The words of the header.
const TRAIL_LIMIT: i32 = 0;
const ORACLE: i32 = 8;
const SAVED_CHARACTER: i32 = 16;
const HEADER_WORDS: usize = 3;

const ENTRY_WORDS: usize = 2;
/// A trail of this size is kept from one run to the next.
const KEPT_TRAIL_WORDS: usize = 1 << 16;
const MOST_TRAIL_WORDS: usize = 1 << 27;

macro_rules! emit {
    ($assembler:expr; $($code:tt)*) => { dynasm!($assembler.code; .arch x64; $($code)*) };
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Outcome {
    Failed,
    Matched,
    /// The trail would take over 1 GiB.
    Overflowed,
}

/// How to read a character.
#[derive(Clone, Copy)]
pub struct Reading {
    pub backwards: bool,
    /// A surrogate pair is one character.
    pub joins_pairs: bool,
}

/// A set of the characters below 256, as one bit in each byte of a table.
#[derive(Clone, Copy)]
pub struct Table(usize);

/// What [`Assembler::ask`] passes to the oracle.
pub struct Query<'q> {
    pub question: usize,
    pub character: u32,
    pub position: usize,
    pub registers: &'q [usize],
}

struct Oracle<'o> {
    answer: &'o dyn Fn(Query) -> usize,
    registers: *const [usize],
}

extern "C" fn consult(oracle: &Oracle, question: u32, character: u32, position: usize) -> usize {
    // SAFETY: the registers outlive the run, and the code that writes them is waiting for this call.
    (oracle.answer)(Query { question: question as usize, character, position, registers: unsafe { &*oracle.registers } })
}

fn slot(register: usize) -> i32 {
    8 * (HEADER_WORDS + register) as i32
}

pub struct Assembler {
    code: VecAssembler<X64Relocation>,
    /// The bytes of a code unit.
    width: i32,
    tables: Vec<u8>,
    table_count: usize,
    tables_label: Label,
    overflow: Label,
    pushes: usize,
}

impl Assembler {
    /// For text of UTF-16 if `is_wide`, and else of Latin-1.
    pub fn new(is_wide: bool) -> Assembler {
        let mut code: VecAssembler<X64Relocation> = VecAssembler::new(0);
        let (tables_label, overflow) = (code.new_dynamic_label(), code.new_dynamic_label());
        let width: i32 = 1 + i32::from(is_wide);
        let mut new = Assembler { code, width, tables: Vec::new(), table_count: 0, tables_label, overflow, pushes: 0 };
        emit!(new
            ; push rbp; push rbx; push r12; push r13; push r14; push r15; push rax
            ; mov r15, rdi; mov r13, rsi; mov rbx, rdx; mov r12, rcx; mov r14, r8
            ; lea rbp, [=>tables_label]
        );
        new
    }

    pub fn finish(mut self, registers: usize) -> io::Result<Program> {
        self.bind(self.overflow);
        self.end(Outcome::Overflowed);
        emit!(self; .align 64);
        self.bind(self.tables_label);
        let mut bytes: Vec<u8> = self.code.finalize().expect("every label is bound");
        bytes.extend(self.tables);
        Ok(Program { code: CodeMemory::new(&bytes)?, registers, slack: ENTRY_WORDS * self.pushes })
    }

    pub fn label(&mut self) -> Label {
        self.code.new_dynamic_label()
    }

    pub fn bind(&mut self, label: Label) {
        emit!(self; =>label);
    }

    pub fn jump(&mut self, label: Label) {
        emit!(self; jmp =>label);
    }

    pub fn end(&mut self, outcome: Outcome) {
        emit!(self; mov eax, outcome as i32; pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret);
    }

    /// Jumps if the last comparison found a difference, or with `differs` false, if it did not.
    fn jump_on(&mut self, differs: bool, label: Label) {
        if differs { emit!(self; jne =>label) } else { emit!(self; je =>label) }
    }

    /// Jumps if there is no character on that side of the position, or with `is_at_edge` false, if there is one.
    pub fn jump_if_at_edge(&mut self, backwards: bool, is_at_edge: bool, label: Label) {
        if backwards { emit!(self; cmp rbx, r13) } else { emit!(self; cmp rbx, r12) }
        self.jump_on(!is_at_edge, label);
    }

    /// Loads the character beside the position, or jumps if there is none.
    pub fn load(&mut self, reading: Reading, at_edge: Label) {
        self.jump_if_at_edge(reading.backwards, true, at_edge);
        match (self.width, reading.backwards) {
            (1, false) => emit!(self; movzx eax, BYTE [rbx]),
            (1, true) => emit!(self; movzx eax, BYTE [rbx - 1]),
            (_, false) => emit!(self; movzx eax, WORD [rbx]),
            (_, true) => emit!(self; movzx eax, WORD [rbx - 2]),
        }
        if !reading.joins_pairs {
            return;
        }
        let done: Label = self.label();
        if reading.backwards {
            emit!(self
                ; lea edx, [rax - 0xDC00]; cmp edx, 0x400; jae =>done
                ; lea rcx, [rbx - 2]; cmp rcx, r13; je =>done
                ; movzx ecx, WORD [rbx - 4]; sub ecx, 0xD800; cmp ecx, 0x400; jae =>done
            );
        } else {
            emit!(self
                ; lea ecx, [rax - 0xD800]; cmp ecx, 0x400; jae =>done
                ; lea rdx, [rbx + 2]; cmp rdx, r12; je =>done
                ; movzx edx, WORD [rdx]; sub edx, 0xDC00; cmp edx, 0x400; jae =>done
            );
        }
        emit!(self; shl ecx, 10; lea eax, [rcx + rdx + 0x10000]; =>done);
    }

    /// Moves past a character. If pairs are joined, it must be the one that was loaded.
    pub fn advance(&mut self, reading: Reading) {
        let step: i32 = if reading.backwards { -self.width } else { self.width };
        emit!(self; add rbx, BYTE step as i8);
        if reading.joins_pairs {
            emit!(self; lea rcx, [rbx + step]; cmp eax, 0xFFFF; cmova rbx, rcx);
        }
    }

    /// Jumps if the character is within `range`, or with `inside` false, if it is not.
    pub fn jump_if_within(&mut self, range: RangeInclusive<u32>, inside: bool, label: Label) {
        let (first, last) = (*range.start() as i32, *range.end() as i32);
        if first == last {
            emit!(self; cmp eax, first);
            return self.jump_on(!inside, label);
        }
        if first == 0 { emit!(self; cmp eax, last) } else { emit!(self; lea ecx, [rax - first]; cmp ecx, last - first) }
        if inside { emit!(self; jbe =>label) } else { emit!(self; ja =>label) }
    }

    pub fn table(&mut self, members: impl Iterator<Item = u8>) -> Table {
        let (start, bit) = (self.table_count / 8 * 256, self.table_count % 8);
        self.tables.resize(start + 256, 0);
        members.for_each(|member| self.tables[start + usize::from(member)] |= 1 << bit);
        self.table_count += 1;
        Table(self.table_count - 1)
    }

    /// As [`Self::jump_if_within`], for a character below 256.
    pub fn jump_if_listed(&mut self, Table(number): Table, inside: bool, label: Label) {
        let (start, mask) = ((number / 8 * 256) as i32, (1u8 << (number % 8)) as i8);
        emit!(self; test BYTE [rbp + rax + start], mask);
        self.jump_on(inside, label);
    }

    /// Consults the oracle, and jumps if it answers zero. The character stays.
    pub fn ask(&mut self, question: usize, if_zero: Label) {
        emit!(self
            ; mov [r15 + SAVED_CHARACTER], eax
            ; mov rdi, [r15 + ORACLE]; mov esi, question as i32; mov edx, eax; mov rcx, rbx
            ; mov rax, QWORD consult as *const () as i64; call rax
            ; mov rcx, rax; mov eax, [r15 + SAVED_CHARACTER]; test rcx, rcx; jz =>if_zero
        );
    }

    /// Takes what the oracle has just answered as the position.
    pub fn go_to_answer(&mut self) {
        emit!(self; mov rbx, rcx);
    }

    /// Stores the position that lies so many code units further on.
    pub fn mark(&mut self, register: usize, units: u32) {
        match units as i32 * self.width {
            0 => emit!(self; mov [r15 + slot(register)], rbx),
            bytes => emit!(self; lea rcx, [rbx + bytes]; mov [r15 + slot(register)], rcx),
        }
    }

    pub fn go_to_mark(&mut self, register: usize) {
        emit!(self; mov rbx, [r15 + slot(register)]);
    }

    pub fn jump_if_at_mark(&mut self, register: usize, label: Label) {
        emit!(self; cmp rbx, [r15 + slot(register)]; je =>label);
    }

    pub fn jump_if_before_mark(&mut self, register: usize, label: Label) {
        emit!(self; cmp rbx, [r15 + slot(register)]; jb =>label);
    }

    pub fn clear(&mut self, registers: Range<usize>) {
        for register in registers {
            emit!(self; mov QWORD [r15 + slot(register)], 0);
        }
    }

    pub fn increment(&mut self, register: usize) {
        emit!(self; inc QWORD [r15 + slot(register)]);
    }

    /// Jumps if the register is below `count`, or with `is_below` false, if it is not.
    pub fn jump_if_below(&mut self, register: usize, count: u32, is_below: bool, label: Label) {
        emit!(self; cmp QWORD [r15 + slot(register)], count as i32);
        if is_below { emit!(self; jb =>label) } else { emit!(self; jae =>label) }
    }

    /// Adds the word of a register to the trail, or with `None`, the position.
    pub fn push(&mut self, register: Option<usize>, handler: Label) {
        self.pushes += 1;
        match register {
            Some(register) => emit!(self; mov rcx, [r15 + slot(register)]; mov [r14], rcx),
            None => emit!(self; mov [r14], rbx),
        }
        emit!(self; lea rcx, [=>handler]; mov [r14 + 8], rcx; add r14, 16);
    }

    /// The reverse of [`Self::push`].
    pub fn pop(&mut self, register: Option<usize>) {
        emit!(self; sub r14, 16);
        match register {
            Some(register) => emit!(self; mov rcx, [r14]; mov [r15 + slot(register)], rcx),
            None => emit!(self; mov rbx, [r14]),
        }
    }

    /// Jumps unless the position lies after the one in the trail's last entry.
    pub fn jump_unless_after_top(&mut self, label: Label) {
        emit!(self; cmp rbx, [r14 - 16]; jbe =>label);
    }

    pub fn backtrack(&mut self) {
        emit!(self; jmp QWORD [r14 - 8]);
    }

    pub fn save_trail(&mut self, register: usize) {
        emit!(self; mov [r15 + slot(register)], r14);
    }

    /// Drops the entries that have been pushed since [`Self::save_trail`].
    pub fn cut_trail(&mut self, register: usize) {
        emit!(self; mov r14, [r15 + slot(register)]);
    }

    /// Every cycle that lengthens the trail must pass one of these. It leaves room for each push of the program.
    pub fn check_trail(&mut self) {
        emit!(self; cmp r14, [r15 + TRAIL_LIMIT]; ja =>self.overflow);
    }
}

/// The memory that runs share.
#[derive(Default)]
pub struct Workspace {
    words: Vec<usize>,
    /// Only its capacity is used.
    trail: Vec<usize>,
}

impl Workspace {
    /// As the last run has left them.
    #[inline]
    pub fn registers(&self) -> &[usize] {
        &self.words[HEADER_WORDS..]
    }
}

pub struct Program {
    code: CodeMemory,
    registers: usize,
    /// The words that it may add to the trail between two checks.
    slack: usize,
}

impl Program {
    /// The memory that it takes.
    pub fn footprint(&self) -> usize {
        self.code.bytes().len().next_multiple_of(4096)
    }

    /// Runs from `position` in the text at the addresses `text`, with zero in every register. If the trail fills up, the run
    /// starts again with a longer one.
    ///
    /// # Safety
    /// The text has the width that the program is for. The program keeps its position within the text and uses only
    /// its own registers, pops only what it has pushed, and checks its trail.
    #[inline]
    pub unsafe fn run(
        &self,
        workspace: &mut Workspace,
        text: Range<usize>,
        position: usize,
        answer: &dyn Fn(Query) -> usize,
    ) -> Outcome {
        type Entry = unsafe extern "C" fn(*mut usize, usize, usize, usize, *mut usize) -> Outcome;
        let Workspace { words, trail } = workspace;
        let mut room: usize = 2 * self.slack + KEPT_TRAIL_WORDS / 2;
        loop {
            trail.reserve_exact(room);
            words.clear();
            words.resize(HEADER_WORDS + self.registers, 0);
            let (header, bottom) = (words.as_mut_ptr(), trail.as_mut_ptr());
            // SAFETY: the caller's promise. Both vectors have the room that the code is told of.
            let outcome: Outcome = unsafe {
                let registers: *const [usize] = std::ptr::slice_from_raw_parts(header.add(HEADER_WORDS), self.registers);
                let oracle = Oracle { answer, registers };
                header.byte_offset(TRAIL_LIMIT as isize).write(bottom.add(room - self.slack) as usize);
                header.byte_offset(ORACLE as isize).write(&raw const oracle as usize);
                std::mem::transmute::<usize, Entry>(self.code.address())(header, text.start, position, text.end, bottom)
            };
            if trail.capacity() > KEPT_TRAIL_WORDS {
                *trail = Vec::new();
            }
            if outcome != Outcome::Overflowed || room >= MOST_TRAIL_WORDS {
                return outcome;
            }
            room = (8 * room).min(MOST_TRAIL_WORDS);
        }
    }
}
