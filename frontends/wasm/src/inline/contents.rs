//! What every instance of a module holds from its start to its end, found by evaluating the module's constant expressions
//! without an instance.
//!
//! Whatever depends on an import is unknown, and so is a mutable field. An object is known only if compiled code can get
//! at it: it is the value of an immutable global, or lies in an immutable field of such an object.

use std::collections::HashMap;

use shoreline_ir_core::inlining::{Content, Known, Route};
use shoreline_ir_core::references::{HeapType, TypeHierarchy};
use shoreline_ir_core::{Field, Type, Width, rules};

use crate::layout::{
    ARRAY_LENGTH, CONTEXT_FUNCTIONS, ContextLayout, FUNCTION_BYTES, FUNCTION_CODE, FUNCTION_CONTEXT, FUNCTION_SIGNATURE,
};
use crate::{Composite, Constant, Entity, FieldType, ModuleInfo, SegmentMode, Step, machine_type, returned_type};

const RECORDS: Known = Known::Word(CONTEXT_FUNCTIONS);
const WORD: u64 = 8;

/// An immutable field or element whose value is known.
struct Slot {
    offset: u32,
    ty: Type,
    width: Width,
    content: Content,
}

struct Object {
    ty: u32,
    /// The first place in which it was put.
    route: Option<Route>,
    /// In order of their offsets.
    slots: Vec<Slot>,
}

/// A table that nothing changes.
struct Elements {
    /// Those that segments have written, by their indices.
    written: HashMap<u64, Option<Content>>,
    others: Option<Content>,
}

pub(super) struct Contents {
    layout: ContextLayout,
    hierarchy: TypeHierarchy,
    imported_functions: u32,
    /// The type of each function, and for each function type the machine's types of its parameters and result.
    functions: Vec<u32>,
    signatures: Vec<(Box<[Type]>, Type)>,
    globals: Vec<Option<Content>>,
    tables: Vec<Option<Elements>>,
    objects: Vec<Object>,
}

impl Contents {
    pub fn new(info: &ModuleInfo) -> Contents {
        let signature = |composite: &Composite| match composite {
            Composite::Function(ty) => (ty.params().iter().copied().map(machine_type).collect(), returned_type(ty)),
            Composite::Struct(_) | Composite::Array(_) => (Box::default(), Type::Void),
        };
        let mut contents: Contents = Contents {
            layout: info.context_layout(),
            hierarchy: info.hierarchy.clone(),
            imported_functions: info.imported_functions,
            functions: info.functions.clone(),
            signatures: info.types.iter().map(|ty| signature(&ty.composite)).collect(),
            globals: Vec::with_capacity(info.globals.len()),
            tables: Vec::new(),
            objects: Vec::new(),
        };
        for (global, index) in info.globals.iter().zip(0..) {
            let initial: Option<&Constant> = global.initial.as_ref().filter(|_| !global.ty.mutable);
            let content: Option<Content> = initial.and_then(|initial| contents.evaluate(info, initial));
            contents.place(content, Known::Context, contents.layout.global(index));
            contents.globals.push(content);
        }
        // An instantiation that fails halfway may have left functions in an imported table, and they can still be called.
        if !info.imports.iter().any(|import| matches!(import.entity, Entity::Table(_))) {
            contents.fill_tables(info);
        }
        contents
    }

    fn fill_tables(&mut self, info: &ModuleInfo) {
        for table in &info.tables {
            let elements: Option<Elements> = table.is_constant.then(|| Elements {
                written: HashMap::new(),
                others: table.initial.as_ref().map_or(Some(Content::Bits(0)), |initial| self.element(info, initial)),
            });
            self.tables.push(elements);
        }
        for segment in &info.elements {
            let SegmentMode::Active { target, ref offset } = segment.mode else { continue };
            let Some(mut elements) = self.tables[target as usize].take() else { continue };
            let Some(Content::Bits(first @ ..=0xffff_ffff)) = self.evaluate(info, offset) else { continue };
            elements.written.extend(segment.items.iter().zip(first..).map(|(item, at)| (at, self.element(info, item))));
            self.tables[target as usize] = Some(elements);
        }
    }

