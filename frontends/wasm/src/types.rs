//! The types of values, and of what modules import and export.

use std::fmt;

use shoreline_ir_core::Type;
use shoreline_ir_core::references::{HeapType, RefType};
use wasmparser::AbstractHeapType;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueType {
    I32,
    I64,
    F32,
    F64,
    V128,
    FuncRef,
    ExternRef,
    /// Any other reference. [`ValueType::reference`] chooses among the three.
    Ref(RefType),
}

impl ValueType {
    pub const fn reference(ty: RefType) -> ValueType {
        match ty {
            RefType { nullable: true, heap: HeapType::Func } => ValueType::FuncRef,
            RefType { nullable: true, heap: HeapType::Extern } => ValueType::ExternRef,
            _ => ValueType::Ref(ty),
        }
    }

    pub const fn as_reference(self) -> Option<RefType> {
        match self {
            ValueType::FuncRef => Some(RefType::nullable(HeapType::Func)),
            ValueType::ExternRef => Some(RefType::nullable(HeapType::Extern)),
            ValueType::Ref(ty) => Some(ty),
            _ => None,
        }
    }

    /// The same type, where defined types are numbered in another way.
    #[doc(hidden)]
    pub fn renumber(self, new_index: impl FnOnce(u32) -> u32) -> ValueType {
        let ValueType::Ref(ty) = self else { return self };
        ValueType::Ref(RefType { heap: ty.heap.renumber(new_index), ..ty })
    }
}

/// The parameters and results of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FuncType {
    params: Box<[ValueType]>,
    results: Box<[ValueType]>,
}

impl FuncType {
    pub fn new(params: &[ValueType], results: &[ValueType]) -> FuncType {
        FuncType { params: params.into(), results: results.into() }
    }

    pub fn params(&self) -> &[ValueType] {
        &self.params
    }

    pub fn results(&self) -> &[ValueType] {
        &self.results
    }
}

