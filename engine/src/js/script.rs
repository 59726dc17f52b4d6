//! A script that is parsed once and run in any number of realms.

use std::sync::Arc;

use shoreline_frontend_js::bytecode::Template;
use shoreline_frontend_js::{Dialect, TopLevel, compile};

use crate::Error;

/// The bytecode of a script as the standard defines it: its declarations are global, and it has no `require`.
#[derive(Clone)]
pub struct Script(pub(super) Arc<Template>);

impl Script {
    /// `name` is its file, for errors.
    pub fn parse(source: &str, name: &str) -> Result<Script, Error> {
        let top = TopLevel { dialect: Dialect::Script, is_global: true, parameters: &[] };
        compile(source, name, top).map(Script).map_err(|error| Error::Script(error.to_string()))
    }
}
