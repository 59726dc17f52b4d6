//! A module's struct and array types, its constant objects, and the function that sums up all that an object holds.

use std::fmt;

use super::Generator;
use super::Type::{self, F32, F64, I32, I64, Reference, V128};

#[derive(Clone, Copy)]
pub(super) enum Storage {
    /// An integer of this many bits.
    Packed(usize),
    Value(Type),
    /// Null, or an object of this class.
    Object(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub storage: Storage,
    pub is_mutable: bool,
}

/// A struct or array type, named like `$c0`. It has the globals `$ko0`, which is constant, and `$go0`.
#[derive(Clone)]
pub(super) struct Class {
    parent: Option<usize>,
    pub is_array: bool,
    pub fields: Vec<Field>,
}

impl Storage {
    pub fn unpacked(self) -> Type {
        match self {
            Storage::Packed(_) => I32,
            Storage::Value(ty) => ty,
            Storage::Object(_) => Reference,
        }
    }

    pub fn is_reference(self) -> bool {
        self.unpacked() == Reference
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let storage: String = match self.storage {
            Storage::Packed(bits) => format!("i{bits}"),
            Storage::Value(ty) => ty.to_string(),
            Storage::Object(class) => format!("(ref null $c{class})"),
        };
        if self.is_mutable { write!(f, "(mut {storage})") } else { f.write_str(&storage) }
    }
}

impl Generator {
    /// Draws the classes, and gives their definitions, globals and segments.
    pub fn define_classes(&mut self) -> String {
        for _ in 0..2 + self.random.below(4) {
            let class: Class = self.draw_class();
            self.classes.push(class);
        }
        let mut text: String = (0..self.classes.len()).map(|class| self.definition(class)).collect();
        // Within one group, classes that look alike are distinct. Apart, they are the same.
        if self.random.percent(50) {
            text = format!("(rec\n{text})\n");
        }
        for class in 0..self.classes.len() {
            text += &format!("(global $ko{class} (ref $c{class}) {})\n", self.constant_object(class));
            let initial: String =
                if self.random.percent(50) { self.constant_object(class) } else { format!("(global.get $ko{class})") };
            text += &format!("(global $go{class} (mut (ref null $c{class})) {initial})\n");
        }
        let items: String = (0..20)
            .map(|n| match self.random.percent(30) {
                true => format!(" (global.get $ko{})", n % self.classes.len()),
                false => format!(" {}", self.constant(Reference)),
            })
            .collect();
        text + &format!("(elem $items eqref{items})\n(data $bytes {})\n", self.string(280)) + &self.digest()
    }

    fn draw_class(&mut self) -> Class {
        let index: usize = self.classes.len();
        if index == 0 || self.random.percent(35) {
            let is_array: bool = self.random.percent(45);
            let count: usize = if is_array { 1 } else { 1 + self.random.below(3) };
            return Class { parent: None, is_array, fields: (0..count).map(|_| self.draw_field(index)).collect() };
        }
        let earlier: usize = self.random.below(index);
        let mut class: Class = self.classes[earlier].clone();
        if self.random.percent(20) {
            return class;
        }
        class.parent = Some(earlier);
        for field in class.fields.iter_mut().filter(|field| !field.is_mutable) {
            field.storage = match field.storage {
                Storage::Object(target) => Storage::Object(self.subclass(target)),
                Storage::Value(Reference) if self.random.percent(50) => Storage::Object(earlier),
                storage => storage,
            };
        }
        if !class.is_array {
            class.fields.extend((0..self.random.below(3)).map(|_| self.draw_field(index)));
        }
        class
    }

    fn draw_field(&mut self, owner: usize) -> Field {
        let storage: Storage = match self.random.below(8) {
            0 => Storage::Packed(self.random.pick(&[8, 16])),
            1 => Storage::Object(self.random.below(owner + 1)),
            _ => Storage::Value(self.any_type()),
        };
        Field { storage, is_mutable: self.random.percent(75) }
    }

    fn definition(&mut self, index: usize) -> String {
        let class: &Class = &self.classes[index];
        let is_leaf: bool = self.classes.iter().all(|other| other.parent != Some(index));
        let finality: &str = if is_leaf && self.random.percent(40) { " final" } else { "" };
        let parent: String = class.parent.map(|parent| format!(" $c{parent}")).unwrap_or_default();
        let body: String = match class.is_array {
            true => format!("array {}", class.fields[0]),
            false => class.fields.iter().fold("struct".into(), |text, field| format!("{text} (field {field})")),
        };
        format!("(type $c{index} (sub{finality}{parent} ({body})))\n")
    }