    /// An object that is made for a table has no route.
    fn element(&mut self, info: &ModuleInfo, constant: &Constant) -> Option<Content> {
        self.evaluate(info, constant).filter(|&content| match content {
            Content::Known(Known::Object(object)) => self.objects[object as usize].route.is_some(),
            _ => true,
        })
    }

    fn evaluate(&mut self, info: &ModuleInfo, constant: &Constant) -> Option<Content> {
        match *constant {
            Constant::Bits(bits) => Some(Content::Bits(bits)),
            Constant::Vector(_) => None,
            Constant::Global(index) => self.globals[index as usize],
            Constant::Function(index) => self.function(index.into()).map(Content::Known),
            Constant::Expression(ref steps) => {
                let mut stack: Vec<Option<Content>> = Vec::new();
                for step in steps {
                    let (count, result): (usize, Option<Content>) = self.evaluate_step(info, step, &stack);
                    stack.truncate(stack.len() - count);
                    stack.push(result);
                }
                stack[0]
            }
        }
    }

    /// How many values a step takes from the top of `stack`, and its result.
    fn evaluate_step(&mut self, info: &ModuleInfo, step: &Step, stack: &[Option<Content>]) -> (usize, Option<Content>) {
        let top = |count: usize| -> &[Option<Content>] { &stack[stack.len() - count..] };
        let length_field: FieldType = FieldType::unpacked(crate::ValueType::I32, ARRAY_LENGTH);
        match *step {
            Step::Push(ref constant) => (0, self.evaluate(info, constant)),
            Step::Apply(op) => {
                let count: usize = op.opcode.inputs().len();
                let number =
                    |content: &Option<Content>| if let Content::Bits(bits) = (*content)? { Some(bits) } else { None };
                let inputs: Option<Vec<u64>> = top(count).iter().map(number).collect();
                (count, inputs.and_then(|inputs| rules::evaluate(op, &inputs)).map(Content::Bits))
            }
            Step::NewStruct(ty) => {
                let fields: &[FieldType] = info.fields(ty);
                (fields.len(), self.new_object(ty, fields.iter().copied().zip(top(fields.len()).iter().copied())))
            }
            // Two bytes of a module could stand for thousands of zeros, so they are not listed.
            Step::NewDefaultStruct(ty) => (0, self.new_object(ty, std::iter::empty())),
            Step::NewArray(ty) => (2, self.new_object(ty, std::iter::once((length_field, top(1)[0])))),
            Step::NewDefaultArray(ty) => (1, self.new_object(ty, std::iter::once((length_field, top(1)[0])))),
            Step::NewFixedArray { ty, length } => {
                let first: FieldType = info.array_element(ty);
                let offsets = (first.offset..=Field::MAX_OFFSET).step_by(first.width.bytes() as usize);
                let elements =
                    offsets.map(|offset| FieldType { offset, ..first }).zip(top(length as usize).iter().copied());
                let fields = std::iter::once((length_field, Some(Content::Bits(length.into())))).chain(elements);
                (length as usize, self.new_object(ty, fields))
            }
        }
    }

    fn new_object(&mut self, ty: u32, fields: impl Iterator<Item = (FieldType, Option<Content>)>) -> Option<Content> {
        let (object, mut slots): (Known, Vec<Slot>) = (Known::Object(self.objects.len() as u32), Vec::new());
        for (field, content) in fields.filter(|(field, _)| !field.mutable) {
            self.place(content, object, field.offset);
            let content: Content = match content {
                Some(Content::Bits(bits)) => Content::Bits(bits & field.width.mask()),
                Some(known) => known,
                None => continue,
            };
            slots.push(Slot { offset: field.offset, ty: field.machine_type(), width: field.width, content });
        }
        self.objects.push(Object { ty, route: None, slots });
        Some(Content::Known(object))
    }

