//! A `[figure.NAME]` or `[table.NAME]` as it was written, and the file in which a folder remembers them.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const REMEMBERED_FILE: &str = "figures.json";
const MAX_NAME_LENGTH: usize = 100;

/// A piece of a config, with its line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Word {
    pub text: String,
    pub line: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    #[default]
    Figure,
    Table,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Ratios,
    Means,
    Values,
    Phases,
    TradeOff,
    BySize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    Ascending,
    Descending,
    Name,
    Listed,
}

/// An empty list stands for its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub file: PathBuf,
    pub form: Form,
    pub name: Word,
    pub kind: Kind,
    pub programs: Vec<Word>,
    pub languages: Vec<Word>,
    pub pipelines: Vec<Word>,
    pub baseline: Option<Word>,
    pub metrics: Vec<Word>,
    pub labels: Vec<(Word, String)>,
    pub order: Option<Order>,
    /// In points.
    pub width: Option<f64>,
    pub caption: Option<String>,
}

impl Request {
    /// In points. A narrower figure has no room for its labels.
    pub const WIDTHS: RangeInclusive<f64> = 150.0..=1000.0;

    pub fn error(&self, at: &Word, cause: impl ToString) -> Error {
        Error::Row { path: self.file.clone(), line: at.line, cause: crate::words::printable(&cause.to_string()) }
    }

    /// The name becomes that of files, and the width that of a bitmap.
    fn check(&self) -> Result<()> {
        let name: &str = &self.name.text;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let problem: String = if !(1..=MAX_NAME_LENGTH).contains(&name.len()) || !name.chars().all(is_plain) {
            format!(
                "`{name}` cannot name files: use up to {MAX_NAME_LENGTH} of the letters a to z, digits, `-` and `_`"
            )
        } else if self.form == Form::Table && (name == "numbers" || name.starts_with("section-")) {
            format!("the report uses the name `{name}` for other files; choose another")
        } else if self.width.is_some_and(|width| !Self::WIDTHS.contains(&width)) {
            format!("the width of `{name}` is out of range")
        } else {
            return Ok(());
        };
        Err(self.error(&self.name, problem))
    }

    fn is_namesake_of(&self, other: &Self) -> bool {
        self.form == other.form && self.name.text == other.name.text
    }
}

/// All the requests of some config files.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    /// Also those that have none.
    files: Vec<PathBuf>,
    pub(crate) list: Vec<Request>,
}

/// A result folder names no path of the machine.
fn bare(file: &Path) -> PathBuf {
    file.file_name().unwrap_or_default().into()
}

impl Requests {
    pub fn add_file(&mut self, file: &Path, requests: Vec<Request>) -> Result<()> {
        self.files.push(bare(file));
        for request in requests {
            request.check()?;
            if let Some(earlier) = self.list.iter().find(|earlier| earlier.is_namesake_of(&request)) {
                let problem: String = format!("`{}` is also defined in {}", request.name.text, earlier.file.display());
                return Err(request.error(&request.name, problem));
            }
            self.list.push(request);
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Those that `folder` has been given so far.
    pub fn remembered(folder: &Path) -> Result<Self> {
        let path: PathBuf = folder.join(REMEMBERED_FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let json: Vec<u8> = std::fs::read(&path).map_err(Error::io(&path))?;
        let list: Vec<Request> = serde_json::from_slice(&json).map_err(|cause| Error::invalid(&path, cause))?;
        list.iter().try_for_each(|request| request.check().map_err(|cause| Error::invalid(&path, cause)))?;
        Ok(Self { files: Vec::new(), list })
    }

    /// What stays of those that `folder` remembers: these replace any of the same name, or from a file of the same name.
    pub(crate) fn others_in(&self, folder: &Path) -> Result<Vec<Request>> {
        let mut others: Vec<Request> = Self::remembered(folder)?.list;
        others
            .retain(|other| !self.files.contains(&other.file) && !self.list.iter().any(|it| it.is_namesake_of(other)));
        Ok(others)
    }

    /// Makes every later report of `folder` draw these too.
    pub fn remember(&self, folder: &Path) -> Result<()> {
        let own = self.list.iter().map(|request| Request { file: bare(&request.file), ..request.clone() });
        let all: Vec<Request> = self.others_in(folder)?.into_iter().chain(own).collect();
        let path: PathBuf = folder.join(REMEMBERED_FILE);
        if all == Self::remembered(folder)?.list {
            return Ok(());
        }
        let json: String = serde_json::to_string_pretty(&all).map_err(|cause| Error::invalid(&path, cause))?;
        let partial: PathBuf = path.with_extension("json.partial");
        std::fs::write(&partial, json + "\n").map_err(Error::io(&partial))?;
        std::fs::rename(&partial, &path).map_err(Error::io(&path))
    }
}
