//! The shortest encodings of instructions whose registers are chosen at run time.
//!
//! For those, `dynasm!` always writes a REX prefix, a SIB byte and a four-byte displacement. It assembles the fixed
//! sequences; the rest goes through here into the same assembler.

use dynasmrt::DynasmApi;
use shoreline_ir_core::Width;

use super::buffer::{Buffer, Label, Mark};
use crate::lir::{Alu, Cond};
use crate::registers::{Encoding, RAX, RBP, RSP, Reg};

/// A register-or-memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Reg(Reg),
    /// Either register may be none.
    Memory {
        base: Reg,
        index: Reg,
        scale: u8,
        disp: i32,
    },
    /// As `Memory`, but summed in 32 bits, and then added to the start of the segment `gs`.
    Wrapping {
        base: Reg,
        index: Reg,
        scale: u8,
        disp: i32,
    },
    /// Relative to the instruction pointer. Only [`Buffer::last_byte`] may follow.
    Label(Label),
}

impl Rm {
    #[inline]
    pub fn at(base: Reg, disp: i32) -> Rm {
        Rm::Memory { base, index: Reg::NONE, scale: 0, disp }
    }

    #[inline]
    pub fn indexed(base: Reg, index: Reg, scale: u8) -> Rm {
        Rm::Memory { base, index, scale, disp: 0 }
    }

    /// An address without a base always has a four-byte displacement.
    #[inline]
    fn shortened(self) -> Rm {
        match self {
            Rm::Memory { base: Reg::NONE, index, scale: 0, disp } => Rm::at(index, disp),
            Rm::Memory { base: Reg::NONE, index, scale: 1, disp } => Rm::Memory { base: index, index, scale: 0, disp },
            _ => self,
        }
    }
}

/// The mandatory prefix and the opcode map, numbered as in a VEX prefix, and the opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    prefix: u8,
    map: u8,
    opcode: u8,
}

impl Code {
    pub const fn plain(opcode: u8) -> Code {
        Code { prefix: 0, map: 0, opcode }
    }

    pub const fn x0f(opcode: u8) -> Code {
        Code { prefix: 0, map: 1, opcode }
    }

    pub const fn x0f38(opcode: u8) -> Code {
        Code { prefix: 0, map: 2, opcode }
    }

    pub const fn x0f3a(opcode: u8) -> Code {
        Code { prefix: 0, map: 3, opcode }
    }

    pub const fn p66(self) -> Code {
        Code { prefix: 1, ..self }
    }

    pub const fn pf3(self) -> Code {
        Code { prefix: 2, ..self }
    }

    pub const fn pf2(self) -> Code {
        Code { prefix: 3, ..self }
    }

    /// The form for one double, or one single.
    pub const fn scalar(opcode: u8, is_double: bool) -> Code {
        if is_double { Code::x0f(opcode).pf2() } else { Code::x0f(opcode).pf3() }
    }

    /// The form for packed doubles, or packed singles.
    pub const fn packed(opcode: u8, is_double: bool) -> Code {
        if is_double { Code::x0f(opcode).p66() } else { Code::x0f(opcode) }
    }
}

const REX: u8 = 0x40;
/// For the segment `gs`, and for an address of 32 bits.
const WRAPPING_PREFIXES: u64 = 0x67_65;

/// Up to four bytes of an instruction, the first lowest.
#[derive(Clone, Copy)]
struct Piece {
    bytes: u32,
    length: u32,
}

impl Piece {
    /// An opcode with the REX prefix that it needs for `operands`, if any. `rex` has the prefix's other bits.
    #[inline(always)]
    fn after_rex(self, rex: u8, operands: Operands) -> (Piece, Operands) {
        let rex: u8 = rex | operands.extensions;
        let bytes: u32 = if rex == 0 { self.bytes } else { self.bytes << 8 | u32::from(REX | rex) };
        (Piece { bytes, length: self.length + u32::from(rex != 0) }, operands)
    }
}

/// The fields of [`Rm::Memory`].
#[derive(Clone, Copy)]
struct Address {
    base: Reg,
    index: Reg,
    scale: u8,
    disp: i32,
}

/// A register and an [`Rm`], encoded.
#[derive(Clone, Copy)]
struct Operands {
    /// The R, X and B bits of a prefix.
    extensions: u8,
    /// With the SIB byte, if there is one.
    modrm: Piece,
    disp: i32,
    disp_length: u32,
}

