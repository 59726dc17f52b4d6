//! Why the kernel refused an event, and what to do about it.

use std::{fs, io};

/// The highest `perf_event_paranoid` that lets a user count their own threads in user mode. Debian and Ubuntu go higher.
const LENIENT_ENOUGH: i32 = 2;

pub fn explain(error: &io::Error) -> String {
    let paranoid =
        fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok().and_then(|text| text.trim().parse().ok());
    advice(error, paranoid)
}

fn advice(error: &io::Error, paranoid: Option<i32>) -> String {
    const CONTAINER: &str = "a container must be started with `--cap-add PERFMON`";
    let lower = |level: i32| {
        format!("perf_event_paranoid is {level}: run `sudo sysctl kernel.perf_event_paranoid={LENIENT_ENOUGH}`")
    };
    match (error.raw_os_error(), paranoid.filter(|&level| level > LENIENT_ENOUGH)) {
        (Some(libc::EACCES), Some(level)) => lower(level),
        // A container's filter answers before the setting is looked at.
        (Some(libc::EPERM), Some(level)) => format!("{CONTAINER}; otherwise, {}", lower(level)),
        (Some(libc::EACCES | libc::EPERM), None) => {
            format!("a security policy forbids counters, although perf_event_paranoid allows them: {CONTAINER}")
        }
        (Some(libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP), _) => {
            "the processor has no such counter, or its virtual machine hides it".into()
        }
        (Some(libc::ENOSYS), _) => "this kernel or sandbox has no perf_event_open".into(),
        _ => format!("the kernel refused the counter: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_is_blamed_only_where_it_is_the_cause() {
        for (errno, paranoid, setting, container) in [
            (libc::EACCES, 4, true, false),
            (libc::EACCES, 2, false, true),
            (libc::EPERM, 3, true, true),
            (libc::EPERM, -1, false, true),
            (libc::ENOENT, 4, false, false),
        ] {
            let text = advice(&io::Error::from_raw_os_error(errno), Some(paranoid));
            let advised = (text.contains("sysctl kernel.perf_event_paranoid=2"), text.contains("PERFMON"));
            assert_eq!(advised, (setting, container), "{text}");
        }
    }
}
