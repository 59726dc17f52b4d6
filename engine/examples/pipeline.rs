//! Defines a pipeline of its own, and shows what its switches cost in memory beside those of `son`.

use shoreline::{Engine, Error, Options, Pipeline};

const MODULE: &str = r#"(module (memory 1)
  (func (export "sum") (param $at i32) (param $end i32) (result i32) (local $sum i32)
    (loop $next
      (local.set $sum (i32.add (local.get $sum) (i32.load (local.get $at))))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $end))))
    (local.get $sum)))"#;

fn main() -> Result<(), Error> {
    let mut mine: Pipeline = Pipeline::named("son")?;
    mine.set("layout", "wide")?;
    mine.set("memory", "chain")?;

    for pipeline in [Pipeline::named("son")?, mine] {
        let engine: Engine = Engine::new(pipeline, Options::new().counters(true))?;
        let module = engine.compile(MODULE.as_bytes())?;
        println!("{}", engine.pipeline());
        for row in module.statistics().phases.iter().filter(|row| row.phase.name() == "build") {
            println!("  after building: {:?}", row.counters);
        }
    }
    Ok(())
}
