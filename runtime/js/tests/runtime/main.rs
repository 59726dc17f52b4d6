mod errors;
mod growth;
mod heap;
mod jobs;
mod library;
mod modules;
mod scripts;

use std::cell::RefCell;
use std::io::Write;
use std::rc::Rc;

use shoreline_runtime_js::{Error, Options, Role, Vm};

#[derive(Clone, Default)]
struct Captured(Rc<RefCell<Vec<u8>>>);

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Runs `action` on a new machine, and returns its result and what the program printed.
fn with_machine<T: Send>(stress: bool, action: impl FnOnce(&mut Vm) -> T + Send) -> (T, String) {
    let run = move || {
        let output = Captured::default();
        let stdout = Box::new(output.clone());
        let mut vm = Vm::new(Options { stdout, collect_at_every_allocation: stress, ..Options::default() }).unwrap();
        (action(&mut vm), String::from_utf8(output.0.take()).unwrap())
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, run).unwrap().join().unwrap()
    })
}

/// What `source` prints.
fn output_of(source: &str) -> String {
    with_machine(false, |vm| vm.run_file(source, "test.js", Role::Script).unwrap()).1
}

/// How `source` fails, and what it printed first.
fn failure_of(source: &str) -> (Error, String) {
    with_machine(false, |vm| vm.run_file(source, "test.js", Role::Script).unwrap_err())
}
