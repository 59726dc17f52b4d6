//! Internal to Shoreline: executable memory and native stacks.
