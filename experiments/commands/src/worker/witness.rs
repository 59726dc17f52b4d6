//! What a worker sees of its one program besides the values.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

use crate::launch::locked;
use crate::probes::clock::usage;
use crate::protocol::{CONSULTED_FILE, Witness};

static SEEN: Mutex<Witness> = Mutex::new(Witness { output_sha256: None, waited: false, resident_bytes: 0 });
static CONSULTED: Mutex<BTreeSet<OsString>> = Mutex::new(BTreeSet::new());

pub fn note(change: impl FnOnce(&mut Witness)) {
    change(&mut locked(&SEEN));
}

/// The program has read, listed or looked for `path`.
pub fn consulted(path: &Path) {
    if locked(&CONSULTED).insert(path.as_os_str().to_owned()) {
        let list = File::options().append(true).create(true).open(std::env::temp_dir().join(CONSULTED_FILE));
        let written = list.and_then(|mut list| list.write_all(&[path.as_os_str().as_encoded_bytes(), b"\0"].concat()));
        written.expect("the temporary folder takes the list of a program's inputs");
    }
}

pub fn take() -> Witness {
    let kibibytes: u64 = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].map(|who| usage(who).ru_maxrss as u64).iter().sum();
    Witness { resident_bytes: kibibytes * 1024, ..locked(&SEEN).clone() }
}
