//! Folders that releases wrote. Each `format-N` is a real run, and must never be regenerated.

use std::path::{Path, PathBuf};

use shoreline_report::format::{open_samples, samples_path};
use shoreline_report::{check, report};
use tempfile::TempDir;

use crate::synthetic::{number, only_row, text};

fn frozen(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// A copy of `folder` with what `keep` leaves of its samples.
fn copy(folder: &Path, keep: impl Fn(&str) -> &str) -> TempDir {
    let copy = TempDir::new().unwrap();
    std::fs::copy(folder.join("manifest.json"), copy.path().join("manifest.json")).unwrap();
    let samples = std::io::read_to_string(open_samples(&samples_path(folder).unwrap()).unwrap()).unwrap();
    std::fs::write(copy.path().join("samples.csv"), keep(&samples)).unwrap();
    copy
}

/// The ratios were computed from the samples by a separate program.
fn assert_opens(name: &str, ratios: [(&str, &str, f64); 4]) {
    let copy = copy(&frozen(name), |samples| samples);
    assert!(!report(copy.path()).unwrap().to_string().contains("incomplete"));
    for (metric, phase, ratio) in ratios {
        let cells =
            [("program", "geomean"), ("pipeline", "son"), ("baseline", "cfg"), ("metric", metric), ("phase", phase)];
        let row = only_row(&copy.path().join("summary.csv"), &cells);
        assert!((number(&row, "ratio") - ratio).abs() < 1e-5, "{row:?}");
    }
    only_row(&copy.path().join("claims.csv"), &[("claim", "V1"), ("setting", "at-best")]);
    assert!(check(copy.path(), &frozen(name)).unwrap().reproduced);
}

#[test]
fn a_folder_of_format_1_gives_the_same_ratios() {
    assert_opens(
        "format-1",
        [
            ("compile_time", "total", 1.32323),
            ("run_time", "run", 0.89952),
            ("code_bytes", "total", 1.00362),
            ("visits", "middle", 0.88151),
        ],
    );
}

#[test]
fn a_folder_of_format_2_gives_the_same_ratios() {
    assert_opens(
        "format-2",
        [
            ("compile_time", "total", 1.09243),
            ("run_time", "run", 1.00248),
            ("code_bytes", "total", 0.99687),
            ("visits", "middle", 0.98181),
        ],
    );
}

#[test]
fn samples_that_were_cut_are_incomplete_at_the_top_and_do_not_reproduce() {
    let cuts: [fn(&str) -> &str; 2] = [
        |samples| &samples[..samples.len() / 2],
        |samples| &samples[..=samples[..samples.len() / 2].rfind('\n').unwrap()],
    ];
    for (name, cut) in ["format-1", "format-2"].into_iter().flat_map(|name| cuts.map(|cut| (name, cut))) {
        let half = copy(&frozen(name), cut);
        let closing = report(half.path()).unwrap().to_string();
        assert!(closing.starts_with("These results are incomplete") && closing.contains("missing: of "), "{closing}");
        let page = text(half.path(), "report.html");
        assert!(page.find("Incomplete").unwrap() < page.find("Findings").unwrap());
        assert!(check(half.path(), &frozen(name)).unwrap().to_string().contains("the run is incomplete"));
        assert!(!check(&frozen(name), half.path()).unwrap().reproduced);
    }
}
