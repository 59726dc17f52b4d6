//! The `experiment` command, used as a user would.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

#[path = "../browser/mod.rs"]
mod browser;
mod builds;
mod caches;
mod config;
mod failures;
mod figures;
mod inputs;
mod lab;
mod measures;
mod measuring;
mod page;
mod peers;
mod resuming;
mod scripts;
mod shards;
mod study;
mod timing;
