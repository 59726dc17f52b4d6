//! The types of a store. Equal types of different modules are one type here, with one id and one descriptor.

use std::collections::HashMap;

use shoreline_frontend_wasm::{Composite, FieldType, ModuleInfo, SubType};
use shoreline_ir_core::layout::reference::display_entry;
use shoreline_ir_core::references::{HeapType, TypeHierarchy};

/// In the key of a recursive group, this marks a type's place within the group, as opposed to an id.
const WITHIN_GROUP: u32 = 1 << 31;

/// The words of a descriptor before its display, and those of the longest descriptor.
const HEAD_WORDS: usize = display_entry(0) as usize / 8;
const LONGEST_WORDS: usize = display_entry(TypeHierarchy::MOST_SUPERTYPES + 2) as usize / 8;

/// The address of a descriptor, laid out as [`shoreline_ir_core::layout::reference`] says. It lives as long as its store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Descriptor(pub usize);

/// The runtime's own word of a descriptor.
#[derive(Clone, Copy)]
#[repr(C)]
struct Facts {
    /// One. It keeps the word from being an aligned address.
    odd: u8,
    /// Of an array: the size of an element, and the offset of the first.
    element_bytes: u8,
    elements: u16,
    id: u32,
}

impl Descriptor {
    fn facts(self) -> Facts {
        // SAFETY: only the registry makes descriptors, and nothing that holds one outlives it.
        unsafe { (self.0 as *const Facts).read() }
    }

    /// That of its type in the store.
    pub fn id(self) -> u32 {
        self.facts().id
    }

    /// Of an array: the offset of its first element, and the size of each.
    pub fn elements(self) -> (usize, usize) {
        (self.facts().elements.into(), self.facts().element_bytes.into())
    }
}

/// Descriptors that are written side by side.
#[derive(Default)]
struct Chunk(Vec<usize>);

impl Chunk {
    /// Has room for `words`, and then for the zeroes that a cast may read past the last display.
    fn new(words: usize) -> Chunk {
        Chunk(Vec::with_capacity(words + LONGEST_WORDS))
    }

    fn add(&mut self, id: u32, element: Option<FieldType>, above: &[usize]) -> Descriptor {
        let address: usize = self.0.as_ptr_range().end as usize;
        let (offset, bytes): (u32, u32) = element.map_or((0, 0), |element| (element.offset, element.width.bytes()));
        self.0.push(1 | (bytes as usize) << 8 | (offset as usize) << 16 | (id as usize) << 32);
        self.0.extend(above.iter().chain([&address]));
        Descriptor(address)
    }

    fn finish(mut self) -> Chunk {
        self.0.resize(self.0.capacity(), 0);
        self
    }
}

/// Where the references that the collector must follow lie in an object.
pub(crate) enum Shape {
    Fields(Box<[u32]>),
    Elements,
}

pub(crate) struct Types {
    /// The id of the first type in each recursive group.
    groups: HashMap<Vec<SubType>, u32>,
    /// These three are indexed by id.
    pub hierarchy: TypeHierarchy,
    pub shapes: Vec<Shape>,
    descriptors: Vec<Descriptor>,
    /// Those of `struct` and `array`, as a context has them, and then that of `func`.
    pub roots: [Descriptor; 3],
    chunks: Vec<Chunk>,
}

impl Default for Types {
    fn default() -> Types {
        let mut chunk: Chunk = Chunk::new(3 * (HEAD_WORDS + 1));
        Types {
            groups: HashMap::new(),
            hierarchy: TypeHierarchy::default(),
            shapes: Vec::new(),
            descriptors: Vec::new(),
            roots: std::array::from_fn(|_| chunk.add(u32::MAX, None, &[])),
            chunks: vec![chunk.finish()],
        }
    }
}

impl Types {
    /// Adds those types of a module that are new, and gives the id of each.
    pub fn register(&mut self, info: &ModuleInfo) -> Vec<u32> {
        let mut ids: Vec<u32> = Vec::with_capacity(info.types.len());
        let mut added: Vec<u32> = Vec::new();
        for group in &info.groups {
            let in_key =
                |index: u32| ids.get(index as usize).copied().unwrap_or_else(|| WITHIN_GROUP | (index - group.start));
            let key: Vec<SubType> = group.clone().map(|index| info.types[index as usize].renumber(in_key)).collect();
            let next: u32 = self.hierarchy.types().len() as u32;
            let first: u32 = *self.groups.entry(key).or_insert(next);
            ids.extend(first..first + group.len() as u32);
            for index in group.clone().filter(|_| first == next) {
                let ty: &SubType = &info.types[index as usize];
                self.hierarchy.add(ids[index as usize], ty.parent.renumber(|parent| ids[parent as usize]), ty.is_final);
                added.push(index);
            }
        }
        if !added.is_empty() {
            self.describe(info, &added);
        }
        ids
    }

    /// Makes the shapes and descriptors of the types of a module that have just got their ids.
    fn describe(&mut self, info: &ModuleInfo, added: &[u32]) {
        let words = added.iter().map(|&index| HEAD_WORDS + usize::from(info.hierarchy[index].depth) + 1);
        let mut chunk: Chunk = Chunk::new(words.sum());
        let is_traced = |field: &FieldType| {
            field.content.as_reference().is_some_and(|ty| info.hierarchy.top(ty.heap) != HeapType::Func)
        };
        let mut above: Vec<usize> = Vec::new();
        for &index in added {
            let (shape, element, root): (Shape, Option<FieldType>, usize) = match &info.types[index as usize].composite
            {
                Composite::Struct(fields) => {
                    (Shape::Fields(fields.iter().filter(|it| is_traced(it)).map(|it| it.offset).collect()), None, 0)
                }
                Composite::Array(element) if is_traced(element) => (Shape::Elements, Some(*element), 1),
                Composite::Array(element) => (Shape::Fields(Box::default()), Some(*element), 1),
                Composite::Function(_) => (Shape::Fields(Box::default()), None, 2),
            };
            let id: u32 = self.descriptors.len() as u32;
            above.clear();
            above.extend(self.hierarchy.ancestry(id).skip(1).map(|parent| self.descriptors[parent as usize].0));
            above.push(self.roots[root].0);
            above.reverse();
            self.descriptors.push(chunk.add(id, element, &above));
            self.shapes.push(shape);
        }
        self.chunks.push(chunk.finish());
    }

    pub fn descriptor(&self, id: u32) -> Descriptor {
        self.descriptors[id as usize]
    }

    /// The exact type of what has `descriptor`.
    pub fn heap_type(descriptor: Descriptor) -> HeapType {
        HeapType::Defined(descriptor.id())
    }
}
