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

    /// The X and B bits of a prefix.
    #[inline]
    fn extension(self) -> u8 {
        let high = |reg: Reg| u8::from(reg.0 & 0x88 == 8);
        match self {
            Rm::Reg(reg) => high(reg),
            Rm::Memory { base, index, .. } => high(index) << 1 | high(base),
            Rm::Label(_) => 0,
        }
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

    #[inline]
    pub fn op(&mut self, code: Code, wide: bool, reg: Reg, rm: Rm) {
        self.legacy(code, u8::from(wide) << 3, reg, rm);
    }

    fn legacy(&mut self, code: Code, rex: u8, reg: Reg, rm: Rm) {
        if code.prefix != 0 {
            self.byte([0, 0x66, 0xF3, 0xF2][code.prefix as usize % 4]);
        }
        let rex = rex | (reg.code() >> 3) << 2 | rm.extension();
        if rex != 0 {
            self.byte(REX | rex);
        }
        if code.map != 0 {
            self.byte(0x0F);
            if code.map > 1 {
                self.byte(if code.map == 2 { 0x38 } else { 0x3A });
            }
        }
        self.byte(code.opcode);
        self.modrm(reg, rm);
    }

    /// `second` is none for an instruction of two operands.
    pub fn vex(&mut self, code: Code, wide: bool, reg: Reg, second: Reg, rm: Rm) {
        let extensions = (reg.code() >> 3) << 2 | rm.extension();
        let last = (if second.is_some() { !second.code() & 15 } else { 15 }) << 3 | code.prefix;
        if code.map == 1 && !wide && extensions & 3 == 0 {
            self.ops.extend([0xC5, !extensions << 5 & 0x80 | last, code.opcode]);
        } else {
            self.ops.extend([0xC4, !extensions << 5 | code.map, u8::from(wide) << 7 | last, code.opcode]);
        }
        self.modrm(reg, rm);
    }

    #[inline]
    fn modrm(&mut self, reg: Reg, rm: Rm) {
        let reg = (reg.0 & 7) << 3;
        match rm {
            Rm::Reg(rm) => self.byte(0xC0 | reg | rm.0 & 7),
            Rm::Label(label) => {
                self.byte(reg | 5);
                self.field(Mark::Reference(label));
            }
            Rm::Memory { base, index, scale, disp } => {
                let sib = scale << 6 | (if index.is_some() { index.0 & 7 } else { RSP.0 }) << 3;
                if !base.is_some() {
                    self.ops.extend([reg | 4, sib | 5]);
                    return self.ops.push_i32(disp);
                }
                let is_short = i8::try_from(disp).is_ok();
                let mode = if disp == 0 && base.0 & 7 != RBP.0 {
                    0
                } else if is_short {
                    0x40
                } else {
                    0x80
                };
                if index.is_some() || base.0 & 7 == RSP.0 {
                    self.byte(mode | reg | 4);
                    self.byte(sib | base.0 & 7);
                } else {
                    self.byte(mode | reg | base.0 & 7);
                }
                match mode {
                    0x40 => self.byte(disp as u8),
                    0x80 => self.ops.push_i32(disp),
                    _ => {}
                }
            }
        }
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
        if rex != 0 {
            self.byte(REX | rex);
        }
        self.byte(opcode | reg.0 & 7);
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
            let ends = [Mark::Jump(None, label), Mark::Bind(label)];
            asm.mark(ends[usize::from(!is_forward)]);
            asm.ops.extend(std::iter::repeat_n(0x90, gap));
            asm.mark(ends[usize::from(is_forward)]);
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
