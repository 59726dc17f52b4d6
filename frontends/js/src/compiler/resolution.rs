//! Resolves uses to variables, and so finds which are captured, reassigned or used too early.

use super::scopes::*;
use super::{Dialect, TopLevel};
use crate::bytecode::FunctionKind;

/// A function keeps no more variables than this in registers, of which it has 2^16.
const MAX_REGISTER_VARIABLES: usize = 1 << 14;
/// The same for a coroutine, which has code to save and restore each at every suspension.
const MAX_SAVED_VARIABLES: usize = 1 << 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write {
        in_loop: bool,
    },
    /// `arguments` in a place that only reads its length or elements.
    Inspect,
    /// `arguments` handed to `slice`, which does not change it.
    Copy,
}

pub enum Target {
    Name(String),
    Variable(VariableId),
}

/// Uses are resolved after the walk, when every declaration is known.
pub struct Use {
    pub target: Target,
    pub scope: ScopeId,
    pub offset: u32,
    pub mode: Mode,
}

impl Scopes {
    /// Resolves `uses`, and then makes all that the direct `eval`s in `eval_sites` see available to them.
    pub fn resolve_all(&mut self, uses: &[Use], eval_sites: &[ScopeId]) {
        uses.iter().for_each(|occurrence| self.resolve(occurrence));
        self.expose(eval_sites);
        self.variables.iter_mut().for_each(|variable| variable.writes.sort_unstable());
        (0..self.scopes.len()).for_each(|scope| self.alias_parameters(scope));
        self.move_surplus_to_heap();
    }

    fn move_surplus_to_heap(&mut self) {
        let mut counts: Vec<usize> = vec![0; self.scopes.len()];
        for id in 0..self.variables.len() {
            let variable = &self.variables[id];
            if variable.storage == Storage::Pending && !variable.is_idle() {
                let function: ScopeId = self.scopes[variable.scope].function;
                counts[function] += 1;
                let limit =
                    self.scopes[function].facts.coroutine.map_or(MAX_REGISTER_VARIABLES, |_| MAX_SAVED_VARIABLES);
                if counts[function] > limit {
                    self.move_to_heap(id);
                }
            }
        }
    }

    /// Shares the top level's declarations, but for a CommonJS file's own `module` and the like.
    pub fn make_global(&mut self, top: TopLevel) {
        for &id in &self.scopes[1].variables {
            let variable = &mut self.variables[id];
            if top.dialect != Dialect::CommonJs || !top.parameters.contains(&variable.name.as_str()) {
                variable.storage = Storage::Global;
            }
        }
    }

    /// In sloppy code, a function declared in a block is also a `var`, unless that would clash.
    pub fn hoist_block_function(&mut self, function: VariableId, offset: u32) -> Option<Use> {
        let (name, block) = (self.variables[function].name.clone(), self.variables[function].scope);
        let outer = self.var_scope(block);
        let between = self.chain(block).skip(1).take_while(|&scope| scope != outer).chain([outer]);
        let mut namesakes = between.filter_map(|scope| self.scopes[scope].names.get(&name));
        let parameters = self.scopes[outer].facts.simple_parameters.as_deref().unwrap_or_default();
        let function_scope = &self.scopes[self.scopes[outer].function];
        if namesakes.any(|id| self.blocks_var(*id) || parameters.contains(id))
            || function_scope.facts.has_parameter_scope && function_scope.names.contains_key(&name)
            || self.scopes[outer].injects && self.blocks_injection(outer, &name)
        {
            return None;
        }
        drop(namesakes);
        let is_new: bool = !self.scopes[outer].names.contains_key(&name);
        let variable = self.declare(outer, &name, VariableKind::Var, 0);
        self.variables[variable].is_hoisted |= is_new;
        self.block_functions.insert(offset, variable);
        Some(Use { target: Target::Variable(variable), scope: block, offset, mode: Mode::Write { in_loop: true } })
    }

    /// Finds `name`, declaring it on demand if it is one that functions have implicitly.
    fn find(&mut self, from: ScopeId, name: &str) -> Option<VariableId> {
        let implicit = matches!(name, THIS | NEW_TARGET | CALLEE | ARGUMENTS);
        let (scope, kind) = self.chain(from).find_map(|id| {
            let scope = &self.scopes[id];
            let is_own = scope.function == id && scope.facts.kind != FunctionKind::Arrow && implicit;
            if is_own && !(name == ARGUMENTS && scope.kind == ScopeKind::Program) {
                Some((id, VariableKind::Initialized))
            } else if self.visible(id, name).is_some() {
                Some((id, VariableKind::Var))
            } else {
                (scope.facts.own_name.as_deref() == Some(name)).then_some((id, VariableKind::OwnName))
            }
        })?;
        Some(self.declare(scope, name, kind, 0))
    }

    fn resolve(&mut self, occurrence: &Use) {
        let id = match &occurrence.target {
            Target::Variable(id) => Some(*id),
            Target::Name(name) => self.find(occurrence.scope, name),
        };
        let mut mode: Mode = occurrence.mode;
        if let Target::Name(name) = &occurrence.target {
            for scope in self.objects_before(occurrence.scope, name) {
                let target = Target::Variable(self.scopes[scope].object.expect("it was chosen for its object"));
                self.resolve(&Use { target, mode: Mode::Read, ..*occurrence });
                // It is not certain to be the `arguments` object.
                mode = if mode == Mode::Inspect { Mode::Read } else { mode };
            }
        }
        let Some(id) = id else { return };
        let checked = self.may_be_uninitialized(id, occurrence.scope, occurrence.offset);
        let Scopes { scopes, variables, .. } = self;
        let variable = &mut variables[id];
        let captured = scopes[occurrence.scope].function != scopes[variable.scope].function;
        let scope = &mut scopes[variable.scope];
        variable.used = true;
        variable.checked |= checked;
        if let Mode::Write { in_loop } = mode {
            variable.writes.push(occurrence.offset);
            variable.repeatedly_written |= in_loop || captured;
        }
        if variable.name == ARGUMENTS {
            scope.facts.arguments_escape |= captured || mode != Mode::Inspect;
            scope.facts.arguments_change |= !matches!(mode, Mode::Inspect | Mode::Copy);
        }
        if captured {
            self.move_to_heap(id);
        }
    }

    /// Sloppy parameters alias `arguments`, which shows only if one side is written.
    fn alias_parameters(&mut self, scope: ScopeId) {
        let Scopes { scopes, variables, .. } = self;
        let scope = &mut scopes[scope];
        let (Some(parameters), Some(arguments)) = (&scope.facts.simple_parameters, scope.names.get(ARGUMENTS)) else {
            return;
        };
        let written = scope.facts.arguments_change || parameters.iter().any(|&id| !variables[id].writes.is_empty());
        if written && !scope.strict && scope.facts.kind != FunctionKind::Arrow && !parameters.contains(arguments) {
            scope.facts.arguments_escape |= !parameters.is_empty();
            parameters.iter().zip(0..).for_each(|(&id, index)| variables[id].alias = Some(index));
        }
    }
}
