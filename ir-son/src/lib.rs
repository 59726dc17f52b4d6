//! Internal to Shoreline: the sea-of-nodes middle end.
