//! The experiment and shore commands of Shoreline.
