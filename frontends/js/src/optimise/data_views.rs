//! The methods of `DataView`: accesses at any offset, in either order of bytes.

use shoreline_ir_core::{Opcode, Type, Value, Width};

use super::Translator;
use super::calls::Site;
use super::memory::{Class, Slot};
use crate::bytecode::Test;
use crate::feedback::Seen;
use crate::layout::Kind;
use crate::layout::typed_array::Element;

/// An element's bytes as an unsigned integer.
fn raw_slot(element: Element) -> Slot {
    let of = |ty: Type| Slot::new(Class::TypedElements, 0, ty);
    [of(Type::I32).narrowed(Width::U8), of(Type::I32).narrowed(Width::U16), of(Type::I32), of(Type::I64)]
        [usize::from(element.shift())]
}

impl Translator<'_> {
    /// The address of the `element` at `offset` in the receiver.
    fn viewed(&mut self, site: Site, offset: Value, element: Element) -> Value {
        self.require_exact_kind(site.this, Kind::DataView);
        let first: Value = self.index(offset, site.feedback.arguments.any(Seen::DOUBLE));
        let last: Value = self.int_op(Opcode::Add, first, (1 << element.shift()) - 1);
        let length: Value = self.typed_length(site.this);
        [first, last].into_iter().for_each(|index| self.require_below(index, length));
        let parts: [Value; 2] = [self.typed_data(site.this), self.op(Opcode::ExtendU, Type::I64, &[first])];
        self.op(Opcode::Add, Type::I64, &parts)
    }

    fn reverse_word(&mut self, word: Value) -> Value {
        let halves: [Value; 2] = [(0x00FF_00FF, 24), (!0x00FF_00FF, 8)].map(|(mask, distance)| {
            let bytes: Value = self.int_op(Opcode::And, word, mask);
            self.int_op(Opcode::Rotl, bytes, distance)
        });
        self.op(Opcode::Or, Type::I32, &halves)
    }

    /// Reverses the bytes of an `element` in `raw`, unless `little_endian` is given and true.
    fn in_order(&mut self, raw: Value, element: Element, little_endian: Option<&Value>) -> Value {
        let reversed: Value = match element.shift() {
            0 => return raw,
            1 => {
                let high: Value = self.reverse_word(raw);
                self.int_op(Opcode::ShrU, high, 16)
            }
            2 => self.reverse_word(raw),
            _ => {
                let distance: Value = self.word(32);
                let high: Value = self.op(Opcode::ShrU, Type::I64, &[raw, distance]);
                let [upper, lower] = [raw, high].map(|half| {
                    let word: Value = self.op(Opcode::Wrap, Type::I32, &[half]);
                    let word: Value = self.reverse_word(word);
                    self.op(Opcode::ExtendU, Type::I64, &[word])
                });
                let upper: Value = self.op(Opcode::Shl, Type::I64, &[upper, distance]);
                self.op(Opcode::Or, Type::I64, &[upper, lower])
            }
        };
        let Some(&little_endian) = little_endian else { return reversed };
        let stays: Value = self.test(Test::Truthy, little_endian, Seen::NOTHING);
        self.op(Opcode::Select, raw_slot(element).1, &[stays, raw, reversed])
    }

    pub(super) fn read_view(&mut self, site: Site, element: Element) -> Option<Value> {
        let address: Value = self.viewed(site, *site.arguments.first()?, element);
        let raw: Value = self.load(address, raw_slot(element));
        let raw: Value = self.in_order(raw, element, site.arguments.get(1));
        let typed: Value = match element {
            Element::Int8 | Element::Int16 => {
                let spare: i32 = 32 - (8 << element.shift());
                let raised: Value = self.int_op(Opcode::Shl, raw, spare);
                self.int_op(Opcode::ShrS, raised, spare)
            }
            Element::Float32 => self.convert(Opcode::Bitcast, Type::I32, Type::F32, raw),
            Element::Float64 => self.convert(Opcode::Bitcast, Type::I64, Type::F64, raw),
            _ => raw,
        };
        Some(self.tag_typed(typed, element))
    }

    pub(super) fn write_view(&mut self, site: Site, element: Element) -> Option<Value> {
        let &[offset, value] = site.arguments.first_chunk()?;
        let address: Value = self.viewed(site, offset, element);
        let raw: Value = match element {
            Element::Float32 => {
                let double: Value = self.check_number(value);
                let single: Value = self.convert(Opcode::FResize, Type::F64, Type::F32, double);
                self.convert(Opcode::Bitcast, Type::F32, Type::I32, single)
            }
            Element::Float64 => {
                let double: Value = self.check_number(value);
                self.convert(Opcode::Bitcast, Type::F64, Type::I64, double)
            }
            _ if site.feedback.arguments.any(Seen::DOUBLE) => {
                let double: Value = self.check_number(value);
                self.op(Opcode::ToInt32, Type::I32, &[double])
            }
            _ => self.check_int(value),
        };
        let raw: Value = self.in_order(raw, element, site.arguments.get(2));
        self.store(address, raw_slot(element), raw);
        Some(self.undefined())
    }
}
