//! Running JavaScript, and replaying the compilations that a run made.
//!
//! ```
//! use shoreline::js::{Realm, ScriptOptions};
//! use shoreline::{Capture, Engine, Options, Pipeline};
//!
//! let engine = Engine::new(Pipeline::named("cfg")?, Options::new())?;
//! let output = Capture::default();
//! let mut realm = Realm::new(&engine, ScriptOptions::new().stdout(output.clone()))?;
//! realm.evaluate("let sum = 0; for (let i = 0; i < 1e4; i++) sum += i; console.log(sum)", "sum.js")?;
//! assert_eq!(output.bytes(), b"49995000\n");
//! assert!(realm.statistics().compilations > 0);
//! # Ok::<(), shoreline::Error>(())
//! ```

mod compile;
mod options;
mod realm;
mod script;

pub use compile::Recording;
pub use options::ScriptOptions;
pub use realm::{Realm, ScriptStatistics};
pub use script::Script;
pub use shoreline_runtime_js::{InterpretedFunction, Profile};
