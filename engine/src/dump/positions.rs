//! Source positions in Turbolizer's form: offsets into the text of a function, each in one *inlining* of it.
//!
//! Every row of that text starts with its label, so a WebAssembly offset or a line of JavaScript can be read off.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use shoreline_ir_core::{SnapshotNode, SourceMap};

use crate::inspect::{Listing, Observed, Place, Source, place_of};

pub(super) struct Positions<'a> {
    map: &'a SourceMap,
    places: Vec<usize>,
    /// The position of each place.
    positions: Vec<Value>,
    pub sources: Map<String, Value>,
    pub inlinings: Map<String, Value>,
}

impl Positions<'_> {
    /// `name` is that of the outermost function.
    pub fn new<'a>(name: &str, observed: &'a Observed) -> Positions<'a> {
        let mut source: Source = Source::default();
        let places: Vec<usize> = source.add(&observed.sources, &observed.listings);
        let (texts, starts): (Vec<String>, Vec<Vec<usize>>) = source.listings.iter().map(text).unzip();
        let mut sources = Map::from_iter([("-1".into(), describe(-1, name, &source.listings[0], &texts[0]))]);
        let (mut inlinings, mut positions): (Map<String, Value>, Vec<Value>) = Default::default();
        let mut numbers: HashMap<(usize, usize), i64> = HashMap::new();
        for &Place { listing, row, column, call } in &source.places {
            let inline = |call: usize| -> i64 {
                *numbers.entry((call, listing)).or_insert_with(|| {
                    let (id, callee): (i64, &Listing) = (inlinings.len() as i64, &source.listings[listing]);
                    let own = || describe(listing as i64, &callee.name, callee, &texts[listing]);
                    sources.entry(listing.to_string()).or_insert_with(own);
                    let inlining =
                        json!({ "inliningId": id, "sourceId": listing, "inliningPosition": positions[call] });
                    inlinings.insert(id.to_string(), inlining);
                    id
                })
            };
            let inlining: i64 = call.map_or(-1, inline);
            positions.push(json!({ "scriptOffset": starts[listing][row] + column, "inliningId": inlining }));
        }
        Positions { map: &observed.sources, places, positions, sources, inlinings }
    }

    /// Adds the position of `node` to its `description`, if it has one.
    pub fn add(&self, node: &SnapshotNode, mut description: Value) -> Value {
        if let Some(place) = place_of(node, self.map, &self.places) {
            description["sourcePosition"] = self.positions[place].clone();
        }
        description
    }
}

/// The text, and where each row's own starts in it. Offsets count UTF-16 code units.
fn text(listing: &Listing) -> (String, Vec<usize>) {
    let width: usize = listing.rows.iter().map(|row| row.label.len()).max().unwrap_or(0);
    let (mut text, mut starts, mut length): (String, Vec<usize>, usize) = Default::default();
    for row in &listing.rows {
        let line: String = format!("{:>width$}  {}\n", row.label, row.text);
        starts.push(length + width + 2);
        length += line.encode_utf16().count();
        text += &line;
    }
    (text, starts)
}

fn describe(id: i64, name: &str, listing: &Listing, text: &str) -> Value {
    // Turbolizer shows names as HTML.
    let escaped = |name: &str| name.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    json!({
        "sourceId": id,
        "functionName": escaped(name),
        "sourceName": escaped(if listing.file.is_empty() { name } else { &listing.file }),
        "sourceText": text,
        "startPosition": 0,
        "endPosition": text.encode_utf16().count(),
    })
}
