//! The manual keeps up with the switches.

use shoreline::Pipeline;

#[test]
fn the_manual_lists_every_switch_value_and_pipeline() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/switches.md")).unwrap();
    let switches = Pipeline::switches().into_iter().filter(|switch| !switch.name.starts_with("builtin."));
    for word in switches.flat_map(|switch| [&[switch.name], switch.values].concat()).chain(Pipeline::names()) {
        assert!(manual.contains(&format!("`{word}`")), "docs/switches.md does not mention {word}");
    }
}
