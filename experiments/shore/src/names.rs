//! Functions' names as people write them, and finding the function that someone means.

use std::fmt;

use anyhow::{Result, bail};
use shoreline::inspect::Function;

/// A name of a few hundred bytes can stand for gigabytes of C++.
const MAX_DEMANGLED_BYTES: usize = 8192;
const MAX_LISTED: usize = 6;
/// Of a name in a list.
const MAX_LISTED_CHARS: usize = 100;

/// A name without the mangling of Rust or C++, and without control characters.
pub fn readable(name: &str) -> String {
    let demangled: Option<String> =
        if name.starts_with("_Z") || name.starts_with("_R") { demangle(name) } else { None };
    demangled.as_deref().unwrap_or(name).replace(char::is_control, " ")
}

fn demangle(name: &str) -> Option<String> {
    let mut text: Bounded = Bounded(String::new());
    match rustc_demangle::try_demangle(name) {
        Ok(symbol) => fmt::write(&mut text, format_args!("{symbol:#}")).ok()?,
        Err(_) => cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut text, &Default::default()).ok()?,
    }
    Some(text.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The readable name, and a script's file without its folder.
pub fn title(function: &Function) -> String {
    match function.file.rsplit('/').next().filter(|file| !file.is_empty()) {
        Some(file) => readable(&format!("{} in {file}", function.name)),
        None if function.name == function.index.to_string() => format!("function {}", function.index),
        None => readable(&function.name),
    }
}

pub fn shortened(text: &str, chars: usize) -> String {
    text.char_indices().nth(chars).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// A readable name without what follows the function's own: parameters, template arguments and Rust's hash.
fn stem(name: &str) -> &str {
    let hashed = name.rsplit_once("::h").filter(|(_, hash)| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok());
    let name: &str = hashed.map_or(name, |(path, _)| path).trim_end_matches(" const");
    without_last(without_last(name, '(', ')').trim_end(), '<', '>').trim_end_matches("::")
}

/// Without the brackets that it ends in, unless they are all of it.
fn without_last(text: &str, open: char, close: char) -> &str {
    let mut depth: i32 = 0;
    let start = text.char_indices().rev().find(|&(_, character)| {
        depth += i32::from(character == close) - i32::from(character == open);
        depth <= 0
    });
    start.filter(|&(at, character)| character == open && at > 0 && depth == 0).map_or(text, |(at, _)| &text[..at])
}

/// Takes `wanted` as an index, then as a whole name, and then as the end of one without its parameters. Of several
/// compilations of one function, it gives the last.
pub fn find<'a>(functions: &'a [Function], wanted: &str) -> Result<&'a Function> {
    if let Some(function) = wanted.parse().ok().and_then(|index: u32| functions.iter().find(|it| it.index == index)) {
        return Ok(function);
    }
    let named: Vec<(&Function, String)> = functions.iter().map(|it| (it, readable(&it.name))).collect();
    let is_whole = |function: &Function, name: &str| -> bool {
        let mut names = [&function.name, name].into_iter().chain(function.aliases.iter().map(String::as_str));
        names.any(|name| name == wanted || Some(name) == wanted.strip_prefix('$')) || title(function) == wanted
    };
    let is_end = |_: &Function, name: &str| -> bool {
        let before: Option<&str> = stem(name).strip_suffix(wanted).filter(|_| !wanted.is_empty());
        before.is_some_and(|before| before.is_empty() || before.ends_with([':', '.', ' ']))
    };
    for test in [&is_whole as &dyn Fn(&Function, &str) -> bool, &is_end] {
        let found = named.iter().filter(|(function, name)| test(function, name)).map(|&(function, _)| function);
        match *last_compilations(found.collect()) {
            [] => {}
            [only] => return Ok(only),
            ref all => bail!("{} functions are named {wanted:?}; give the index of one: {}", all.len(), list(all)),
        }
    }
    if let (Ok(_), [first, .., last] | [first @ last]) = (wanted.parse::<u64>(), functions) {
        bail!("no function has the index {wanted}; those that are compiled have {} to {}", first.index, last.index);
    }
    bail!("no function that is compiled is named {wanted:?}; the nearest are {}", list(&nearest(&named, wanted)))
}

/// The last compilation of each function, in the order of their indices.
fn last_compilations(mut found: Vec<&Function>) -> Vec<&Function> {
    found.sort_by_key(|&it| (&it.file, it.definition, std::cmp::Reverse(it.index)));
    found.dedup_by_key(|it| (&it.file, it.definition));
    found.sort_by_key(|it| it.index);
    found
}

/// Those that contain `wanted` come first.
fn nearest<'a>(named: &[(&'a Function, String)], wanted: &str) -> Vec<&'a Function> {
    let wanted: String = shortened(wanted, MAX_LISTED_CHARS).to_lowercase();
    let mut distinct: Vec<&Function> = last_compilations(named.iter().map(|&(function, _)| function).collect());
    distinct.sort_by_cached_key(|function| {
        let name: String = named[(function.index - named[0].0.index) as usize].1.to_lowercase();
        let own: String = shortened(stem(&name).rsplit("::").next().unwrap_or_default(), MAX_LISTED_CHARS);
        (!name.contains(&wanted), strsim::osa_distance(&own, &wanted))
    });
    distinct.truncate(3);
    distinct
}

fn list(functions: &[&Function]) -> String {
    let entry =
        |function: &&Function| format!("{} `{}`", function.index, shortened(&title(function), MAX_LISTED_CHARS));
    let entries: Vec<String> = functions.iter().take(MAX_LISTED).map(entry).collect();
    entries.join(", ") + if functions.len() > MAX_LISTED { ", …" } else { "" }
}
