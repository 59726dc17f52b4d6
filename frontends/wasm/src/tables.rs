//! Finding the tables that nothing can change: those that the module keeps to itself, and that none of its code writes.
//!
//! That must be known before the first function is compiled, and decoding every body once more would be slow. But an
//! instruction that writes a table starts with one of a few pairs of bytes, and few bodies have such a pair anywhere. Only
//! those are decoded.

use wasmparser::{BinaryReader, FunctionBody, Operator, OperatorsReader};

use crate::{Entity, ParsedModule};

const TABLE_SET: u8 = 0x26;
const BULK_PREFIX: u8 = 0xfc;
/// After the prefix, from `table.init` to `table.fill`.
const BULK_OF_TABLES: std::ops::RangeInclusive<u8> = 12..=17;
/// This many bytes are searched without a branch, which lets vector instructions do it.
const CHUNK: usize = 64;

fn written_table(operator: Operator) -> Option<u32> {
    match operator {
        Operator::TableSet { table }
        | Operator::TableGrow { table }
        | Operator::TableFill { table }
        | Operator::TableInit { table, .. }
        | Operator::TableCopy { dst_table: table, .. } => Some(table),
        _ => None,
    }
}

/// False only if no instruction of `body` writes one of so many `tables`.
fn may_write(body: &[u8], tables: usize) -> bool {
    // A number may be padded, so only the low seven bits of its first byte are certain.
    let last_table: u8 = (tables - 1).min(0x7f) as u8;
    let is_start = |(&first, &second): (&u8, &u8)| {
        ((first == TABLE_SET) & (second & 0x7f <= last_table))
            | ((first == BULK_PREFIX) & BULK_OF_TABLES.contains(&(second & 0x7f)))
    };
    let writes_at = |position: usize| {
        let operator = OperatorsReader::new(BinaryReader::new(&body[position..], 0)).read();
        operator.ok().and_then(written_table).is_some_and(|table| (table as usize) < tables)
    };
    (0..body.len()).step_by(CHUNK).any(|start| {
        let pairs = || body[start..].iter().zip(&body[start + 1..body.len().min(start + 1 + CHUNK)]);
        pairs().fold(false, |found, pair| found | is_start(pair))
            && pairs().zip(start..).any(|(pair, position)| is_start(pair) && writes_at(position))
    })
}

/// An invalid body is left for its own compilation to report.
fn written_tables(body: &FunctionBody) -> impl Iterator<Item = u32> {
    body.get_operators_reader().into_iter().flatten().map_while(Result::ok).filter_map(written_table)
}

impl ParsedModule<'_> {
    /// Sets [`crate::Table::is_constant`] where it holds.
    pub fn find_constant_tables(&mut self) {
        let tables: &mut [crate::Table] = &mut self.info.tables;
        tables.iter_mut().for_each(|table| table.is_constant = table.ty.limits.minimum <= u32::MAX.into());
        let imports = self.info.imports.iter().map(|import| import.entity);
        for entity in imports.chain(self.info.exports.iter().map(|export| export.entity)) {
            if let Entity::Table(index) = entity {
                tables[index as usize].is_constant = false;
            }
        }
        let (count, mut left): (usize, usize) = (tables.len(), tables.iter().filter(|table| table.is_constant).count());
        for body in &self.bodies {
            if left > 0 && may_write(body.as_bytes(), count) {
                for index in written_tables(body).filter(|&index| (index as usize) < count) {
                    left -= usize::from(std::mem::take(&mut tables[index as usize].is_constant));
                }
            }
        }
    }
}
