//! Takes a failure apart. Each probe runs in a child process, since it may crash or hang.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use shoreline_differential::{Reference, Setting, shrink};

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// No module that is worth bisecting takes this many rewrites.
const MOST_REWRITES: u64 = 1 << 32;

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Agreed,
    /// The exit status, which a signal does not leave.
    Exited(Option<i32>),
    Hung,
}

pub fn reduce(original: &Path, setting: Setting, reference: Reference) -> Result<()> {
    let (module, _) = crate::record(original, reference)?;
    let probe = |file: &Path, setting: &Setting, limit: Option<u64>| probe(file, setting, reference, limit);
    let ending = probe(original, &setting, None)?;
    ensure!(ending != Ending::Agreed, "the engines agree on {}", original.display());
    let fails = |file: &Path, setting: &Setting| probe(file, setting, None).is_ok_and(|other| other == ending);
    let setting = setting.simplified(|setting| fails(original, setting));

    let mut file = original.to_owned();
    if original.extension().is_some_and(|extension| extension == "wat") {
        file.set_extension("small.wat");
        let small = shrink(String::from_utf8(module)?, |text| {
            matches!(reference.record(text.as_bytes()), Ok(Some(_)))
                && fs::write(&file, text).is_ok()
                && fails(&file, &setting)
        });
        fs::write(&file, small).with_context(|| file.display().to_string())?;
    }
    println!("campaign check {} {setting} --reference {}", file.display(), reference.name());

    if probe(&file, &setting, Some(0))? != Ending::Agreed {
        println!("It fails without any rewrite.");
        return Ok(());
    }
    let (mut good, mut bad) = (0, MOST_REWRITES);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if probe(&file, &setting, Some(middle))? == Ending::Agreed { good = middle } else { bad = middle }
    }
    println!("It passes with --rewrite-limit {good} and fails with {bad}.");
    // Compiling in this process is safe only if the compiler is known to come back.
    if ending == Ending::Exited(Some(crate::DIFFERENT.into()))
        && let Ok(compiled) = setting.compile(&crate::read(&file)?, Some(bad))
        && let Some(rewrite) = compiled.statistics().last_rewrite
    {
        println!("That rewrite is `{rewrite}`.");
    }
    Ok(())
}

fn probe(file: &Path, setting: &Setting, reference: Reference, rewrite_limit: Option<u64>) -> Result<Ending> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("check").arg(file).arg(setting.to_string()).args(["--reference", reference.name()]);
    command.args(rewrite_limit.map(|limit| format!("--rewrite-limit={limit}")));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let start = Instant::now();
    while start.elapsed() < TIME_LIMIT {
        if let Some(status) = child.try_wait()? {
            return Ok(if status.success() { Ending::Agreed } else { Ending::Exited(status.code()) });
        }
        thread::sleep(Duration::from_millis(1));
    }
    child.kill()?;
    child.wait()?;
    Ok(Ending::Hung)
}
