//! Searches, captures and replaces in generated text with the `regex` crate.
//!
//! It calls WASI by hand, so that it builds for `wasm32-unknown-unknown`, which more distributions of Rust have.

#![no_main]

use std::collections::BTreeMap;

use regex::bytes::{Regex, RegexBuilder};

#[link(wasm_import_module = "bench")]
extern "C" {
    fn start();
    fn end();
}

#[link(wasm_import_module = "wasi_snapshot_preview1")]
extern "C" {
    fn fd_write(file: u32, buffers: *const [usize; 2], count: usize, written: *mut usize) -> u32;
}

fn print(line: String) {
    let line = line + "\n";
    // SAFETY: the one buffer and the count outlive the call.
    assert_eq!(unsafe { fd_write(1, &[line.as_ptr() as usize, line.len()], 1, &mut 0) }, 0);
}

fn regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().unwrap()
}

fn log(lines: usize) -> Vec<u8> {
    let mut state = 1u64;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % bound
    };
    let line = |_| {
        let ship: String = (0..3 + below(6)).map(|_| b"aeinorstld"[below(10) as usize] as char).collect();
        let verb = ["left", "reached", "Passed", "sighted"][below(4) as usize];
        format!(
            "{:02}:{:02} {ship} {verb} pier-{} with {} t\n",
            below(24),
            below(60),
            below(40),
            below(9999) as f64 / 8.0
        )
    };
    (0..lines).map(line).collect::<String>().into_bytes()
}

#[no_mangle]
pub extern "C" fn _start() {
    // SAFETY: it takes and returns nothing.
    unsafe { start() };
    let text = log(20_000);
    for pattern in [r"pier-3\d", r"(?i)passed|sighted|stone|trade", r"\b[a-z]{3}e[a-z]*s\b", r"[aeio].{9}[0-4] with"] {
        print(format!("{pattern}: {}", regex(pattern).find_iter(&text).count()));
    }
    let mut tonnes = BTreeMap::new();
    for found in regex(r"(?m)^(\d+):\d+ (\w+) (?:left|reached) .* ([\d.]+) t$").captures_iter(&text) {
        let weight: f64 = std::str::from_utf8(&found[3]).unwrap().parse().unwrap();
        *tonnes.entry(found[2].to_vec()).or_insert(0.0) += weight;
    }
    print(format!("{} ships, {} t", tonnes.len(), tonnes.values().sum::<f64>()));
    let swap = regex(r"(\d\d):(\d\d)");
    assert_eq!(swap.replace_all(&swap.replace_all(&text, b"$2:$1"), b"$2:$1"), text);
    // SAFETY: as for `start`.
    unsafe { end() };
}
