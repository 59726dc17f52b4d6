//! The instruments that a child process reads: each attributes its counts to the compiler's phases, or to the marked
//! part of a program's run.

pub mod allocator;
pub mod callgrind;
pub mod clock;
pub mod events;
pub mod window;

use std::sync::{Arc, Mutex, MutexGuard};

use shoreline::{Observer, Phase};

/// An instrument that charges what happens from now on to a region.
pub trait Probe: Send + 'static {
    /// Region 0 is the work between phases; the others are numbered as phases first appear.
    fn enter(&mut self, region: usize);
}

/// Drives a [`Probe`] from the compiler's phase boundaries.
pub struct ByPhase<P>(Mutex<Regions<P>>);

pub struct Regions<P> {
    pub probe: P,
    phases: Vec<Phase>,
}

/// More than the compiler has phases.
pub const MAX_REGIONS: usize = 64;

impl<P> Regions<P> {
    /// The names of the phases of regions 1 and up.
    pub fn phases(&self) -> Vec<String> {
        self.phases.iter().map(|phase| phase.name().to_owned()).collect()
    }
}

impl<P: Probe> ByPhase<P> {
    pub fn new(probe: P) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Regions { probe, phases: Vec::with_capacity(MAX_REGIONS) })))
    }

    pub fn regions(&self) -> MutexGuard<'_, Regions<P>> {
        self.0.lock().expect("a panic ends the process")
    }
}

impl<P: Probe> Observer for ByPhase<P> {
    fn boundary(&self, _finished: Option<Phase>, next: Option<Phase>) {
        let Regions { probe, phases } = &mut *self.regions();
        let region = next.map_or(0, |next| {
            1 + phases.iter().position(|&phase| phase == next).unwrap_or_else(|| {
                phases.push(next);
                phases.len() - 1
            })
        });
        probe.enter(region);
    }
}
