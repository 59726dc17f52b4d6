//! Inline caches for named properties, and the stub cache that serves the sites that have seen too many shapes.

use std::cell::Cell;

use shoreline_frontend_js::feedback::{Access, Bits};
use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::layout::cache::{Place, Question};

use super::POLYMORPHISM;
use super::resolve::Intent;
use crate::heap::{Gc, Tracer};
use crate::objects::{Attributes, Key, Object, ShapeId};
use crate::{JsResult, Value, Vm};

const STUB_CACHE_ENTRIES: usize = 2048;

/// A shape and the epoch of the watchpoints in which an answer for it was found, to be compared in one step.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Tag(u64);

impl Tag {
    #[inline(always)]
    fn new(shape: ShapeId, epoch: u32) -> Self {
        Self(u64::from(shape.0) | u64::from(epoch) << 32)
    }

    fn shape(self) -> ShapeId {
        ShapeId(self.0 as u32)
    }
}

#[derive(Clone, Copy)]
struct Case {
    tag: Tag,
    access: Access,
}

impl Default for Case {
    fn default() -> Self {
        Self { tag: Tag::default(), access: Access::ArrayLength }
    }
}

/// A value that an [`Access`] mentions.
#[inline(always)]
pub(super) fn cached(bits: Bits) -> Value {
    // SAFETY: inline caches are roots, and the stub cache is emptied by every collection.
    unsafe { Value::from_bits(bits) }
}

#[derive(Default)]
pub struct PropertyCache {
    cases: [Cell<Case>; POLYMORPHISM],
    pub(super) generic: Cell<bool>,
    /// For a private member: the key that the cases are for; the hole at first, and `undefined` after a second key.
    pub(super) private_key: Cell<Value>,
}

impl PropertyCache {
    #[inline(always)]
    fn find(&self, value: Value, epoch: u32) -> Option<Access> {
        let tag = Tag::new(value.shape()?, epoch);
        self.cases.iter().find(|case| case.get().tag == tag).map(|case| case.get().access)
    }

    pub(super) fn shapes(&self) -> impl Iterator<Item = ShapeId> {
        self.cases.iter().map(|case| case.get().tag.shape()).filter(|&shape| shape != ShapeId::INTERNAL)
    }

    /// Records a private key, and tells whether the cases are for it.
    fn serves(&self, key: Value) -> bool {
        let is_first: bool = [Value::HOLE, key].contains(&self.private_key.get());
        self.private_key.set(if is_first { key } else { Value::UNDEFINED });
        self.generic.set(self.generic.get() || !is_first);
        is_first
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.value(self.private_key.get());
        for case in self.cases.iter().map(Cell::get).take_while(|case| case.tag != Tag::default()) {
            tracer.shape(case.tag.shape());
            match case.access {
                Access::Constant(bits) | Access::Accessor(bits) | Access::Inherited { holder: bits, .. } => {
                    tracer.value(cached(bits));
                }
                Access::Add { shape, .. } => tracer.shape(ShapeId(shape)),
                _ => {}
            }
        }
    }
}

/// Answers by shape and key, for reads, writes and definitions.
pub(crate) struct StubCache {
    entries: Box<[[(Key, Case); STUB_CACHE_ENTRIES]; 3]>,
    /// Added to the epoch, so that emptying the cache takes no time.
    generation: u32,
}

impl StubCache {
    pub(crate) fn new() -> Self {
        let entries = vec![[Default::default(); STUB_CACHE_ENTRIES]; 3].try_into().ok().expect("there are three");
        Self { entries, generation: 0 }
    }

    pub(crate) fn clear(&mut self) {
        self.generation += 1;
    }

    #[inline(always)]
    fn entry(&mut self, shape: ShapeId, key: Key, intent: Intent) -> &mut (Key, Case) {
        let hash: u32 = ((key.raw().bits() >> 4) as u32 ^ shape.0 << 16).wrapping_mul(0x9E37_79B9);
        let table: usize = match intent {
            Intent::Read | Intent::ReadSuper => 0,
            Intent::Write | Intent::WriteKeyed => 1,
            Intent::Define => 2,
        };
        &mut self.entries[table][(hash >> (32 - STUB_CACHE_ENTRIES.ilog2())) as usize]
    }
}

