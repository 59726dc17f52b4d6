//! The engine, through its public interface.

mod compiling;
mod dumps;
mod embedding;
mod errors;
mod exceptions;
mod executed;
mod gc;
mod inspect;
mod javascript;
mod manual;
mod node;
mod passes;
mod profile;
mod range_checks;
mod scripts;
mod text;
mod turbolizer;
mod v8;
mod wasi;

use shoreline::{Engine, Instance, Options, Pipeline, Store};

/// An engine with every check on.
fn engine(pipeline: &str) -> Engine {
    Engine::new(Pipeline::named(pipeline).unwrap(), Options::new().threads(1).verify(true)).unwrap()
}

fn instantiate(store: &mut Store, text: &str) -> Instance {
    store.instantiate(&engine("son").compile(text.as_bytes()).unwrap()).unwrap()
}