/// The size of a memory in pages, or of a table in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub minimum: u64,
    pub maximum: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableType {
    pub element: ValueType,
    pub limits: Limits,
    /// Whether its indices are `i64`.
    pub is_64: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryType {
    pub limits: Limits,
    /// Whether its addresses are `i64`.
    pub is_64: bool,
    pub is_shared: bool,
}

impl From<MemoryType> for ExternType {
    fn from(ty: MemoryType) -> ExternType {
        match (ty.is_shared, ty.is_64) {
            (false, false) => ExternType::Memory(ty.limits),
            (false, true) => ExternType::Memory64(ty.limits),
            (true, false) => ExternType::SharedMemory(ty.limits),
            (true, true) => ExternType::SharedMemory64(ty.limits),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalType {
    pub content: ValueType,
    pub mutable: bool,
}

/// The type of an import or export.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExternType {
    Function(FuncType),
    /// The parameters are the payload of its exceptions.
    Tag(FuncType),
    Table(TableType),
    /// An unshared memory with 32-bit addresses.
    Memory(Limits),
    Memory64(Limits),
    SharedMemory(Limits),
    SharedMemory64(Limits),
    Global(GlobalType),
}

pub fn machine_type(ty: ValueType) -> Type {
    match ty {
        ValueType::I32 => Type::I32,
        ValueType::I64 => Type::I64,
        ValueType::FuncRef | ValueType::ExternRef | ValueType::Ref(_) => Type::Ref,
        ValueType::F32 => Type::F32,
        ValueType::F64 => Type::F64,
        ValueType::V128 => Type::V128,
    }
}

/// The type of the one result that a call gives as its value.
pub fn returned_type(ty: &FuncType) -> Type {
    ty.results.first().copied().map_or(Type::Void, machine_type)
}

// The conversions below see only what the validator has accepted.

pub(crate) fn value_type(ty: wasmparser::ValType) -> ValueType {
    match ty {
        wasmparser::ValType::I32 => ValueType::I32,
        wasmparser::ValType::I64 => ValueType::I64,
        wasmparser::ValType::F32 => ValueType::F32,
        wasmparser::ValType::F64 => ValueType::F64,
        wasmparser::ValType::V128 => ValueType::V128,
        wasmparser::ValType::Ref(ty) => ValueType::reference(reference_type(ty)),
    }
}

pub(crate) fn reference_type(ty: wasmparser::RefType) -> RefType {
    RefType { nullable: ty.is_nullable(), heap: heap_type(ty.heap_type()) }
}

pub(crate) fn heap_type(ty: wasmparser::HeapType) -> HeapType {
    match ty {
        wasmparser::HeapType::Concrete(index) => HeapType::Defined(index.as_module_index().expect("it is as decoded")),
        wasmparser::HeapType::Abstract { ty, .. } => match ty {
            AbstractHeapType::Func => HeapType::Func,
            AbstractHeapType::NoFunc => HeapType::NoFunc,
            AbstractHeapType::Extern => HeapType::Extern,
            AbstractHeapType::NoExtern => HeapType::NoExtern,
            AbstractHeapType::Exn => HeapType::Exn,
            AbstractHeapType::NoExn => HeapType::NoExn,
            AbstractHeapType::Any => HeapType::Any,
            AbstractHeapType::Eq => HeapType::Eq,
            AbstractHeapType::I31 => HeapType::I31,
            AbstractHeapType::Struct => HeapType::Struct,
            AbstractHeapType::Array => HeapType::Array,
            AbstractHeapType::None => HeapType::None,
            AbstractHeapType::Cont | AbstractHeapType::NoCont => unreachable!("validation refuses {ty:?}"),
        },
        wasmparser::HeapType::Exact(_) => unreachable!("validation refuses {ty:?}"),
    }
}

pub(crate) fn function_type(ty: &wasmparser::FuncType) -> FuncType {
    let convert = |types: &[wasmparser::ValType]| types.iter().copied().map(value_type).collect();
    FuncType { params: convert(ty.params()), results: convert(ty.results()) }
}

pub(crate) fn table_type(ty: wasmparser::TableType) -> TableType {
    TableType {
        element: value_type(ty.element_type.into()),
        limits: Limits { minimum: ty.initial, maximum: ty.maximum },
        is_64: ty.table64,
    }
}

pub(crate) fn memory_type(ty: wasmparser::MemoryType) -> MemoryType {
    MemoryType { limits: Limits { minimum: ty.initial, maximum: ty.maximum }, is_64: ty.memory64, is_shared: ty.shared }
}

pub(crate) fn global_type(ty: wasmparser::GlobalType) -> GlobalType {
    GlobalType { content: value_type(ty.content_type), mutable: ty.mutable }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ValueType::Ref(ty) => write!(f, "(ref {ty})"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl fmt::Display for FuncType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |types: &[ValueType]| types.iter().map(ValueType::to_string).collect::<Vec<_>>().join(" ");
        write!(f, "[{}] -> [{}]", list(&self.params), list(&self.results))
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.maximum {
            Some(maximum) => write!(f, "{} to {maximum}", self.minimum),
            None => write!(f, "at least {}", self.minimum),
        }
    }
}

impl fmt::Display for ExternType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ExternType::Function(ty) => write!(f, "a function {ty}"),
            ExternType::Tag(ty) => write!(f, "a tag {ty}"),
            ExternType::Table(ty) if ty.is_64 => write!(f, "a 64-bit table of {} {}", ty.limits, ty.element),
            ExternType::Table(ty) => write!(f, "a table of {} {}", ty.limits, ty.element),
            ExternType::Memory(limits) => write!(f, "a memory of {limits} pages"),
            ExternType::Memory64(limits) => write!(f, "a 64-bit memory of {limits} pages"),
            ExternType::SharedMemory(limits) => write!(f, "a shared memory of {limits} pages"),
            ExternType::SharedMemory64(limits) => write!(f, "a shared 64-bit memory of {limits} pages"),
            ExternType::Global(GlobalType { content, mutable: true }) => write!(f, "a mutable {content} global"),
            ExternType::Global(GlobalType { content, mutable: false }) => write!(f, "a constant {content} global"),
        }
    }
}
