//! Ten times the input may cost at most fifteen times as much. Work is counted, not timed.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use shoreline::{Engine, Options, Pipeline};
use shoreline_corpus::Shape;

const SMALL: u32 = 300;

/// Counts the bytes that each thread asks for.
struct Counting;

thread_local! {
    pub static REQUESTED: Cell<u64> = const { Cell::new(0) };
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        REQUESTED.set(REQUESTED.get() + layout.size() as u64);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Nodes and edges visited, working set, and bytes allocated.
fn cost(pipeline: &str, module: &[u8]) -> [u64; 3] {
    let engine = Engine::new(Pipeline::named(pipeline).unwrap(), Options::new().threads(1).counters(true)).unwrap();
    let before = REQUESTED.get();
    let module = engine.compile(module).unwrap();
    let counters = || module.statistics().phases.iter().flat_map(|phase| &phase.counters);
    let total = |names: &[&str]| counters().filter(|(name, _)| names.contains(name)).map(|(_, count)| count).sum();
    [total(&["visits", "effect_edges"]), total(&["working_set"]), REQUESTED.get() - before]
}

/// Functions with `size` calls that may throw.
fn handler_shapes(size: u32) -> [(&'static str, Vec<u8>); 2] {
    let repeat = |text: &str| text.repeat(size as usize);
    let step = "(local.set 0 (call 0 (local.get 0))) (global.set 0 (local.get 0)) ";
    let module = |body: String| {
        let start = r#"(import "m" "f" (func (param i32) (result i32))) (global (mut i32) (i32.const 0))"#;
        format!("{start} (func (param i32) (result i32) {body} local.get 0)").into_bytes()
    };
    [
        ("one handler", module(format!("try {} catch_all {step} end", repeat(step)))),
        (
            "nested handlers",
            module(repeat(&format!("try {step}")) + &repeat(&format!("catch_all {step} rethrow 0 end "))),
        ),
    ]
}

/// Functions with `size` calls whose targets optimisation reveals.
fn dispatch_shapes(size: u32) -> [(&'static str, Vec<u8>); 3] {
    let call = "(call_ref $m (local.get 0) (struct.get $o 0 (local.get 0)))";
    let module = |method: &str, step: String| {
        format!(
            "(rec (type $m (func (param (ref $o)) (result (ref $o)))) (type $o (struct (field (ref $m)) (field (mut i32)))))
             (elem declare func $m) (func $m (type $m) {method})
             (func (param (ref $o)) (result (ref $o)) (local.set 0 (struct.new $o (ref.func $m) (i32.const 0))) {} local.get 0)",
            step.repeat(size as usize)
        )
        .into_bytes()
    };
    let next = "(struct.new $o (ref.func $m) (i32.add (struct.get $o 1 (local.get 0)) (i32.const 1)))";
    [
        ("a chain of methods", module(next, format!("(local.set 0 {call})"))),
        ("a method that calls itself", module(&format!("(drop {call}) {call}"), format!("(drop {call})"))),
        (
            "methods in loops",
            module(next, format!("(loop (try_table (catch_all 0) (br_if 1 (struct.get $o 1 {call}))))")),
        ),
    ]
}

fn grows_linearly(pipeline: &'static str) {
    // Vectors double, so what is allocated may be up to twice what is used.
    const ALLOWED: [u64; 3] = [15, 15, 20];
    let check = move || {
        let modules = |size: u32| {
            let shapes = Shape::ALL.map(|shape| (shape.name(), shape.module(size)));
            shapes.into_iter().chain(handler_shapes(size)).chain(dispatch_shapes(size))
        };
        for ((name, small), (_, large)) in modules(SMALL).zip(modules(10 * SMALL)) {
            let (small, large) = (cost(pipeline, &small), cost(pipeline, &large));
            assert!((0..3).all(|i| large[i] <= ALLOWED[i] * small[i]), "{name}: {small:?} grows to {large:?}");
        }
    };
    // A pass that recursed on the depth of its input would overflow this stack.
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn the_sea_grows_linearly() {
    grows_linearly("son");
}

#[test]
fn the_cfg_grows_linearly() {
    grows_linearly("cfg");
}
