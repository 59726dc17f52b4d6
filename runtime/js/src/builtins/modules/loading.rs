//! The records of imported modules, and reading all that one needs.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use shoreline_frontend_js::bytecode::{GlobalKind, Template};
use shoreline_frontend_js::modules::{DEFAULT, Declared, Interface, qualified_name};

use super::evaluation::{Progress, Status};
use super::resolution::{Asker, Format, Found, file_url};
use crate::error::{ErrorType, SourceLocation};
use crate::heap::{Gc, Stable, Tracer};
use crate::jobs::{Outcome, Promise, Record};
use crate::objects::{Call, Code, GlobalCell, Key};
use crate::{JsResult, Value, Vm};

pub(super) type ModuleId = usize;

/// An ECMAScript module's code.
pub(super) struct Source {
    pub(super) template: Arc<Template>,
    /// Its own variables, without its imports.
    pub(super) variables: FxHashMap<String, Stable<GlobalCell>>,
    /// The position of each of the interface's exports.
    pub(super) exports: FxHashMap<String, usize>,
}

impl Source {
    pub(super) fn interface(&self) -> &Interface {
        self.template.interface.as_ref().expect("it was compiled as a module")
    }
}

/// CommonJS, JSON or a builtin. What it exports is known only when it has run, so until then it has whatever is asked for.
pub(super) struct Foreign {
    pub(super) found: Found,
    pub(super) compiled: Option<Arc<Template>>,
    /// Its `module.exports`, once it has run.
    pub(super) value: Option<Value>,
    /// Each export, and who first asked for it.
    pub(super) exports: IndexMap<String, (Stable<GlobalCell>, Option<SourceLocation>)>,
}

pub(super) enum Body {
    Source(Rc<Source>),
    Foreign(Foreign),
}

pub(super) struct Module {
    pub(super) location: String,
    pub(super) body: Body,
    pub(super) is_main: bool,
    /// What its requests have been resolved to so far.
    pub(super) dependencies: Vec<ModuleId>,
    /// Its top level, once it is linked.
    pub(super) code: Option<Stable<Code>>,
    /// Holds its namespace, once something has asked for that.
    pub(super) namespace: Option<Stable<GlobalCell>>,
    meta: Option<Value>,
    pub(super) progress: Progress,
}

impl Module {
    pub(super) fn source(&self) -> Option<Rc<Source>> {
        if let Body::Source(source) = &self.body { Some(source.clone()) } else { None }
    }

    pub(super) fn foreign(&mut self) -> &mut Foreign {
        let Body::Foreign(foreign) = &mut self.body else { unreachable!("it has no source") };
        foreign
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.meta);
        self.progress.trace(tracer);
        if let Body::Foreign(foreign) = &self.body {
            tracer.values(foreign.value);
        }
    }
}

impl Vm {
    pub(super) fn module(&mut self, id: ModuleId) -> &mut Module {
        &mut self.realm.modules.imported[id]
    }

    pub(super) fn ecmascript_module_at(&mut self, location: &str) -> Option<ModuleId> {
        self.realm.modules.by_location.get(location).copied().filter(|&id| self.module(id).source().is_some())
    }

    fn register(&mut self, location: &str, body: Body) -> ModuleId {
        let modules = &mut self.realm.modules;
        let id: ModuleId = modules.imported.len();
        let status: Status = if matches!(body, Body::Source(_)) { Status::Unlinked } else { Status::Linked };
        modules.by_location.insert(location.into(), id);
        modules.imported.push(Module {
            location: location.into(),
            body,
            is_main: false,
            dependencies: Vec::new(),
            code: None,
            namespace: None,
            meta: None,
            progress: Progress::new(id, status),
        });
        id
    }

    /// Adds a compiled module, and makes its variables. If it `is_shared`, they are global too.
    pub(super) fn add_module(
        &mut self,
        template: Arc<Template>,
        location: &str,
        is_shared: bool,
    ) -> JsResult<ModuleId> {
        let mut source =
            Source { template: template.clone(), variables: FxHashMap::default(), exports: FxHashMap::default() };
        let interface: &Interface = template.interface.as_ref().expect("it was compiled as a module");
        for (name, declared) in &interface.variables {
            let kind: GlobalKind = match declared {
                Declared::Import(_) => continue,
                Declared::Const => GlobalKind::Const,
                Declared::Var | Declared::Let | Declared::Function(_) => GlobalKind::Let,
            };
            let cell: Stable<GlobalCell> = if is_shared && name != DEFAULT {
                let cell = self.global_variable(name);
                self.check_global(cell, kind)?;
                self.declare_global(cell, kind, false);
                cell
            } else {
                self.module_variable(name, kind)
            };
            if matches!(declared, Declared::Var) {
                self.initialize_global(cell, Value::UNDEFINED);
            }
            self.name_module_variable(qualified_name(&template.file, name), cell);
            source.variables.insert(name.clone(), cell);
        }
        source.exports.extend(interface.exports.iter().map(|(name, _)| name.clone()).zip(0..));
        Ok(self.register(location, Body::Source(Rc::new(source))))
    }

