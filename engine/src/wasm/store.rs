//! Linking and running modules.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shoreline_runtime_wasm as runtime;

use crate::executed::Counts;
use crate::{Error, FuncType, HostFunction, Instance, Module, Trap, Value, Wasi};

/// Instances that may import from each other. Dropping the store frees them all.
///
/// Code runs on the calling thread and its stack. Methods that take an [`Instance`] panic if it is another store's.
pub struct Store {
    runtime: runtime::Store,
    stopwatch: Rc<RefCell<Stopwatch>>,
    /// What the code of its instances adds to.
    counts: Vec<Arc<Counts>>,
}

/// A call of `bench.start` or `bench.end`, with which a benchmark marks the part worth measuring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BenchEvent {
    Start,
    End,
}

#[derive(Default)]
struct Stopwatch {
    started: Option<Instant>,
    total: Option<Duration>,
    hook: Option<Box<dyn Fn(BenchEvent)>>,
}

impl Stopwatch {
    /// The hook runs off the clock.
    fn mark(&mut self, event: BenchEvent) {
        if let (BenchEvent::End, Some(started)) = (event, self.started.take()) {
            *self.total.get_or_insert_default() += started.elapsed();
        }
        self.hook.iter().for_each(|hook| hook(event));
        self.started = (event == BenchEvent::Start).then(Instant::now);
    }
}

impl Default for Store {
    fn default() -> Store {
        Store::new()
    }
}

impl Store {
    /// A store in which only `bench.start` and `bench.end` can be imported.
    pub fn new() -> Store {
        let mut store = Store { runtime: runtime::Store::default(), stopwatch: Rc::default(), counts: Vec::new() };
        for (name, event) in [("start", BenchEvent::Start), ("end", BenchEvent::End)] {
            let stopwatch = Rc::clone(&store.stopwatch);
            store.define(HostFunction::new("bench", name, FuncType::new(&[], &[]), move |_, _| {
                stopwatch.borrow_mut().mark(event);
                Ok(Vec::new())
            }));
        }
        store
    }

    /// Makes a function importable under its module and name, in place of anything that had them.
    pub fn define(&mut self, function: HostFunction) {
        self.runtime.define(function);
    }

    /// Makes WASI preview 1 importable. It fails if a granted folder cannot be opened.
    pub fn define_wasi(&mut self, wasi: Wasi) -> Result<(), Error> {
        wasi.into_functions()?.into_iter().for_each(|function| self.define(function));
        Ok(())
    }

    /// Makes the exports of `instance`, and nothing else, importable from `module`.
    pub fn register(&mut self, module: &str, instance: Instance) {
        self.runtime.register(module, instance);
    }

    /// Calls `hook` at each `bench.start` and `bench.end`.
    pub fn on_bench(&mut self, hook: impl Fn(BenchEvent) + 'static) {
        self.stopwatch.borrow_mut().hook = Some(Box::new(hook));
    }

    /// The time between `bench.start` and `bench.end`, summed over their calls. `None` until a pair has been called.
    pub fn bench_time(&self) -> Option<Duration> {
        self.stopwatch.borrow().total
    }

    /// Caps each memory that is created from now on: past this size, `memory.grow` fails. It also caps the heap: a
    /// collection that leaves more alive is a trap.
    pub fn limit_memory(&mut self, bytes: u64) {
        self.runtime.limit_memory(bytes);
    }

    /// How often garbage has been collected.
    pub fn collections(&self) -> u64 {
        self.runtime.collections()
    }

    /// Stops keeping alive the [`crate::Object`] in `value`, if there is one, however often it was given out.
    pub fn release(&mut self, value: Value) {
        self.runtime.release(value);
    }

    /// Links the module, fills its tables and memory, and runs its start function.
    pub fn instantiate(&mut self, module: &Module) -> Result<Instance, Error> {
        self.counts.extend(module.counts.clone());
        Ok(self.runtime.instantiate(&module.executable)?)
    }

    /// Calls an exported function. After a trap the instance stays usable, with every effect before the trap in place.
    pub fn invoke(&mut self, instance: Instance, name: &str, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        Ok(self.runtime.invoke(instance, name, arguments)?)
    }

    /// Runs a WASI program, and returns its exit status.
    pub fn run(&mut self, instance: Instance) -> Result<i32, Error> {
        match self.invoke(instance, "_start", &[]) {
            Err(Error::Trap(Trap::Exit(status))) => Ok(status),
            outcome => outcome.map(|_| 0),
        }
    }

    /// The contents of an exported memory.
    pub fn memory(&self, instance: Instance, name: &str) -> Result<&[u8], Error> {
        Ok(self.runtime.memory(instance, name)?)
    }

    pub fn memory_mut(&mut self, instance: Instance, name: &str) -> Result<&mut [u8], Error> {
        Ok(self.runtime.memory_mut(instance, name)?)
    }

    /// The value of an exported global.
    pub fn global(&self, instance: Instance, name: &str) -> Result<Value, Error> {
        Ok(self.runtime.global(instance, name)?)
    }
}
