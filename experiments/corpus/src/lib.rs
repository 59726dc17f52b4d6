//! Internal to Shoreline: the programs that experiments measure.
