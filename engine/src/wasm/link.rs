//! Joins compiled functions, in the order of their indices, into one piece of executable memory.

use std::ops::Range;

use shoreline_backend_x64::{self as backend, FILLER, FUNCTION_ALIGNMENT, Features, SEGMENT_PREAMBLE};
use shoreline_frontend_wasm::layout::Helper;
use shoreline_frontend_wasm::{FuncType, ModuleInfo, Segment, machine_type, returned_type};
use shoreline_ir_core::compiled::{FrameLayout, Landing, Relocation, TrapSite};
use shoreline_ir_core::{CompiledCode, Type};
use shoreline_runtime_code::CodeBuffer;
use shoreline_runtime_wasm::{Executable, UnwindTable};

use crate::Error;

/// Functions compiled by one thread, packed so that each costs no allocation.
#[derive(Default)]
pub(super) struct Object {
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
    traps: Vec<TrapSite>,
    landings: Vec<Landing>,
    symbols: Vec<Symbol>,
}

/// Where one function lies in its object.
struct Symbol {
    /// A function's index. Those past the module's functions are entry glue.
    index: u32,
    alignment: u32,
    bytes: Range<usize>,
    relocations: Range<usize>,
    traps: Range<usize>,
    frame: Option<FrameLayout>,
    landings: Range<usize>,
}

/// A module's code is much of the peak of memory, so its lists grow by a quarter at a time.
fn append<T: Copy>(list: &mut Vec<T>, items: &[T]) -> Range<usize> {
    let start = list.len();
    if list.capacity() - start < items.len() {
        list.reserve_exact(items.len() + start / 4);
    }
    list.extend_from_slice(items);
    start..list.len()
}

impl Object {
    pub fn add(&mut self, index: u32, code: &CompiledCode) {
        self.symbols.push(Symbol {
            index,
            alignment: code.alignment,
            bytes: append(&mut self.bytes, &code.bytes),
            relocations: append(&mut self.relocations, &code.relocations),
            traps: append(&mut self.traps, &code.traps),
            frame: code.frame,
            landings: append(&mut self.landings, &code.landings),
        });
    }
}

/// A stub for each import, and entry glue for each type that Rust can call. Also returns the symbol of each type's glue.
fn glue(info: &ModuleInfo) -> (Object, Vec<Option<u32>>) {
    let parameters = |ty: &FuncType| ty.params().iter().copied().map(machine_type).collect::<Vec<Type>>();
    let mut object = Object::default();
    for import in 0..info.imported_functions {
        let ty = info.function_type(import);
        object
            .add(import, &backend::host_call_glue(Helper::CallHost as u32, import, &parameters(ty), returned_type(ty)));
    }
    let (mut entries, mut next) = (vec![None; info.types.len()], info.functions.len() as u32);
    for function in info.exported_functions().chain(info.start) {
        let (entry, ty) = (&mut entries[info.functions[function as usize] as usize], info.function_type(function));
        if entry.is_none() {
            object.add(next, &backend::entry_glue(&parameters(ty), returned_type(ty)));
            *entry = Some(next);
            next += 1;
        }
    }
    (object, entries)
}

fn unwind_table(symbols: &[(&Object, &Symbol)], starts: &[u32]) -> UnwindTable {
    let mut landings: Vec<Landing> = Vec::new();
    for (&(object, symbol), &start) in symbols.iter().zip(starts) {
        landings.extend(object.landings[symbol.landings.clone()].iter().map(|own| Landing {
            return_offset: start + own.return_offset,
            landing_offset: start + own.landing_offset,
        }));
    }
    UnwindTable { starts: starts.to_vec(), frames: symbols.iter().map(|(_, symbol)| symbol.frame).collect(), landings }
}

/// Returns the executable, and the size of its code without `padding`.
pub(super) fn link(
    info: ModuleInfo,
    data: Vec<Segment<u8>>,
    mut objects: Vec<Object>,
    features: Features,
    padding: usize,
) -> Result<(Executable, usize), Error> {
    let (glue, entries) = glue(&info);
    objects.push(glue);
    let mut symbols: Vec<_> =
        objects.iter().flat_map(|object| object.symbols.iter().map(move |s| (object, s))).collect();
    symbols.sort_unstable_by_key(|(_, symbol)| symbol.index);

    let uses_segment: bool = features.uses_segment(info.has_only_local_references());
    let mut preambles: Vec<&[u8]> = vec![&[]; symbols.len()];
    for function in info.exported_functions().chain(info.start).filter(|_| uses_segment) {
        preambles[function as usize] = &SEGMENT_PREAMBLE;
    }

    // The padding must not change how far apart the functions are.
    let widest: u32 = symbols.iter().map(|(_, symbol)| symbol.alignment).max().unwrap_or(0);
    let first: usize = padding.next_multiple_of(FUNCTION_ALIGNMENT.max(widest as usize));
    let (mut offsets, mut end) = (Vec::with_capacity(symbols.len()), first);
    for ((_, symbol), preamble) in symbols.iter().zip(&preambles) {
        let start: usize = (end + preamble.len()).next_multiple_of(symbol.alignment as usize);
        offsets.push(start as u32);
        end = start + symbol.bytes.len();
    }
    if end > i32::MAX as usize {
        return Err(Error::Limit(format!("the module needs {end} bytes of code, and the limit is 2 GiB")));
    }

    let unmapped = |cause| Error::System { action: "map memory for code".into(), cause };
    let mut buffer = CodeBuffer::new(end).map_err(unmapped)?;
    let (code, mut traps, mut filled) = (buffer.bytes_mut(), Vec::new(), first);
    for ((&(object, symbol), &start), preamble) in symbols.iter().zip(&offsets).zip(&preambles) {
        code[filled..start as usize].fill(FILLER);
        code[start as usize - preamble.len()..start as usize].copy_from_slice(preamble);
        filled = start as usize + symbol.bytes.len();
        code[start as usize..filled].copy_from_slice(&object.bytes[symbol.bytes.clone()]);
        for call in &object.relocations[symbol.relocations.clone()] {
            let displacement = offsets[call.function as usize].wrapping_sub(start + call.offset + 4);
            code[(start + call.offset) as usize..][..4].copy_from_slice(&displacement.to_le_bytes());
        }
        traps.extend(object.traps[symbol.traps.clone()].iter().map(|site| (start + site.offset, site.code)));
    }
    let unwinding: UnwindTable = unwind_table(&symbols, &offsets);
    let entries = entries.into_iter().map(|entry| entry.map(|symbol| offsets[symbol as usize])).collect();
    offsets.truncate(info.functions.len());
    offsets.iter_mut().zip(preambles).for_each(|(offset, preamble)| *offset -= preamble.len() as u32);
    Ok((
        Executable {
            info,
            data,
            code: buffer.finish().map_err(unmapped)?,
            functions: offsets,
            entries,
            traps,
            unwinding,
            uses_segment,
            stress_collection: false,
        },
        end - first,
    ))
}
