//! `[figure.NAME]` and `[table.NAME]`.

use std::collections::BTreeMap;

use serde::Deserialize;
use shoreline_report::{Form, Kind, Order, Request, Requests, Word};
use toml::Spanned;

use super::file::OneOrMany;
use super::source::Source;
use super::{Files, names};
use crate::Result;

/// Each with its length in points.
const UNITS: [(&str, f64); 4] = [("pt", 1.0), ("in", 72.0), ("cm", 72.0 / 2.54), ("mm", 72.0 / 25.4)];

type List = Option<Spanned<OneOrMany<String>>>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a name, such as [figure.main]")]
pub struct ExhibitTable {
    #[serde(default)]
    kind: Kind,
    programs: List,
    languages: List,
    pipelines: List,
    baseline: Option<Spanned<String>>,
    metrics: List,
    #[serde(default)]
    labels: BTreeMap<Spanned<String>, String>,
    order: Option<Order>,
    width: Option<Spanned<toml::Value>>,
    caption: Option<String>,
}

pub fn requests(files: &Files) -> Result<Requests> {
    let mut requests: Requests = Requests::default();
    for (source, file) in files {
        let mut own: Vec<Request> = Vec::new();
        for (form, tables) in [(Form::Figure, &file.figure), (Form::Table, &file.table)] {
            for (name, table) in tables {
                own.push(table.request(form, name, source)?);
            }
        }
        own.sort_by_key(|request| request.name.line);
        requests.add_file(&source.path, own)?;
    }
    Ok(requests)
}

impl ExhibitTable {
    fn request(&self, form: Form, name: &Spanned<String>, source: &Source) -> Result<Request> {
        let word =
            |text: &Spanned<String>| Word { text: text.get_ref().clone(), line: source.line(text.span()) as u64 };
        let words = |list: &List| -> Result<Vec<Word>> { Ok(names(source, list, &[])?.iter().map(word).collect()) };
        Ok(Request {
            file: source.path.clone(),
            form,
            name: word(name),
            kind: self.kind,
            programs: words(&self.programs)?,
            languages: words(&self.languages)?,
            pipelines: words(&self.pipelines)?,
            baseline: self.baseline.as_ref().map(word),
            metrics: words(&self.metrics)?,
            labels: self.labels.iter().map(|(key, label)| (word(key), label.clone())).collect(),
            order: self.order,
            width: self.width.as_ref().map(|width| points(width, source)).transpose()?,
            caption: self.caption.clone(),
        })
    }
}

fn points(width: &Spanned<toml::Value>, source: &Source) -> Result<f64> {
    let text: &str = width.get_ref().as_str().unwrap_or_default().trim();
    let length = |&(unit, points): &(&str, f64)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * points);
    UNITS.iter().find_map(length).filter(|points| Request::WIDTHS.contains(points)).ok_or_else(|| {
        let (least, most): (f64, f64) = Request::WIDTHS.into_inner();
        let problem = format!(
            "`width` is a length from {least}pt to {most}pt, such as \"240pt\", \"8.5cm\", \"85mm\" or \"3.3in\""
        );
        source.error(width.span(), problem)
    })
}
