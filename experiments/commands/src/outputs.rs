//! Programs that have no expected output must at least give the same one on every pipeline.

use std::collections::{BTreeMap, BTreeSet};

use shoreline_report::format::{Status, TWIN_SUFFIX};

use crate::protocol::Failure;

/// For each program, the pipelines that have given each output, by its hash.
#[derive(Default)]
pub struct Outputs(BTreeMap<usize, BTreeMap<String, BTreeSet<String>>>);

/// A twin is the same pipeline, and has no vote of its own.
fn original(pipeline: &str) -> &str {
    pipeline.strip_suffix(TWIN_SUFFIX).unwrap_or(pipeline)
}

impl Outputs {
    pub fn add(&mut self, program: usize, pipeline: &str, sha256: &str) {
        self.0.entry(program).or_default().entry(sha256.to_owned()).or_default().insert(original(pipeline).to_owned());
    }

    /// What speaks against the output of `pipeline`. Where pipelines disagree, only a majority is believed.
    pub fn objection(&self, program: usize, pipeline: &str) -> Option<Failure> {
        let pipeline: &str = original(pipeline);
        let (own, others): (Vec<&BTreeSet<String>>, Vec<&BTreeSet<String>>) =
            self.0.get(&program)?.values().partition(|pipelines| pipelines.contains(pipeline));
        let dissenters: BTreeSet<&str> = others.into_iter().flatten().map(String::as_str).collect();
        let detail: String = match own[..] {
            [] => return None,
            [agreeing] if agreeing.len() > dissenters.len() => return None,
            [_] => format!("its output differs from that of {}", Vec::from_iter(dissenters).join(", ")),
            _ => "its output differs from run to run".to_owned(),
        };
        let advice = "give `expected_output`, or set `compare_outputs = false` if the output is meant to vary";
        Some(Failure::new(Status::WrongOutput, format!("{detail}; {advice}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blamed(seen: &[(&'static str, &str)]) -> Vec<&'static str> {
        let mut outputs = Outputs::default();
        seen.iter().for_each(|(pipeline, output)| outputs.add(0, pipeline, output));
        seen.iter().map(|(pipeline, _)| *pipeline).filter(|pipeline| outputs.objection(0, pipeline).is_some()).collect()
    }

    #[test]
    fn only_a_majority_of_distinct_pipelines_is_believed() {
        assert_eq!(blamed(&[("son", "a"), ("cfg", "a"), ("cfg~again", "a")]), [""; 0]);
        assert_eq!(blamed(&[("son", "a"), ("cfg", "a"), ("node", "b")]), ["node"]);
        assert_eq!(blamed(&[("son", "a"), ("cfg", "b"), ("cfg~again", "b")]), ["son", "cfg", "cfg~again"]);
        assert_eq!(blamed(&[("cfg", "a"), ("cfg~again", "b")]), ["cfg", "cfg~again"]);
    }
}
