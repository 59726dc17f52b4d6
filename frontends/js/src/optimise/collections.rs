//! The methods of maps and sets. Their tables are the runtime's, and compiled code only spares the general call.

use shoreline_ir_core::layout::value;
use shoreline_ir_core::{CallFlags, Opcode, Type, Value};

use super::calls::Site;
use super::memory::{Class, Slot};
use super::{Helper, Translator};
use crate::layout::{Kind, table};

impl Translator<'_> {
    /// The value under the first argument, and whether there is none.
    fn look_up(&mut self, site: Site, kind: Kind) -> Option<(Value, Value)> {
        let key: Value = *site.arguments.first()?;
        self.require_exact_kind(site.this, kind);
        let found: Value = self.call_helper(Helper::LookUp, Type::Tagged, CallFlags::Plain, &[site.this, key]);
        Some((found, self.is(found, value::HOLE)))
    }

    pub(super) fn table_get(&mut self, site: Site, kind: Kind) -> Option<Value> {
        let ((found, is_absent), undefined) = (self.look_up(site, kind)?, self.undefined());
        Some(self.op(Opcode::Select, Type::Tagged, &[is_absent, undefined, found]))
    }

    pub(super) fn table_has(&mut self, site: Site, kind: Kind) -> Option<Value> {
        let (_, is_absent) = self.look_up(site, kind)?;
        let is_present: Value = self.not(is_absent);
        Some(self.tag_boolean(is_present))
    }

    pub(super) fn table_size(&mut self, site: Site, kind: Kind) -> Value {
        self.require_exact_kind(site.this, kind);
        let size: Value = self.load(site.this, Slot::new(Class::Length, table::SIZE, Type::I32));
        self.tag_int(size)
    }

    pub(super) fn table_insert(&mut self, site: Site, kind: Kind) -> Option<Value> {
        let key: Value = *site.arguments.first()?;
        let value: Value = if kind == Kind::Map { *site.arguments.get(1)? } else { self.tagged(value::HOLE) };
        self.require_exact_kind(site.this, kind);
        Some(self.call_runtime(Helper::Insert, &[site.this, key, value]))
    }
}
