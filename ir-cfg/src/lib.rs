//! Internal to Shoreline: the control-flow-graph middle end.