impl Operands {
    #[inline(always)]
    fn new(mode: u8, reg: Reg, rm: Reg, disp: i32, disp_length: u32) -> Operands {
        let modrm = Piece { bytes: u32::from(mode << 6 | (reg.0 & 7) << 3 | rm.0 & 7), length: 1 };
        Operands { extensions: (reg.0 & 8) >> 1 | (rm.0 & 8) >> 3, modrm, disp, disp_length }
    }

    #[inline(always)]
    fn registers(reg: Reg, rm: Reg) -> Operands {
        Operands::new(3, reg, rm, 0, 0)
    }

    /// With room for a distance from the instruction pointer.
    #[inline(always)]
    fn relative(reg: Reg) -> Operands {
        Operands::new(0, reg, RBP, 0, 4)
    }

    /// The numbers of `rsp` and `rbp` also stand for a SIB byte, for no index, and for no base.
    #[inline(always)]
    fn memory(reg: Reg, Address { base, index, scale, disp }: Address) -> Operands {
        let (base, mode, disp_length): (Reg, u8, u32) = if base.is_some() {
            let mode: u8 = u8::from((disp != 0) | (base.0 & 7 == RBP.0)) + u8::from(i8::try_from(disp).is_err());
            (base, mode, 1 << mode & 4 | u32::from(mode & 1))
        } else {
            (RBP, 0, 4)
        };
        let index: Reg = match index {
            Reg::NONE if base.0 & 7 != RSP.0 && (mode, disp_length) != (0, 4) => {
                return Operands::new(mode, reg, base, disp, disp_length);
            }
            Reg::NONE => RSP,
            index => index,
        };
        let mut operands: Operands = Operands::new(mode, reg, RSP, disp, disp_length);
        operands.extensions |= (index.0 & 8) >> 2 | (base.0 & 8) >> 3;
        operands.modrm.bytes |= u32::from(scale << 6 | (index.0 & 7) << 3 | base.0 & 7) << 8;
        operands.modrm.length = 2;
        operands
    }
}

/// The low byte of these registers can only be named after a REX prefix.
#[inline]
fn byte_rex(reg: Reg) -> u8 {
    if reg.0 >= RSP.0 { REX } else { 0 }
}

#[inline]
fn byte_rex_of(rm: Rm) -> u8 {
    if let Rm::Reg(reg) = rm { byte_rex(reg) } else { 0 }
}

/// An opcode extension in the place of a register.
#[inline]
pub fn extension(digit: u8) -> Reg {
    Reg(digit)
}

