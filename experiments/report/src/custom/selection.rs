//! Finds what a request names, or says which name is wrong.

use glob::Pattern;

use super::{Form, Kind, Request, Word};
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::format::{Language, Role, metric, phase};
use crate::words::{self, unknown};
use crate::{Error, Result};

/// The key of `labels` for the row of a mean.
pub const GEOMEAN: &str = "geomean";

/// The groups of a run's `metrics`, each with the metric that stands for it.
const GROUPS: [(&str, &str); 5] = [
    ("compile", metric::COMPILE_TIME),
    ("compile-time", metric::COMPILE_TIME),
    ("memory", metric::PEAK_MEMORY),
    ("run", metric::RUN_TIME),
    ("size", metric::CODE_BYTES),
];

/// The positions of the `names` that `word` matches: itself, or else as a pattern.
fn matching(request: &Request, what: &str, word: &Word, names: &[&str]) -> Result<Vec<usize>> {
    if let Some(exact) = names.iter().position(|&name| name == word.text) {
        return Ok(vec![exact]);
    }
    let pattern: Option<Pattern> = Pattern::new(&word.text).ok();
    let found: Vec<usize> =
        (0..names.len()).filter(|&n| pattern.as_ref().is_some_and(|it| it.matches(names[n]))).collect();
    if found.is_empty() {
        Err(request.error(word, unknown(what, &word.text, names.iter().copied())))
    } else {
        Ok(found)
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    items.into_iter().for_each(|item| list.extend((!list.contains(&item)).then_some(item)));
}

/// The metric, phase and geometry of `METRIC/PHASE@CACHE`.
fn split_measure(text: &str) -> (&str, Option<&str>, Option<&str>) {
    let (rest, cache) = text.split_once('@').map_or((text, None), |(rest, cache)| (rest, Some(cache)));
    let (name, phase) = rest.split_once('/').map_or((rest, None), |(name, phase)| (name, Some(phase)));
    (GROUPS.iter().find(|&&(group, _)| group == name).map_or(name, |&(_, metric)| metric), phase, cache)
}

/// What of a request can be found before anything is measured.
pub struct Names {
    /// In the order of the request.
    pub programs: Vec<ProgramId>,
    pub baseline: PipelineId,
    /// Each listed pipeline over the baseline, which may be itself, or over what the request says.
    pub pairs: Vec<Pair>,
    pub metrics: Vec<Word>,
    /// What `labels` may rename, but for phases.
    keys: Vec<String>,
}

impl Names {
    pub fn find(request: &Request, data: &Dataset, all_programs: &[&str]) -> Result<Self> {
        let mut programs: Vec<ProgramId> = Vec::new();
        for word in &request.programs {
            push_new(&mut programs, matching(request, "program", word, all_programs)?);
        }
        programs.extend((0..all_programs.len()).filter(|_| request.programs.is_empty()));
        for word in &request.languages {
            matching(request, "language", word, &Language::ALL.map(Language::as_str))?;
        }
        let (baseline, pairs): (PipelineId, Vec<Pair>) = pairs(request, data)?;
        let metrics: Vec<Word> = metrics(request)?;
        let keys = (all_programs.iter().copied().chain(data.pipelines.iter().map(|pipeline| pipeline.name.as_str())))
            .chain(metrics.iter().flat_map(|word| [word.text.as_str(), split_measure(&word.text).0]))
            .chain(Language::ALL.map(Language::as_str))
            .chain([GEOMEAN]);
        let mut unique: Vec<String> = Vec::new();
        push_new(&mut unique, keys.map(String::from).chain(pairs.iter().map(|&pair| data.pair_label(pair))));
        Ok(Self { programs, baseline, pairs, metrics, keys: unique })
    }

    pub fn check_unmeasured(&self, request: &Request) -> Result<()> {
        for word in &self.metrics {
            let name: &str = split_measure(&word.text).0;
            let problem = || request.error(word, unknown("metric", name, metric::ALL.iter().map(|metric| metric.name)));
            metric::find(name).ok_or_else(problem)?;
        }
        // Only the samples tell which phases there are.
        if request.kind == Kind::Phases { Ok(()) } else { self.check_labels(request, &[]) }
    }

    fn check_labels(&self, request: &Request, phases: &[&str]) -> Result<()> {
        let valid = || self.keys.iter().map(String::as_str).chain(phases.iter().copied());
        match request.labels.iter().find(|(key, _)| !valid().any(|name| name == key.text)) {
            Some((key, _)) => Err(request.error(key, unknown("name to label", &key.text, valid()))),
            None => Ok(()),
        }
    }
}

fn pairs(request: &Request, data: &Dataset) -> Result<(PipelineId, Vec<Pair>)> {
    let names: Vec<&str> = data.pipelines.iter().map(|pipeline| pipeline.name.as_str()).collect();
    let one = |word: &Word, name: &str| {
        data.named(name).ok_or_else(|| request.error(word, unknown("pipeline", name, names.iter().copied())))
    };
    let mut listed: Vec<(PipelineId, Option<PipelineId>)> = Vec::new();
    for word in &request.pipelines {
        match word.text.split_once('/').filter(|_| !names.contains(&word.text.as_str())) {
            Some(_) if matches!(request.kind, Kind::Values | Kind::Phases) => {
                return Err(request.error(word, "this kind shows single pipelines, and no ratio of two"));
            }
            Some((first, second)) => listed.push((one(word, first.trim())?, Some(one(word, second.trim())?))),
            None => {
                // The baseline's repeat is shown only if the name or pattern has its `~`.
                let is_meant = |&id: &PipelineId| data.original(id).is_none() || word.text.contains('~');
                let found = matching(request, "pipeline", word, &names)?.into_iter().filter(is_meant);
                push_new(&mut listed, found.map(|id| (id, None)));
            }
        }
    }
    listed.extend(data.distinct().filter(|_| request.pipelines.is_empty()).map(|id| (id, None)));

    let singles = || listed.iter().filter(|(_, over)| over.is_none()).map(|&(id, _)| id);
    let is_base_of_all = |&base: &PipelineId| singles().all(|id| id == base || data.base(id) == Some(base));
    let baseline: PipelineId = match &request.baseline {
        Some(word) => one(word, &word.text)?,
        None => singles().filter_map(|id| data.base(id)).find(is_base_of_all).or(data.baseline()).unwrap_or_default(),
    };
    let mut pairs: Vec<Pair> = Vec::new();
    push_new(&mut pairs, listed.iter().map(|&(pipeline, over)| Pair { pipeline, baseline: over.unwrap_or(baseline) }));
    Ok((baseline, pairs))
}

/// The metrics of the request, or those of its kind.
fn metrics(request: &Request) -> Result<Vec<Word>> {
    let (defaults, exactly): (&[&str], Option<usize>) = match request.kind {
        Kind::Ratios | Kind::Values => (&[metric::COMPILE_TIME], None),
        Kind::Means => (&[metric::COMPILE_TIME, metric::RUN_TIME, metric::CODE_BYTES], None),
        Kind::Phases | Kind::BySize => (&[metric::COMPILE_TIME], Some(1)),
        Kind::TradeOff => (&[metric::COMPILE_TIME, metric::RUN_TIME], Some(2)),
    };
    if request.order.is_some()
        && (request.kind == Kind::BySize || (request.kind, request.form) == (Kind::TradeOff, Form::Figure))
    {
        return Err(request.error(&request.name, format!("`{}` has no rows for `order` to sort", request.name.text)));
    }
    match (request.metrics.last(), exactly) {
        (None, _) => Ok(defaults.iter().map(|&name| Word { text: name.to_owned(), line: request.name.line }).collect()),
        (Some(last), Some(count)) if request.metrics.len() != count => {
            Err(request.error(last, format!("this kind takes {}", words::count(count, "metric"))))
        }
        (Some(_), _) => Ok(request.metrics.clone()),
    }
}

fn measure<'a>(request: &Request, data: &'a Dataset, word: &Word) -> Result<Measure<'a>> {
    let (name, phase, cache) = split_measure(&word.text);
    let mut found: Vec<Measure<'a>> = data.measures();
    // Keeps the measures that have `wanted` as their `part`, or else the first of `defaults` that there is.
    let mut narrow = |what: &str, part: fn(&Measure<'a>) -> &'a str, wanted: Option<&str>, defaults: &[&str]| {
        let mut valid: Vec<&str> = Vec::new();
        push_new(&mut valid, found.iter().map(part));
        let chosen: &str =
            wanted.or(defaults.iter().copied().find(|it| valid.contains(it))).unwrap_or_else(|| valid[0]);
        found.retain(|measure| part(measure) == chosen);
        valid.retain(|name| !name.is_empty());
        match found.is_empty() {
            true if what == "metric" && metric::find(chosen).is_some() => {
                Err(request.error(word, format!("this run did not measure `{chosen}`; it has {}", valid.join(", "))))
            }
            true => Err(request.error(word, unknown(what, chosen, valid))),
            false => Ok(()),
        }
    };
    narrow("metric", |measure| measure.metric, Some(name), &[])?;
    narrow("phase", |measure| measure.phase, phase, &[phase::TOTAL, phase::RUN, phase::MIDDLE])?;
    narrow("cache", |measure| measure.cache, cache, &["", data.main_cache()])?;
    Ok(found[0])
}

