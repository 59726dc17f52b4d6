//! The text of a config, and errors that point into it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
pub use shoreline_report::unknown;

use crate::error::{At, Error, Result};

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let text = String::from_utf8(std::fs::read(path).at(path)?)
            .map_err(|_| Error::invalid(path, "this is not UTF-8 text, which TOML requires; save it as UTF-8"))?;
        Ok(Self { path: path.to_owned(), text })
    }

    /// The folder that the paths in this file are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            self.error(span.clone(), self.explain(error.message(), span.start))
        })
    }

    /// The line on which `span` starts.
    pub fn line(&self, span: Range<usize>) -> usize {
        self.text.as_bytes()[..span.start.min(self.text.len())].split(|&byte| byte == b'\n').count()
    }

    pub fn error(&self, span: Range<usize>, problem: impl ToString) -> Error {
        Error::Config { path: self.path.clone(), line: self.line(span), problem: problem.to_string() }
    }

    fn explain(&self, message: &str, position: usize) -> String {
        // Serde quotes the unknown name and then each valid one.
        let mut quoted = message.split('`').skip(1).step_by(2);
        for (start, what) in [("unknown field", "key"), ("unknown variant", "value")] {
            if message.starts_with(start) {
                return unknown(what, quoted.next().unwrap_or_default(), quoted);
            }
        }
        let rest = self.text.get(position..).unwrap_or_default();
        if rest.starts_with(['“', '”', '‘', '’']) {
            "TOML needs straight quotes, not typographic ones".to_owned()
        } else if rest.starts_with('\u{a0}') {
            "TOML needs an ordinary space here, not a no-break one".to_owned()
        } else if message.contains("escape") || message.contains("unicode") {
            format!("{message}; write a path with forward slashes")
        } else {
            message.replace("expected i64", "expected a whole number").replace("expected f64", "expected a number")
        }
    }
}
