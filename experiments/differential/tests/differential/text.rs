//! The text of both IRs: what is dumped reads back the same, and no text breaks the reader or the passes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::{fs, io, panic};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shoreline::extend::ir::{Opcode, Phase, text};
use shoreline::extend::{cfg, sea};
use shoreline::js::{Realm, ScriptOptions};
use shoreline::{DumpFormat, Engine, Error, Pipeline};
use shoreline_differential::{Family, Setting, js};

/// The text of each function after each phase.
fn phases(dump: &str) -> Vec<String> {
    let bodies = dump.split("\n\n").filter_map(|section| Some(section.split_once('\n')?.1));
    bodies.filter(|body| body.starts_with("function (")).map(|body| format!("{body}\n")).collect()
}

fn dump_module(family: Family, seed: u64, engine: &Engine) -> Vec<String> {
    phases(&engine.dump(&family.module(seed).unwrap(), None, DumpFormat::Text).unwrap())
}

fn dump_script(source: &str, engine: &Engine) -> Vec<String> {
    let mut realm = Realm::new(engine, ScriptOptions::new().stdout(io::sink()).tier_up_after(10).record(true)).unwrap();
    realm.evaluate(include_str!("../../../../engine/tests/optimisations/prelude.js"), "prelude.js").unwrap();
    realm.evaluate(source, "program.js").unwrap();
    phases(&engine.dump_recording(&realm.recording(), None, DumpFormat::Text).unwrap())
}

fn is_sea(text: &str) -> bool {
    text.contains(" control ")
}

/// Into the IR and out again, with no pass between.
fn reprint(source: &str) -> Result<String, text::Error> {
    text::transform(source, |function| match is_sea(source) {
        true => Ok(sea::read(function)?.to_string()),
        false => Ok(cfg::read(function)?.snapshot(Phase::Build, false).text),
    })
}

/// Words, and the single characters between them.
fn tokens(line: &str) -> Vec<&str> {
    let is_gap = |character: char| " ,.[]():".contains(character);
    let pieces = line.split_inclusive(is_gap).map(|piece| piece.split_at(piece.trim_end_matches(is_gap).len()));
    pieces.flat_map(<[&str; 2]>::from).filter(|token| !token.is_empty()).collect()
}

/// Without what reading may change: the numbers of values, and where the leaves stand, of which the unused go.
fn canonical(text: &str) -> Vec<String> {
    // The type `v128` is not the value of that name.
    let (header, body) = text.split_once('\n').unwrap();
    let text: String = header.replace("v128", "vector") + "\n" + &body.replace(".v128", ".vector");
    let name = |line: &str| line.trim().split_once(" = ").map(|(name, _)| name.to_string());
    let used: HashSet<&str> = text.lines().flat_map(|line| tokens(line.rsplit(" = ").next().unwrap())).collect();
    let is_leaf = |line: &str| ["= Const.", "= Param.", "= Context."].iter().any(|leaf| line.contains(leaf));
    let mut lines: Vec<&str> = text.lines().map(|line| line.split(", under").next().unwrap()).collect();
    lines.retain(|line| !is_leaf(line) || used.contains(&*name(line).unwrap()));
    lines.sort_by_key(|line| !is_leaf(line));
    let numbers: HashMap<String, usize> = lines.iter().filter_map(|line| name(line)).zip(0..).collect();
    let rename = |token: &str| numbers.get(token).map_or(token.into(), |number| format!("%{number}"));
    lines.into_iter().map(|line| tokens(line).into_iter().map(rename).collect()).collect()
}

/// Reads back some of the texts that `dump` gives under each setting, among which the `expected` words must all occur.
fn assert_round_trips(dump: impl Fn(u64, &Engine) -> Vec<String>, count: u64, expected: &str) {
    let mut seen: HashSet<String> = HashSet::new();
    for seed in 0..count {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let named: Setting = Pipeline::names()[seed as usize % Pipeline::names().len()].parse().unwrap();
        for setting in [named, Setting::pair(seed)[seed as usize % 2].clone()] {
            for text in dump(seed, &setting.engine(None).unwrap()).sample(&mut random, 8) {
                let again = reprint(text).unwrap_or_else(|error| panic!("seed {seed}, {setting}: {error}\n{text}"));
                assert!(canonical(text) == canonical(&again), "seed {seed}, {setting}:\n{text}\nbecame\n{again}");
                seen.extend(text.lines().flat_map(tokens).map(String::from));
            }
        }
    }
    let missing: Vec<&str> = expected.split(' ').filter(|&word| !seen.contains(word)).collect();
    assert!(missing.is_empty(), "no text has {missing:?}");
}

#[test]
fn every_phase_of_a_module_reads_back() {
    let family = |seed: u64| if seed % 4 == 3 { Family::Smith } else { Family::Structured };
    let expected = "Loop MemoryPhi Cast Switch table chained dead loop Load Call f32";
    assert_round_trips(|seed, engine| dump_module(family(seed), seed, engine), 27, expected);
}

#[test]
fn every_phase_of_a_module_with_objects_vectors_and_handlers_reads_back() {
    let family = |seed: u64| if seed % 4 == 3 { Family::Legacy } else { Family::Structured3 };
    let expected = "IsType contract Tested Allocate LoadLength VShuffle Catch Throw ref v128";
    assert_round_trips(|seed, engine| dump_module(family(seed), seed, engine), 12, expected);
}

