//! From the passes that a pipeline lists to those that run.
//!
//! A graph starts with generic operators, and each lowering takes it one level down for good. So a list can work if no
//! pass needs a level that the graph has left. A lowering that is not listed goes as late as it can.

use super::PassEntry;
use crate::Level;
use crate::switches::PipelineError;

/// The longest list. It also bounds what repeats can nest, such as the objects in a frame state.
pub const MOST_PASSES: usize = 64;

/// The passes with these `names`, out of those that are `offered`.
pub fn find(offered: &[PassEntry], names: &[&str]) -> Result<Vec<PassEntry>, PipelineError> {
    if names.len() > MOST_PASSES {
        return Err(PipelineError(format!("`passes` lists {} passes; the limit is {MOST_PASSES}", names.len())));
    }
    let named = |&name: &&str| {
        let pass: Option<&PassEntry> = offered.iter().find(|pass| pass.info.name == name);
        pass.copied().ok_or_else(|| PipelineError::unknown("pass", name, offered.iter().map(|pass| pass.info.name)))
    };
    names.iter().map(named).collect()
}

/// `listed`, with those of the `offered` lowerings that take a graph from level `from` to what each pass needs, and at
/// last to level `to`.
pub fn arrange(
    offered: &[PassEntry],
    listed: &[PassEntry],
    from: Level,
    to: Level,
) -> Result<Vec<PassEntry>, PipelineError> {
    let mut order: Order = Order { offered, passes: Vec::new(), level: from, causes: Vec::new() };
    for &pass in listed {
        let (name, lowest): (&str, Level) = (pass.info.name, *pass.info.levels.start());
        if order.level < lowest {
            let cause: &str = order.causes.iter().find(|cause| cause.0 < lowest).map_or("lowering", |cause| &cause.1);
            return Err(PipelineError(format!(
                "`{name}` cannot come after {cause}: it works on {} operators, and none is left by then",
                lowest.name()
            )));
        }
        order.lower(*pass.info.levels.end(), |lowering| format!("`{name}`, which needs `{lowering}` before it"));
        order.push(pass, || format!("`{name}`"));
    }
    order.lower(to, |_| String::new());
    Ok(order.passes)
}

struct Order<'a> {
    offered: &'a [PassEntry],
    passes: Vec<PassEntry>,
    level: Level,
    /// Each level that the graph has come down to, and what in the list brought it there.
    causes: Vec<(Level, String)>,
}

impl Order<'_> {
    fn push(&mut self, pass: PassEntry, cause: impl FnOnce() -> String) {
        self.passes.push(pass);
        if let Some(level) = pass.info.lowers_to {
            self.level = level;
            self.causes.push((level, cause()));
        }
    }

    /// A middle end that offers no lowerings does its own.
    fn lower(&mut self, to: Level, cause: impl Fn(&str) -> String) {
        while self.level > to
            && let Some(&lowering) = self.offered.iter().find(|pass| {
                pass.info.levels.contains(&self.level) && pass.info.lowers_to.is_some_and(|left| left < self.level)
            })
        {
            self.push(lowering, || cause(lowering.info.name));
        }
    }
}

impl Level {
    fn name(self) -> &'static str {
        match self {
            Level::Machine => "machine",
            Level::Checked => "checked",
            Level::Generic => "generic",
            Level::Structure => "structural",
        }
    }
}
