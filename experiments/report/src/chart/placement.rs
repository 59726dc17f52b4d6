//! Where the names of points go.
//!
//! Pipelines crowd round the baseline, so a name often has no room beside its point. Each name tries places on rings
//! round its point and takes the cheapest: covering a name or a marker costs most, crossing a line less, and distance
//! least. A name that ends up away from its point, or near another, is joined to it by a line. All names then try again
//! a few times, since the first did not know where the later ones would go.

use std::f64::consts::TAU;

use super::frame::Pixel;
use super::symbol::MARKER_SIZE;

const RADII: [i32; 9] = [18, 40, 70, 110, 160, 220, 290, 370, 460];
const DIRECTIONS: u32 = 24;
const ROUNDS: usize = 3;

/// Costs, in units of distance.
const COVERING: i32 = 20_000;
const LEADER_THROUGH_NAME: i32 = 900;
const LEADER_THROUGH_MARKER: i32 = 150;
const HIDING_A_LINE: i32 = 70;

/// The upper left and the lower right.
type Corners = [Pixel; 2];

pub struct Wish {
    pub anchor: Pixel,
    pub size: (i32, i32),
}

#[derive(Clone, Copy)]
pub struct Place {
    pub corners: Corners,
    pub leader: Option<[Pixel; 2]>,
}

fn around((x, y): Pixel, (across, down): (i32, i32)) -> Corners {
    [(x - across / 2, y - down / 2), (x + across / 2, y + down / 2)]
}

fn overlap([a, b]: Corners, [c, d]: Corners) -> bool {
    a.0 < d.0 && c.0 < b.0 && a.1 < d.1 && c.1 < b.1
}

fn crosses([from, to]: [Pixel; 2], corners @ [a, b]: Corners) -> bool {
    let side = |(x, y): Pixel| ((to.0 - from.0) * (y - from.1) - (to.1 - from.1) * (x - from.0)).signum();
    let extent: Corners = [(from.0.min(to.0), from.1.min(to.1)), (from.0.max(to.0), from.1.max(to.1))];
    overlap(extent, corners) && [(a.0, b.1), (b.0, a.1), b].iter().any(|&corner| side(corner) != side(a))
}

/// The places for `wish` within `bounds`, each with its distance.
fn candidates(wish: &Wish, [first, last]: Corners) -> impl Iterator<Item = (Corners, i32)> {
    let Wish { anchor: (x, y), size: size @ (across, down) } = *wish;
    RADII.into_iter().flat_map(move |radius| {
        (0..DIRECTIONS).map(move |step| {
            let (sine, cosine) = (TAU * f64::from(step) / f64::from(DIRECTIONS)).sin_cos();
            let offset = |towards: f64, extent: i32| {
                (f64::from(radius) * towards + f64::from(extent / 2) * (2.0 * towards).clamp(-1.0, 1.0)) as i32
            };
            let centre: Pixel = (
                (x + offset(cosine, across)).max(first.0 + across / 2 + 4).min(last.0 - across / 2),
                (y + offset(sine, down)).max(first.1 + down / 2).min(last.1 - down / 2 - 4),
            );
            (around(centre, size), radius)
        })
    })
}

/// A place for each of `wishes`, within `bounds` and if possible off the `lines`.
pub fn place(wishes: &[Wish], lines: &[[Pixel; 2]], bounds: Corners) -> Vec<Place> {
    let marker = |wish: &Wish, scale: i32| around(wish.anchor, (MARKER_SIZE * scale + 4, MARKER_SIZE * scale + 4));
    let mut places: Vec<Option<Place>> = vec![None; wishes.len()];
    for (own, wish) in (0..ROUNDS).flat_map(|_| wishes.iter().enumerate()) {
        places[own] = None;
        let others = || wishes.iter().enumerate().filter(|&(other, _)| other != own).map(|(_, other)| other);
        let priced = |(corners @ [a, b], distance): (Corners, i32)| {
            let leader: [Pixel; 2] = [wish.anchor, (wish.anchor.0.clamp(a.0, b.0), wish.anchor.1.clamp(a.1, b.1))];
            let mut cost: i32 = distance;
            cost += HIDING_A_LINE * lines.iter().filter(|&&line| crosses(line, corners)).count() as i32;
            cost += COVERING * wishes.iter().filter(|other| overlap(marker(other, 1), corners)).count() as i32;
            cost += LEADER_THROUGH_MARKER * others().filter(|other| crosses(leader, marker(other, 1))).count() as i32;
            for other in places.iter().flatten() {
                cost += COVERING * i32::from(overlap(other.corners, corners));
                let is_crossed: bool = other.leader.is_some_and(|line| crosses(line, corners));
                cost += LEADER_THROUGH_NAME * (i32::from(is_crossed) + i32::from(crosses(leader, other.corners)));
            }
            let is_ambiguous: bool = others().any(|other| overlap(marker(other, 4), corners));
            // A leader that ends under its own marker would not show.
            cost += LEADER_THROUGH_MARKER * i32::from(is_ambiguous && distance == RADII[0]);
            let has_leader: bool = is_ambiguous || distance > RADII[0];
            // A level or upright one would pass for the point's interval.
            cost += HIDING_A_LINE * i32::from(has_leader && (leader[0].0 == leader[1].0 || leader[0].1 == leader[1].1));
            (cost, Place { corners, leader: has_leader.then_some(leader) })
        };
        places[own] = candidates(wish, bounds).map(priced).min_by_key(|&(cost, _)| cost).map(|(_, place)| place);
    }
    places.into_iter().flatten().collect()
}

#[test]
fn names_of_points_in_one_place_cover_neither_each_other_nor_a_marker() {
    let wishes: Vec<Wish> = (0..12).map(|n| Wish { anchor: (200 + 3 * n, 600 - 2 * n), size: (240, 38) }).collect();
    let places = place(&wishes, &[], [(100, 0), (1100, 760)]);
    assert_eq!(places.len(), wishes.len());
    for (n, Place { corners, leader }) in places.iter().enumerate() {
        assert!(leader.is_some() && corners[0].0 >= 100 && corners[1].1 <= 760, "{n}");
        assert!(places[..n].iter().all(|other| !overlap(other.corners, *corners)), "{n}");
        assert!(wishes.iter().all(|wish| !overlap(around(wish.anchor, (MARKER_SIZE, MARKER_SIZE)), *corners)), "{n}");
    }
}
