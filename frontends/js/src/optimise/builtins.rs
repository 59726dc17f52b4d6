//! The builtins that reduce to operators. To add one, add a row.

use shoreline_ir_core::bytecode::Label;
use shoreline_ir_core::layout::value;
use shoreline_ir_core::{CallFlags, Likelihood, Opcode, Type, Value};

use super::arithmetic::NUMBERS;
use super::calls::Site;
use super::elements::STRING_LENGTH;
use super::memory::{ELEMENTS, ITEMS, KIND, LENGTH, SHAPE};
use super::{Helper, Reason, Translator};
use crate::bytecode::Test;
use crate::feedback::{ElementKind, Seen};
use crate::layout::cache::Place;
use crate::layout::typed_array::Element;
use crate::layout::{Kind, shape};

/// Emits a call's effect and gives its result; or declines, before it has emitted anything but checks.
type Reduction = fn(&mut Translator, Site) -> Option<Value>;

const BUILTINS: &[(&str, Reduction)] = &[
    ("Math.sqrt", |t, site| t.on_doubles(site, |t, [x]| t.op(Opcode::FSqrt, Type::F64, &[x]))),
    ("Math.atan2", |t, site| t.on_doubles(site, |t, [y, x]| t.call_pure(Helper::Atan2, &[y, x]))),
    ("Math.pow", |t, site| t.on_doubles(site, |t, [x, y]| t.call_pure(Helper::Power, &[x, y]))),
    ("Math.sin", |t, site| t.on_doubles(site, |t, [x]| t.call_pure(Helper::Sin, &[x]))),
    ("Math.cos", |t, site| t.on_doubles(site, |t, [x]| t.call_pure(Helper::Cos, &[x]))),
    ("Math.exp", |t, site| t.on_doubles(site, |t, [x]| t.call_pure(Helper::Exp, &[x]))),
    ("Math.log", |t, site| t.on_doubles(site, |t, [x]| t.call_pure(Helper::Log, &[x]))),
    ("Math.floor", |t, site| t.rounding(site, |t, x| t.op(Opcode::FFloor, Type::F64, &[x]))),
    ("Math.ceil", |t, site| t.rounding(site, |t, x| t.op(Opcode::FCeil, Type::F64, &[x]))),
    ("Math.trunc", |t, site| t.rounding(site, |t, x| t.op(Opcode::FTrunc, Type::F64, &[x]))),
    ("Math.round", |t, site| t.rounding(site, Translator::round_half_up)),
    ("Math.fround", |t, site| t.on_doubles(site, |t, [x]| t.round_to_single(x))),
    ("Math.abs", |t, site| t.absolute(site)),
    ("Math.min", |t, site| t.extremum(site, Opcode::FMin)),
    ("Math.max", |t, site| t.extremum(site, Opcode::FMax)),
    ("Math.imul", |t, site| t.on_words(site, |t, [x, y]| t.op(Opcode::Mul, Type::I32, &[x, y]))),
    ("Math.clz32", |t, site| t.on_words(site, |t, [x]| t.op(Opcode::Clz, Type::I32, &[x]))),
    ("Math.random", |t, _| Some(t.random())),
    ("isNaN", |t, site| t.is_nan(site)),
    ("Array.prototype.at", |t, site| t.array_at(site)),
    ("Array.prototype.push", |t, site| t.array_push(site)),
    ("Array.prototype.pop", |t, site| t.array_pop(site)),
    ("Array.prototype.forEach", |t, site| t.array_loop(site, "forEach")),
    ("Array.prototype.map", |t, site| t.array_loop(site, "map")),
    ("Array.prototype.filter", |t, site| t.array_loop(site, "filter")),
    ("Array.prototype.some", |t, site| t.array_loop(site, "some")),
    ("Array.prototype.every", |t, site| t.array_loop(site, "every")),
    ("Array.prototype.find", |t, site| t.array_loop(site, "find")),
    ("Array.prototype.findIndex", |t, site| t.array_loop(site, "findIndex")),
    ("Array.prototype.reduce", |t, site| t.array_loop(site, "reduce")),
    ("Array.new", |t, site| t.array_constructor(site)),
    ("Array.isArray", |t, site| t.is_array(site)),
    ("String.prototype.charCodeAt", |t, site| t.char_code_at(site)),
    ("String.prototype.charAt", |t, site| t.char_at(site)),
    ("String.prototype.codePointAt", |t, site| t.code_point_at(site)),
    ("String.prototype.slice", |t, site| t.cut(site, Helper::Slice)),
    ("String.prototype.substring", |t, site| t.cut(site, Helper::Substring)),
    ("String.prototype.substr", |t, site| t.cut(site, Helper::Substr)),
    ("String.prototype.indexOf", |t, site| t.find_text(site, Helper::IndexOf, 0).map(|index| t.tag_int(index))),
    ("String.prototype.includes", |t, site| {
        let index: Value = t.find_text(site, Helper::IndexOf, 0)?;
        let is_found: Value = t.compare_int(Opcode::Ne, index, -1);
        Some(t.tag_boolean(is_found))
    }),
    ("String.prototype.startsWith", |t, site| t.find_text(site, Helper::StartsWith, 0).map(|is| t.tag_boolean(is))),
    ("String.prototype.endsWith", |t, site| t.find_text(site, Helper::EndsWith, i32::MAX).map(|is| t.tag_boolean(is))),
    ("String.fromCharCode", |t, site| t.index_argument(site).map(|unit| t.character(unit))),
    ("String.prototype.valueOf", |t, site| t.unless_already(Test::String, Some(site.this), site)),
    ("String", |t, site| {
        Some(t.string_of(*site.arguments.first()?, site.feedback.arguments, |t| t.call_builtin(site)))
    }),
    ("Number", |t, site| t.unless_already(Test::Number, site.arguments.first().copied(), site)),
    ("Object", |t, site| t.unless_already(Test::Object, site.arguments.first().copied(), site)),
    ("Boolean", |t, site| t.truth_of(site)),
    ("parseInt", |t, site| t.parse_int(site)),
    ("Number.isInteger", |t, site| t.of_numbers(site, Translator::is_whole)),
    ("Number.isFinite", |t, site| t.of_numbers(site, |t, x| t.is_smaller(x, f64::INFINITY))),
    ("Number.isNaN", |t, site| t.of_numbers(site, |t, x| t.compare(Opcode::FNe, Type::F64, x, x))),
    ("Object.prototype.hasOwnProperty", |t, site| {
        Some(t.has_property(Helper::HasOwn, site.this, *site.arguments.first()?, Place::Own))
    }),
    ("Map.prototype.get", |t, site| t.table_get(site, Kind::Map)),
    ("Map.prototype.has", |t, site| t.table_has(site, Kind::Map)),
    ("Map.prototype.set", |t, site| t.table_insert(site, Kind::Map)),
    ("Map.prototype.size", |t, site| Some(t.table_size(site, Kind::Map))),
    ("Set.prototype.size", |t, site| Some(t.table_size(site, Kind::Set))),
    ("Set.prototype.has", |t, site| t.table_has(site, Kind::Set)),
    ("Set.prototype.add", |t, site| t.table_insert(site, Kind::Set)),
    ("WeakMap.prototype.get", |t, site| t.table_get(site, Kind::WeakMap)),
    ("DataView.prototype.getInt8", |t, site| t.read_view(site, Element::Int8)),
    ("DataView.prototype.setInt8", |t, site| t.write_view(site, Element::Int8)),
    ("DataView.prototype.getUint8", |t, site| t.read_view(site, Element::Uint8)),
    ("DataView.prototype.setUint8", |t, site| t.write_view(site, Element::Uint8)),
    ("DataView.prototype.getInt16", |t, site| t.read_view(site, Element::Int16)),
    ("DataView.prototype.setInt16", |t, site| t.write_view(site, Element::Int16)),
    ("DataView.prototype.getUint16", |t, site| t.read_view(site, Element::Uint16)),
    ("DataView.prototype.setUint16", |t, site| t.write_view(site, Element::Uint16)),
    ("DataView.prototype.getInt32", |t, site| t.read_view(site, Element::Int32)),
    ("DataView.prototype.setInt32", |t, site| t.write_view(site, Element::Int32)),
    ("DataView.prototype.getUint32", |t, site| t.read_view(site, Element::Uint32)),
    ("DataView.prototype.setUint32", |t, site| t.write_view(site, Element::Uint32)),
    ("DataView.prototype.getFloat32", |t, site| t.read_view(site, Element::Float32)),
    ("DataView.prototype.setFloat32", |t, site| t.write_view(site, Element::Float32)),
    ("DataView.prototype.getFloat64", |t, site| t.read_view(site, Element::Float64)),
    ("DataView.prototype.setFloat64", |t, site| t.write_view(site, Element::Float64)),
    ("Function.prototype.apply", |t, site| {
        let &[this, list] = site.arguments else { return None };
        t.call_with_list(site.this, this, list, |t| t.call_builtin(site))
    }),
    ("Function.prototype.call", |t, site| {
        let (&this, arguments) = site.arguments.split_first()?;
        Some(t.forward(Site { callee: site.this, this, arguments, ..site }))
    }),
];