/// All that a request names, in a folder with samples.
pub struct Selection<'a> {
    pub request: &'a Request,
    pub data: &'a Dataset,
    pub names: Names,
    /// Each with its label.
    pub measures: Vec<(String, Measure<'a>)>,
    /// The programs of each language that has any.
    pub groups: Vec<(Language, Vec<ProgramId>)>,
}

impl<'a> Selection<'a> {
    pub fn find(request: &'a Request, data: &'a Dataset) -> Result<Self> {
        let all: Vec<&str> = data.programs.iter().map(|program| program.info.name.as_str()).collect();
        let names: Names = Names::find(request, data, &all)?;
        let mut selection: Self = Self { request, data, names, measures: Vec::new(), groups: Vec::new() };
        for word in &selection.names.metrics {
            match measure(request, data, word) {
                Ok(measure) => {
                    let label = selection.label_of(&word.text).or_else(|| selection.label_of(measure.metric));
                    selection.measures.push((label.unwrap_or_else(|| measure.label()), measure));
                }
                // Of several default metrics, those will do that were measured.
                Err(_) if request.metrics.is_empty() && request.kind == Kind::Means => {}
                Err(error) => return Err(error),
            }
        }
        let first: Measure<'_> = selection.measures.first().ok_or_else(|| selection.nothing_to_show())?.1;
        let phases: Vec<&str> = data.by_phase(first).iter().map(|measure| measure.phase).collect();
        selection.names.check_labels(request, if request.kind == Kind::Phases { &phases } else { &[] })?;

        let present: Vec<Language> = (data.languages().into_iter())
            .filter(|&language| selection.names.programs.iter().any(|&id| data.programs[id].language == language))
            .collect();
        let mut languages: Vec<Language> = if request.languages.is_empty() { present.clone() } else { Vec::new() };
        let valid: Vec<&str> = present.iter().map(|language| language.as_str()).collect();
        for word in &request.languages {
            let found: Vec<usize> = matching(request, "language among these programs", word, &valid)?;
            push_new(&mut languages, found.into_iter().map(|position| present[position]));
        }
        for language in languages {
            let programs =
                selection.names.programs.iter().copied().filter(|&id| data.programs[id].language == language);
            selection.groups.push((language, programs.collect()));
        }
        Ok(selection)
    }