    /// Finds and reads what the file at `from` imports as `specifier`.
    fn load_module(&mut self, from: &str, specifier: &str, attributes: &[(String, String)]) -> JsResult<ModuleId> {
        let found: Found = self.find_module(Asker::Import, from, specifier)?;
        let is_json: bool = matches!(found, Found::File { format: Format::Json, .. });
        if let Some((key, value)) = attributes.iter().find(|(key, value)| key != "type" || value != "json" || !is_json)
        {
            let message = format!("The import attribute `{key}: '{value}'` does not apply to '{specifier}'");
            return Err(self.coded_error(ErrorType::Type, "ERR_IMPORT_ATTRIBUTE_UNSUPPORTED", &message));
        }
        if is_json && attributes.is_empty() {
            let message = format!("Module '{specifier}' needs an import attribute of \"type: json\"");
            return Err(self.coded_error(ErrorType::Type, "ERR_IMPORT_ATTRIBUTE_MISSING", &message));
        }
        let location: String = match &found {
            Found::Builtin(name) => format!("node:{name}"),
            Found::File { path, suffix, .. } => format!("{path}{suffix}"),
        };
        if let Some(&known) = self.realm.modules.by_location.get(&location) {
            return Ok(known);
        }
        let compiled: Option<Arc<Template>> = match &found {
            Found::File { path, format: format @ (Format::Module | Format::Undeclared), .. } => {
                Some(self.compile_file(path, &location, *format)?)
            }
            _ => None,
        };
        match compiled {
            Some(template) if template.interface.is_some() => self.add_module(template, &location, false),
            compiled => {
                let foreign = Foreign { found, compiled, value: None, exports: IndexMap::new() };
                Ok(self.register(&location, Body::Foreign(foreign)))
            }
        }
    }

    /// Loads and links `root` and all that it needs.
    pub(super) fn prepare_module(&mut self, root: ModuleId) -> JsResult<()> {
        let (mut unlinked, mut pending) = (Vec::new(), vec![root]);
        let mut seen: FxHashSet<ModuleId> = FxHashSet::default();
        while let Some(id) = pending.pop() {
            let module = self.module(id);
            let Some(source) =
                module.source().filter(|_| module.progress.status == Status::Unlinked && seen.insert(id))
            else {
                continue;
            };
            let (from, loaded) = (module.location.clone(), module.dependencies.len());
            for request in &source.interface().requests[loaded..] {
                let place = || SourceLocation { file: source.template.file.to_string(), line: request.line };
                let loaded = self.load_module(&from, &request.specifier, &request.attributes);
                let dependency: ModuleId = loaded.map_err(|thrown| self.blame(thrown, place()))?;
                self.module(id).dependencies.push(dependency);
            }
            pending.extend(self.module(id).dependencies.iter().rev());
            unlinked.push(id);
        }
        self.link_modules(&unlinked)
    }

    /// `import(specifier, options)` in code of `template`.
    pub(crate) fn import(&mut self, template: &Template, specifier: Value, options: Value) -> JsResult {
        let (promise, site) = (self.new_promise(), self.current_site());
        let caller = site.filter(|_| template.is_dynamic).map_or(template, |site| self.template_at(site));
        let from: String = self.location_of(&caller.file).into();
        match self.to_string(specifier).and_then(|specifier| Ok((specifier, self.import_attributes(options)?))) {
            Ok((specifier, attributes)) => {
                let from: Value = self.new_string(&from);
                let request: Value = self.new_record([from, specifier.into(), attributes]);
                self.jobs.enqueue_load(start_import, promise.into(), request, site);
            }
            Err(thrown) => self.settle_promise(promise, Err(thrown))?,
        }
        Ok(promise.into())
    }

