//! Sweeps: a pipeline with lists of numbers stands for one pipeline for each combination of them.

use std::ops::RangeInclusive;

use shoreline_report::format::SweepPoint;
use toml::{Spanned, Value};

use super::PipelineSpec;
use super::source::Source;
use crate::Result;

/// The most pipelines that one sweep may stand for.
pub const MOST_POINTS: usize = 64;

pub fn is_list_of_numbers(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(Value::is_integer))
}

impl PipelineSpec {
    /// Gives `key` one number, or a list of them to sweep, in place of whatever the base gave it.
    pub(super) fn set_numbers(
        &mut self,
        key: &Spanned<String>,
        value: &Value,
        range: RangeInclusive<u32>,
        source: &Source,
    ) -> Result<()> {
        let items: &[Value] = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let number = |item: &Value| u32::try_from(item.as_integer()?).ok().filter(|number| range.contains(number));
        let numbers: Option<Vec<u32>> = items.iter().map(number).collect();
        let Some(mut numbers) = numbers.filter(|numbers| !numbers.is_empty()) else {
            let (least, most): (u32, u32) = range.into_inner();
            let problem = format!("`{key}` must be from {least} to {most}: a whole number, or a list of them");
            return Err(source.error(key.span(), problem));
        };
        numbers.sort_unstable();
        numbers.dedup();
        self.recipe.set_number(key.get_ref(), numbers[0]);
        self.swept.remove(key.get_ref());
        self.swept.extend(value.is_array().then(|| (key.get_ref().clone(), numbers)));
        Ok(())
    }

    pub(super) fn point_count(&self) -> usize {
        self.swept.values().map(Vec::len).fold(1, usize::saturating_mul)
    }

    /// The pipelines that this stands for, named like `mine:unroll_budget=8`. Without a list, that is itself.
    pub(super) fn points(mut self) -> Vec<PipelineSpec> {
        let (name, swept) = (self.name.clone(), std::mem::take(&mut self.swept));
        swept.iter().fold(vec![self], |partial, (key, numbers)| {
            let with = |spec: &PipelineSpec, number: u32| {
                let mut spec: PipelineSpec = spec.clone();
                spec.name = format!("{}:{key}={number}", spec.name);
                spec.recipe.set_number(key, number);
                let point =
                    spec.point.get_or_insert_with(|| SweepPoint { name: name.clone(), ..SweepPoint::default() });
                point.values.insert(key.clone(), number);
                spec
            };
            partial.iter().flat_map(|spec| numbers.iter().map(move |&number| with(spec, number))).collect()
        })
    }
}
