//! Kotlin, by a pinned release of its compiler, to WebAssembly with GC for WASI.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::builds::MODULE;
use super::{Builder, Built, Toolchain};
use crate::error::{At, Error};
use crate::tool::JAVA;
use crate::{Package, Registry, fetch};

const VERSION: &str = "2.4.20";
const SHA256: &str = "c23dab400d7ce5ea8b6c909947c0ca5454189e4bb1108695b5f464500e5e950f";

/// The first two suit a short run: no optimising compiler, and no threads for the collector.
const JAVA_FLAGS: [&str; 4] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xss8m"];
const COMPILER: [&str; 3] = ["-cp", "lib/kotlin-compiler.jar", "org.jetbrains.kotlin.cli.js.KotlinWasmCompiler"];
const COMMON_FLAGS: [&str; 5] =
    ["-Xwasm-target=wasm-wasi", "-libraries", "lib/kotlin-stdlib-wasm-wasi.klib", "-ir-output-name", "main"];

impl Builder<'_> {
    pub fn kotlin(&self, sources: &[String]) -> Result<Built, Error> {
        let sources: Vec<PathBuf> = self.roots.files(sources)?;
        let toolchain = Toolchain::new(&format!("Kotlin {VERSION}"), [SHA256.into()]);
        self.cached("kotlin", &sources, Ok(toolchain), |scratch| {
            let package = Package {
                registry: Registry::Npm,
                name: "kotlin-compiler".into(),
                version: VERSION.into(),
                sha256: SHA256.into(),
            };
            let home: PathBuf = fetch::unpacked(&package, self.cache, self.progress)?;
            // One run makes a library, and another links it with the parts of the standard library that it uses.
            self.kotlinc(&home, scratch, |kotlinc| kotlinc.args(&sources))?;
            let include: OsString = flag("-Xinclude=", &scratch.join("main.klib"));
            self.kotlinc(&home, scratch, |kotlinc| kotlinc.args(["-Xir-produce-js", "-Xir-dce"]).arg(include))?;
            let built: PathBuf = scratch.join("main.wasm");
            fs::rename(&built, scratch.join(MODULE)).at(&built)?;
            Ok(Vec::new())
        })
    }

    fn kotlinc(
        &self,
        home: &Path,
        scratch: &Path,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<String, Error> {
        JAVA.run(self.name, |java| {
            java.current_dir(home).args(JAVA_FLAGS).arg(flag("-Djava.io.tmpdir=", scratch));
            configure(java.args(COMPILER).args(COMMON_FLAGS).arg("-ir-output-dir").arg(scratch))
        })
    }
}

fn flag(name: &str, path: &Path) -> OsString {
    [name.as_ref(), path.as_os_str()].into_iter().collect()
}
