//! Internal to Shoreline: differential testing against independent engines.
