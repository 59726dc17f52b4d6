//! Internal to Shoreline: the JavaScript heap, interpreter and builtins.
