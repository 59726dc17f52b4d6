//! One config file as it is written.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;

use serde::de::{self, IntoDeserializer, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer};
use shoreline_corpus::Entry;
use shoreline_report::format::Timing;
use toml::Spanned;

use super::cache::CacheTable;
use super::exhibits::ExhibitTable;

/// The keys of a `[pipeline.NAME]` table are switches, which only the engine knows.
pub type PipelineTable = BTreeMap<Spanned<String>, toml::Value>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub output: Option<Spanned<PathBuf>>,
    pub seed: Option<Spanned<i64>>,
    pub baseline: Option<Spanned<String>>,
    pub jobs: Option<Spanned<i64>>,
    pub processor: Option<Spanned<String>>,
    pub timing: Option<Spanned<Timing>>,
    pub precision: Option<Spanned<f64>>,
    pub max_repetitions: Option<Spanned<i64>>,
    pub include: Option<Spanned<OneOrMany<String>>>,

    pub pipelines: Option<Spanned<OneOrMany<String>>>,
    pub metrics: Option<Spanned<OneOrMany<String>>>,
    pub repetitions: Option<Spanned<i64>>,
    pub sequential_repetitions: Option<Spanned<i64>>,
    pub own_blocks: Option<Spanned<bool>>,
    pub iterations: Option<Spanned<i64>>,
    pub block_time: Option<Spanned<f64>>,
    pub timeout: Option<Spanned<f64>>,
    pub compare_outputs: Option<Spanned<bool>>,
    pub ablate: Option<Spanned<OneOrMany<String>>>,
    pub ablate_switches: Option<Spanned<OneOrMany<String>>>,
    pub cache: Option<Spanned<CacheTable>>,
    #[serde(default)]
    pub pipeline: BTreeMap<Spanned<String>, PipelineTable>,
    #[serde(default)]
    pub corpus: Vec<Spanned<Entry>>,

    #[serde(default)]
    pub figure: BTreeMap<Spanned<String>, ExhibitTable>,
    #[serde(default)]
    pub table: BTreeMap<Spanned<String>, ExhibitTable>,
}

/// A list, of which a single item may be written bare. An untagged enum would lose the items' positions.
#[derive(Debug)]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<Spanned<T>>),
}

/// The items of a list, each with its position.
pub fn items<T: Clone>(list: &Option<Spanned<OneOrMany<T>>>) -> Option<Vec<Spanned<T>>> {
    list.as_ref().map(|list| match list.get_ref() {
        OneOrMany::One(item) => vec![Spanned::new(list.span(), item.clone())],
        OneOrMany::Many(items) => items.clone(),
    })
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor(PhantomData))
    }
}

struct Visitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
    type Value = OneOrMany<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, a size or a list of them")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::deserialize(text.into_deserializer()).map(OneOrMany::One)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(OneOrMany::One)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(OneOrMany::Many)
    }
}
