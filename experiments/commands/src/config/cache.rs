//! The `[cache]` table: where cache counts come from, and the geometries to simulate.

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::file::{OneOrMany, items};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CacheSource {
    /// Hardware counters where the machine has them; Callgrind where it has not, or where a geometry is given.
    #[default]
    Auto,
    Hardware,
    Callgrind,
    /// The kernel's own events, read exactly as hardware counters are.
    Software,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CacheTable {
    #[serde(default)]
    source: CacheSource,
    only: Option<Spanned<OneOrMany<String>>>,
    l1d: Option<Spanned<OneOrMany<Size>>>,
    l1i: Option<Spanned<OneOrMany<Size>>>,
    ll: Option<Spanned<OneOrMany<Size>>>,
    ways: Option<Spanned<OneOrMany<Size>>>,
    line: Option<Spanned<OneOrMany<Size>>>,
    #[serde(default)]
    prefetch: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct CacheSettings {
    pub source: CacheSource,
    /// Empty when the config gives no geometry.
    pub geometries: Vec<Geometry>,
    /// Patterns of the names of the programs to measure; all are measured if there is none.
    pub only: Vec<Spanned<String>>,
}

impl CacheSettings {
    pub fn covers(&self, program: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|pattern| matches(pattern.get_ref(), program))
    }

    /// A pattern that matches none of `programs`.
    pub fn idle_pattern(&self, programs: &[&str]) -> Option<&Spanned<String>> {
        self.only.iter().find(|pattern| !programs.iter().any(|program| matches(pattern.get_ref(), program)))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

/// The caches that Callgrind simulates. Sizes are in bytes; `ways` is that of the two first-level caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Geometry {
    l1d: u64,
    l1i: u64,
    ll: u64,
    ways: u64,
    line: u64,
    /// Whether a prefetcher takes the place of the last level, and instructions are left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prefetch: bool,
}

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const LAST_LEVEL_WAYS: u64 = 16;
/// Callgrind's prefetcher fills only its last level. So that is made a small buffer beside the first, whose misses are
/// those that were not foreseen. It has so many sets and ways, of which a line that L1 has dropped is seldom still in one.
const PREFETCH_BUFFER: (u64, u64) = (64, 2);
/// Instructions would train the prefetcher too, and so get a cache that they never outgrow.
const ROOMY_L1I: u64 = 16 * MIB;

impl Default for Geometry {
    fn default() -> Self {
        Self { l1d: 32 * KIB, l1i: 32 * KIB, ll: 8 * MIB, ways: 8, line: 64, prefetch: false }
    }
}

impl Geometry {
    /// The L1 data size, followed by whatever else differs from the default.
    pub fn label(&self) -> String {
        let default = Self::default();
        let parts = [
            (true, size_name(self.l1d)),
            (self.ways != default.ways, format!("{}way", self.ways)),
            (self.line != default.line, format!("line{}", self.line)),
            (self.l1i != default.l1i, format!("i{}", size_name(self.l1i))),
            (self.ll != default.ll, format!("ll{}", size_name(self.ll))),
        ];
        parts.into_iter().filter_map(|(shown, part)| shown.then_some(part)).collect::<Vec<_>>().join("-")
    }

    /// Each cache as its config key, Callgrind's name for it, its size and its ways.
    fn caches(&self) -> [(&'static str, &'static str, u64, u64); 3] {
        let (sets, ways): (u64, u64) = PREFETCH_BUFFER;
        let [l1i, ll]: [(u64, u64); 2] = match self.prefetch {
            true => [(ROOMY_L1I, ways), (sets * ways * self.line, ways)],
            false => [(self.l1i, self.ways), (self.ll, LAST_LEVEL_WAYS)],
        };
        [("l1d", "D1", self.l1d, self.ways), ("l1i", "I1", l1i.0, l1i.1), ("ll", "LL", ll.0, ll.1)]
    }

    pub fn callgrind_flags(&self) -> impl Iterator<Item = String> {
        let caches = self.caches().map(|(_, name, size, ways)| format!("--{name}={size},{ways},{}", self.line));
        caches.into_iter().chain(self.prefetch.then(|| "--simulate-hwpref=yes".to_owned()))
    }

    fn check(&self) -> Result<(), String> {
        if !self.line.is_power_of_two() || self.line < 32 {
            return Err(format!("`line` is {}, but must be a power of two, 32 or more", self.line));
        }
        for (key, _, size, ways) in self.caches() {
            let set = ways * self.line;
            if size % set != 0 || !(size / set).is_power_of_two() || size == self.line {
                return Err(format!(
                    "`{key}` of {} in {ways} ways of {}-byte lines cannot be simulated: the number of sets must be a \
                     power of two (48KiB needs `ways = 12`)",
                    size_name(size),
                    self.line
                ));
            }
        }
        Ok(())
    }
}

impl CacheTable {
    /// Every combination of the listed values.
    pub fn resolve(&self) -> Result<CacheSettings, String> {
        type Field = fn(&mut Geometry) -> &mut u64;
        let sweeps: [(_, Field); 5] = [
            (&self.l1d, |geometry| &mut geometry.l1d),
            (&self.l1i, |geometry| &mut geometry.l1i),
            (&self.ll, |geometry| &mut geometry.ll),
            (&self.ways, |geometry| &mut geometry.ways),
            (&self.line, |geometry| &mut geometry.line),
        ];
        if self.prefetch && (self.l1i.is_some() || self.ll.is_some()) {
            return Err("`prefetch` simulates only the first-level data cache; remove `l1i` and `ll`".to_owned());
        }
        let mut geometries: Vec<Geometry> =
            self.prefetch.then(|| Geometry { prefetch: true, ..Geometry::default() }).into_iter().collect();
        for (values, field) in sweeps {
            let Some(values) = items(values) else { continue };
            if values.is_empty() {
                return Err("a list in [cache] is empty".to_owned());
            }
            let earlier =
                if geometries.is_empty() { vec![Geometry::default()] } else { std::mem::take(&mut geometries) };
            for mut geometry in earlier {
                for value in &values {
                    *field(&mut geometry) = value.get_ref().0;
                    geometries.push(geometry);
                }
            }
        }
        geometries.iter().try_for_each(Geometry::check)?;
        if !geometries.is_empty() && matches!(self.source, CacheSource::Hardware | CacheSource::Software) {
            return Err(
                "only Callgrind takes a geometry or `prefetch`; remove it, or set `source = \"callgrind\"`".to_owned()
            );
        }
        Ok(CacheSettings { source: self.source, geometries, only: items(&self.only).unwrap_or_default() })
    }
}

fn size_name(bytes: u64) -> String {
    match bytes {
        _ if bytes.is_multiple_of(MIB) => format!("{}MiB", bytes / MIB),
        _ if bytes.is_multiple_of(KIB) => format!("{}KiB", bytes / KIB),
        _ => format!("{bytes}B"),
    }
}

/// A number, or a number with a binary unit in a string.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Size(u64);

impl TryFrom<toml::Value> for Size {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let (digits, unit) = [("KiB", KIB), ("MiB", MIB), ("B", 1)]
            .into_iter()
            .find_map(|(name, unit)| Some((text.strip_suffix(name)?, unit)))
            .unwrap_or((&text, 1));
        let bytes = digits.trim().parse::<u64>().ok().and_then(|number| number.checked_mul(unit));
        bytes.filter(|bytes| (1..=1024 * MIB).contains(bytes)).map(Size).ok_or_else(|| {
            format!("{value} is not a size or count from 1 to 1024MiB; write it as 64, \"32KiB\" or \"8MiB\"")
        })
    }
}
