//! Decodes and validates a module's sections. Function bodies and data are only located here: they are validated
//! later, in parallel.

use std::borrow::Cow;

use wasmparser::{
    DataKind, ElementItems, ElementKind, ExternalKind, FunctionBody, KnownCustom, Name, NameSectionReader, Parser,
    Payload, TypeRef, ValidPayload, Validator, ValidatorResources, WasmFeatures,
};

use crate::constant::Constant;
use crate::defined::TypeNumbers;
use crate::error::Error;
use crate::module::{Entity, Export, Global, Import, ModuleInfo, Segment, SegmentMode, Table};
use crate::tags::ExceptionTypes;
use crate::{types, unfold_try};

pub(crate) const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::GC)
    .union(WasmFeatures::FUNCTION_REFERENCES)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::EXCEPTIONS)
    .union(WasmFeatures::LEGACY_EXCEPTIONS)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::MEMORY64)
    .union(WasmFeatures::THREADS);

/// The same limit as web engines have. Within it, all code is in reach of a 32-bit displacement.
const MAX_MODULE_BYTES: usize = 1 << 30;

/// A module whose sections are valid, as far as its data section.
pub struct ParsedModule<'a> {
    pub info: ModuleInfo,
    /// If this is false, every function is translated with one alias class.
    pub has_alias_classes: bool,
    /// The switch `frontend_folding`.
    pub folds: bool,
    pub(crate) bodies: Vec<FunctionBody<'a>>,
    /// What the validator knows of the module. `None` if there are no bodies.
    pub(crate) resources: Option<ValidatorResources>,
    /// See [`ModuleInfo::has_only_local_references`].
    pub(crate) local_references: bool,
    pub(crate) type_numbers: TypeNumbers,
    exception_types: ExceptionTypes,
    names: Option<NameSectionReader<'a>>,
}

/// The rest of a module, from its data section on. Go's has up to 100,000 segments, so one thread takes it while the
/// others compile.
pub struct PendingData<'a> {
    validator: Validator,
    payloads: Vec<Payload<'a>>,
}

impl PendingData<'_> {
    /// Validates the rest of the module, and copies its data segments out of the binary.
    pub fn read(mut self) -> Result<Vec<Segment<u8>>, Error> {
        let mut segments = Vec::new();
        for payload in self.payloads {
            self.validator.payload(&payload)?;
            let Payload::DataSection(section) = payload else { continue };
            for data in section {
                let data = data?;
                let mode = match data.kind {
                    DataKind::Passive => SegmentMode::Passive,
                    DataKind::Active { memory_index, offset_expr } => {
                        SegmentMode::Active { target: memory_index, offset: Constant::read(&offset_expr)? }
                    }
                };
                segments.push(Segment { mode, items: data.data.into() });
            }
        }
        Ok(segments)
    }
}

/// Returns a binary module as it is, and encodes one in the text format.
pub fn to_binary(source: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    if source.len() > MAX_MODULE_BYTES {
        return Err(Error::Limit(format!(
            "the module has {} bytes, and the limit is {MAX_MODULE_BYTES}",
            source.len()
        )));
    }
    if source.first().is_none_or(|&byte| byte == 0) {
        return Ok(Cow::Borrowed(source));
    }
    let text = str::from_utf8(source).map_err(|_| Error::Invalid("neither the binary nor the text format".into()))?;
    let text: &str = &unfold_try(text.trim_start_matches('\u{feff}'));
    let encode = || wast::parser::parse::<wast::Wat>(&wast::parser::ParseBuffer::new(text)?)?.encode();
    encode().map(Cow::Owned).map_err(|error| {
        let (line, column) = error.span().linecol_in(text);
        let message = error.message().replace(char::is_control, " ");
        if message.contains("components") {
            return component();
        }
        Error::Invalid(format!("line {}, column {}: {message}", line + 1, column + 1))
    })
}

fn component() -> Error {
    Error::Unsupported("components: this is a component, not a core module".into())
}

/// Parses a binary module.
pub fn parse(binary: &[u8]) -> Result<(ParsedModule<'_>, PendingData<'_>), Error> {
    if Parser::is_component(binary) {
        return Err(component());
    }
    if binary.get(..4).is_some_and(|magic| magic != b"\0asm") {
        return Err(Error::Invalid("it does not start with WebAssembly's magic number".into()));
    }
    let mut module = ParsedModule {
        info: ModuleInfo::default(),
        has_alias_classes: true,
        folds: true,
        bodies: Vec::new(),
        resources: None,
        local_references: false,
        type_numbers: TypeNumbers::new(),
        exception_types: ExceptionTypes::new(),
        names: None,
    };
    let mut pending = PendingData { validator: Validator::new_with_features(FEATURES), payloads: Vec::new() };
    let mut parser = Parser::new(0);
    parser.set_features(FEATURES);
    for payload in parser.parse_all(binary) {
        let payload = payload?;
        if let Payload::CustomSection(section) = &payload
            && let KnownCustom::Name(names) = section.as_known()
        {
            module.names = Some(names);
        }
        if matches!(payload, Payload::DataSection(_)) || !pending.payloads.is_empty() {
            pending.payloads.push(payload);
            continue;
        }
        match pending.validator.payload(&payload)? {
            ValidPayload::Func(function, body) => {
                module.resources.get_or_insert(function.resources);
                module.bodies.push(body);
            }
            _ => module.read_section(payload, &pending.validator)?,
        }
    }
    module.local_references = module.info.has_only_local_references();
    module.info.hierarchy.descriptors = module.info.context_layout().descriptors();
    Ok((module, pending))
}

