//! The generator gives work to the optimisations that make the reach of the two IRs equal.

use shoreline::Module;
use shoreline_differential::{Family, Setting};

fn final_operations(module: &Module) -> u64 {
    let counters = module.statistics().phases.iter().flat_map(|row| &row.counters);
    counters.filter(|(name, _)| *name == "final_operations").map(|(_, count)| count).sum()
}

fn compile(setting: &str, module: &[u8]) -> Module {
    setting.parse::<Setting>().unwrap().compile(module, None).unwrap()
}

#[test]
fn generated_modules_have_fewer_operations_with_each() {
    for (ir, switch) in
        [("son", "path_store_elimination"), ("cfg", "path_store_elimination"), ("cfg", "idle_phi_elimination")]
    {
        let gains = |seed: u64| {
            let module = Family::Structured.module(seed).unwrap();
            final_operations(&compile(ir, &module))
                < final_operations(&compile(&format!("{ir},{switch}=false"), &module))
        };
        assert!((0..80).any(gains), "{switch} on {ir}");
    }
}

/// A store, a comparison, a branch, a load, a sum, a phi and a return. The sea also has fences, and each IR its own jumps.
#[test]
fn final_operations_are_those_that_become_code() {
    let module = "(type $cell (struct (field (mut i32)))) (memory 1)
        (func (param $cell (ref $cell)) (param $n i32) (result i32)
          (struct.set $cell 0 (local.get $cell) (i32.const 1))
          (if (result i32) (i32.lt_s (local.get $n) (i32.const 5))
            (then (i32.add (i32.load (local.get $n)) (i32.const 2))) (else (i32.const 3))))";
    for ir in ["son", "cfg"] {
        assert_eq!(final_operations(&compile(ir, module.as_bytes())), 7, "{ir}");
    }
}
