//! The length of each IR's crate, counted in the source that this binary was built from.
//!
//! A line counts unless it is blank, a comment, or part of a test. The source is formatted by rustfmt, so an item ends
//! on the first line that has its indentation and closes something.

use std::collections::BTreeMap;

use shoreline::extend::{cfg, sea};
use shoreline_report::format::Lines;

/// In the comment on an item, this sets the item apart. In that on a module, it sets apart all the module's files.
const MODELS_ONLY: &str = "Only the V8-style models use this.";

pub fn of_both_irs() -> BTreeMap<String, Lines> {
    [("sea".to_owned(), count(sea::SOURCES)), ("cfg".to_owned(), count(cfg::SOURCES))].into()
}

fn count(files: &[(&str, &str)]) -> Lines {
    let is_marked = |text: &str| text.lines().any(|line| line.starts_with("//!") && line.contains(MODELS_ONLY));
    let marked: Vec<&str> =
        files.iter().filter(|(_, text)| is_marked(text)).map(|(path, _)| path.trim_end_matches("mod.rs")).collect();
    files.iter().fold(Lines::default(), |sum, (path, text)| {
        let Lines { own, models } = count_file(text);
        match marked.iter().any(|prefix| path.starts_with(prefix)) {
            true => Lines { models: sum.models + own + models, ..sum },
            false => Lines { own: sum.own + own, models: sum.models + models },
        }
    })
}

fn count_file(text: &str) -> Lines {
    let mut counted: Lines = Lines::default();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let is_test: bool = line.trim() == "#[cfg(test)]";
        if is_test || (line.contains(MODELS_ONLY) && !line.starts_with("//!")) {
            let is_last = |next: &str| indentation(next) == indentation(line) && next.ends_with(['}', ';', ',']);
            let length: usize =
                lines.by_ref().filter(|next| is_code(next)).position(is_last).map_or(0, |last| last + 1);
            counted.models += if is_test { 0 } else { length };
        } else {
            counted.own += usize::from(is_code(line));
        }
    }
    counted
}

fn is_code(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with("//")
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "//! A module.\n\nuse a::b;\n\n/// Two lines.\nfn f() {\n    // No code.\n}\n";

    #[test]
    fn code_counts_and_comments_and_tests_do_not() {
        let tested = format!("{PLAIN}#[cfg(test)]\nmod tests {{\n    fn t() {{\n    }}\n}}\nconst AFTER: u8 = 1;\n");
        assert_eq!(count(&[("src/a.rs", PLAIN)]), Lines { own: 3, models: 0 });
        assert_eq!(count(&[("src/a.rs", PLAIN), ("src/b.rs", &tested)]), Lines { own: 7, models: 0 });
    }

    #[test]
    fn a_mark_sets_apart_an_item_a_file_or_a_folder() {
        let item = format!(
            "impl A {{\n    /// {MODELS_ONLY}\n    /// More,\n    #[inline]\n    fn f(\n        a: u8,\n    ) {{\n        g();\n    }}\n    fn h() {{}}\n}}\n"
        );
        assert_eq!(count(&[("src/a.rs", &item)]), Lines { own: 3, models: 6 });
        let marked = format!("//! {MODELS_ONLY}\n{PLAIN}");
        assert_eq!(count(&[("src/a.rs", &marked), ("src/ab.rs", PLAIN)]), Lines { own: 3, models: 3 });
        let folder = [("src/a/mod.rs", marked.as_str()), ("src/a/b.rs", PLAIN), ("src/ab.rs", PLAIN)];
        assert_eq!(count(&folder), Lines { own: 3, models: 6 });
    }

    #[test]
    fn both_crates_are_counted_whole() {
        for (sources, nested) in [(sea::SOURCES, "src/passes/mod.rs"), (cfg::SOURCES, "src/reducers/mod.rs")] {
            assert!([nested, "src/lib.rs"].iter().all(|wanted| sources.iter().any(|(path, _)| path == wanted)));
            let Lines { own, models } = count(sources);
            assert!(0 < models && models < own, "{own} and {models}");
        }
    }
}
