//! The text that operations come from. Two compilations of a function share it, whatever each has inlined, and so an
//! operation's counterparts are those that have the same place.

use std::collections::{BTreeSet, HashMap};

use shoreline_ir_core::{Opcode, SourceMap};

use super::{Listing, Row};

/// A function's text, and that of the functions inlined into it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Source {
    /// The function's own comes first.
    pub listings: Vec<Listing>,
    /// Each comes after its `call`.
    pub places: Vec<Place>,
    /// Places that some pipeline found to have one value, which an operation with this opcode gives.
    pub equals: BTreeSet<(Opcode, BTreeSet<usize>)>,
    known: HashMap<Place, usize>,
}

/// A point of the text, as it is reached through one chain of inlined calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Place {
    pub listing: usize,
    pub row: usize,
    /// In UTF-16 code units, from 0.
    pub column: usize,
    /// The place of the call at which its function was inlined.
    pub call: Option<usize>,
}

impl Source {
    pub fn row(&self, place: usize) -> &Row {
        let Place { listing, row, .. } = self.places[place];
        &self.listings[listing].rows[row]
    }

    /// Gives the place of each position. `listings` has all their functions.
    pub(crate) fn add(&mut self, sources: &SourceMap, listings: &[Listing]) -> Vec<usize> {
        let mut numbers: HashMap<u32, usize> = self.listings.iter().map(|known| known.function).zip(0..).collect();
        for listing in listings {
            numbers.entry(listing.function).or_insert_with(|| {
                self.listings.push(listing.clone());
                self.listings.len() - 1
            });
        }
        let mut places: Vec<usize> = Vec::new();
        for position in sources.positions() {
            let listing: usize = numbers[&position.function];
            let spot = self.listings[listing].spot(position.offset);
            let call: Option<usize> = position.call.map(|call| places[call.0 as usize]);
            let place: Place = Place { listing, row: spot.row, column: spot.column, call };
            places.push(*self.known.entry(place).or_insert_with(|| {
                self.places.push(place);
                self.places.len() - 1
            }));
        }
        places
    }
}
