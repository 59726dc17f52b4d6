//! Go.

use std::path::PathBuf;
use std::process::Command;

use super::builds::MODULE;
use super::{Builder, Built, Toolchain};
use crate::error::Error;
use crate::tool::GO;

/// Makes `go list` print a line for each file of a package, unless the standard library has it.
const FILES: &str = "{{if not .Standard}}{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}\
                     {{range .EmbedFiles}}{{$.Dir}}/{{.}}\n{{end}}{{with .Module}}{{.GoMod}}\n{{end}}{{end}}";

impl Builder<'_> {
    pub fn go(&self, source: &str) -> Result<Built, Error> {
        let source: PathBuf = self.roots.path(source)?;
        let toolchain: Result<Toolchain, Error> = self.run_go(|go| go.arg("version")).and_then(|banner| {
            // `go env -w` keeps settings in a file, which also says how to reach the user's proxy.
            let settings: String =
                self.run_go(|go| go.args(["env", "GOFLAGS", "GOEXPERIMENT", "GOWASM", "GOFIPS140"]))?;
            Ok(Toolchain::new(&banner, [settings.into_bytes()]))
        });
        self.cached("go", std::slice::from_ref(&source), toolchain, |scratch| {
            let module: PathBuf = scratch.join(MODULE);
            self.run_go(|go| go.env("GOTMPDIR", scratch).args(["build", "-trimpath", "-o"]).arg(module).arg(&source))?;
            let listing: String = self.run_go(|go| go.args(["list", "-deps", "-f", FILES]).arg(&source))?;
            Ok(listing.lines().map(PathBuf::from).filter(|file| file.is_file()).collect())
        })
    }

    fn run_go(&self, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<String, Error> {
        let target: [(&str, &str); 3] = [("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")];
        GO.run(self.name, |go| configure(go.envs(target).current_dir(self.roots.base)))
    }
}