#[test]
fn every_phase_of_a_script_reads_back() {
    let scripts: Vec<String> = cases("js");
    let expected = "JsBinary FrameState VirtualObject Allocate Throwing reason script";
    assert_round_trips(|seed, engine| dump_script(&scripts[seed as usize % scripts.len()], engine), 18, expected);
}

#[test]
#[ignore = "takes a minute"]
fn every_phase_of_a_generated_script_reads_back() {
    assert_round_trips(|seed, engine| dump_script(&js::program(seed), engine), 2, "FrameState");
}

/// Those of the optimisations' cases whose files have this extension.
fn cases(extension: &str) -> Vec<String> {
    let files = fs::read_dir("../../engine/tests/optimisations/cases").unwrap().map(|entry| entry.unwrap().path());
    let paths: BTreeSet<PathBuf> = files.filter(|path| path.extension().unwrap() == extension).collect();
    paths.into_iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// Short functions: written by hand, and dumped from scripts and modules.
fn samples() -> Vec<String> {
    let mut samples: Vec<String> = Vec::new();
    for case in cases("ir") {
        samples.extend(case.split("\n== ").skip(1).map(|part| format!("== {part}")));
    }
    let scripts: Vec<String> = cases("js");
    for (name, seed) in ["son", "son-turbofan", "cfg", "cfg-noopt"].into_iter().zip(0..) {
        let engine: Engine = name.parse::<Setting>().unwrap().engine(None).unwrap();
        samples.extend(scripts.iter().flat_map(|script| dump_script(script, &engine).into_iter().take(2)));
        samples.extend(dump_module(Family::Structured, seed, &engine).into_iter().step_by(3));
    }
    samples.retain(|sample| sample.lines().count() < 150);
    samples
}

const NUMBERS: &[&str] =
    &["0", "1", "2", "16", "-1", "64", "4080", "2147483647", "4294967295", "18446744073709551615", "1e999"];
const WORDS: &[&str] = &[
    "i32", "i64", "f64", "tagged", "void", "v128", "U8", "S32", "U64", "dead", "start", "memory", "control", "->", "=",
    "é", "\0", "",
];

/// Mostly keeps the text well formed, so that the checks behind the syntax and the passes are reached.
fn mutate(random: &mut ChaCha8Rng, text: &str) -> String {
    let mut lines: Vec<Vec<&str>> = text.lines().map(tokens).filter(|line| !line.is_empty()).collect();
    let [here, there] = [(); 2].map(|()| random.random_range(0..lines.len()));
    let is_definition = |line: &&Vec<&str>| line.contains(&"=") || line.get(1) == Some(&":");
    let names: Vec<&str> = lines
        .iter()
        .filter(is_definition)
        .filter_map(|line| line.iter().copied().find(|&token| token != " "))
        .collect();
    let opcodes: Vec<&str> = Opcode::ALL.iter().map(|opcode| opcode.name()).collect();
    let line: Vec<&str> = lines[here].clone();
    let mut replace = |random: &mut ChaCha8Rng, is_old: &dyn Fn(usize) -> bool, new: &[&'static str]| {
        let places: Vec<usize> = (0..line.len()).filter(|&place| is_old(place)).collect();
        places.choose(random).into_iter().for_each(|&place| lines[here][place] = new.choose(random).unwrap());
    };
    match random.random_range(0..16) {
        0 | 1 => {
            replace(random, &|place| line[place].trim_start_matches(['+', '-']).starts_with(char::is_numeric), NUMBERS)
        }
        2 | 3 => replace(random, &|place| opcodes.contains(&line[place]), &opcodes),
        4 => replace(random, &|_| true, WORDS),
        5 => replace(random, &|place| names.contains(&line[place]), &["dead", "start", "0", "1"]),
        6 => drop(lines.remove(here)),
        7 => lines.insert(there, line),
        8 | 9 => lines.swap(here, there),
        _ => {
            let uses: Vec<usize> = (3..line.len()).filter(|&place| names.contains(&line[place])).collect();
            uses.choose(random).into_iter().for_each(|&place| lines[here][place] = names.choose(random).unwrap());
        }
    }
    lines.into_iter().map(|line| line.concat() + "\n").collect()
}

#[test]
fn a_mutated_text_is_refused_with_its_line_or_is_optimised_to_a_sound_one() {
    let samples: Vec<String> = samples();
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..100 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let engines = Setting::pair(seed).map(|setting| setting.engine(None).unwrap());
        let mut text: String = samples.choose(&mut random).unwrap().clone();
        let engine: &Engine = &engines[usize::from(!is_sea(&text))];
        if engine.pipeline().plan().is_err() {
            continue;
        }
        for _ in 0..40 {
            let mutant: String = mutate(&mut random, &text);
            let context = || format!("seed {seed}, {}:\n{mutant}", engine.pipeline());
            let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| engine.optimise_text(&mutant)));
            match outcome.unwrap_or_else(|_| panic!("{}", context())) {
                Ok(output) => {
                    reprint(&output).unwrap_or_else(|error| panic!("{error} in\n{output}\nfrom {}", context()));
                    accepted += usize::from(mutant != text);
                    text = mutant;
                }
                Err(Error::Ir { line, message }) => {
                    assert!((1..=mutant.lines().count()).contains(&line) && !message.contains('\n'), "{}", context());
                    refused += 1;
                }
                Err(error) => panic!("{error} from {}", context()),
            }
        }
    }
    assert!(accepted > 300 && refused > 1000, "{accepted} accepted, and {refused} refused");
}