    /// An array of names and values in turn.
    fn import_attributes(&mut self, options: Value) -> JsResult {
        let (list, key) = (self.new_array(&[]), self.key("with"));
        let attributes: Value = if options.is_object() { self.get(options, key)? } else { options };
        if !attributes.is_undefined() {
            let object = attributes.as_object().ok_or_else(|| self.type_error("Import options must be objects"))?;
            self.each_enumerable(object, Key::is_string, |vm, key| {
                let (name, value) = (vm.key_value(key), vm.get(attributes, key)?);
                value.as_string().ok_or_else(|| vm.type_error("Import attribute value must be a string"))?;
                [name, value].into_iter().try_for_each(|text| vm.push(list, text))
            })?;
        }
        Ok(list.into())
    }

    /// `import.meta` in code of `template`.
    pub(crate) fn import_meta(&mut self, template: &Template) -> JsResult {
        let location: String = self.location_of(&template.file).into();
        let id: ModuleId = self.realm.modules.by_location[&location];
        if let Some(meta) = self.module(id).meta {
            return Ok(meta);
        }
        let end: usize =
            if Path::new(&location).exists() { None } else { location.rfind(['?', '#']) }.unwrap_or(location.len());
        let (file, suffix) = location.split_at(end);
        let (meta, name) = (self.object_inheriting(None), self.new_string(file));
        let members: [(&str, Value); 5] = [
            ("dirname", self.new_string(&Path::new(file).parent().unwrap_or(Path::new("/")).to_string_lossy())),
            ("filename", name),
            ("main", self.module(id).is_main.into()),
            ("resolve", self.anonymous_builtin(1, resolve_url, name)),
            ("url", self.new_string(&(file_url(file) + suffix))),
        ];
        for (name, value) in members {
            let key: Key = self.key(name);
            self.create_property(meta, key, value)?;
        }
        self.module(id).meta = Some(meta.into());
        Ok(meta.into())
    }
}

/// `import.meta.resolve`. A relative URL need not name a file that exists.
fn resolve_url(vm: &mut Vm, call: &Call) -> JsResult {
    let (from, specifier) = (vm.to_text(call.data())?, vm.to_text(call.argument(0))?);
    if specifier.starts_with(['.', '/']) {
        let (class, base) = (vm.library_member("url", "URL")?, vm.new_string(&file_url(&from)));
        let url: Value = vm.construct(class, &[call.argument(0), base], class)?;
        return vm.to_string(url).map(Value::from);
    }
    let url: String = match vm.find_module(Asker::Import, &from, &specifier)? {
        Found::Builtin(name) => format!("node:{name}"),
        Found::File { path, suffix, .. } => file_url(&path) + &suffix,
    };
    Ok(vm.new_string(&url))
}

/// The job of an `import()`. Its request is a record of the importer's path, the specifier and the attributes.
fn start_import(vm: &mut Vm, promise: Value, request: Outcome) -> JsResult<()> {
    let (Ok(request) | Err(request)) = request;
    let ([from, specifier, attributes], caller) = (Record::fields(request), vm.origin_of(request));
    let mut start = || {
        let texts = attributes.as_dense().expect("it was made an array").values().map(|text| vm.to_text(text));
        let texts: Vec<String> = texts.collect::<JsResult<_>>()?;
        let attributes: Vec<(String, String)> =
            texts.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        let (from, specifier) = (vm.to_text(from)?, vm.to_text(specifier)?);
        let id: ModuleId = vm.load_module(&from, &specifier, &attributes)?;
        vm.prepare_module(id)?;
        let (evaluated, data) = (vm.evaluate_module(id)?, vm.new_record([promise, id.into(), Value::UNDEFINED]));
        vm.when_settled(evaluated, finish_import, data);
        Ok(())
    };
    start().or_else(|thrown| {
        caller.into_iter().for_each(|site| vm.note_throw_site(site.function, site.pc));
        vm.settle_promise(promise.downcast().expect("it is a promise"), Err(thrown))
    })
}

fn finish_import(vm: &mut Vm, data: Value, outcome: Outcome) -> JsResult<()> {
    let [promise, id, _] = Record::fields(data);
    let promise: Gc<Promise> = promise.downcast().expect("it is a promise");
    let result: JsResult = match outcome {
        Ok(_) => vm.namespace_cell(id.as_int().expect("it is a position") as ModuleId).map(|cell| cell.value.get()),
        Err(reason) => Err(vm.throw_from(reason, vm.origin_of(reason))),
    };
    vm.settle_promise(promise, result)
}
