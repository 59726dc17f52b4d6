//! Letting processes take turns on one core.
//!
//! Left to the kernel, processes that share a core change places every few milliseconds, and each then refills the
//! caches and the branch predictor at its own expense. Worse, the quicker ends first and the slower runs its tail
//! undisturbed. Both pull a ratio towards 1. So only one process is let run at a time, and:
//!
//! - a turn is long beside the refill that starts it, the more so the more the sides differ, and work that fits one is
//!   never interrupted;
//! - each side's turns are in proportion to its work, so all start together, end together, and meet each spell of the
//!   machine at the same point of the program;
//! - the work comes in legs, such as a script's warm-up and its steady state, and none starts a leg before all have
//!   ended the last.

use std::io;
use std::time::Duration;

use crate::child::{Child, State};

/// How long all sides' turns together take, if they are about as quick. The machine's spells are not much longer.
const CYCLE: Duration = Duration::from_millis(45);
/// However many the sides are.
const SHORTEST_TURN: Duration = Duration::from_millis(10);
/// All sides have the same number of turns, so the refills, of about 0.5 ms each, weigh most on the quickest. If it takes
/// a share `s` of the slowest's time, they move the ratio by `(1 - s) * refill / turn`. Turns of `(1 - s)` times this
/// keep that under 1%.
const UNEQUAL_TURN: Duration = Duration::from_millis(60);

/// The sides stayed paired if the first to end a leg took at least this share of the turns that the last did.
const PAIRED_SHARE: f64 = 0.85;

/// How long each leg of a worker takes, from its first pause on. The last is tidying up, and is not timed.
#[derive(Clone, Debug, Default)]
pub struct Legs(Vec<Duration>);

impl Legs {
    /// Takes in the lengths of another round. If its sides did not stay paired, the old ones were wrong.
    pub fn learn(&mut self, latest: &Legs, keeps_old: bool) {
        match keeps_old && self.0.len() == latest.0.len() {
            true => self.0.iter_mut().zip(&latest.0).for_each(|(old, &new)| *old = (*old + new) / 2),
            false => self.0.clone_from(&latest.0),
        }
    }

    fn length(&self, leg: usize) -> Duration {
        self.0.get(leg).copied().unwrap_or_default()
    }
}

/// Into how many turns a leg is cut.
fn turns_in(leg: usize, sides: &[Legs]) -> u32 {
    let lengths = || sides.iter().filter(|legs| leg + 1 < legs.0.len()).map(|legs| legs.length(leg));
    let Some((quickest, slowest)) =
        lengths().min().zip(lengths().max()).filter(|&(quickest, _)| quickest > SHORTEST_TURN)
    else {
        return 1;
    };
    let usual: Duration = SHORTEST_TURN.max(CYCLE / sides.len() as u32);
    let turn: Duration = UNEQUAL_TURN.mul_f64(1.0 - quickest.div_duration_f64(slowest)).max(usual);
    (quickest.div_duration_f64(turn).round() as u32).max(1)
}

/// Whether the sides had better run whole, one after the other.
pub fn fits_one_turn(sides: &[Legs]) -> bool {
    let legs: usize = sides.iter().map(|legs| legs.0.len()).max().unwrap_or(0);
    sides.len() < 2 || (0..legs).all(|leg| turns_in(leg, sides) == 1)
}

/// Lets `child` run by itself from its start to its end.
pub fn alone(child: &mut Child) -> io::Result<Legs> {
    child.advance(None)?;
    let mut legs = Legs::default();
    while child.state() != State::Ended {
        legs.0.push(child.advance(None)?);
    }
    Ok(legs)
}

pub struct Taken {
    pub legs: Vec<Legs>,
    pub stayed_paired: bool,
}

/// Lets `children`, which are at their first pause, take turns to their ends.
pub fn together(children: &mut [&mut Child], expected: &[Legs]) -> io::Result<Taken> {
    let mut taken = Taken { legs: vec![Legs::default(); children.len()], stayed_paired: true };
    for leg in 0.. {
        let mut at_work: Vec<usize> =
            (0..children.len()).filter(|&side| children[side].state() != State::Ended).collect();
        if at_work.is_empty() {
            break;
        }
        at_work.iter().for_each(|&side| taken.legs[side].0.push(Duration::ZERO));
        let turns: u32 = turns_in(leg, expected);
        let sides: usize = at_work.len();
        let (mut cycles, mut cycles_of_all): (u32, u32) = (0, 0);
        while !at_work.is_empty() {
            cycles += 1;
            cycles_of_all += u32::from(at_work.len() == sides);
            for &side in &at_work {
                // What a turn ran over comes off the next, so that late wake-ups do not add up.
                let spent: &mut Duration = &mut taken.legs[side].0[leg];
                let share: Duration = (expected[side].length(leg) / turns).max(SHORTEST_TURN / 2);
                let allowed: Option<Duration> =
                    (turns > 1).then(|| (share * cycles).saturating_sub(*spent).max(share / 2));
                *spent += children[side].advance(allowed)?;
            }
            at_work.retain(|&side| children[side].state() == State::Stopped);
        }
        taken.stayed_paired &= f64::from(cycles_of_all + 1) >= PAIRED_SHARE * f64::from(cycles);
    }
    Ok(taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sides with one leg of so many milliseconds, and then a long one that is not timed.
    fn sides(lengths: &[u64]) -> Vec<Legs> {
        lengths.iter().map(|&length| Legs([length, 5000].map(Duration::from_millis).into())).collect()
    }

    #[test]
    fn unequal_sides_take_longer_turns() {
        assert_eq!(
            [[1000, 1050], [1000, 2000], [1000, 6000]].map(|lengths| turns_in(0, &sides(&lengths))),
            [44, 33, 20]
        );
    }

    #[test]
    fn short_work_is_never_interrupted() {
        assert!([[0, 0], [25, 26], [70, 400]].iter().all(|lengths| fits_one_turn(&sides(lengths))));
        assert!(!fits_one_turn(&sides(&[70, 75])));
    }
}
