//! The manual keeps up with the switches.

use shoreline::Pipeline;

#[test]
fn the_manual_lists_every_switch_value_and_pipeline() {
    let page = |name: &str| std::fs::read_to_string(format!("{}/../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (manual, v8) = (page("switches.md"), page("v8.md"));
    // A pass that no named pipeline lists is described by `shore switches` alone.
    let named = Pipeline::names().into_iter().map(|name| Pipeline::named(name).unwrap()).collect::<Vec<_>>();
    let mut switches = Pipeline::switches();
    switches.retain(|switch| !switch.name.starts_with("builtin.") && named.iter().any(|named| named.heeds(switch)));
    let passes = named.iter().flat_map(|named| named.get("passes").unwrap().split(','));
    let words = switches.iter().flat_map(|switch| [&[switch.name], switch.values].concat());
    for word in words.chain(passes).chain(Pipeline::names()) {
        let page = if word.starts_with("tf-") || word.starts_with("ts-") { &v8 } else { &manual };
        assert!(page.contains(&format!("`{word}`")), "the manual does not mention {word}");
    }
}
