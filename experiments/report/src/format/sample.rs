//! One row of `samples.csv`.

use serde::{Deserialize, Serialize};

/// Declares an enum whose variants are written as fixed words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name { $($(#[$attribute])* #[serde(rename = $word)] $variant,)* }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(format!("{word:?} is not one of {}", [$($word),*].join(", "))),
                }
            }
        }
    };
}

words! {
    /// How a measurement ended. Only `Ok` rows enter the statistics.
    Status {
        #[default]
        Ok = "ok",
        /// A counter or tool is missing here, or a peer lacks what the module uses; `detail` says which.
        Absent = "absent",
        /// The hardware counter shared its register with others, so the value is an extrapolation.
        Multiplexed = "multiplexed",
        /// The program was refused or trapped.
        Error = "error",
        Crash = "crash",
        Timeout = "timeout",
        WrongOutput = "wrong-output",
    }
}

impl Status {
    /// Whether the run must end with a non-zero exit status.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Error | Self::Crash | Self::Timeout | Self::WrongOutput)
    }
}

words! {
    /// Programs of different languages never share a mean.
    Language {
        #[default]
        Wasm = "wasm",
        /// A module that declares a struct or array type.
        WasmGc = "wasm-gc",
        Js = "js",
    }
}

impl Language {
    pub const ALL: [Language; 3] = [Language::Wasm, Language::WasmGc, Language::Js];
}

words! {
    /// What a program is for, which decides the means that it enters.
    Role {
        #[default]
        Benchmark = "benchmark",
        /// Kept out of all tuning: in the overall mean, and also reported apart.
        HeldOut = "held-out",
        /// A scalable shape: reported apart only.
        Generated = "generated",
    }
}

words! {
    /// What a time was read from. Values of different clocks never meet in a ratio.
    Clock {
        /// The process ran by itself, on any core.
        #[default]
        Wall = "wall",
        /// The process took turns with the others of its block on one core, and was charged its own time there.
        Processor = "processor",
    }
}

words! {
    /// How the sides of a block are timed.
    Timing {
        /// One after the other, by the wall clock. Every run of format 1 was.
        #[default]
        Sequential = "sequential",
        /// In turns on one core, wherever a pipeline and a program allow it.
        Paired = "paired",
    }
}

/// One measured value, or the reason why there is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sample {
    /// Unique within a folder.
    pub program: String,
    pub language: Language,
    pub role: Role,
    pub pipeline: String,
    /// The paired block: one process for each pipeline. Deterministic metrics need only repetition 0.
    pub repetition: u32,
    /// Counts the values taken within one process, from 0.
    pub iteration: u32,
    /// Empty for the whole program. Otherwise unique within it, and the same on every pipeline.
    pub function: String,
    /// A name from [`super::phase`]. A phase that runs twice has one row, with the sum.
    pub phase: String,
    /// A name from [`super::metric`]. Other names are reported too, without a unit.
    pub metric: String,
    /// For simulated metrics, the geometry's label, which starts with the L1 data size: `32KiB` or `32KiB-8way`.
    pub cache: String,
    pub value: Option<f64>,
    pub status: Status,
    /// The cause of a status other than `Ok`, or why the row's function ran in the interpreter.
    pub detail: String,
    /// Given in the rows of timed processes. Format 1 has none, and knew only the wall clock.
    pub clock: Option<Clock>,
}
