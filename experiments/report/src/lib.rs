//! Internal to Shoreline: result folders, statistics, figures and reports.
