//! Running linked modules. This is the standard's algorithm, step for step.
//!
//! A depth-first search runs each module after its dependencies, and finds the cycles as Tarjan's algorithm does: all of
//! one cycle end together. A module *waits* if it has a top-level `await` or depends on one that waits. Those that
//! become ready at once run in the order in which they began to wait.

use shoreline_frontend_js::modules::DEFAULT;

use super::loading::ModuleId;
use crate::call_stack::Site;
use crate::error::ErrorType;
use crate::heap::{Gc, Tracer};
use crate::jobs::{Outcome, Promise};
use crate::{JsResult, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Unlinked,
    Linked,
    Evaluating,
    Waiting,
    Evaluated,
}

/// What a module has thrown, and where.
type Failure = (Value, Option<Site>);

pub(super) struct Progress {
    pub(super) status: Status,
    failure: Option<Failure>,
    /// The lowest position on the search's stack that it reaches.
    ancestor: usize,
    /// The module of its cycle that was entered first.
    root: ModuleId,
    /// While it waits: how many had begun to before it.
    wait: Option<u32>,
    /// How many of its dependencies it waits for.
    awaited: usize,
    waiters: Vec<ModuleId>,
    promise: Option<Gc<Promise>>,
}

impl Progress {
    pub(super) fn new(root: ModuleId, status: Status) -> Self {
        Self { status, failure: None, ancestor: 0, root, wait: None, awaited: 0, waiters: Vec::new(), promise: None }
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.failure.map(|(exception, _)| exception).into_iter().chain(self.promise.map(Gc::value)));
    }
}

impl Vm {
    fn progress(&mut self, id: ModuleId) -> &mut Progress {
        &mut self.module(id).progress
    }

    fn has_await(&mut self, id: ModuleId) -> bool {
        self.module(id).source().is_some_and(|source| source.template.coroutine.is_some())
    }

    /// Starts a linked module, unless it has been started, and gives the promise of its end.
    pub(super) fn evaluate_module(&mut self, id: ModuleId) -> JsResult<Gc<Promise>> {
        let id: ModuleId = self.progress(id).root;
        if let Some(promise) = self.progress(id).promise {
            return Ok(promise);
        }
        let promise = self.new_promise();
        promise.mark_handled();
        self.progress(id).promise = Some(promise);
        let mut stack: Vec<ModuleId> = Vec::new();
        if let Err(thrown) = self.visit_module(id, &mut stack) {
            let exception: Value = self.catch(thrown)?;
            let failure: Failure = (exception, self.origin_of(exception));
            for member in stack {
                let progress = self.progress(member);
                (progress.status, progress.failure) = (Status::Evaluated, Some(failure));
            }
            self.reject_promise(promise, exception);
        } else if self.progress(id).wait.is_none() {
            self.resolve_promise(promise, Value::UNDEFINED)?;
        }
        Ok(promise)
    }

    fn rethrow_failure(&mut self, id: ModuleId) -> JsResult<()> {
        self.progress(id).failure.map_or(Ok(()), |(exception, origin)| Err(self.throw_from(exception, origin)))
    }

    /// `InnerModuleEvaluation`.
    fn visit_module(&mut self, id: ModuleId, stack: &mut Vec<ModuleId>) -> JsResult<()> {
        if self.progress(id).status != Status::Linked {
            return self.rethrow_failure(id);
        }
        self.check_stack()?;
        let position: usize = stack.len();
        self.progress(id).status = Status::Evaluating;
        self.progress(id).ancestor = position;
        stack.push(id);
        for mut dependency in self.module(id).dependencies.clone() {
            self.visit_module(dependency, stack)?;
            let Progress { status, ancestor, root, .. } = *self.progress(dependency);
            if status == Status::Evaluating {
                self.progress(id).ancestor = self.progress(id).ancestor.min(ancestor);
            } else {
                dependency = root;
                self.rethrow_failure(root)?;
            }
            if self.progress(dependency).wait.is_some() {
                self.progress(id).awaited += 1;
                self.progress(dependency).waiters.push(id);
            }
        }
        if self.progress(id).awaited > 0 || self.has_await(id) {
            self.realm.modules.waits += 1;
            self.progress(id).wait = Some(self.realm.modules.waits);
        }
        if self.progress(id).awaited == 0 {
            self.execute_module(id)?;
        }
        if self.progress(id).ancestor == position {
            for member in stack.drain(position..) {
                let progress = self.progress(member);
                progress.status = if progress.wait.is_some() { Status::Waiting } else { Status::Evaluated };
                progress.root = id;
            }
        }
        Ok(())
    }

