//! The declaration of one switch: its name, the values that it takes, and how they are written.

use std::ops::RangeInclusive;

/// The values of a switch that is on or off.
pub const OFF_OR_ON: &[&str] = &["false", "true"];

/// What a switch can be set to. Either way a value is held as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// One of these words, held as its position.
    OneOf(&'static [&'static str]),
    Number {
        least: u32,
        most: u32,
    },
}

/// A switch or numeric parameter, as configs, `--set`, ablation and the manual know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwitchInfo {
    pub name: &'static str,
    pub values: Values,
    pub default: u32,
    /// Whether it turns an optimisation on, as opposed to choosing between designs.
    pub is_pass: bool,
    /// Whether WebAssembly compiles the same whatever its value.
    pub javascript_only: bool,
    pub description: &'static str,
}

/// A pipeline that cannot be set up. The message says why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PipelineError(pub String);

impl PipelineError {
    /// There is no `what` of this `name`. Suggests the nearest of the `known`.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> PipelineError {
        let nearest: Option<&str> = known.into_iter().min_by_key(|known| strsim::damerau_levenshtein(name, known));
        let hint: String = nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default();
        PipelineError(format!("unknown {what} `{}`{hint}", name.escape_debug()))
    }
}

impl SwitchInfo {
    /// A choice between designs. The first of `values` is the default.
    pub const fn choice(name: &'static str, values: &'static [&'static str], description: &'static str) -> SwitchInfo {
        let values: Values = Values::OneOf(values);
        SwitchInfo { name, values, default: 0, is_pass: false, javascript_only: false, description }
    }

    /// A choice between `false` and `true`.
    pub const fn flag(name: &'static str, default: bool, description: &'static str) -> SwitchInfo {
        SwitchInfo { default: default as u32, ..SwitchInfo::choice(name, OFF_OR_ON, description) }
    }

    /// An optimisation, which is on unless a pipeline turns it off.
    pub const fn pass(name: &'static str, description: &'static str) -> SwitchInfo {
        SwitchInfo { is_pass: true, ..SwitchInfo::flag(name, true, description) }
    }

    /// An optimisation that changes only JavaScript.
    pub const fn script_pass(name: &'static str, description: &'static str) -> SwitchInfo {
        SwitchInfo { javascript_only: true, ..SwitchInfo::pass(name, description) }
    }

    /// A numeric parameter, such as a budget.
    pub const fn number(
        name: &'static str,
        default: u32,
        range: RangeInclusive<u32>,
        description: &'static str,
    ) -> SwitchInfo {
        let values: Values = Values::Number { least: *range.start(), most: *range.end() };
        SwitchInfo { name, values, default, is_pass: false, javascript_only: false, description }
    }

    pub fn parse(&self, text: &str) -> Result<u32, PipelineError> {
        let value: Option<u32> = match self.values {
            Values::OneOf(words) => words.iter().position(|&word| word == text).map(|position| position as u32),
            Values::Number { least, most } => text.parse().ok().filter(|number| (least..=most).contains(number)),
        };
        value.ok_or_else(|| {
            let expected: String = match self.values {
                Values::OneOf(words) => words.join(" or "),
                Values::Number { least, most } => format!("a whole number from {least} to {most}"),
            };
            PipelineError(format!("switch `{}` cannot be `{}`; it takes {expected}", self.name, text.escape_debug()))
        })
    }

    /// The text from which [`SwitchInfo::parse`] gives `value`.
    pub fn text(&self, value: u32) -> String {
        match self.values {
            Values::OneOf(words) => words[value as usize].to_owned(),
            Values::Number { .. } => value.to_string(),
        }
    }
}
