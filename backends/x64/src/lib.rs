//! Internal to Shoreline: the x86-64 backend.