impl Vm {
    /// `object.key`.
    #[inline(always)]
    pub(crate) fn get_property(&mut self, cache: &PropertyCache, object: Value, key: Key) -> JsResult {
        match cache.find(object, self.epoch()) {
            Some(access) => self.load(access, object, object),
            None => self.get_property_slowly(cache, object, key),
        }
    }

    #[inline(never)]
    fn get_property_slowly(&mut self, cache: &PropertyCache, object: Value, key: Key) -> JsResult {
        match (!cache.generic.get()).then(|| self.learn(cache, object, key, Intent::Read)).flatten() {
            Some(access) => self.load(access, object, object),
            None => self.get_keyed(object, key),
        }
    }

    /// `super.key` in a method of `home`.
    pub(super) fn get_super(&mut self, cache: &PropertyCache, home: Gc<Object>, key: Key, this: Value) -> JsResult {
        let known = cache.find(home.into(), self.epoch());
        match (known.or_else(|| self.learn(cache, home.into(), key, Intent::ReadSuper)), self.prototype_of(home)) {
            (_, None) => self.get(Value::NULL, key),
            (Some(access), _) => self.load(access, home.into(), this),
            (None, Some(start)) => self.get_from(start, key, this),
        }
    }

    /// `object.key = value`.
    #[inline(always)]
    pub(crate) fn set_property(
        &mut self,
        cache: &PropertyCache,
        object: Value,
        key: Key,
        value: Value,
        strict: bool,
    ) -> JsResult<()> {
        match cache.find(object, self.epoch()) {
            Some(access) => self.store(access, object, value),
            None => self.set_property_slowly(cache, object, key, value, strict),
        }
    }

    #[inline(never)]
    fn set_property_slowly(
        &mut self,
        cache: &PropertyCache,
        object: Value,
        key: Key,
        value: Value,
        strict: bool,
    ) -> JsResult<()> {
        match (!cache.generic.get()).then(|| self.learn(cache, object, key, Intent::Write)).flatten() {
            Some(access) => self.store(access, object, value),
            None => self.set_keyed(object, key, value, strict),
        }
    }

    /// Defines a field of a class or of an object literal.
    pub(crate) fn define_field(
        &mut self,
        cache: &PropertyCache,
        object: Gc<Object>,
        key: Key,
        value: Value,
    ) -> JsResult<()> {
        let known = cache.find(object.into(), self.epoch());
        match known.or_else(|| self.learn(cache, object.into(), key, Intent::Define)) {
            Some(access) => self.store(access, object.into(), value),
            None => self.create_property(object, key, value),
        }
    }

    /// `object.#key`.
    pub(crate) fn get_private(&mut self, cache: &PropertyCache, object: Value, key: Value) -> JsResult {
        let (is_cached, key) = (cache.serves(key), Key::from_constant(key));
        if !object.is_object() {
            cache.generic.set(true);
            return Err(self.missing_private_error("read", key, "from"));
        }
        if is_cached { self.get_property(cache, object, key) } else { self.get_keyed(object, key) }
    }

    /// `object.#key = value`.
    pub(crate) fn set_private(
        &mut self,
        cache: &PropertyCache,
        object: Value,
        key: Value,
        value: Value,
    ) -> JsResult<()> {
        let (is_cached, key) = (cache.serves(key), Key::from_constant(key));
        if is_cached {
            self.set_property(cache, object, key, value, true)
        } else {
            self.set_keyed(object, key, value, true)
        }
    }

    /// Adds `object.#key`.
    pub(super) fn define_private(
        &mut self,
        cache: &PropertyCache,
        object: Gc<Object>,
        key: Value,
        value: Value,
    ) -> JsResult<()> {
        let (is_cached, key) = (cache.serves(key), Key::from_constant(key));
        if is_cached { self.define_field(cache, object, key, value) } else { self.create_property(object, key, value) }
    }

    /// `object[key]`, through the stub cache.
    #[inline]
    pub(crate) fn get_keyed(&mut self, object: Value, key: Key) -> JsResult {
        self.peek(object, key).map_or_else(|| self.get_keyed_slowly(object, key), Ok)
    }

