use std::fs;

use shoreline_corpus::{Language, Shape};
use wasmi::{Engine, Linker, Module, Store};

use crate::{Project, names};

#[test]
fn every_kernel_is_a_valid_module_at_both_levels() {
    let project = Project::with(&[]);
    let programs = project.entry("builtin = 'kernels'").unwrap();
    assert_eq!(programs.len(), 2 * fs::read_dir("kernels").unwrap().filter(is_c_source).count());
    for pair in programs.chunks(2) {
        assert_eq!(pair[0].code_base, pair[1].code_base);
        assert_eq!([pair[0].level.as_deref(), pair[1].level.as_deref()], [Some("O0"), Some("O2")]);
    }
    for program in programs {
        assert_eq!(program.folder, None);
        Module::validate(&Engine::default(), &fs::read(&program.files[0]).unwrap()).unwrap();
    }
}

fn is_c_source(entry: &std::io::Result<fs::DirEntry>) -> bool {
    entry.as_ref().unwrap().path().extension().is_some_and(|extension| extension == "c")
}

#[test]
fn a_vectorised_kernel_is_another_build_of_its_code_base() {
    let project = Project::with(&[]);
    let (plain, vectorised) =
        (project.entry("builtin = 'kernels'").unwrap(), project.entry("builtin = 'kernels-simd'").unwrap());
    assert_eq!(vectorised.len(), fs::read_dir("programs/kernels-simd").unwrap().count());
    for program in vectorised {
        assert!(plain.iter().any(|other| other.code_base == program.code_base), "{}", program.name);
    }
}

#[test]
fn scripts_are_javascript() {
    let programs = Project::with(&[]).entry("builtin = 'scripts'\niterations = 3").unwrap();
    assert!(names(&programs).contains(&"treap"));
    assert!(programs.iter().all(|program| program.language == Language::JavaScript && program.iterations == Some(3)));
}

#[test]
fn filters_choose_by_name() {
    let programs = Project::with(&[]).entry("builtin = 'kernels'\nonly = ['s*-O2']\nskip = ['sha*']").unwrap();
    assert_eq!(names(&programs), ["shortest-paths-O2", "sort-O2"]);
}

#[test]
fn fetched_corpora_are_named_without_fetching() {
    for (builtin, program) in [
        ("real", "sqlite-O2"),
        ("real-compile-only", "resvg"),
        ("octane", "splay"),
        ("libraries", "acorn"),
        ("real-simd", "rapier"),
        ("large", "yosys"),
        ("kotlin", "kotlin-ledger"),
        ("dart", "dart-format-O2"),
    ] {
        let project = Project::with(&[]);
        let error = project.entry(&format!("builtin = '{builtin}'\nonly = ['absent']")).unwrap_err();
        assert!(error.to_string().contains(program), "{error}");
        assert!(!project.path().join("cache/packages").exists());
    }
}

#[test]
fn shapes_grow_in_proportion_and_depend_on_their_argument() {
    for shape in Shape::ALL {
        let growth = shape.module(2000).len() as f64 / shape.module(200).len() as f64;
        assert!((8.0..12.0).contains(&growth), "{shape:?} grew {growth} times");
        // The differential tests run on Node what wasmi cannot.
        for size in [1, 2, 200].into_iter().filter(|_| shape.is_basic()) {
            let mut store = Store::new(&Engine::default(), ());
            let module = Module::new(store.engine(), shape.module(size)).unwrap();
            let instance = Linker::new(store.engine()).instantiate_and_start(&mut store, &module).unwrap();
            let run = instance.get_typed_func::<i32, i32>(&store, "run").unwrap();
            assert_ne!(run.call(&mut store, 4).unwrap(), run.call(&mut store, 12_345).unwrap(), "{shape:?}");
        }
    }
    assert_eq!(Project::with(&[]).entry("builtin = 'shapes'").unwrap().len(), 2 * Shape::ALL.len());
}
