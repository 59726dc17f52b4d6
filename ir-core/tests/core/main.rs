mod bytecode;
mod expressions;
mod memory;
mod ranges;
mod rules;
mod snapshot_table;
mod text;
mod vectors;
