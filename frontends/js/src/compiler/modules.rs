//! `import` and `export`.
//!
//! Every top-level variable of a module is a cell like a global's, under a name that includes the module's. An import is
//! then merely another name for the exporter's cell, so bindings are live, and constant until they are assigned again.
//! The runtime makes the cells and the hoisted functions from the module's [`Interface`], before any module runs.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::emitter::Emitter;
use super::scopes::{ScopeId, VariableKind};
use crate::bytecode::{ChildId, Coroutine, Operation, Reg};

/// The variable of `export default`, unless that declares one. No identifier has this name.
pub const DEFAULT: &str = "default";
/// The scope of a module's declarations.
pub(super) const TOP: ScopeId = 1;

/// What a module's code calls the cell of its variable `name`.
pub fn qualified_name(module: &str, name: &str) -> String {
    format!("{name} {module}")
}

/// What a module declares, imports and exports.
#[derive(Debug, Default)]
pub struct Interface {
    /// In the order in which they run.
    pub requests: Vec<Request>,
    pub variables: Vec<(String, Declared)>,
    pub exports: Vec<(String, Export)>,
    /// The requests of `export * from`.
    pub stars: Vec<usize>,
}

/// A module that another one names.
#[derive(Debug)]
pub struct Request {
    pub specifier: String,
    pub attributes: Vec<(String, String)>,
    pub line: u32,
}

/// An export of the module at a position of [`Interface::requests`]; or without a name, its namespace.
#[derive(Clone, Debug)]
pub struct Imported {
    pub request: usize,
    pub name: Option<String>,
}

#[derive(Debug)]
pub enum Declared {
    Var,
    Let,
    Const,
    Function(ChildId),
    Import(Imported),
}

#[derive(Debug)]
pub enum Export {
    Own(String),
    Other(Imported),
}

/// The function that a statement at the top level declares.
fn function_of<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Function<'a>> {
    match statement {
        Statement::FunctionDeclaration(function) => Some(function),
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::FunctionDeclaration(function) => Some(function),
            _ => None,
        },
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => Some(function),
            _ => None,
        },
        _ => None,
    }
}

/// The variable that holds what `export default` exports.
pub(super) fn default_variable<'s>(export: &'s ExportDefaultDeclaration) -> &'s str {
    let id: Option<&BindingIdentifier> = match &export.declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
        ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
        _ => None,
    };
    id.map_or(DEFAULT, |id| id.name.as_str())
}

fn declared_names(declaration: &Declaration) -> Vec<String> {
    let ids: Vec<&BindingIdentifier> = match declaration {
        Declaration::VariableDeclaration(all) => {
            all.declarations.iter().flat_map(|one| one.id.get_binding_identifiers()).collect()
        }
        _ => declaration.id().into_iter().collect(),
    };
    ids.into_iter().map(|id| id.name.to_string()).collect()
}