    /// `object[key]`, if the front cache has it.
    #[inline(always)]
    pub(crate) fn peek(&mut self, object: Value, key: Key) -> Option<Value> {
        let entry = self.interpreter.front_cache.find(Question::Read, object, key.raw())?;
        Some(match entry.location() {
            Some(location) => object.as_object()?.slot(location).get(),
            None => entry.constant,
        })
    }

    #[inline(never)]
    fn get_keyed_slowly(&mut self, object: Value, key: Key) -> JsResult {
        // A number or a boolean has no shape, and goes by that of its prototype.
        if object.as_cell().is_none()
            && let Some(start) = self.lookup_start(object).filter(|_| key.index().is_none() && key.is_public())
            && let Some(access) = self.probe_shape(start.shape(), key, Intent::Read)
        {
            return self.load(access, start.into(), object);
        }
        match self.probe(object, key, Intent::Read) {
            Some(access) => {
                self.publish(Question::Read, object, key, access);
                self.load(access, object, object)
            }
            None => match self.plain_slot(Question::Read, object, key) {
                Some(slot) => Ok(slot.get()),
                None => self.get(object, key),
            },
        }
    }

    /// Where `object` has the property `key`, if the caches can tell.
    #[inline]
    pub(crate) fn place_of(&mut self, object: Value, key: Key) -> Option<Place> {
        let known = |vm: &mut Self| Some(vm.interpreter.front_cache.find(Question::Read, object, key.raw())?.place);
        known(self).or_else(|| {
            let access: Access = self.probe(object, key, Intent::Read)?;
            self.publish(Question::Read, object, key, access)?;
            known(self)
        })
    }

    /// `object[key] = value`, through the stub cache.
    #[inline]
    pub(crate) fn set_keyed(&mut self, object: Value, key: Key, value: Value, strict: bool) -> JsResult<()> {
        if let Some(entry) = self.interpreter.front_cache.find(Question::Write, object, key.raw())
            && let Some((object, location)) = object.as_object().zip(entry.location())
        {
            object.slot(location).set(value);
            object.set_shape(entry.next_shape);
            return Ok(());
        }
        self.set_keyed_slowly(object, key, value, strict)
    }

    #[inline(never)]
    fn set_keyed_slowly(&mut self, object: Value, key: Key, value: Value, strict: bool) -> JsResult<()> {
        match self.probe(object, key, Intent::WriteKeyed) {
            Some(access) => {
                self.publish(Question::Write, object, key, access);
                self.store(access, object, value)
            }
            None => match self.plain_slot(Question::Write, object, key) {
                Some(slot) => {
                    slot.set(value);
                    Ok(())
                }
                None => self.set(object, key, value, strict),
            },
        }
    }

    /// Defines a plain property of an ordinary object through the stub cache, if that can.
    #[inline]
    pub(crate) fn define_cached(&mut self, object: Gc<Object>, key: Key, value: Value) -> bool {
        let access: Option<Access> =
            (object.kind() == Kind::Object).then(|| self.probe(object.into(), key, Intent::Define)).flatten();
        access.is_some_and(|access| self.store(access, object.into(), value).is_ok())
    }

    /// The short way to an entry of an object that is used as a hash table. One that is taken as constant is not written.
    #[inline(always)]
    fn plain_slot<'a>(&mut self, question: Question, object: Value, key: Key) -> Option<&'a Cell<Value>> {
        let object: Gc<Object> = object.as_object()?;
        let (property, slot) = self.find_slot(object, key)?;
        if property.attributes != Attributes::PLAIN || matches!(question, Question::Write) && property.is_constant() {
            return None;
        }
        self.publish_slot(question, object, key, property.slot);
        Some(slot)
    }

    #[inline(always)]
    fn stub_tag(&self, shape: ShapeId) -> Tag {
        Tag::new(shape, self.epoch().wrapping_add(self.interpreter.stub_cache.generation))
    }

    #[inline(always)]
    fn probe(&mut self, object: Value, key: Key, intent: Intent) -> Option<Access> {
        let shape: ShapeId = object.shape()?;
        // An object used as a hash table would gain a watchpoint for each of its keys.
        if key.index().is_some() || self.shape(shape).is_dictionary() && object.kind() != Some(Kind::Function) {
            return None;
        }
        self.probe_shape(shape, key, intent)
    }

