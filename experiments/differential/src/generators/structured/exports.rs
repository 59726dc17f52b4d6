//! What the engines are compared through. Only numbers cross the boundary: vectors and objects are shown in memory.

use super::Type::{self, Reference, V128};
use super::calls::FUEL;
use super::{Edition, Generator, Signature};

/// Where the exports show what they cannot return.
const SHOWN_RESULTS: usize = 3072;
const SHOWN_GLOBALS: usize = 4096;

impl Generator {
    /// A statement that leaves a summary of `value` at `address`.
    pub fn show(&self, ty: Type, value: String, address: usize) -> String {
        format!("(i64.store (i32.const {address}) {})\n", self.bits(ty, value, "(i32.const 2)"))
    }

    /// Exports a function under a name that seeds its arguments, and `$show` under the name that is called next.
    pub fn export(&mut self, index: usize) -> String {
        let name: String = format!("f{}", self.random.below(1 << 20) * 4 + index);
        let Signature { parameters, results } = self.functions[index].clone();
        let mut text: String = String::new();
        if self.edition != Edition::Second {
            text += &format!("(export \"{name}+\" (func $show))\n");
        }
        if parameters.iter().chain(&results).all(|ty| ty.is_number()) {
            return text + &format!("(export \"{name}\" (func $f{index}))\n");
        }
        let (mut head, mut arguments): (String, String) = Default::default();
        for (n, &ty) in parameters.iter().enumerate() {
            arguments += &match ty {
                Reference if self.random.percent(70) => format!(" (global.get $go{})", n % self.classes.len()),
                Reference | V128 => format!(" (global.get {})", self.global(ty)),
                _ => {
                    head += &format!(" (param $p{n} {ty})");
                    format!(" (local.get $p{n})")
                }
            };
        }
        text += &format!("(func (export \"{name}\"){head}{}\n(call $f{index}{arguments})\n", self.scratch_variables());
        for (n, &ty) in results.iter().enumerate().rev() {
            text += &format!("(local.set $scratch_{ty}) ");
            text += &self.show(ty, format!("(local.get $scratch_{ty})"), SHOWN_RESULTS + 8 * n);
        }
        text + ")\n"
    }

    /// `$show`, which shows the globals that are not exported, as a call that returned, trapped or threw left them.
    pub fn show_function(&self) -> String {
        let hidden = [V128, Reference].into_iter().filter(|&ty| self.is_used(ty));
        let mut globals: Vec<(Type, String)> =
            hidden.flat_map(|ty| (0..2).map(move |n| (ty, format!("$g{ty}_{n}")))).collect();
        globals
            .extend((0..self.classes.len()).flat_map(|n| ["go", "ko"].map(|name| (Reference, format!("${name}{n}")))));
        let shown = globals.iter().enumerate();
        let body: String = shown
            .map(|(n, (ty, name))| self.show(*ty, format!("(global.get {name})"), SHOWN_GLOBALS + 8 * n))
            .collect();
        format!(
            "(global $fuel (mut i32) (i32.const {FUEL}))\n\
             (func $show{} (global.set $fuel (i32.const {FUEL}))\n{body})\n",
            self.scratch_variables()
        )
    }
}