impl Emitter<'_> {
    /// Generates a module's top level, in the scope of its declarations.
    pub fn module(&mut self, statements: &[Statement]) {
        let mut interface = Interface::default();
        for &id in &self.scopes.scopes[TOP].variables {
            let variable = &self.scopes.variables[id];
            let declared: Declared = match variable.kind {
                VariableKind::Var => Declared::Var,
                VariableKind::Const => Declared::Const,
                _ => Declared::Let,
            };
            interface.variables.push((variable.name.clone(), declared));
        }
        for statement in statements {
            if let Some(function) = function_of(statement) {
                let child: ChildId = self.function_template(function, DEFAULT);
                let name: &str = function.id.as_ref().map_or(DEFAULT, |id| id.name.as_str());
                *self.declared(&mut interface, name) = Declared::Function(child);
            }
            self.describe(statement, &mut interface);
        }
        // To export what is imported is to pass it on.
        for position in 0..interface.exports.len() {
            if let Export::Own(name) = &interface.exports[position].1
                && let name = name.clone()
                && let Declared::Import(imported) = self.declared(&mut interface, &name)
            {
                interface.exports[position].1 = Export::Other(imported.clone());
            }
        }
        self.function.template.interface = Some(Box::new(interface));

        let run = |this: &mut Self| statements.iter().for_each(|statement| this.module_item(statement));
        match self.function.template.coroutine {
            Some(_) => self.coroutine(Coroutine::Async, run),
            None => run(self),
        }
    }

    fn declared<'i>(&self, interface: &'i mut Interface, name: &str) -> &'i mut Declared {
        let id = self.own_variable(name).expect("the early errors include an export that is not declared");
        let position = self.scopes.scopes[TOP].variables.binary_search(&id).expect("a scope lists its own in order");
        &mut interface.variables[position].1
    }

    fn request(&self, interface: &mut Interface, source: &StringLiteral, clause: Option<&WithClause>) -> usize {
        let entries = clause.into_iter().flat_map(|clause| &clause.with_entries);
        interface.requests.push(Request {
            specifier: source.value.to_string(),
            attributes: entries
                .map(|entry| (entry.key.as_arena_str().to_string(), entry.value.value.to_string()))
                .collect(),
            line: self.source.line_of(source.span.start),
        });
        interface.requests.len() - 1
    }

    /// Adds what `statement` imports and exports.
    fn describe(&mut self, statement: &Statement, interface: &mut Interface) {
        let text = |name: &ModuleExportName| name.name().to_string();
        match statement {
            Statement::ImportDeclaration(import) => {
                if import.phase.is_some() {
                    self.at(import.span);
                    self.refuse("`import source` and `import defer` are not supported".into());
                }
                let request: usize = self.request(interface, &import.source, import.with_clause.as_deref());
                for specifier in import.specifiers.iter().flatten() {
                    let name: Option<String> = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(named) => Some(text(&named.imported)),
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some(DEFAULT.into()),
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
                    };
                    *self.declared(interface, &specifier.local().name) = Declared::Import(Imported { request, name });
                }
            }
            Statement::ExportAllDeclaration(export) => {
                let request: usize = self.request(interface, &export.source, export.with_clause.as_deref());
                match &export.exported {
                    Some(name) => interface.exports.push((text(name), Export::Other(Imported { request, name: None }))),
                    None => interface.stars.push(request),
                }
            }
            Statement::ExportFromDeclaration(export) => {
                let request: usize = self.request(interface, &export.source, export.with_clause.as_deref());
                interface.exports.extend(export.specifiers.iter().map(|specifier| {
                    (text(&specifier.exported), Export::Other(Imported { request, name: Some(text(&specifier.local)) }))
                }));
            }
            Statement::ExportNamedDeclaration(export) => {
                let own =
                    |specifier: &ExportSpecifier| (text(&specifier.exported), Export::Own(text(&specifier.local)));
                interface.exports.extend(export.specifiers.iter().map(own));
            }
            Statement::ExportDeclaration(export) => {
                let names: Vec<String> = declared_names(&export.declaration);
                interface.exports.extend(names.into_iter().map(|name| (name.clone(), Export::Own(name))));
            }
            Statement::ExportDefaultDeclaration(export) => {
                interface.exports.push((DEFAULT.into(), Export::Own(default_variable(export).into())));
            }
            _ => {}
        }
    }

    fn module_item(&mut self, statement: &Statement) {
        self.at(statement.span());
        match statement {
            _ if function_of(statement).is_some() => {}
            Statement::ExportDeclaration(export) => match &export.declaration {
                Declaration::VariableDeclaration(declaration) => self.declaration(declaration),
                Declaration::ClassDeclaration(class) => {
                    self.define_exported(&declared_names(&export.declaration)[0], |this, dst| {
                        this.class(dst, class, "", None)
                    });
                }
                _ => unreachable!("the other declarations are TypeScript's"),
            },
            Statement::ExportDefaultDeclaration(export) => {
                self.define_exported(default_variable(export), |this, dst| match &export.declaration {
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => this.class(dst, class, DEFAULT, None),
                    value => this.named(dst, value.to_expression(), DEFAULT),
                });
            }
            _ if statement.is_module_declaration() => {}
            _ => self.statement(statement),
        }
    }

    fn define_exported(&mut self, name: &str, generate: impl FnOnce(&mut Self, Reg)) {
        self.initialize_with(self.own_variable(name).expect("the analysis has declared it"), generate);
    }

    /// `import(source, options)`.
    pub fn import_call(&mut self, dst: Reg, import: &ImportExpression) {
        if import.phase.is_some() {
            return self.unsupported(import.span, "`import.source` and `import.defer`");
        }
        let source = self.fresh(&import.source);
        let options = match &import.options {
            Some(options) => self.fresh(options),
            None => self.undefined(),
        };
        self.at(import.span);
        self.perform(Operation::Import, dst, &[source, options]);
    }
}