    /// Runs a module's own top level, or starts it if it has an `await`.
    fn execute_module(&mut self, id: ModuleId) -> JsResult<()> {
        let Some(code) = self.module(id).code else { return self.run_foreign(id) };
        let function = self.new_closure(code, Value::UNDEFINED);
        if let Some(promise) = self.call(function.into(), Value::UNDEFINED, &[])?.downcast::<Promise>() {
            self.when_settled(promise, module_ended, id.into());
        }
        Ok(())
    }

    fn finish_waiting(&mut self, id: ModuleId) -> JsResult<()> {
        let progress = self.progress(id);
        (progress.status, progress.wait) = (Status::Evaluated, None);
        progress.promise.map_or(Ok(()), |promise| self.resolve_promise(promise, Value::UNDEFINED))
    }

    /// `AsyncModuleExecutionFulfilled`.
    fn module_succeeded(&mut self, id: ModuleId) -> JsResult<()> {
        self.finish_waiting(id)?;
        let (mut ready, mut ended) = (Vec::new(), vec![id]);
        while let Some(id) = ended.pop() {
            for waiter in self.progress(id).waiters.clone() {
                let root: ModuleId = self.progress(waiter).root;
                if self.progress(root).failure.is_none() && self.progress(waiter).failure.is_none() {
                    self.progress(waiter).awaited -= 1;
                    if self.progress(waiter).awaited == 0 {
                        ready.push(waiter);
                        ended.extend((!self.has_await(waiter)).then_some(waiter));
                    }
                }
            }
        }
        ready.sort_by_key(|&id| self.realm.modules.imported[id].progress.wait);
        for id in ready {
            if self.progress(id).status == Status::Evaluated {
                continue;
            }
            match self.execute_module(id) {
                Ok(()) if self.has_await(id) => {}
                Ok(()) => self.finish_waiting(id)?,
                Err(thrown) => self.catch(thrown).map(|exception| self.module_failed(id, exception))?,
            }
        }
        Ok(())
    }

    /// `AsyncModuleExecutionRejected`.
    fn module_failed(&mut self, id: ModuleId, exception: Value) {
        let (failure, mut pending) = ((exception, self.origin_of(exception)), vec![id]);
        while let Some(id) = pending.pop() {
            let progress = self.progress(id);
            if progress.status != Status::Evaluated {
                (progress.status, progress.failure, progress.wait) = (Status::Evaluated, Some(failure), None);
                pending.extend(progress.waiters.iter().rev());
                progress.promise.into_iter().for_each(|promise| self.reject_promise(promise, exception));
            }
        }
    }

    /// What `require` gives for an ECMAScript module, which must be able to run to its end at once.
    pub(super) fn require_module(&mut self, id: ModuleId) -> JsResult {
        self.prepare_module(id)?;
        let mut graph: indexmap::IndexSet<ModuleId> = [id].into();
        let mut position: usize = 0;
        while let Some(&member) = graph.get_index(position) {
            position += 1;
            let status: Status = self.progress(member).status;
            let (code, problem): (&str, &str) = match status {
                Status::Evaluated => continue,
                Status::Evaluating => ("ERR_REQUIRE_CYCLE_MODULE", "in a cycle"),
                _ if self.has_await(member) => {
                    ("ERR_REQUIRE_ASYNC_MODULE", "with top-level await. Use import() instead")
                }
                _ => {
                    graph.extend(&self.module(member).dependencies);
                    continue;
                }
            };
            let message = format!("Cannot require() ES Module {} {problem}.", self.module(member).location);
            return Err(self.coded_error(ErrorType::Plain, code, &message));
        }
        let promise = self.evaluate_module(id)?;
        if promise.outcome().is_some() {
            self.unwrap_settled(promise.into())?;
        }
        let mut exports = self.namespace_entries(id)?;
        let find = |wanted: &str| exports.iter().find(|(name, _)| name == wanted).map(|&(_, cell)| cell);
        match (find("module.exports"), find(DEFAULT), find("__esModule")) {
            (Some(whole), _, _) => self.get_global(whole, false),
            // Code that was compiled from `import` looks for this mark before it takes `default`.
            (None, Some(_), None) => {
                let mark = self.module_variable("__esModule", shoreline_frontend_js::bytecode::GlobalKind::Const);
                self.initialize_global(mark, Value::TRUE);
                exports.push(("__esModule".into(), mark));
                self.new_namespace(exports)
            }
            _ => self.namespace_cell(id).map(|cell| cell.value.get()),
        }
    }
}

fn module_ended(vm: &mut Vm, id: Value, outcome: Outcome) -> JsResult<()> {
    let id = id.as_int().expect("it is a position") as ModuleId;
    match outcome {
        _ if vm.progress(id).status == Status::Evaluated => {}
        Ok(_) => vm.module_succeeded(id)?,
        Err(exception) => vm.module_failed(id, exception),
    }
    Ok(())
}
