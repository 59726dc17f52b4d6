//! Single functions by size.

use crate::data::{Dataset, Measure, PipelineId, ProgramId};
use crate::stats::{Estimate, Series};

pub const SIZE_TITLE: &str = "function size (bytecode operations)";
const TENTHS: usize = 10;

/// A value of one function.
pub struct Sized {
    pub program: ProgramId,
    pub function: u32,
    pub size: f64,
    pub series: Series,
}

/// `quantity` for each function of `programs` whose size was recorded on `pipeline`.
pub fn collect(
    data: &Dataset,
    programs: impl Iterator<Item = ProgramId>,
    pipeline: PipelineId,
    quantity: impl Fn(ProgramId, u32) -> Option<Series>,
) -> Vec<Sized> {
    let mut functions = Vec::new();
    for program in programs {
        for (&function, size) in data.functions(program, pipeline, Measure::SIZE).into_iter().flatten() {
            let series = quantity(program, function).filter(|series| series.values().all(|value| value > 0.0));
            functions.extend(series.map(|series| Sized { program, function, size: size.median().max(1.0), series }));
        }
    }
    functions
}

/// One tenth of the range of sizes.
pub struct Tenth {
    /// The geometric mean of its functions' sizes.
    pub size: f64,
    pub mean: Estimate,
}

/// Cuts the range of sizes into ten parts of equal ratio, and gives the geometric mean of those that have
/// functions.
pub fn tenths(data: &Dataset, functions: &[Sized]) -> Vec<Tenth> {
    let sizes = || functions.iter().map(|function| function.size.ln());
    let (low, high) = (sizes().fold(f64::INFINITY, f64::min), sizes().fold(0.0, f64::max));
    let part =
        |function: &Sized| (((function.size.ln() - low) / (high - low) * TENTHS as f64) as usize).min(TENTHS - 1);
    let tenth = |number: usize| {
        let members: Vec<&Sized> = functions.iter().filter(|function| part(function) == number).collect();
        let mean = mean(data, &members)?;
        let size = members.iter().map(|function| function.size.ln()).sum::<f64>() / members.len() as f64;
        Some(Tenth { size: size.exp(), mean })
    };
    (0..TENTHS).filter_map(tenth).collect()
}

/// The geometric mean of `functions`. Those of one module are not independent, so each program counts once.
pub fn mean(data: &Dataset, functions: &[&Sized]) -> Option<Estimate> {
    let programs = functions.chunk_by(|a, b| a.program == b.program).filter_map(geometric_mean_by_block);
    data.bootstrap().geometric_mean(&programs.collect::<Vec<_>>())
}

/// The geometric mean of the functions' values in each process.
fn geometric_mean_by_block(functions: &[&Sized]) -> Option<Series> {
    let mut logarithms = functions.iter().map(|function| function.series.map(f64::ln));
    let first = logarithms.next()?;
    let sum = logarithms.try_fold(first, |sum, next| sum.plus(&next))?;
    Some(sum.map(|sum| (sum / functions.len() as f64).exp()))
}
