//! Tags, and the objects that their exceptions are.
//!
//! An exception is an immutable struct that holds the identity of its tag and then the payload. Its type is one that no
//! module can name, under `exn`. So it is allocated, scanned and optimised away as any other struct is.

use std::collections::HashMap;

use shoreline_ir_core::references::HeapType;

use crate::layout::OBJECT_FIELDS;
use crate::types::{FuncType, ValueType};
use crate::{Composite, FieldType, ModuleInfo, SubType};

/// Indices of the module's types.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub signature: u32,
    /// The struct type of its exceptions.
    pub exception: u32,
}

/// The first field of every exception.
pub fn tag_field() -> FieldType {
    FieldType::unpacked(ValueType::I64, OBJECT_FIELDS)
}

/// The type of the exceptions of each signature that a tag has had so far.
pub(crate) type ExceptionTypes = HashMap<u32, u32>;

impl ModuleInfo {
    /// Gives the index of the new tag. The module's own types have all been read.
    pub(crate) fn add_tag(&mut self, tag: wasmparser::TagType, known: &mut ExceptionTypes) -> u32 {
        let signature: u32 = tag.func_type_idx;
        let exception: u32 = *known.entry(signature).or_insert_with(|| self.add_exception_type(signature));
        self.tags.push(Tag { signature, exception });
        self.tags.len() as u32 - 1
    }

    fn add_exception_type(&mut self, signature: u32) -> u32 {
        let mut fields: Vec<FieldType> = vec![tag_field()];
        for &ty in self.signature(signature).params() {
            fields.push(FieldType::unpacked(ty, fields[fields.len() - 1].end()));
        }
        let index: u32 = self.hierarchy.add(self.types.len() as u32, HeapType::Exn, true);
        self.types.push(SubType { parent: HeapType::Exn, is_final: true, composite: Composite::Struct(fields.into()) });
        self.groups.push(index..index + 1);
        index
    }

    pub fn tag_type(&self, tag: u32) -> &FuncType {
        self.signature(self.tags[tag as usize].signature)
    }

    /// Where an exception of this tag has its values.
    pub fn payload(&self, tag: u32) -> &[FieldType] {
        &self.fields(self.tags[tag as usize].exception)[1..]
    }
}