    #[inline(always)]
    fn probe_shape(&mut self, shape: ShapeId, key: Key, intent: Intent) -> Option<Access> {
        let tag: Tag = self.stub_tag(shape);
        match *self.interpreter.stub_cache.entry(shape, key, intent) {
            (known, case) if known == key && case.tag == tag => Some(case.access),
            _ => self.fill_stub_cache(tag, key, intent),
        }
    }

    #[inline(never)]
    fn fill_stub_cache(&mut self, tag: Tag, key: Key, intent: Intent) -> Option<Access> {
        let access = self.resolve(tag.shape(), key, intent, &mut drop)?;
        *self.interpreter.stub_cache.entry(tag.shape(), key, intent) = (key, Case { tag, access });
        Some(access)
    }

    /// Enters the shape of `object` in `cache`, with the access to it if there is one.
    #[inline(never)]
    fn learn(&mut self, cache: &PropertyCache, object: Value, key: Key, intent: Intent) -> Option<Access> {
        if let Some(function) = object.as_function().filter(|function| self.is_exotic(function.shape(), key)) {
            self.materialize(function.object());
        }
        let place = object.shape().and_then(|shape| {
            let is_free =
                |old: ShapeId| old == ShapeId::INTERNAL || !cache.generic.get() && self.shape(old).is_retired();
            let mut cases = cache.cases.iter();
            let case = cases.clone().find(|case| case.get().tag.shape() == shape);
            Some((shape, case.or_else(|| cases.find(|case| is_free(case.get().tag.shape())))?))
        });
        let Some((shape, case)) = place else {
            cache.generic.set(true);
            return None;
        };
        let access = self.resolve(shape, key, intent, &mut drop);
        // Without an access the case gets an epoch that is over: it never hits, but the shape is remembered.
        case.set(access.map_or(Case { tag: Tag::new(shape, 0), ..Case::default() }, |access| Case {
            tag: Tag::new(shape, self.epoch()),
            access,
        }));
        access
    }

    #[inline(always)]
    fn load(&mut self, access: Access, object: Value, receiver: Value) -> JsResult {
        let field = |holder: Value, location| holder.as_object().map_or(Value::HOLE, |it| it.slot(location).get());
        Ok(match access {
            Access::Field(location) => field(object, location),
            Access::Constant(bits) => cached(bits),
            Access::Inherited { holder, location } => field(cached(holder), location),
            Access::Accessor(getter) => return self.call_accessor(getter, receiver, &[]),
            Access::ArrayLength => object.as_dense().map_or(0, |array| array.len()).into(),
            Access::TypedArrayLength => object.as_typed_array().map_or(0, |view| view.len()).into(),
            Access::StringLength => object.as_string().map_or(0, |string| string.len()).into(),
            Access::Add { .. } => unreachable!("a read adds nothing"),
        })
    }

    #[inline(always)]
    fn store(&mut self, access: Access, receiver: Value, value: Value) -> JsResult<()> {
        match (access, receiver.as_object()) {
            (Access::Field(location), Some(object)) => object.slot(location).set(value),
            (Access::Add { shape, location, grows }, Some(object)) => {
                if grows {
                    self.reserve_slot_for(object, location, ShapeId(shape));
                }
                object.slot(location).set(value);
                object.set_shape(ShapeId(shape));
            }
            (Access::Accessor(setter), _) => drop(self.call_accessor(setter, receiver, &[value])?),
            _ => unreachable!("not a way to write"),
        }
        Ok(())
    }

    /// Grows the overflow storage. The stub cache is no root, so `shape` is made one meanwhile.
    #[inline(never)]
    fn reserve_slot_for(
        &mut self,
        object: Gc<Object>,
        location: shoreline_frontend_js::feedback::Location,
        shape: ShapeId,
    ) {
        self.interpreter.awaited_shape = shape;
        self.reserve_slot(object, location);
    }

    #[inline(never)]
    fn call_accessor(&mut self, function: Bits, receiver: Value, arguments: &[Value]) -> JsResult {
        self.call(cached(function), receiver, arguments)
    }
}
