//! The variable that each import stands for: the standard's `ResolveExport` and `InitializeEnvironment`.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use shoreline_frontend_js::CompileError;
use shoreline_frontend_js::bytecode::GlobalKind;
use shoreline_frontend_js::modules::{DEFAULT, Declared, Export, Imported, qualified_name};

use super::commonjs::exports_of;
use super::evaluation::Status;
use super::loading::{ModuleId, Source};
use super::resolution::{Format, Found};
use crate::error::SourceLocation;
use crate::heap::Stable;
use crate::objects::{GlobalCell, Key};
use crate::{JsResult, Thrown, Value, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resolution {
    Absent,
    /// Two `export *` give different variables.
    Ambiguous,
    Variable(Stable<GlobalCell>),
}

/// The questions that are being, or have been, asked in one search.
type Asked = FxHashSet<(ModuleId, String)>;

fn place_of(source: &Source, imported: &Imported) -> SourceLocation {
    SourceLocation { file: source.template.file.to_string(), line: source.interface().requests[imported.request].line }
}

impl Vm {
    /// Links `modules`, whose dependencies are loaded; or, if one has an import that nothing exports, none.
    pub(super) fn link_modules(&mut self, modules: &[ModuleId]) -> JsResult<()> {
        for &id in modules {
            let source = self.module(id).source().expect("only a module with source is unlinked");
            for (_, export) in &source.interface().exports {
                if let Export::Other(imported) = export {
                    self.required_variable(id, &source, imported)?;
                }
            }
            for (name, declared) in &source.interface().variables {
                if let Declared::Import(imported) = declared {
                    let cell = self.required_variable(id, &source, imported)?;
                    self.name_module_variable(qualified_name(&source.template.file, name), cell);
                }
            }
        }
        for &id in modules {
            let module = self.module(id);
            // A CommonJS module that had to run above may have required it.
            let Some(source) = module.source().filter(|_| module.progress.status == Status::Unlinked) else { continue };
            let code = self.link(&source.template);
            for (name, declared) in &source.interface().variables {
                if let Declared::Function(child) = declared {
                    // All that it can see outside itself is in cells, so it needs no scope.
                    let child = code.script().expect("it was linked as one").children[child.index()];
                    let function = self.new_closure(child, Value::UNDEFINED);
                    self.initialize_global(source.variables[name], function.into());
                }
            }
            self.module(id).code = Some(code);
            self.module(id).progress.status = Status::Linked;
        }
        Ok(())
    }

    fn required_variable(
        &mut self,
        id: ModuleId,
        source: &Source,
        imported: &Imported,
    ) -> JsResult<Stable<GlobalCell>> {
        let problem: &str = match self.resolve_import(id, source, imported, &mut Asked::default())? {
            Resolution::Variable(cell) => return Ok(cell),
            Resolution::Absent => "does not provide an export named",
            Resolution::Ambiguous => "contains conflicting star exports for name",
        };
        let specifier: &str = &source.interface().requests[imported.request].specifier;
        Err(self.link_error(
            place_of(source, imported),
            specifier,
            problem,
            imported.name.as_deref().unwrap_or_default(),
        ))
    }

    fn link_error(
        &mut self,
        SourceLocation { file, line }: SourceLocation,
        module: &str,
        problem: &str,
        name: &str,
    ) -> Thrown {
        let message: String = format!("The requested module '{module}' {problem} '{name}'");
        self.syntax_error_in_file(CompileError { file, line, message })
    }

    fn resolve_import(
        &mut self,
        id: ModuleId,
        source: &Source,
        imported: &Imported,
        asked: &mut Asked,
    ) -> JsResult<Resolution> {
        let other: ModuleId = self.module(id).dependencies[imported.request];
        match &imported.name {
            None => self.namespace_cell(other).map(Resolution::Variable),
            Some(name) if self.module(other).source().is_none() => {
                self.foreign_export(other, name, Some(place_of(source, imported)))
            }
            Some(name) => self.resolve_export(other, name, asked),
        }
    }

    pub(super) fn resolve_export(&mut self, id: ModuleId, name: &str, asked: &mut Asked) -> JsResult<Resolution> {
        self.check_stack()?;
        let Some(source) = self.module(id).source() else {
            // Only `export *` comes here, and it cannot wait to learn which names there are.
            self.run_foreign(id)?;
            let known = self.module(id).foreign().exports.get(name);
            return Ok(known.map_or(Resolution::Absent, |&(cell, _)| Resolution::Variable(cell)));
        };
        let own: Option<&Export> = source.exports.get(name).map(|&position| &source.interface().exports[position].1);
        match own {
            Some(Export::Own(variable)) => return Ok(Resolution::Variable(source.variables[variable])),
            None if name == DEFAULT || source.interface().stars.is_empty() => return Ok(Resolution::Absent),
            _ if !asked.insert((id, name.into())) => return Ok(Resolution::Absent),
            Some(Export::Other(imported)) => return self.resolve_import(id, &source, imported, asked),
            None => {}
        }
        let mut found = Resolution::Absent;
        for &request in &source.interface().stars {
            let other: ModuleId = self.module(id).dependencies[request];
            match self.resolve_export(other, name, asked)? {
                Resolution::Absent => {}
                resolution if found == Resolution::Absent || found == resolution => found = resolution,
                _ => return Ok(Resolution::Ambiguous),
            }
        }
        Ok(found)
    }

    /// The names that a module may export. Some may turn out to be ambiguous.
    pub(super) fn exported_names(&mut self, root: ModuleId) -> JsResult<IndexSet<String>> {
        let (mut names, mut modules) = (IndexSet::new(), IndexSet::from([root]));
        let mut position: usize = 0;
        while let Some(&id) = modules.get_index(position) {
            position += 1;
            if let Some(source) = self.module(id).source() {
                names.extend(source.interface().exports.iter().map(|(name, _)| name.clone()));
                modules.extend(source.interface().stars.iter().map(|&request| self.module(id).dependencies[request]));
            } else {
                self.run_foreign(id)?;
                names.extend(self.module(id).foreign().exports.keys().cloned());
            }
        }
        Ok(names)
    }

    /// The variable for an export of a foreign module. If that has not run, the export is checked when it has.
    fn foreign_export(&mut self, id: ModuleId, name: &str, asker: Option<SourceLocation>) -> JsResult<Resolution> {
        if let Some(&(cell, _)) = self.module(id).foreign().exports.get(name) {
            return Ok(Resolution::Variable(cell));
        }
        let cell = self.module_variable(name, GlobalKind::Const);
        if self.module(id).foreign().value.is_some() && !self.fill_export(id, name, cell)? {
            return Ok(Resolution::Absent);
        }
        self.module(id).foreign().exports.insert(name.into(), (cell, asker));
        Ok(Resolution::Variable(cell))
    }

    /// Gives `cell` the export `name` of a foreign module that has run, if there is one.
    fn fill_export(&mut self, id: ModuleId, name: &str, cell: Stable<GlobalCell>) -> JsResult<bool> {
        let foreign = self.module(id).foreign();
        let (exports, is_json) =
            (foreign.value.expect("it has run"), matches!(foreign.found, Found::File { format: Format::Json, .. }));
        let key: Key = self.key(name);
        let value: Value = match name {
            DEFAULT => exports,
            _ if is_json || !exports.is_object() || !self.contains(exports, key.raw())? => return Ok(false),
            _ => self.get(exports, key)?,
        };
        self.initialize_global(cell, value);
        Ok(true)
    }

    /// Runs a foreign module, unless it has run, and takes its exports as they are then.
    pub(super) fn run_foreign(&mut self, id: ModuleId) -> JsResult<()> {
        let foreign = self.module(id).foreign();
        if foreign.value.is_some() {
            return Ok(());
        }
        let (found, compiled) = (foreign.found.clone(), foreign.compiled.take());
        let exports: Value = exports_of(self, &found, Value::UNDEFINED, compiled)?;
        self.module(id).foreign().value = Some(exports);
        for (name, (cell, asker)) in self.module(id).foreign().exports.clone() {
            if let (false, Some(asker)) = (self.fill_export(id, &name, cell)?, asker) {
                let location: String = self.module(id).location.clone();
                return Err(self.link_error(asker, &location, "does not provide an export named", &name));
            }
        }
        let mut names: Vec<String> = vec![DEFAULT.into(), "__esModule".into()];
        if let Some(object) = exports.as_object() {
            self.each_enumerable(object, Key::is_string, |_, key| {
                names.push(key.to_string());
                Ok(())
            })?;
        }
        for name in names {
            // As in Node, a getter that throws does not keep the module from being imported.
            if let Err(thrown) = self.foreign_export(id, &name, None) {
                self.catch(thrown)?;
            }
        }
        self.module(id).namespace.map_or(Ok(()), |cell| self.fill_namespace(id, cell))
    }
}