impl<'a> ParsedModule<'a> {
    /// The indices of the functions that have a body.
    pub fn defined_functions(&self) -> std::ops::Range<u32> {
        self.info.imported_functions..self.info.functions.len() as u32
    }

    pub(crate) fn body(&self, function: u32) -> &FunctionBody<'a> {
        &self.bodies[(function - self.info.imported_functions) as usize]
    }

    pub fn body_size(&self, function: u32) -> usize {
        self.body(function).as_bytes().len()
    }

    /// A name for every function: from the name section, else its export's, else its index.
    pub fn function_names(&self) -> Vec<String> {
        let mut names: Vec<_> = (0..self.info.functions.len()).map(|index| index.to_string()).collect();
        for export in self.info.exports.iter().rev() {
            if let Entity::Function(index) = export.entity {
                names[index as usize].clone_from(&export.name);
            }
        }
        // A damaged name section does not make a module invalid.
        for subsection in self.names.clone().into_iter().flatten().map_while(Result::ok) {
            let Name::Function(namings) = subsection else { continue };
            for naming in namings.map_while(Result::ok) {
                if let Some(name) = names.get_mut(naming.index as usize) {
                    *name = naming.name.to_owned();
                }
            }
        }
        names
    }

    fn read_section(&mut self, payload: Payload<'a>, validator: &Validator) -> wasmparser::Result<()> {
        let info = &mut self.info;
        match payload {
            Payload::TypeSection(section) => {
                self.type_numbers = info.read_types(section, validator.types(0).expect("a module is open"))?;
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let wasmparser::Import { module, name, ty } = import?;
                    let entity = declare_import(info, ty, &mut self.exception_types);
                    info.imports.push(Import { module: module.into(), name: name.into(), entity });
                }
            }
            Payload::FunctionSection(section) => {
                for ty in section {
                    info.functions.push(ty?);
                }
            }
            Payload::TableSection(section) => {
                for table in section {
                    let wasmparser::Table { ty, init } = table?;
                    let initial: Option<Constant> = match init {
                        wasmparser::TableInit::RefNull => None,
                        wasmparser::TableInit::Expr(expression) => Some(Constant::read(&expression)?),
                    };
                    info.tables.push(Table { ty: types::table_type(ty), initial, is_constant: false });
                }
            }
            Payload::MemorySection(section) => {
                for memory in section {
                    info.memories.push(types::memory_type(memory?));
                }
            }
            Payload::TagSection(section) => {
                for tag in section {
                    info.add_tag(tag?, &mut self.exception_types);
                }
            }
            Payload::GlobalSection(section) => {
                for global in section {
                    let global = global?;
                    let initial = Some(Constant::read(&global.init_expr)?);
                    info.globals.push(Global { ty: types::global_type(global.ty), initial });
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let wasmparser::Export { name, kind, index } = export?;
                    let entity = match kind {
                        ExternalKind::Func => Entity::Function(index),
                        ExternalKind::Table => Entity::Table(index),
                        ExternalKind::Memory => Entity::Memory(index),
                        ExternalKind::Global => Entity::Global(index),
                        ExternalKind::Tag => Entity::Tag(index),
                        ExternalKind::FuncExact => unreachable!("validation refuses {kind:?}"),
                    };
                    info.exports.push(Export { name: name.into(), entity });
                }
            }
            Payload::StartSection { func, .. } => info.start = Some(func),
            Payload::ElementSection(section) => {
                for element in section {
                    info.elements.push(element_segment(element?)?);
                }
            }
            Payload::Version { .. }
            | Payload::DataCountSection { .. }
            | Payload::CodeSectionStart { .. }
            | Payload::CustomSection(_)
            | Payload::End(_) => {}
            other => unreachable!("validation refuses {other:?}"),
        }
        Ok(())
    }
}

fn declare_import(info: &mut ModuleInfo, ty: TypeRef, exception_types: &mut ExceptionTypes) -> Entity {
    match ty {
        TypeRef::Func(ty) => {
            info.functions.push(ty);
            info.imported_functions += 1;
            Entity::Function(info.imported_functions - 1)
        }
        TypeRef::Table(ty) => {
            info.tables.push(Table { ty: types::table_type(ty), initial: None, is_constant: false });
            Entity::Table(info.tables.len() as u32 - 1)
        }
        TypeRef::Memory(ty) => {
            info.memories.push(types::memory_type(ty));
            Entity::Memory(info.memories.len() as u32 - 1)
        }
        TypeRef::Global(ty) => {
            info.globals.push(Global { ty: types::global_type(ty), initial: None });
            Entity::Global(info.globals.len() as u32 - 1)
        }
        TypeRef::Tag(tag) => Entity::Tag(info.add_tag(tag, exception_types)),
        TypeRef::FuncExact(_) => unreachable!("validation refuses {ty:?}"),
    }
}

fn element_segment(element: wasmparser::Element) -> wasmparser::Result<Segment<Constant>> {
    let mode = match element.kind {
        ElementKind::Passive => SegmentMode::Passive,
        ElementKind::Declared => SegmentMode::Declared,
        ElementKind::Active { table_index, offset_expr } => {
            SegmentMode::Active { target: table_index.unwrap_or(0), offset: Constant::read(&offset_expr)? }
        }
    };
    let items: wasmparser::Result<_> = match element.items {
        ElementItems::Functions(indices) => indices.into_iter().map(|index| Ok(Constant::Function(index?))).collect(),
        ElementItems::Expressions(_, items) => items.into_iter().map(|item| Constant::read(&item?)).collect(),
    };
    Ok(Segment { mode, items: items? })
}
