//! Tags, and what the embedder is told of an exception that nothing caught.

use std::rc::Rc;

use shoreline_frontend_wasm::{Entity, FieldType, ModuleInfo, tag_field};

use crate::instance::InstanceState;
use crate::object::Cell;
use crate::value::read_slots;

/// A message shows no more of a payload than this many values.
const MOST_VALUES: usize = 8;

impl InstanceState {
    pub fn tag_identity(&self, tag: u32) -> u64 {
        self.context.word(self.info().context_layout().tag(tag)).get()
    }

    fn show(&self, exception: Cell, field: FieldType) -> String {
        let bits: u128 = exception.read(field.offset as usize, field.width.bytes() as usize);
        read_slots(&[field.content], &[bits as u64, (bits >> 64) as u64], self, false)[0].to_string()
    }
}

/// Such as `tag "overflow" with (1, 2.5)`. The tag is named as the instance that defines it knows it.
pub(crate) fn describe(instances: &[Rc<InstanceState>], exception: Cell) -> String {
    let identity: u64 = exception.word(tag_field().offset as usize);
    let (instance, tag): (&Rc<InstanceState>, u32) = (instances.iter())
        .flat_map(|instance| (0..instance.info().tags.len() as u32).map(move |tag| (instance, tag)))
        .find(|(instance, tag)| instance.tag_identity(*tag) == identity)
        .expect("an exception never leaves its store");
    let info: &ModuleInfo = instance.info();
    let export = info.exports.iter().find(|export| export.entity == Entity::Tag(tag));
    let name: String = export.map_or_else(|| tag.to_string(), |export| format!("{:?}", export.name));
    let payload: &[FieldType] = info.payload(tag);
    let shown = payload.iter().take(MOST_VALUES).map(|&field| instance.show(exception, field));
    let values: Vec<String> = shown.chain((payload.len() > MOST_VALUES).then(|| "...".into())).collect();
    if values.is_empty() { format!("tag {name}") } else { format!("tag {name} with ({})", values.join(", ")) }
}