    fn place(&mut self, content: Option<Content>, holder: Known, offset: u32) {
        if let Some(Content::Known(Known::Object(object))) = content {
            self.objects[object as usize].route.get_or_insert(Route::LoadedFrom(holder, offset));
        }
    }

    /// An import may be of a subtype, and has another instance's context.
    fn function(&self, index: u64) -> Option<Known> {
        (self.imported_functions.into()..self.functions.len() as u64)
            .contains(&index)
            .then_some(Known::Function(index as u32))
    }

    /// The entry of `list` whose word in the context is at `offset`, if that of the first is at `first`.
    fn entry<T>(list: &[Option<T>], first: u32, offset: u64) -> Option<&T> {
        list.get((offset.checked_sub(first.into())? / WORD) as usize)?.as_ref()
    }

    pub fn read(&self, holder: Known, offset: u64, ty: Type, width: Width) -> Option<Content> {
        let table = |word: u64| Contents::entry(&self.tables, self.layout.table(0), word);
        let content: Content = match holder {
            Known::Context if offset == CONTEXT_FUNCTIONS.into() || table(offset).is_some() => {
                Content::Known(Known::Word(offset as u32))
            }
            Known::Context => *Contents::entry(&self.globals, self.layout.global(0), offset)?,
            Known::Word(word) => {
                let Elements { written, others } = table(word.into())?;
                (*written.get(&(offset / WORD)).unwrap_or(others))?
            }
            Known::Object(object) => {
                let slots: &[Slot] = &self.objects[object as usize].slots;
                let slot: &Slot = &slots[slots.binary_search_by_key(&offset, |slot| slot.offset.into()).ok()?];
                // Behind a cast that always fails, the load may be meant for another type.
                (slot.ty == ty && slot.width == width).then_some(slot.content)?
            }
            Known::Function(function) => Content::Known(match u32::try_from(offset).ok()? {
                FUNCTION_SIGNATURE => Known::Word(self.hierarchy.descriptor(self.type_of_function(function))),
                FUNCTION_CODE => Known::Code(function),
                FUNCTION_CONTEXT => Known::Context,
                _ => return None,
            }),
            Known::Code(_) => return None,
        };
        (!matches!(content, Content::Known(known) if known.ty() != ty)).then_some(content)
    }

    pub fn within(&self, holder: Known, offset: u64) -> Option<Known> {
        let bytes: u64 = FUNCTION_BYTES.into();
        self.function(offset / bytes).filter(|_| holder == RECORDS && offset.is_multiple_of(bytes))
    }

    pub fn route(&self, known: Known) -> Route {
        match known {
            Known::Context => Route::Context,
            Known::Word(offset) => Route::LoadedFrom(Known::Context, offset),
            Known::Object(object) => self.objects[object as usize].route.expect("it was read from a place"),
            Known::Function(function) => Route::Within(RECORDS, function * FUNCTION_BYTES),
            Known::Code(function) => Route::LoadedFrom(Known::Function(function), FUNCTION_CODE),
        }
    }

    fn type_of_function(&self, function: u32) -> HeapType {
        HeapType::Defined(self.functions[function as usize])
    }

    pub fn has_type(&self, reference: Known, heap: HeapType) -> bool {
        let exact: HeapType = match reference {
            Known::Object(object) => HeapType::Defined(self.objects[object as usize].ty),
            Known::Function(function) => self.type_of_function(function),
            Known::Context | Known::Word(_) | Known::Code(_) => unreachable!("{reference:?} is no reference"),
        };
        self.hierarchy.is_subtype(exact, heap)
    }

    pub fn signature(&self, function: u32) -> (&[Type], Type) {
        let (parameters, result) = &self.signatures[self.functions[function as usize] as usize];
        (parameters, *result)
    }
}
