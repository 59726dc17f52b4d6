//! Machine code as text.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use shoreline_ir_core::CompiledCode;

fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    formatter
}

/// The [`listing`] as text.
pub fn disassemble(code: &CompiledCode) -> String {
    listing(code).iter().map(|(offset, text)| format!("{offset:6x}  {text}\n")).collect()
}

/// Each instruction with its offset, in Intel's syntax, with callees, traps and landings named; then the constants and tables.
pub fn listing(code: &CompiledCode) -> Vec<(u32, String)> {
    let (instructions, data) = code.bytes.split_at(code.data_offset as usize);
    let (mut formatter, mut lines) = (formatter(), Vec::new());
    let (mut calls, mut traps) = (code.relocations.iter().peekable(), code.traps.iter().peekable());
    let mut landings = code.landings.iter().peekable();
    for instruction in Decoder::new(64, instructions, DecoderOptions::NONE) {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        if let Some(call) = calls.next_if(|call| u64::from(call.offset) < instruction.next_ip()) {
            text = format!("{} function {}", text.split(' ').next().unwrap_or_default(), call.function);
        } else if let Some(trap) = traps.next_if(|trap| u64::from(trap.offset) == instruction.ip()) {
            text = format!("{text}  ; {}", trap.code);
        }
        if let Some(landing) = landings.next_if(|it| u64::from(it.return_offset) == instruction.next_ip()) {
            text = format!("{text}  ; lands at {:#x} if it throws", landing.landing_offset);
        }
        lines.push((instruction.ip() as u32, text));
    }
    let bytes = |row: &[u8]| row.iter().fold("db".to_owned(), |text, byte| format!("{text} {byte:02x}"));
    lines.extend((code.data_offset..).step_by(16).zip(data.chunks(16).map(bytes)));
    lines
}
