mod check;
mod claims;
mod format;
mod output;
mod statistics;
mod synthetic;
