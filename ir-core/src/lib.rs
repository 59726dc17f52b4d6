//! Internal to Shoreline: the contracts between frontends, middle ends and backend.
