//! Compiles one module through both IRs, gives it a host function, runs it, and compares what the compilers did.

use shoreline::{Engine, Error, FuncType, HostFunction, Options, Pipeline, Store, Value, ValueType};

const MODULE: &str = r#"(module
  (import "host" "report" (func $report (param i32)))
  (func (export "divide") (param i32 i32) (result i32)
    (call $report (local.get 0))
    (i32.div_s (local.get 0) (local.get 1))))"#;

fn main() -> Result<(), Error> {
    for name in ["son", "cfg"] {
        let mut pipeline = Pipeline::named(name)?;
        pipeline.set("unroll", "false")?;
        let engine = Engine::new(pipeline, Options::new().threads(1).counters(true))?;
        let module = engine.compile(MODULE.as_bytes())?;

        let statistics = module.statistics();
        println!("{}: {} bytes of code", engine.pipeline(), statistics.code_bytes);
        for row in statistics.phases.iter().filter(|row| !row.counters.is_empty()) {
            println!("  {}: {:?}", row.phase, row.counters);
        }

        let mut store = Store::new();
        store.define(HostFunction::new(
            "host",
            "report",
            FuncType::new(&[ValueType::I32], &[]),
            |_memory, arguments| {
                println!("  dividing {}", arguments[0]);
                Ok(Vec::new())
            },
        ));
        let instance = store.instantiate(&module)?;
        for divisor in [6, 0] {
            match store.invoke(instance, "divide", &[Value::I32(42), Value::I32(divisor)]) {
                Ok(results) => println!("  result: {}", results[0]),
                Err(Error::Trap(trap)) => println!("  trap: {trap}"),
                Err(other) => return Err(other),
            }
        }
    }
    Ok(())
}
