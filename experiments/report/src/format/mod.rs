//! The files of a result folder: `manifest.json` and `samples.csv`, and the words used in them.

mod aggregate;
mod format_1;
mod manifest;
pub mod metric;
pub mod phase;
mod sample;
mod samples_file;

pub use aggregate::{add_aggregates, is_wanted_for_functions};
pub use manifest::{
    BLOCKS_IN_SERIES, Build, FORMAT_VERSION, Lines, MANIFEST_FILE, Manifest, PipelineInfo, PipelineKind, Planned,
    ProgramInfo, RecordingInfo, Shard, SweepPoint, Switches, TWIN_SUFFIX,
};
pub use sample::{Clock, Language, Role, Sample, Status, Timing};
pub use samples_file::{
    COMPRESSED_SAMPLES_FILE, SAMPLES_FILE, encode_samples, open_samples, read_samples, samples_header, samples_path,
};
pub(crate) use samples_file::{guard, read_until_torn};
