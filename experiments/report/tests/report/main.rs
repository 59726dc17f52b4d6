mod check;
mod claims;
mod format;
mod output;
mod released;
mod statistics;
mod synthetic;
mod wording;
