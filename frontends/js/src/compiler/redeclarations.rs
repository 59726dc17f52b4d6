//! Finds the names that a scope may not declare twice.
//!
//! oxc checks this too, but where a function is one of the two it refuses valid programs, such as
//! `function f() {} { var f; }` and `{ function f() {} } let f;`. Those complaints give way to what is found here.

use std::cell::Cell;

use oxc_ast::AstKind;
use oxc_ast::ast::{BindingIdentifier, BindingPattern, Program};
use oxc_ast_visit::Visit;
use oxc_syntax::scope::{ScopeFlags, ScopeId};
use rustc_hash::{FxHashMap, FxHashSet};

const CLASH: &str = "has already been declared";

#[derive(Default)]
pub struct Findings {
    /// The offsets of the names of functions.
    functions: FxHashSet<u32>,
    /// Its offset and its message.
    pub first_clash: Option<(u32, String)>,
}

impl Findings {
    /// Whether oxc's complaint about the source at `offsets` is one of those that are judged here.
    pub fn overrules(&self, message: &str, mut offsets: impl Iterator<Item = u32>) -> bool {
        message.ends_with(CLASH) && offsets.any(|offset| self.functions.contains(&offset))
    }
}

pub fn find(program: &Program) -> Findings {
    let mut search =
        Search { scopes: Vec::new(), is_module: program.source_type.is_module(), findings: Findings::default() };
    search.visit_program(program);
    search.findings
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Declared {
    /// A `var`, in each scope that it is hoisted through, or a function at the top of a body.
    Var,
    /// A parameter of a function, or a plain one of `catch`. A `var` may repeat it.
    Parameter,
    /// A plain function in a sloppy block, which another such may repeat.
    SloppyFunction,
    Lexical,
}

struct Scope<'a> {
    flags: ScopeFlags,
    names: FxHashMap<&'a str, Declared>,
}

struct Search<'a> {
    scopes: Vec<Scope<'a>>,
    is_module: bool,
    findings: Findings,
}

impl<'a> Search<'a> {
    fn declare(&mut self, id: &BindingIdentifier<'a>, kind: Declared) {
        let name: &'a str = id.name.as_str();
        // The body of `catch` is a scope of its own, but may not shadow the parameter.
        let is_caught = |scope: &Scope| scope.flags.is_catch_clause() && scope.names.contains_key(name);
        let mut clashes: bool = matches!(kind, Declared::SloppyFunction | Declared::Lexical)
            && !self.scopes.last().is_some_and(|scope| scope.flags.is_var())
            && self.scopes.iter().nth_back(1).is_some_and(is_caught);
        for scope in self.scopes.iter_mut().rev() {
            clashes |= !matches!(
                (scope.names.insert(name, kind), kind),
                (None, _)
                    | (Some(Declared::Var | Declared::Parameter), Declared::Var | Declared::Parameter)
                    | (Some(Declared::SloppyFunction), Declared::SloppyFunction)
            );
            if kind != Declared::Var || scope.flags.is_var() {
                break;
            }
        }
        if clashes {
            self.findings.first_clash.get_or_insert_with(|| (id.span.start, format!("Identifier `{name}` {CLASH}")));
        }
    }

    fn declare_pattern(&mut self, pattern: &BindingPattern<'a>, kind: Declared) {
        pattern.get_binding_identifiers().into_iter().for_each(|id| self.declare(id, kind));
    }

    /// What a function declared here is. It `is_plain` unless it is a generator or `async`.
    fn function_kind(&self, is_plain: bool) -> Declared {
        match self.scopes.last().map_or(ScopeFlags::Top, |scope| scope.flags) {
            flags if flags.is_var() && !(flags.is_top() && self.is_module) => Declared::Var,
            flags if is_plain && !flags.is_strict_mode() => Declared::SloppyFunction,
            _ => Declared::Lexical,
        }
    }
}

impl<'a> Visit<'a> for Search<'a> {
    fn enter_scope(&mut self, flags: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        let inherited = self.scopes.last().map_or(ScopeFlags::empty(), |outer| outer.flags & ScopeFlags::StrictMode);
        self.scopes.push(Scope { flags: flags | inherited, names: FxHashMap::default() });
    }

    fn leave_scope(&mut self) {
        self.scopes.pop();
    }

    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::VariableDeclaration(declaration) => {
                let kind = if declaration.kind.is_var() { Declared::Var } else { Declared::Lexical };
                declaration.declarations.iter().for_each(|declarator| self.declare_pattern(&declarator.id, kind));
            }
            AstKind::Function(function) if let Some(id) = &function.id => {
                self.findings.functions.insert(id.span.start);
                if function.is_declaration() {
                    self.declare(id, self.function_kind(!function.generator && !function.r#async));
                }
            }
            AstKind::Class(class) if class.is_declaration() => {
                class.id.iter().for_each(|id| self.declare(id, Declared::Lexical));
            }
            AstKind::FormalParameter(parameter) => self.declare_pattern(&parameter.pattern, Declared::Parameter),
            AstKind::FormalParameterRest(rest) => self.declare_pattern(&rest.rest.argument, Declared::Parameter),
            AstKind::CatchParameter(parameter) => {
                let is_plain: bool = parameter.pattern.is_binding_identifier();
                self.declare_pattern(
                    &parameter.pattern,
                    if is_plain { Declared::Parameter } else { Declared::Lexical },
                );
            }
            _ => {}
        }
    }
}
