//! The code between Rust and WebAssembly's calling convention. Values travel in an array of 64-bit slots, of
//! which a vector takes two.

use dynasmrt::dynasm;
use shoreline_ir_core::{CompiledCode, Convention, Type, Width};

use super::buffer::Buffer;
use super::encode::{Code, Rm};
use crate::lir::Alu;
use crate::registers::{
    self, Argument, Arguments, CONTEXT, Encoding, MEMORY_BASE, R10, R11, RAX, RBP, RDI, RDX, RSI, RSP, Reg, SCRATCH,
};

fn load(asm: &mut Buffer, ty: Type, reg: Reg, slot: Rm) {
    if ty == Type::V128 {
        asm.move_vector(false, reg, slot);
    } else if reg.is_float() {
        asm.op(Code::scalar(0x10, ty == Type::F64), false, reg, slot);
    } else {
        asm.mov(ty.bits() == 64, reg, slot);
    }
}

/// Clears the upper half of the slot of a 32-bit value.
fn store(asm: &mut Buffer, ty: Type, slot: Rm, reg: Reg) {
    if ty == Type::F32 {
        asm.op(Code::x0f(0x7E).p66(), false, reg, Rm::Reg(RAX));
        asm.store(slot, RAX);
    } else if ty == Type::V128 {
        asm.move_vector(true, reg, slot);
    } else {
        asm.move_word(true, reg, slot);
    }
}

fn copy(asm: &mut Buffer, ty: Type, to: Rm, from: Rm) {
    if ty == Type::V128 {
        asm.move_vector(false, SCRATCH, from);
        asm.move_vector(true, SCRATCH, to);
    } else {
        load(asm, ty, RAX, from);
        asm.store(to, RAX);
    }
}

/// Each type with the number of its first slot.
fn numbered(types: &[Type]) -> impl Iterator<Item = (usize, Type)> {
    types.iter().scan(0, |next: &mut usize, &ty| Some((std::mem::replace(next, *next + ty.words() as usize), ty)))
}

fn slot_count(types: &[Type]) -> usize {
    types.iter().map(|ty| ty.words() as usize).sum()
}

fn slot(base: Reg, number: usize) -> Rm {
    Rm::at(base, number as i32 * 8)
}

/// `extern "C" fn(context, callee, slots: *mut u64)`: calls a WebAssembly function with the arguments in `slots`, and
/// leaves its result in the first.
pub fn entry_glue(parameters: &[Type], result: Type) -> CompiledCode {
    let mut asm = Buffer::default();
    let bytes = slot_count(parameters).next_multiple_of(2) as i32 * 8;
    let saved = [RBP, MEMORY_BASE, CONTEXT];
    saved.into_iter().for_each(|reg| asm.push(reg));
    asm.alu_imm(Alu::Sub, Width::U64, Rm::Reg(RSP), bytes);
    for (to, from) in [(CONTEXT, RDI), (R10, RSI), (RBP, RDX)] {
        asm.mov(true, to, Rm::Reg(from));
    }
    asm.load_memory_base();
    let mut places = Arguments::new(Convention::Wasm);
    for (number, ty) in numbered(parameters) {
        match places.next(ty) {
            Argument::Reg(reg) => load(&mut asm, ty, reg, slot(RBP, number)),
            Argument::Stack(word) => copy(&mut asm, ty, slot(RSP, word as usize), slot(RBP, number)),
        }
    }
    asm.call(Rm::Reg(R10));
    if result != Type::Void {
        store(&mut asm, result, slot(RBP, 0), registers::result(result));
    }
    asm.alu_imm(Alu::Add, Width::U64, Rm::Reg(RSP), bytes);
    saved.into_iter().rev().for_each(|reg| asm.pop(reg));
    dynasm!(asm.ops; .arch x64; ret);
    asm.finish()
}

/// A WebAssembly function that calls entry `helper` of the context's table as `fn(context, index: u32, slots)`, and
/// returns the first slot.
pub fn host_call_glue(helper: u32, index: u32, parameters: &[Type], result: Type) -> CompiledCode {
    let mut asm = Buffer::default();
    // An odd number of words aligns the stack.
    let words = slot_count(parameters).max(result.words() as usize) | 1;
    // WebAssembly callers expect these to survive, and System V does not promise it.
    let saved = [R10, R11];
    saved.into_iter().for_each(|reg| asm.push(reg));
    asm.alu_imm(Alu::Sub, Width::U64, Rm::Reg(RSP), words as i32 * 8);
    let mut places = Arguments::new(Convention::Wasm);
    for (number, ty) in numbered(parameters) {
        match places.next(ty) {
            Argument::Reg(reg) => store(&mut asm, ty, slot(RSP, number), reg),
            Argument::Stack(word) => {
                copy(&mut asm, ty, slot(RSP, number), slot(RSP, words + saved.len() + 1 + word as usize));
            }
        }
    }
    asm.mov_imm(RSI, u64::from(index));
    asm.mov(true, RDX, Rm::Reg(RSP));
    asm.call_helper(helper);
    if result != Type::Void {
        load(&mut asm, result, registers::result(result), slot(RSP, 0));
    }
    asm.alu_imm(Alu::Add, Width::U64, Rm::Reg(RSP), words as i32 * 8);
    saved.into_iter().rev().for_each(|reg| asm.pop(reg));
    dynasm!(asm.ops; .arch x64; ret);
    asm.finish()
}