    pub fn is_subclass(&self, class: usize, of: usize) -> bool {
        std::iter::successors(Some(class), |&class| self.classes[class].parent).any(|ancestor| ancestor == of)
    }

    /// `class`, or one that descends from it.
    pub fn subclass(&mut self, class: usize) -> usize {
        let all: Vec<usize> = (class..self.classes.len()).filter(|&other| self.is_subclass(other, class)).collect();
        self.random.pick(&all)
    }

    /// An allocation that is a constant expression.
    pub fn constant_object(&mut self, index: usize) -> String {
        let class: Class = self.classes[index].clone();
        let mut values = |fields: &[Field]| -> String {
            let values = fields.iter().map(|field| match field.storage {
                Storage::Object(target) if target < index => format!(" (global.get $ko{target})"),
                Storage::Object(target) => format!(" (ref.null $c{target})"),
                storage => format!(" {}", self.constant(storage.unpacked())),
            });
            values.collect()
        };
        match class.is_array {
            false => format!("(struct.new $c{index}{})", values(&class.fields)),
            true if index.is_multiple_of(2) => format!("(array.new $c{index}{} (i32.const 6))", values(&class.fields)),
            true => format!("(array.new_fixed $c{index} 4{})", values(&class.fields.repeat(4))),
        }
    }

    /// An `i64` that depends on all of `value`. Of a reference it shows what lies up to `depth` objects away.
    pub fn bits(&self, ty: Type, value: String, depth: &str) -> String {
        match ty {
            I32 => format!("(i64.extend_i32_u {value})"),
            I64 => value,
            F32 => format!("(i64.extend_i32_u (i32.reinterpret_f32 {}))", self.canonical(ty, value)),
            F64 => format!("(i64.reinterpret_f64 {})", self.canonical(ty, value)),
            V128 => format!(
                "(i64.add (i64.mul (i64x2.extract_lane 0 (local.tee $scratch_v128 {value})) (i64.const 37)) \
                 (i64x2.extract_lane 1 (local.get $scratch_v128)))"
            ),
            Reference => format!("(call $digest {value} {depth})"),
        }
    }

    fn digest(&self) -> String {
        let add = |bits: String| format!("(local.set $sum (i64.add (i64.mul (local.get $sum) (i64.const 31)) {bits}))");
        let mut text: String = format!(
            "(func $digest (param $r eqref) (param $depth i32) (result i64) (local $sum i64) (local $i i32){}\n\
             (if (ref.test (ref i31) (local.get $r)) \
             (then (return (i64.extend_i32_s (i31.get_s (ref.cast (ref i31) (local.get $r)))))))\n\
             (if (i32.eqz (local.get $depth)) (then (return (i64.extend_i32_u (ref.is_null (local.get $r))))))\n",
            self.scratch_variables()
        );
        for (index, class) in self.classes.iter().enumerate() {
            let object: String = format!("(ref.cast (ref $c{index}) (local.get $r))");
            let inherited: usize = class.parent.map_or(0, |parent| self.classes[parent].fields.len());
            let mut body: String = add(format!("(i64.const {})", index + 2));
            for (position, field) in class.fields.iter().enumerate().skip(inherited) {
                let suffix: &str = if matches!(field.storage, Storage::Packed(_)) { "_u" } else { "" };
                let value: String = match class.is_array {
                    true => format!("(array.get{suffix} $c{index} {object} (local.get $i))"),
                    false => format!("(struct.get{suffix} $c{index} {position} {object})"),
                };
                let step: String =
                    add(self.bits(field.storage.unpacked(), value, "(i32.sub (local.get $depth) (i32.const 1))"));
                body += &match class.is_array {
                    true => format!(
                        "(loop (if (i32.lt_u (local.get $i) (array.len {object})) \
                         (then {step} (local.set $i (i32.add (local.get $i) (i32.const 1))) (br 1))))"
                    ),
                    false => step,
                };
            }
            text += &format!("(if (ref.test (ref $c{index}) (local.get $r)) (then {body}))\n");
        }
        text + "(local.get $sum))\n"
    }
}
