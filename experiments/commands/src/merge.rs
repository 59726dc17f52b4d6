//! Joining the shards of a study.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use shoreline_report::Requests;
use shoreline_report::format::{Manifest, SAMPLES_FILE, open_samples, samples_path};

use crate::error::{At, Error, Result};
use crate::store::{self, Folder};
use crate::{inputs, provenance};

/// Writes the samples of all `shards` to `output`, and returns that folder, still locked. Nothing is written unless
/// every shard of one study is there once, and finished.
pub fn merge(output: &Path, shards: &[PathBuf], note: &dyn Fn(&str)) -> Result<Folder> {
    let mut problems = Vec::new();
    let mut read = Vec::new();
    for path in shards {
        match Manifest::read(path) {
            Ok(manifest) => read.push((path.as_path(), manifest)),
            Err(cause) => problems.push(cause.to_string()),
        }
        if let (Ok(shard), Ok(output)) = (path.canonicalize(), output.canonicalize())
            && shard.starts_with(&output)
        {
            problems.push(format!("{} is, or lies inside, the folder to write", path.display()));
        }
    }
    if Manifest::read(output).is_ok_and(|manifest| manifest.shard.is_some()) {
        problems.push(format!("{} is itself a shard; name the folder to write first", output.display()));
    }
    read.sort_by_key(|(_, manifest)| manifest.shard.map(|shard| shard.index));
    // The shard that agrees with the most others is the yardstick, so that the odd one out gets the blame.
    let agreement = |a: &Manifest| read.iter().filter(|(_, b)| mismatches(a, b).is_empty()).count();
    let sharded = read.iter().rev().filter(|(_, manifest)| manifest.shard.is_some());
    let yardstick = sharded.max_by_key(|(_, manifest)| agreement(manifest));
    problems.extend(check(&read, yardstick)?);
    let (Some((_, yardstick)), true) = (yardstick, problems.is_empty()) else { return Err(Error::Merge { problems }) };

    let mut folder = Folder::claim(output)?;
    if !folder.is_vacant()? {
        folder = folder.move_aside("it already holds results", note)?;
    }
    let mut merged = Manifest { shard: None, seconds: BTreeMap::new(), ..yardstick.clone() };
    for (_, manifest) in &read {
        provenance::add_hosts(&mut merged, manifest);
        inputs::learn(&mut merged, &manifest.programs);
        merged.add_seconds(manifest.seconds.iter().map(|(file, &seconds)| (file, seconds)));
        merged.started = merged.started.min(manifest.started);
    }
    merged.rows = read.iter().map(|(_, manifest)| manifest.rows).sum();
    merged.write(output)?;
    read.iter().try_for_each(|(shard, _)| Requests::remembered(shard)?.remember(output))?;
    // Under another name until it is whole, so that an interrupted merge cannot be reported on.
    let (partial, whole) = (output.join("samples.csv.partial"), output.join(SAMPLES_FILE));
    concatenate(&partial, read.iter().map(|(path, _)| *path))?;
    fs::rename(&partial, &whole).at(&whole)?;
    Ok(folder)
}

fn mismatches(a: &Manifest, b: &Manifest) -> Vec<&'static str> {
    let count = |manifest: &Manifest| manifest.shard.map(|shard| shard.count);
    let mut parts = provenance::differences(a, b);
    parts.extend((count(a) != count(b)).then_some("number of shards"));
    parts
}

fn check(shards: &[(&Path, Manifest)], yardstick: Option<&(&Path, Manifest)>) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    let mut seen = BTreeMap::new();
    for (path, manifest) in shards {
        let (Some(shard), Some((model_path, model))) = (manifest.shard, yardstick) else {
            problems.push(format!("{} was not run with --shard", path.display()));
            continue;
        };
        let name = format!("shard {}/{} in {}", shard.index, shard.count, path.display());
        let parts = mismatches(manifest, model);
        let input = |(other_path, other): &(&Path, Manifest)| {
            let mut programs = manifest.programs.iter().zip(&other.programs);
            let (program, input) =
                programs.find_map(|(ours, theirs)| Some((&ours.name, ours.differing_input(theirs)?)))?;
            Some(format!("{name} gave {program} another {input} than {} did", other_path.display()))
        };
        if parts.contains(&"timing") {
            let (ours, theirs) = (manifest.timing_method(), model.timing_method());
            problems
                .push(format!("{name} was timed differently from {}: {ours}, and not {theirs}", model_path.display()));
        } else if !parts.is_empty() {
            problems.push(format!("{name} has a different {} from {}", parts.join(" and "), model_path.display()));
        } else if let Some(earlier) = seen.insert(shard.index, path) {
            problems.push(format!("{name} is also in {}", earlier.display()));
        } else if let Some(why) = store::unfinished(path)? {
            problems.push(format!("{name}: {why}"));
        } else {
            problems.extend(shards.iter().take_while(|(earlier, _)| earlier != path).find_map(input));
        }
    }
    let count = yardstick.and_then(|(_, manifest)| manifest.shard).map_or(0, |shard| shard.count);
    let missing = (1..=count).filter(|index| !seen.contains_key(index));
    problems.extend(missing.map(|index| format!("shard {index}/{count} is missing")));
    Ok(problems)
}

/// The shards are of one binary, so they have the same first line, which need not be that of this release.
fn concatenate<'a>(destination: &Path, shards: impl Iterator<Item = &'a Path>) -> Result<()> {
    let mut merged: File = File::create(destination).at(destination)?;
    for (position, shard) in shards.enumerate() {
        let mut samples = BufReader::new(open_samples(&samples_path(shard)?)?);
        if position > 0 {
            samples.skip_until(b'\n').at(shard)?;
        }
        io::copy(&mut samples, &mut merged).at(destination)?;
    }
    merged.sync_data().at(destination)
}
