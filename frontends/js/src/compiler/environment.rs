//! What a direct `eval` sees, and where its `var`s go.
//!
//! Every variable in sight of such a call lives in a heap scope. The text is later compiled as an arrow function within
//! a copy of those scopes, so that it reaches them as any closure would. A sloppy text's own `var`s belong to its
//! caller: they are globals, or variables that the caller has anyway, or properties of the caller's [`OBJECT`].

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::*;

/// The scopes around a direct `eval`.
#[derive(Clone, Debug)]
pub struct Environment {
    pub(super) scopes: Arc<Scopes>,
    pub(super) scope: ScopeId,
}

impl PartialEq for Environment {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.scopes, &other.scopes) && self.scope == other.scope
    }
}

impl Eq for Environment {}

impl Hash for Environment {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.scopes), self.scope).hash(state);
    }
}

impl Environment {
    /// How many scopes there are. Each `eval` within another adds some.
    pub fn depth(&self) -> usize {
        self.scopes.chain(self.scope).count()
    }

    pub(super) fn is_strict(&self) -> bool {
        self.scopes.scopes[self.scope].strict
    }

    /// These scopes alone, from the outermost in, with their variables.
    pub(super) fn import(&self) -> Scopes {
        let mut new = Scopes { module: self.scopes.module.clone(), ..Scopes::default() };
        let mut moved: FxHashMap<VariableId, VariableId> = FxHashMap::default();
        let chain: Vec<ScopeId> = self.scopes.chain(self.scope).collect();
        for (id, &old_id) in chain.iter().rev().enumerate() {
            let old = &self.scopes.scopes[old_id];
            let parent: Option<ScopeId> = id.checked_sub(1);
            let function = parent.filter(|_| old.function != old_id).map_or(id, |parent| new.scopes[parent].function);
            new.scopes.push(Scope {
                slots: old.slots,
                is_global: old.is_global,
                injects: old.injects,
                ..Scope::new(old.kind, parent, function, old.strict)
            });
            for &variable in &old.variables {
                let original = &self.scopes.variables[variable];
                // The text may run at any time, so nothing is known to be initialised.
                let copy = new.declare(id, &original.name, original.kind, u32::MAX);
                new.variables[copy] = Variable { scope: id, initialized_at: u32::MAX, ..original.clone() };
                moved.insert(variable, copy);
            }
            let renumber = |variable: VariableId| moved[&variable];
            let scope = &mut new.scopes[id];
            scope.object = old.object.map(renumber);
            scope.private_names =
                old.private_names.iter().map(|(name, member)| (name.clone(), member.map(renumber))).collect();
            scope.facts = FunctionFacts {
                kind: old.facts.kind,
                home: old.facts.home.map(renumber),
                fields: old.facts.fields.map(renumber),
                has_parameter_scope: old.facts.has_parameter_scope,
                ..FunctionFacts::default()
            };
            new.has_objects |= old.object.is_some();
        }
        new
    }
}

impl Scopes {
    /// Moves all that the direct `eval`s see to the heap, where they may change it.
    pub fn expose(&mut self, sites: &[ScopeId]) {
        let mut done: FxHashSet<ScopeId> = FxHashSet::default();
        for &site in sites {
            for scope in self.chain(site).take_while(|&scope| done.insert(scope)).collect::<Vec<ScopeId>>() {
                if let Some(name) = self.scopes[scope].facts.own_name.clone()
                    && !self.scopes[scope].names.contains_key(&name)
                {
                    self.declare(scope, &name, VariableKind::OwnName, 0);
                }
                let facts = &mut self.scopes[scope].facts;
                (facts.arguments_escape, facts.arguments_change) = (true, true);
                for id in self.scopes[scope].variables.clone() {
                    let variable = &mut self.variables[id];
                    variable.used = true;
                    if !is_hidden(&variable.name) {
                        variable.writes.push(0);
                        variable.repeatedly_written = true;
                    }
                    self.move_to_heap(id);
                }
            }
        }
    }

    /// The scope that gets the `var`s of a sloppy `eval` in `scope`, unless they are global.
    pub fn injection_target(&self, scope: ScopeId) -> Option<ScopeId> {
        let holds_vars = |id: ScopeId| self.scopes[id].function == id || self.scopes[id].kind == ScopeKind::Body;
        self.chain(scope)
            .find(|&id| holds_vars(id) && !self.scopes[id].injects)
            .filter(|&id| !self.scopes[id].is_global)
    }

    /// Whether the `var` of the sloppy text whose top level is `body` would have to pass a `let` or the like.
    pub fn blocks_injection(&self, body: ScopeId, name: &str) -> bool {
        let end: Option<ScopeId> = self.injection_target(body).and_then(|target| self.scopes[target].parent);
        self.chain(body).skip(1).take_while(|&id| Some(id) != end).any(|id| {
            let among_parameters: bool = self.scopes[id].facts.has_parameter_scope;
            self.visible(id, name).is_some_and(|namesake| {
                self.blocks_var(namesake) || among_parameters && self.variables[namesake].kind != VariableKind::OwnName
            })
        })
    }

    /// Hands the `var`s and functions of the sloppy text whose top level is `body` to its caller. Gives the name of one
    /// that the caller cannot take.
    pub fn inject(&mut self, body: ScopeId) -> Result<(), String> {
        for id in self.scopes[body].variables.clone() {
            let variable = &self.variables[id];
            if !variable.is_lexical() {
                if self.blocks_injection(body, &variable.name) {
                    return Err(variable.name.clone());
                }
                self.variables[id].storage = Storage::Injected;
            }
        }
        Ok(())
    }

    /// The scopes whose objects are asked for `name` before its declaration is reached, from `scope` outwards.
    pub fn objects_before(&self, scope: ScopeId, name: &str) -> Vec<ScopeId> {
        let mut objects: Vec<ScopeId> = Vec::new();
        for id in self.chain(scope).take_while(|_| self.has_objects && !is_hidden(name)) {
            let declared: Option<VariableKind> = self.visible(id, name).map(|found| self.variables[found].kind);
            // A function's own name lies outside its `var`s.
            if self.scopes[id].object.is_some() && declared.is_none_or(|kind| kind == VariableKind::OwnName) {
                objects.push(id);
            }
            if declared.is_some() {
                break;
            }
        }
        objects
    }
}