/// After this many failures at a site, its builtin is called like any function.
const MAX_FAILURES: u8 = 3;

/// The names by which reductions are switched off.
pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().map(|&(name, _)| name)
}

impl Translator<'_> {
    pub(super) fn reduce_builtin(&mut self, path: &str, site: Site) -> Option<Value> {
        let (name, reduce) = BUILTINS.iter().find(|(name, _)| *name == path)?;
        let is_enabled = self.switches.builtins && !self.switches.disabled_builtins.contains(name);
        (is_enabled && self.failures() < MAX_FAILURES).then(|| reduce(self, site))?
    }

    fn takes_integers(&self, site: Site) -> bool {
        site.feedback.arguments == Seen::INT32
    }

    fn gives_integers(&self, site: Site) -> bool {
        site.feedback.results == Seen::INT32
    }

    fn on_doubles<const N: usize>(
        &mut self,
        site: Site,
        compute: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Option<Value> {
        let operands = site.arguments.first_chunk::<N>()?.map(|argument| self.check_number(argument));
        let result = compute(self, operands);
        Some(self.tag_number(result, self.gives_integers(site)))
    }

    fn on_words<const N: usize>(
        &mut self,
        site: Site,
        compute: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Option<Value> {
        let operands = site.arguments.first_chunk::<N>()?.map(|argument| {
            if self.takes_integers(site) {
                return self.check_int(argument);
            }
            let double = self.check_number(argument);
            self.op(Opcode::ToInt32, Type::I32, &[double])
        });
        let result = compute(self, operands);
        Some(self.tag_int(result))
    }

    fn rounding(&mut self, site: Site, round: impl FnOnce(&mut Self, Value) -> Value) -> Option<Value> {
        if self.takes_integers(site) {
            self.on_words(site, |_, [x]| x)
        } else {
            self.on_doubles(site, |t, [x]| round(t, x))
        }
    }

    /// The ceiling, less one if that is more than a half away. Adding a half first would round twice.
    fn round_half_up(&mut self, x: Value) -> Value {
        let (ceiling, half, one) = (self.op(Opcode::FCeil, Type::F64, &[x]), self.double(0.5), self.double(1.0));
        let (middle, below) =
            (self.op(Opcode::FSub, Type::F64, &[ceiling, half]), self.op(Opcode::FSub, Type::F64, &[ceiling, one]));
        let is_below = self.compare(Opcode::FLt, Type::F64, x, middle);
        let is_fraction = self.compare(Opcode::FLt, Type::F64, x, ceiling);
        let rounds_down = self.op(Opcode::And, Type::I32, &[is_below, is_fraction]);
        self.op(Opcode::Select, Type::F64, &[rounds_down, below, ceiling])
    }

    fn round_to_single(&mut self, x: Value) -> Value {
        let single = self.convert(Opcode::FResize, Type::F64, Type::F32, x);
        self.convert(Opcode::FResize, Type::F32, Type::F64, single)
    }

    fn absolute(&mut self, site: Site) -> Option<Value> {
        if !(self.takes_integers(site) && self.gives_integers(site)) {
            return self.on_doubles(site, |t, [x]| t.op(Opcode::FAbs, Type::F64, &[x]));
        }
        self.on_words(site, |t, [x]| {
            let sign = t.int_op(Opcode::ShrS, x, 31);
            let flipped = t.op(Opcode::Xor, Type::I32, &[x, sign]);
            let magnitude = t.op(Opcode::Sub, Type::I32, &[flipped, sign]);
            let overflows = t.compare_int(Opcode::LtS, magnitude, 0);
            t.require(overflows, false, Reason::Type);
            magnitude
        })
    }

    fn extremum(&mut self, site: Site, opcode: Opcode) -> Option<Value> {
        let (&first, others) = site.arguments.split_first()?;
        if !self.takes_integers(site) {
            let first = self.check_number(first);
            let best = others.iter().fold(first, |best, &next| {
                let next = self.check_number(next);
                self.op(opcode, Type::F64, &[best, next])
            });
            return Some(self.tag_number(best, self.gives_integers(site)));
        }
        let first = self.check_int(first);
        let best = others.iter().fold(first, |best, &next| {
            let next = self.check_int(next);
            let is_less = self.compare(Opcode::LtS, Type::I32, best, next);
            let (if_less, otherwise) = if opcode == Opcode::FMin { (best, next) } else { (next, best) };
            self.op(Opcode::Select, Type::I32, &[is_less, if_less, otherwise])
        });
        Some(self.tag_int(best))
    }

    fn random(&mut self) -> Value {
        let double = self.call_helper(Helper::Random, Type::F64, CallFlags::Plain, &[]);
        self.tag_double(double)
    }

    fn is_nan(&mut self, site: Site) -> Option<Value> {
        let double = self.check_number(*site.arguments.first().filter(|_| site.feedback.arguments.within(NUMBERS))?);
        let is_nan = self.compare(Opcode::FNe, Type::F64, double, double);
        Some(self.tag_boolean(is_nan))
    }

    /// Primitives, ordinary objects and plain arrays are told here, and other objects by the builtin.
    fn is_array(&mut self, site: Site) -> Option<Value> {
        let (&value, merge) = (site.arguments.first()?, self.merge(Type::Tagged));
        let is_cell = self.is_cell(value);
        self.arm(merge, is_cell, false, Likelihood::Unknown, |t| t.tagged(value::FALSE));
        let actual = self.load(value, SHAPE);
        let is_plain = self.is_shape(actual, &[shape::ARRAY]);
        self.arm(merge, is_plain, true, Likelihood::Unknown, |t| t.tagged(value::TRUE));
        let kind: Value = self.load(value, KIND);
        let is_ordinary: Value = self.compare_int(Opcode::LeU, kind, Kind::Object as i32);
        self.arm(merge, is_ordinary, true, Likelihood::Likely, |t| t.tagged(value::FALSE));
        let outcome = self.call_builtin(site);
        Some(self.join(merge, outcome))
    }

    /// With one argument, that is the length, and must be a small constant.
    fn array_constructor(&mut self, site: Site) -> Option<Value> {
        let &[length] = site.arguments else { return self.new_array(site.arguments) };
        let holes = vec![self.tagged(value::HOLE); u8::try_from(value::as_int32(self.bits(length)?)?).ok()?.into()];
        self.new_array(&holes)
    }

    /// The only argument, as an integer.
    fn index_argument(&mut self, site: Site) -> Option<Value> {
        let &[argument] = site.arguments else { return None };
        Some(self.index(argument, site.feedback.arguments.any(Seen::DOUBLE)))
    }

    /// The length of the receiver, which must be a plain array.
    fn array_length(&mut self, site: Site) -> Option<Value> {
        self.assume_plain_holes()?;
        self.require_shape(site.this, shape::ARRAY);
        Some(self.load(site.this, LENGTH))
    }

    fn array_at(&mut self, site: Site) -> Option<Value> {
        let (relative, length) = (self.index_argument(site)?, self.array_length(site)?);
        let (is_negative, from_end) =
            (self.compare_int(Opcode::LtS, relative, 0), self.op(Opcode::Add, Type::I32, &[length, relative]));
        let index = self.op(Opcode::Select, Type::I32, &[is_negative, from_end, relative]);
        let is_inside = self.compare(Opcode::LtU, Type::I32, index, length);
        let element = |t: &mut Self| t.element(site.this, ElementKind::Array, index, true);
        Some(self.choose(Type::Tagged, is_inside, Likelihood::Likely, element, Self::undefined))
    }

    fn array_push(&mut self, site: Site) -> Option<Value> {
        let &[value] = site.arguments else { return None };
        self.array_length(site)?;
        Some(self.append(site.this, value))
    }

    fn array_pop(&mut self, site: Site) -> Option<Value> {
        let length = self.array_length(site)?;
        let last = |t: &mut Self| {
            let (index, elements, hole) =
                (t.int_op(Opcode::Sub, length, 1), t.load(site.this, ELEMENTS), t.tagged(value::HOLE));
            let element = t.element(site.this, ElementKind::Array, index, true);
            t.store_element(elements, ITEMS, index, hole);
            t.store(site.this, LENGTH, index);
            element
        };
        Some(self.choose(Type::Tagged, length, Likelihood::Likely, last, Self::undefined))
    }

    /// Scanners find the end of their text by reading past it.
    fn char_code_at(&mut self, site: Site) -> Option<Value> {
        if !site.feedback.results.any(Seen::DOUBLE) {
            return self.string_unit(site).map(|unit| self.tag_int(unit));
        }
        let index: Value = self.index_argument(site)?;
        self.require_string(site.this);
        let length: Value = self.load(site.this, STRING_LENGTH);
        let is_inside: Value = self.compare(Opcode::LtU, Type::I32, index, length);
        let inside = |t: &mut Self| {
            let unit: Value = t.code_unit(site.this, index);
            t.tag_int(unit)
        };
        Some(self.choose(Type::Tagged, is_inside, Likelihood::Likely, inside, |t| {
            let nan: Value = t.double(f64::NAN);
            t.tag_double(nan)
        }))
    }

    /// Gives what `make` does of the code unit at the index, unless that or the index sends it to the builtin.
    fn unit_or_builtin(&mut self, site: Site, make: impl FnOnce(&mut Self, Value, Label) -> Value) -> Option<Value> {
        let index: Value = self.index_argument(site)?;
        self.require_string(site.this);
        let inside = |t: &mut Self, miss: Label| {
            let length: Value = t.load(site.this, STRING_LENGTH);
            let is_inside: Value = t.compare(Opcode::LtU, Type::I32, index, length);
            t.jump_if(is_inside, false, miss, Likelihood::Unlikely);
            let unit: Value = t.code_unit(site.this, index);
            make(t, unit, miss)
        };
        Some(self.attempt(Type::Tagged, inside, |t| t.call_builtin(site)))
    }

    fn char_at(&mut self, site: Site) -> Option<Value> {
        if self.failures() == 0 {
            return self.string_unit(site).map(|unit| self.character(unit));
        }
        self.unit_or_builtin(site, |t, unit, _| t.character(unit))
    }

    fn code_point_at(&mut self, site: Site) -> Option<Value> {
        self.unit_or_builtin(site, |t, unit, miss| {
            let block: Value = t.int_op(Opcode::And, unit, 0xFC00);
            let may_be_paired: Value = t.compare_int(Opcode::Eq, block, 0xD800);
            t.jump_if(may_be_paired, true, miss, Likelihood::Unlikely);
            t.tag_int(unit)
        })
    }

    fn string_unit(&mut self, site: Site) -> Option<Value> {
        let index = self.index_argument(site)?;
        self.require_string(site.this);
        let length = self.load(site.this, STRING_LENGTH);
        self.require_below(index, length);
        Some(self.code_unit(site.this, index))
    }
}