    fn label_of(&self, name: &str) -> Option<String> {
        self.request.labels.iter().find(|(key, _)| key.text == name).map(|(_, label)| label.clone())
    }

    /// What `labels` has for `name`, or else `default`.
    pub fn label_or(&self, name: &str, default: &str) -> String {
        self.label_of(name).unwrap_or_else(|| default.to_owned())
    }

    pub fn pipeline(&self, pipeline: PipelineId) -> String {
        self.label_or(self.data.name(pipeline), self.data.name(pipeline))
    }

    pub fn pair(&self, pair: Pair) -> String {
        let sides: String = format!("{} / {}", self.pipeline(pair.pipeline), self.pipeline(pair.baseline));
        self.label_or(&self.data.pair_label(pair), &sides)
    }

    /// As [`Selection::pair`], where the baseline goes without saying.
    pub fn short_pair(&self, pair: Pair) -> String {
        match pair.baseline == self.names.baseline {
            true => self.label_or(&self.data.pair_label(pair), &self.pipeline(pair.pipeline)),
            false => self.pair(pair),
        }
    }

    /// Empty if there is only one language.
    pub fn heading(&self, language: Language) -> String {
        if self.groups.len() == 1 { String::new() } else { self.label_or(language.as_str(), words::language(language)) }
    }

    /// The pairs of two different pipelines.
    pub fn ratios(&self) -> Result<Vec<Pair>> {
        let pairs: Vec<Pair> = self.names.pairs.iter().copied().filter(|pair| pair.pipeline != pair.baseline).collect();
        let word: &Word = self.request.pipelines.first().unwrap_or(&self.request.name);
        let baseline: &str = self.data.name(self.names.baseline);
        let problem: String =
            format!("`{baseline}` is the baseline, and there is no other pipeline to compare with it");
        if pairs.is_empty() { Err(self.request.error(word, problem)) } else { Ok(pairs) }
    }

    /// Those of `programs` that a mean covers: all but the generated shapes, unless there are no others.
    pub fn averaged(&self, programs: &[ProgramId]) -> Vec<ProgramId> {
        let real: Vec<ProgramId> =
            programs.iter().copied().filter(|&id| self.data.programs[id].role != Role::Generated).collect();
        if real.is_empty() { programs.to_vec() } else { real }
    }

    pub fn nothing_to_show(&self) -> Error {
        let metrics: Vec<String> = self.names.metrics.iter().map(|word| word.text.clone()).collect();
        let (what, advice): (&str, &str) = match self.request.kind {
            Kind::BySize => ("single functions of these programs", "; add `functions` to the run's `metrics`"),
            Kind::Phases => ("single phases of these programs", ""),
            Kind::Ratios | Kind::Means | Kind::Values | Kind::TradeOff => ("these programs", ""),
        };
        let name: &Word = &self.request.name;
        let lack: String = format!("no values of {} for {what} on these pipelines{advice}", words::list(&metrics));
        self.request.error(name, format!("`{}` has nothing to show: the samples have {lack}", name.text))
    }
}