impl Buffer {
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.ops.push(byte);
    }

    #[inline(always)]
    pub fn op(&mut self, code: Code, wide: bool, reg: Reg, rm: Rm) {
        self.legacy(code, u8::from(wide) << 3, reg, rm);
    }

    /// Inlined so that what a constant `code` does not need folds away.
    #[inline(always)]
    fn legacy(&mut self, code: Code, rex: u8, reg: Reg, rm: Rm) {
        if code.prefix != 0 {
            self.byte([0, 0x66, 0xF3, 0xF2][code.prefix as usize % 4]);
        }
        let (escape, length): (u32, u32) = [(0, 0), (0x0F, 1), (0x380F, 2), (0x3A0F, 2)][code.map as usize % 4];
        let opcode: Piece = Piece { bytes: u32::from(code.opcode) << (8 * length) | escape, length: length + 1 };
        match rm {
            Rm::Reg(rm) => self.on_registers(opcode, rex, reg, rm),
            Rm::Memory { base, index, scale, disp } => {
                self.on_memory(opcode, rex, reg, Address { base, index, scale, disp });
            }
            Rm::Wrapping { base, index, scale, disp } => {
                self.on_wrapping(opcode, rex, reg, Address { base, index, scale, disp });
            }
            Rm::Label(label) => self.on_label(opcode, rex, reg, label),
        }
    }

    #[inline(never)]
    fn on_registers(&mut self, opcode: Piece, rex: u8, reg: Reg, rm: Reg) {
        self.encode(opcode.after_rex(rex, Operands::registers(reg, rm)));
    }

    #[inline(never)]
    fn on_memory(&mut self, opcode: Piece, rex: u8, reg: Reg, address: Address) {
        self.encode(opcode.after_rex(rex, Operands::memory(reg, address)));
    }

    #[inline(never)]
    fn on_wrapping(&mut self, opcode: Piece, rex: u8, reg: Reg, address: Address) {
        self.ops.put(WRAPPING_PREFIXES, 2);
        self.on_memory(opcode, rex, reg, address);
    }

    #[inline(never)]
    fn on_label(&mut self, opcode: Piece, rex: u8, reg: Reg, label: Label) {
        self.encode(opcode.after_rex(rex, Operands::relative(reg)));
        self.mark(Mark::Reference(label));
    }

    /// `second` is none for an instruction of two operands.
    pub fn vex(&mut self, code: Code, wide: bool, reg: Reg, second: Reg, rm: Rm) {
        let operands: Operands = match rm {
            Rm::Reg(rm) => Operands::registers(reg, rm),
            Rm::Memory { base, index, scale, disp } => Operands::memory(reg, Address { base, index, scale, disp }),
            Rm::Wrapping { base, index, scale, disp } => {
                self.ops.put(WRAPPING_PREFIXES, 2);
                Operands::memory(reg, Address { base, index, scale, disp })
            }
            Rm::Label(_) => Operands::relative(reg),
        };
        let extensions: u8 = operands.extensions;
        let last = (if second.is_some() { !second.code() & 15 } else { 15 }) << 3 | code.prefix;
        let (start, length): ([u8; 4], u32) = if code.map == 1 && !wide && extensions & 3 == 0 {
            ([0xC5, !extensions << 5 & 0x80 | last, code.opcode, 0], 3)
        } else {
            ([0xC4, !extensions << 5 | code.map, u8::from(wide) << 7 | last, code.opcode], 4)
        };
        self.encode((Piece { bytes: u32::from_le_bytes(start), length }, operands));
        if let Rm::Label(label) = rm {
            self.mark(Mark::Reference(label));
        }
    }

    #[inline(always)]
    fn encode(&mut self, (start, Operands { modrm, disp, disp_length, .. }): (Piece, Operands)) {
        let word: u64 = u64::from(modrm.bytes) << (8 * start.length) | u64::from(start.bytes);
        self.ops.put_with_field(word, start.length + modrm.length, disp, disp_length);
    }

    /// An instruction whose byte form has the opcode `even`, and whose other forms have the next.
    #[inline]
    pub fn sized(&mut self, even: u8, width: Width, reg: Reg, rm: Rm) {
        match width.bytes() {
            1 => self.legacy(Code::plain(even), byte_rex(reg) | byte_rex_of(rm), reg, rm),
            2 => self.op(Code::plain(even + 1).p66(), false, reg, rm),
            bytes => self.op(Code::plain(even + 1), bytes == 8, reg, rm),
        }
    }

    /// As [`Self::sized`], with an opcode extension and an immediate of the full width.
    pub fn sized_imm(&mut self, even: u8, digit: u8, width: Width, rm: Rm, imm: i32) {
        if width.bytes() == 1 {
            self.legacy(Code::plain(even), byte_rex_of(rm), extension(digit), rm);
            return self.byte(imm as u8);
        }
        self.sized(even, width, extension(digit), rm);
        if width.bytes() == 2 { self.ops.push_i16(imm as i16) } else { self.ops.push_i32(imm) }
    }

    /// `reg = reg op rm`.
    #[inline]
    pub fn alu(&mut self, alu: Alu, wide: bool, reg: Reg, rm: Rm) {
        self.op(Code::plain((alu as u8) << 3 | 3), wide, reg, rm);
    }

    pub fn alu_imm(&mut self, alu: Alu, width: Width, rm: Rm, imm: i32) {
        if width.bytes() > 1 && i8::try_from(imm).is_ok() {
            self.sized(0x82, width, extension(alu as u8), rm);
            self.byte(imm as u8);
        } else if width == Width::U32 && rm == Rm::Reg(RAX) {
            self.byte((alu as u8) << 3 | 5);
            self.ops.push_i32(imm);
        } else {
            self.sized_imm(0x80, alu as u8, width, rm, imm);
        }
    }

    #[inline]
    pub fn mov(&mut self, wide: bool, reg: Reg, rm: Rm) {
        self.op(Code::plain(0x8B), wide, reg, rm);
    }

    #[inline]
    pub fn store(&mut self, rm: Rm, reg: Reg) {
        self.op(Code::plain(0x89), true, reg, rm);
    }

    /// Extends `width` bits to 32, or to 64 if `wide`.
    pub fn extend(&mut self, width: Width, wide: bool, reg: Reg, rm: Rm) {
        match width {
            Width::U8 => self.legacy(Code::x0f(0xB6), byte_rex_of(rm), reg, rm),
            Width::S8 => self.legacy(Code::x0f(0xBE), byte_rex_of(rm) | u8::from(wide) << 3, reg, rm),
            Width::U16 => self.op(Code::x0f(0xB7), false, reg, rm),
            Width::S16 => self.op(Code::x0f(0xBF), wide, reg, rm),
            Width::S32 if wide => self.op(Code::plain(0x63), true, reg, rm),
            _ => self.mov(width == Width::U64, reg, rm),
        }
    }

    #[inline]
    pub fn lea(&mut self, wide: bool, reg: Reg, rm: Rm) {
        self.op(Code::plain(0x8D), wide, reg, rm.shortened());
    }

    /// Leaves the flags alone.
    pub fn mov_imm(&mut self, reg: Reg, bits: u64) {
        if let Ok(bits) = u32::try_from(bits) {
            self.short(0xB8, false, reg);
            self.ops.push_u32(bits);
        } else if let Ok(imm) = i32::try_from(bits as i64) {
            self.sized_imm(0xC6, 0, Width::U64, Rm::Reg(reg), imm);
        } else {
            self.short(0xB8, true, reg);
            self.ops.push_u64(bits);
        }
    }

    /// Destroys the flags.
    #[inline]
    pub fn zero(&mut self, reg: Reg) {
        self.alu(Alu::Xor, false, reg, Rm::Reg(reg));
    }

    pub fn set_if(&mut self, cond: Cond, reg: Reg) {
        self.legacy(Code::x0f(0x90 | cond.0), byte_rex(reg), extension(0), Rm::Reg(reg));
    }

    pub fn move_if(&mut self, cond: Cond, wide: bool, reg: Reg, rm: Rm) {
        self.op(Code::x0f(0x40 | cond.0), wide, reg, rm);
    }

    pub fn push(&mut self, reg: Reg) {
        self.short(0x50, false, reg);
    }

    pub fn pop(&mut self, reg: Reg) {
        self.short(0x58, false, reg);
    }

    pub fn call(&mut self, rm: Rm) {
        self.op(Code::plain(0xFF), false, extension(2), rm);
    }

    /// An instruction with its register in the opcode.
    #[inline]
    fn short(&mut self, opcode: u8, wide: bool, reg: Reg) {
        let rex = u8::from(wide) << 3 | reg.code() >> 3;
        let opcode: u8 = opcode | reg.0 & 7;
        let word: u16 = if rex == 0 { opcode.into() } else { u16::from_le_bytes([REX | rex, opcode]) };
        self.ops.put(word.into(), 1 + u32::from(rex != 0));
    }

    /// Moves a whole word between a register of either class and memory.
    pub fn move_word(&mut self, is_store: bool, reg: Reg, rm: Rm) {
        let code = if reg.is_float() {
            Code::scalar(0x10 | u8::from(is_store), true)
        } else {
            Code::plain(if is_store { 0x89 } else { 0x8B })
        };
        self.op(code, !reg.is_float(), reg, rm);
    }

    /// Moves a vector between a register and memory of any alignment.
    pub fn move_vector(&mut self, is_store: bool, reg: Reg, rm: Rm) {
        self.op(Code::x0f(0x10 | u8::from(is_store)), false, reg, rm);
    }
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions, Instruction, Register};

    use super::*;

    fn decode(write: impl FnOnce(&mut Buffer)) -> Instruction {
        let mut asm = Buffer::default();
        write(&mut asm);
        let bytes = asm.finish().bytes;
        let instruction = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
        assert_eq!(instruction.len(), bytes.len(), "{bytes:x?}");
        instruction
    }

    fn general() -> impl Iterator<Item = Reg> {
        (0..16).map(Reg)
    }

    fn named(first: Register, reg: Reg) -> Register {
        if reg.is_some() { first + u32::from(reg.code()) } else { Register::None }
    }

    #[test]
    fn every_address_decodes_as_written_in_the_fewest_bytes() {
        for base in general().chain([Reg::NONE]) {
            for index in general().filter(|&index| index != RSP).chain([Reg::NONE]) {
                for (disp, scale) in [(0, 0), (127, 1), (-128, 2), (128, 3), (i32::MIN, 0)] {
                    let scale = if index.is_some() { scale } else { 0 };
                    let rm = Rm::Memory { base, index, scale, disp };
                    let load = decode(|asm| asm.mov(false, RAX, rm));
                    for decoded in [load, decode(|asm| asm.vex(Code::scalar(0x58, true), false, Reg(25), Reg(17), rm))]
                    {
                        assert_eq!(decoded.memory_base(), named(Register::RAX, base));
                        assert_eq!(decoded.memory_index(), named(Register::RAX, index));
                        assert_eq!(
                            (decoded.memory_index_scale(), decoded.memory_displacement64()),
                            (1 << scale, disp as u64)
                        );
                    }
                    if base.0 < RSP.0 && !index.is_some() {
                        assert_eq!(
                            load.len(),
                            if disp == 0 {
                                2
                            } else if (-128..128).contains(&disp) {
                                3
                            } else {
                                6
                            }
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn a_wrapping_address_has_32_bits_and_the_segment() {
        let rm = Rm::Wrapping { base: Reg(9), index: RBP, scale: 2, disp: -4 };
        let sized = decode(|asm| asm.sized(0x88, Width::U16, RAX, rm));
        for decoded in [sized, decode(|asm| asm.vex(Code::scalar(0x58, true), false, Reg(25), Reg(17), rm))] {
            let address = (decoded.memory_segment(), decoded.memory_base(), decoded.memory_index());
            assert_eq!(address, (Register::GS, Register::R9D, Register::EBP));
            assert_eq!((decoded.memory_index_scale(), decoded.memory_displacement32()), (4, -4i32 as u32));
        }
    }

    #[test]
    fn a_short_loop_never_crosses_a_line_and_one_that_fits_gets_no_padding() {
        for before in 0..64 {
            let mut asm = Buffer::default();
            asm.ops.extend(std::iter::repeat_n(0x50, before));
            asm.start_loop();
            asm.ops.extend([0x58; 20]);
            asm.end_loop();
            let code = asm.finish();
            assert_eq!((code.bytes.len() - 20, code.alignment), (if before <= 44 { before } else { 64 }, 64));
            let padding = Decoder::new(64, &code.bytes[before..code.bytes.len() - 20], DecoderOptions::NONE);
            assert!(padding.into_iter().all(|decoded| decoded.mnemonic() == iced_x86::Mnemonic::Nop));
        }
    }

    #[test]
    fn byte_registers_are_the_low_bytes() {
        for reg in general() {
            let low = named(if reg.0 < RSP.0 { Register::AL } else { Register::AH }, reg);
            assert_eq!(decode(|asm| asm.set_if(Cond::EQUAL, reg)).op0_register(), low);
            assert_eq!(decode(|asm| asm.extend(Width::S8, false, RAX, Rm::Reg(reg))).op1_register(), low);
            assert_eq!(decode(|asm| asm.sized(0x88, Width::U8, reg, Rm::at(RAX, 0))).op1_register(), low);
        }
    }

    #[test]
    fn a_jump_is_short_exactly_when_its_target_is_in_range() {
        for (gap, is_forward, size) in [(127, true, 2), (128, true, 5), (126, false, 2), (127, false, 5)] {
            let mut asm = Buffer::default();
            let label = asm.new_label();
            let ends = [Buffer::jump, Buffer::bind];
            ends[usize::from(!is_forward)](&mut asm, label);
            asm.ops.extend(std::iter::repeat_n(0x90, gap));
            ends[usize::from(is_forward)](&mut asm, label);
            let bytes = asm.finish().bytes;
            let jump =
                Decoder::new(64, &bytes, DecoderOptions::NONE).into_iter().find(|decoded| decoded.len() > 1).unwrap();
            assert_eq!(
                (jump.len(), jump.near_branch_target()),
                (size, if is_forward { bytes.len() as u64 } else { 0 })
            );
        }
    }
}
