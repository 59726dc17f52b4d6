//! What an access to a named property does for all objects of one shape, and what that rests on.
//!
//! Inline caches, the stub cache and feedback snapshots all get their answers here.

use shoreline_frontend_js::feedback::{Access, Assumption, GlobalFeedback, Location};
use shoreline_frontend_js::layout::Kind;

use crate::objects::{Accessor, Attributes, Key, ShapeId};
use crate::{Value, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    Read,
    /// A read that skips the object's own properties.
    ReadSuper,
    Write,
    /// A write whose key may have been computed.
    WriteKeyed,
    /// A write that ignores the prototypes.
    Define,
}

/// The first property of some name on a prototype chain.
struct Found {
    holder: ShapeId,
    location: Location,
    attributes: Attributes,
    /// The value, if the holder is a single object and no change to the value would go unnoticed.
    constant: Option<Value>,
}

impl Vm {
    /// Follows the chain from `shape`, watching `key` all the way. `Err` means that shapes do not tell.
    fn search(
        &mut self,
        mut shape: ShapeId,
        key: Key,
        intent: Intent,
        assume: &mut dyn FnMut(Assumption),
    ) -> Result<Option<Found>, ()> {
        let mut skip = intent == Intent::ReadSuper;
        loop {
            // A dictionary that gets another prototype gets another id, so a skipped one needs no watching.
            if !std::mem::take(&mut skip) {
                if self.is_exotic(shape, key) {
                    return Err(());
                }
                self.watch(shape, key).into_iter().for_each(&mut *assume);
                let holder = self.shape(shape);
                if let Some(property) = holder.find(key) {
                    let (location, attributes) = (holder.location(property.slot), property.attributes);
                    let steady = property.is_constant() || attributes.has(Attributes::ACCESSOR);
                    let constant = holder.owner().filter(|_| steady).map(|owner| owner.slot(location).get());
                    return Ok(Some(Found { holder: shape, location, attributes, constant }));
                }
            }
            match self.shape(shape).prototype {
                Some(prototype) if intent != Intent::Define && !key.is_private() => shape = prototype.shape(),
                _ => return Ok(None),
            }
        }
    }

    /// `None` if only the general operation will do.
    pub(super) fn resolve(
        &mut self,
        shape: ShapeId,
        key: Key,
        intent: Intent,
        assume: &mut dyn FnMut(Assumption),
    ) -> Option<Access> {
        let kind = self.shape(shape).kind;
        match kind {
            Kind::Array if intent == Intent::Read && key == self.names().length => return Some(Access::ArrayLength),
            Kind::String if intent == Intent::Read && key == self.names().length => return Some(Access::StringLength),
            Kind::Proxy if intent == Intent::Read && key.is_public() => {
                let variable = self.exported_variable(self.shape(shape).owner()?.into(), key)?;
                let GlobalFeedback::Constant { value, assumption } = self.global_feedback(&variable) else {
                    return None;
                };
                assume(assumption);
                return Some(Access::Constant(value));
            }
            Kind::Array if intent == Intent::Read && shape == ShapeId::ARGUMENTS && key == self.names().iterator => {
                return Some(Access::Constant(self.intrinsics().array_values.bits()));
            }
            _ => {}
        }
        let found = self.search(shape, key, intent, assume).ok()?;
        let is_read = matches!(intent, Intent::Read | Intent::ReadSuper);
        match found {
            Some(found) if found.attributes.has(Attributes::ACCESSOR) => {
                let accessor = found.constant?.downcast::<Accessor>().filter(|_| intent != Intent::Define)?;
                match if is_read { accessor.getter.get() } else { accessor.setter.get() } {
                    getter if getter == self.intrinsics().typed_array_length && kind == Kind::TypedArray => {
                        Some(Access::TypedArrayLength)
                    }
                    function => function.is_function().then(|| Access::Accessor(function.bits())),
                }
            }
            Some(Found { constant: Some(value), .. }) if is_read => Some(Access::Constant(value.bits())),
            Some(Found { holder, location, .. }) if is_read && holder != shape => {
                Some(Access::Inherited { holder: self.shape(holder).owner()?.value().bits(), location })
            }
            Some(found) if is_read => Some(Access::Field(found.location)),
            None if is_read => (!key.is_private()).then_some(Access::Constant(Value::UNDEFINED.bits())),

            Some(found) if !found.attributes.has(Attributes::WRITABLE) => None,
            Some(_) if intent == Intent::Define && key.is_private() => None,
            Some(found) if found.holder == shape => {
                let keeps_attributes = intent != Intent::Define || found.attributes == Attributes::PLAIN;
                (keeps_attributes && found.constant.is_none()).then_some(Access::Field(found.location))
            }
            None if key.is_private() && intent != Intent::Define => None,
            _ => self.resolve_addition(shape, key, intent),
        }
    }

    fn resolve_addition(&mut self, from: ShapeId, key: Key, intent: Intent) -> Option<Access> {
        let is_open: bool = self.shape(from).kind >= Kind::Object && self.shape(from).extensible;
        if !is_open || from.is_new_closure() || from == ShapeId::ARGUMENTS {
            return None;
        }
        let shape: ShapeId = match intent {
            Intent::WriteKeyed => self.transition(from, key, Attributes::PLAIN)?,
            _ => self.field_transition(from, key)?,
        };
        let location = self.shape(from).location(self.shape(from).next_slot());
        let grows = matches!(location, Location::Overflow(index) if Self::overflow_grows_at(index));
        Some(Access::Add { shape: shape.0, location, grows })
    }
}
