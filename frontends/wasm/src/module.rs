//! Everything in a module but its code and data.

use std::ops::Range;

use shoreline_ir_core::references::{HeapType, TypeHierarchy};

use crate::constant::Constant;
use crate::defined::SubType;
use crate::layout::ContextLayout;
use crate::tags::Tag;
use crate::types::{ExternType, FuncType, GlobalType, MemoryType, TableType, ValueType};

/// One of a module's functions, tables, memories, globals or tags. In each index space the imports come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entity {
    Function(u32),
    Table(u32),
    Memory(u32),
    Global(u32),
    Tag(u32),
}

#[derive(Debug)]
pub struct Import {
    pub module: String,
    pub name: String,
    pub entity: Entity,
}

#[derive(Debug)]
pub struct Export {
    pub name: String,
    pub entity: Entity,
}

#[derive(Debug)]
pub struct Global {
    pub ty: GlobalType,
    /// `None` for an import.
    pub initial: Option<Constant>,
}

impl Global {
    /// Whether the context holds its address, and not its value. A vector would not fit.
    pub fn is_indirect(&self) -> bool {
        (self.ty.mutable && self.initial.is_none()) || self.ty.content == ValueType::V128
    }
}

#[derive(Debug)]
pub struct Table {
    pub ty: TableType,
    /// What each element starts as, if that is not null.
    pub initial: Option<Constant>,
    /// Whether nothing changes it once the instance is made. See [`crate::ParsedModule::find_constant_tables`].
    pub is_constant: bool,
}

impl Table {
    /// The length of a table that cannot grow.
    pub fn fixed_length(&self) -> Option<u64> {
        Some(self.ty.limits.minimum).filter(|&length| self.is_constant || self.ty.limits.maximum == Some(length))
    }
}

#[derive(Debug)]
pub enum SegmentMode {
    /// Copied at instantiation into the table (or memory) `target`.
    Active {
        target: u32,
        offset: Constant,
    },
    Passive,
    /// Only declares the functions that code may take references to.
    Declared,
}

#[derive(Debug)]
pub struct Segment<T> {
    pub mode: SegmentMode,
    pub items: Box<[T]>,
}

/// What instantiation needs, and what function bodies refer to.
#[derive(Debug, Default)]
pub struct ModuleInfo {
    pub types: Vec<SubType>,
    /// The indices of the types in each recursive group.
    pub groups: Vec<Range<u32>>,
    pub hierarchy: TypeHierarchy,
    /// Whether it defines a struct or array type.
    pub uses_gc: bool,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    /// The index of each function's type.
    pub functions: Vec<u32>,
    pub imported_functions: u32,
    pub tables: Vec<Table>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<Global>,
    pub tags: Vec<Tag>,
    pub elements: Vec<Segment<Constant>>,
    pub start: Option<u32>,
}

impl ModuleInfo {
    pub fn function_type(&self, function: u32) -> &FuncType {
        self.signature(self.functions[function as usize])
    }

    pub fn type_of(&self, entity: Entity) -> ExternType {
        match entity {
            Entity::Function(index) => ExternType::Function(self.function_type(index).clone()),
            Entity::Table(index) => ExternType::Table(self.tables[index as usize].ty),
            Entity::Memory(index) => self.memories[index as usize].into(),
            Entity::Global(index) => ExternType::Global(self.globals[index as usize].ty),
            Entity::Tag(index) => ExternType::Tag(self.tag_type(index).clone()),
        }
    }

    pub fn export(&self, name: &str) -> Option<Entity> {
        self.exports.iter().find(|export| export.name == name).map(|export| export.entity)
    }

    pub fn context_layout(&self) -> ContextLayout {
        ContextLayout::new(
            self.globals.len(),
            self.tables.len(),
            self.types.len(),
            self.memories.len(),
            self.tags.len(),
        )
    }

    /// Whether every `funcref` that an instance can ever hold has that instance's context, so that an indirect call
    /// need not switch it. This is so if no reference crosses the module's boundary and none is made to an import.
    pub fn has_only_local_references(&self) -> bool {
        // Code that has no struct or array types cannot look for a function inside another kind of reference.
        let may_hold_function = |ty: &ValueType| {
            ty.as_reference().is_some_and(|ty| self.uses_gc || self.hierarchy.top(ty.heap) == HeapType::Func)
        };
        let passes_function = |ty: &FuncType| ty.params().iter().chain(ty.results()).any(may_hold_function);
        let carries_references = |entity: Entity| match entity {
            Entity::Function(index) => passes_function(self.function_type(index)),
            Entity::Table(index) => may_hold_function(&self.tables[index as usize].ty.element),
            Entity::Global(index) => may_hold_function(&self.globals[index as usize].ty.content),
            Entity::Tag(index) => passes_function(self.tag_type(index)),
            Entity::Memory(_) => false,
        };
        let mut boundary = self.imports.iter().map(|i| i.entity).chain(self.exports.iter().map(|e| e.entity));
        !boundary.any(carries_references)
            && self.referable_functions().all(|function| function >= self.imported_functions)
    }

    /// The functions that a reference can be made to, with repetitions.
    pub(crate) fn referable_functions(&self) -> impl Iterator<Item = u32> {
        let items = self.elements.iter().flat_map(|segment| segment.items.iter());
        let globals = self.globals.iter().flat_map(|global| &global.initial);
        let tables = self.tables.iter().flat_map(|table| &table.initial);
        items.chain(globals).chain(tables).flat_map(Constant::functions).chain(self.exported_functions())
    }

    pub fn exported_functions(&self) -> impl Iterator<Item = u32> {
        self.exports.iter().filter_map(|e| if let Entity::Function(index) = e.entity { Some(index) } else { None })
    }
}
