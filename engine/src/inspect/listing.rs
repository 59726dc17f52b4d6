//! The text of one function in rows, and where in them each of its instructions is.

use std::ops::Range;

use shoreline_frontend_js::bytecode::{Pc, Template};
use shoreline_frontend_wasm::ParsedModule;

/// A longer line, as of a minified script, is cut into rows of at least `PIECE_BYTES`, each starting at an instruction.
const LINE_BYTES: usize = 160;
const PIECE_BYTES: usize = 32;
/// The rows that are shown before and after one with an instruction. Others, as of inner functions, are left out.
const CONTEXT_ROWS: usize = 4;

/// The text of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    pub name: String,
    /// Empty in a module.
    pub file: String,
    /// There is at least one.
    pub rows: Vec<Row>,
    /// The frontend's number for it.
    pub(super) function: u32,
    /// One for each instruction, in the order of their offsets.
    spots: Vec<Spot>,
}

/// An instruction of WebAssembly, or a line of JavaScript.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Row {
    /// The offset in the module, as in `0x1a3`; or the line, with a column if the row starts within it, as in `1:5210`.
    pub label: String,
    pub text: String,
    /// The name of the function that a WebAssembly instruction names.
    pub callee: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spot {
    offset: u32,
    pub row: usize,
    /// In UTF-16 code units.
    pub column: usize,
}

/// A part of a line of a script.
struct Piece {
    line: usize,
    line_start: usize,
    bytes: Range<usize>,
}

impl Listing {
    pub(crate) fn of_module(module: &ParsedModule, names: &[String], function: u32) -> Listing {
        let (mut rows, mut spots): (Vec<Row>, Vec<Spot>) = (Vec::new(), Vec::new());
        for line in module.listing(function) {
            let column: usize = line.text.len() - line.text.trim_start().len();
            spots.push(Spot { offset: line.offset, row: rows.len(), column });
            let named = |index: u32| names.get(index as usize).filter(|&name| *name != index.to_string()).cloned();
            rows.push(Row {
                label: format!("{:#x}", line.offset),
                text: line.text,
                callee: line.callee.and_then(named),
            });
        }
        Listing { name: names[function as usize].clone(), file: String::new(), rows, function, spots }
    }

    pub(crate) fn of_script(template: &Template, function: u32) -> Listing {
        let text: &str = &template.source.0;
        // A recording that was decoded has no text.
        let own: Range<usize> = Some(template.source.1.clone()).filter(|own| own.end <= text.len()).unwrap_or(0..0);
        let lines: Vec<Piece> = lines(text, own.clone());
        let byte_of = |pc: Pc| -> usize {
            let line: usize = (template.line_at(pc) as usize).saturating_sub(lines[0].line).min(lines.len() - 1);
            let Piece { line_start, ref bytes, .. } = lines[line];
            text.floor_char_boundary((line_start + template.column_at(pc) as usize - 1).clamp(bytes.start, bytes.end))
        };
        let instructions: Vec<usize> = (0..template.code.len() as u32).map(|pc| byte_of(Pc(pc))).collect();
        let mut starts: Vec<usize> = instructions.clone();
        starts.sort_unstable();
        let pieces: Vec<Piece> = lines.iter().flat_map(|line| cut(line, &starts)).collect();
        let piece_of = |byte: usize| pieces.partition_point(|piece| piece.bytes.start <= byte) - 1;

        let mut is_shown: Vec<bool> = vec![false; pieces.len()];
        for piece in instructions.iter().chain([&own.start]).map(|&byte| piece_of(byte)) {
            is_shown[piece.saturating_sub(CONTEXT_ROWS)..pieces.len().min(piece + CONTEXT_ROWS + 1)].fill(true);
        }
        let (mut rows, mut row_of): (Vec<Row>, Vec<usize>) = (Vec::new(), Vec::new());
        for (number, piece) in pieces.iter().enumerate() {
            row_of.push(rows.len());
            if is_shown[number] {
                rows.push(piece.row(text));
            } else if is_shown[number - 1] {
                rows.push(Row { text: "…".into(), ..Row::default() });
            }
        }
        let spot = |(offset, byte): (u32, usize)| -> Spot {
            let piece: usize = piece_of(byte);
            let before: &str = &text[pieces[piece].bytes.start..byte];
            Spot { offset, row: row_of[piece], column: before.encode_utf16().take(LINE_BYTES).count() }
        };
        let spots: Vec<Spot> = (0..).zip(instructions).map(spot).collect();
        let name: &str = if template.name.is_empty() { "<anonymous>" } else { &template.name };
        Listing { name: name.into(), file: template.file.to_string(), rows, function, spots }
    }

    /// The declarations of a WebAssembly function's locals count as its first instruction.
    pub(super) fn spot(&self, offset: u32) -> Spot {
        let after: usize = self.spots.partition_point(|spot| spot.offset <= offset);
        self.spots.get(after.saturating_sub(1)).copied().unwrap_or_default()
    }
}

impl Piece {
    fn row(&self, text: &str) -> Row {
        let starts_line: bool = text[self.line_start..self.bytes.start].trim_start().is_empty();
        let column: String =
            if starts_line { String::new() } else { format!(":{}", self.bytes.start - self.line_start + 1) };
        let whole: &str = text[self.bytes.clone()].trim_end();
        let shown: &str = &whole[..whole.floor_char_boundary(LINE_BYTES)];
        let text: String = shown.replace(char::is_control, " ") + if shown.len() < whole.len() { "…" } else { "" };
        Row { label: format!("{}{column}", self.line), text, callee: None }
    }
}

/// The lines of the bytes `own` of `text`, without the indentation of the first.
fn lines(text: &str, own: Range<usize>) -> Vec<Piece> {
    let blanks = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let before: &str = &text[..own.start];
    let (mut line_start, mut start): (usize, usize) = (before.rfind('\n').map_or(0, |end| end + 1), own.start);
    let indent: usize = blanks(&before[line_start..]);
    let piece = |(line, content): (usize, &str)| -> Piece {
        let skipped: usize = if start == own.start { 0 } else { blanks(content).min(indent) };
        let piece: Piece = Piece { line, line_start, bytes: start + skipped..start + content.len() };
        (line_start, start) = (piece.bytes.end + 1, piece.bytes.end + 1);
        piece
    };
    (before.matches('\n').count() + 1..).zip(text[own.clone()].split('\n')).map(piece).collect()
}

/// `starts` are those of the instructions, in order.
fn cut(line: &Piece, starts: &[usize]) -> Vec<Piece> {
    let Range { mut start, end } = line.bytes;
    let mut pieces: Vec<Piece> = Vec::new();
    while line.bytes.len() > LINE_BYTES
        && let Some(&next) = starts.get(starts.partition_point(|&it| it < start + PIECE_BYTES)).filter(|&&it| it < end)
    {
        pieces.push(Piece { bytes: start..next, ..*line });
        start = next;
    }
    pieces.push(Piece { bytes: start..end, ..*line });
    pieces
}
