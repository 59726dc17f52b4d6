//! Structs and arrays. A few objects are reached through variables of several types, so that they alias between
//! subtypes; most casts are decided by an allocation or an earlier test; and many objects never leave their function.

use super::Generator;
use super::Type::{self, I32, Reference};
use super::classes::{Class, Field, Storage};

type Production = fn(&mut Generator, usize, usize) -> String;

/// Arrays have at least this many elements, unless their generator dared.
const SHORTEST_ARRAY: usize = 4;

impl Generator {
    /// Gives an object to the two variables of each class, which are named like `$o3_0`.
    pub fn object_variables(&mut self, locals: &mut String, body: &mut String) {
        for class in 0..self.classes.len() {
            *locals += &format!(" (local $o{class}_0 (ref null $c{class})) (local $o{class}_1 (ref null $c{class}))");
            let first: String = if self.random.percent(if self.function.is_small { 10 } else { 50 }) {
                self.constant_object(class)
            } else {
                self.global_object(class)
            };
            let second: String = if self.function.is_small || self.random.percent(40) {
                format!("(local.get $o{class}_0)")
            } else {
                self.global_object(class)
            };
            *body += &format!("(local.set $o{class}_0 {first}) (local.set $o{class}_1 {second})\n");
        }
    }

    fn any_class(&mut self) -> usize {
        self.random.below(self.classes.len())
    }

    fn object_variable(&mut self, class: usize) -> String {
        format!("$o{class}_{}", self.random.pick(&[0, 0, 1]))
    }

    fn global_object(&mut self, class: usize) -> String {
        format!("(global.get ${}{})", self.random.word("go go ko"), self.subclass(class))
    }

    /// An object of `class` or of a subclass. It is null only if the generator dared.
    pub fn object(&mut self, class: usize, depth: usize) -> String {
        let deep: usize = usize::from(depth > 0);
        let production: Production = self.random.weighted::<Production>(&[
            (30, |this, class, _| {
                let class: usize = this.subclass(class);
                format!("(local.get {})", this.object_variable(class))
            }),
            (6, |this, class, _| this.global_object(class)),
            (self.daring.min(1), |_, class, _| format!("(ref.null $c{class})")),
            (10 * deep, |this, class, depth| {
                let class: usize = this.subclass(class);
                this.allocation(class, depth)
            }),
            (6 * deep, Self::sure_cast),
            (8 * deep, Self::tested_cast),
            (4 * deep, Self::linked_object),
            (2 * deep, |this, class, depth| format!("(ref.as_non_null {})", this.object(class, depth))),
            (5 * deep, |this, class, depth| {
                let condition: String = this.condition();
                let (yes, no): (String, String) = (this.object(class, depth), this.object(class, depth));
                this.either(&format!("(ref null $c{class})"), &condition, &yes, &no)
            }),
        ]);
        production(self, class, depth.saturating_sub(1))
    }

    fn sure_cast(&mut self, class: usize, depth: usize) -> String {
        let object: String = if self.dares() { self.expression(Reference, depth) } else { self.object(class, depth) };
        let hidden: String = match self.random.below(5) {
            0 => format!("(any.convert_extern (extern.convert_any {object}))"),
            1 => format!("(local.tee {} {object})", self.variable(Reference)),
            2 => format!("(ref.cast (ref null eq) {object})"),
            _ => object,
        };
        format!("(ref.cast (ref {}$c{class}) {hidden})", self.random.pick(&["", "null "]))
    }

    /// Any reference if it is of `class`, and else another object.
    fn tested_cast(&mut self, class: usize, depth: usize) -> String {
        let (reference, other): (String, String) = (self.expression(Reference, depth), self.object(class, 0));
        let (result, target): (String, String) = (format!("(result (ref null $c{class}))"), format!("(ref $c{class})"));
        match self.random.below(3) {
            0 => format!("(block {result} (drop (br_on_cast 0 eqref {target} {reference})) {other})"),
            1 => format!(
                "(block {result} (drop (block (result eqref) (br 1 (br_on_cast_fail 0 eqref {target} {reference})))) {other})"
            ),
            _ => {
                let variable: String = self.variable(Reference);
                format!(
                    "(if {result} (ref.test {target} (local.tee {variable} {reference})) \
                     (then (ref.cast {target} (local.get {variable}))) (else {other}))"
                )
            }
        }
    }

    /// What a field points at, unless that is null.
    fn linked_object(&mut self, class: usize, depth: usize) -> String {
        let links: Vec<(usize, usize)> = self.fields(|this, field| match field.storage {
            Storage::Object(target) => this.is_subclass(target, class),
            _ => false,
        });
        let other: String = self.object(class, 0);
        if links.is_empty() {
            return other;
        }
        let (owner, field): (usize, usize) = self.random.pick(&links);
        let link: String = self.read(owner, field, depth);
        match self.random.percent(50) {
            true => format!("(block (result (ref null $c{class})) (br_on_non_null 0 {link}) {other})"),
            false => format!("(block (result (ref null $c{class})) (block (br 1 (br_on_null 0 {link}))) {other})"),
        }
    }

    fn allocation(&mut self, class: usize, depth: usize) -> String {
        let Class { is_array, fields, .. } = self.classes[class].clone();
        if !is_array {
            if self.random.percent(15) {
                return format!("(struct.new_default $c{class})");
            }
            let values: String = fields.iter().map(|field| self.stored(field.storage, depth) + " ").collect();
            return format!("(struct.new $c{class} {values})");
        }
        let storage: Storage = fields[0].storage;
        let length: String = match self.random.below(3) {
            _ if self.dares() => format!("(i32.and {} (i32.const 7))", self.leaf(I32)),
            0 => format!("(i32.or (i32.and {} (i32.const 11)) (i32.const {SHORTEST_ARRAY}))", self.leaf(I32)),
            _ => format!("(i32.const {})", SHORTEST_ARRAY + self.random.pick(&[0, 0, 1, 3, 13])),
        };
        match (self.random.below(6), storage) {
            (0, _) => format!("(array.new_default $c{class} {length})"),
            (1 | 2, _) => {
                let values: String = (0..SHORTEST_ARRAY).map(|_| self.stored(storage, 0) + " ").collect();
                format!("(array.new_fixed $c{class} {SHORTEST_ARRAY} {values})")
            }
            (3, Storage::Value(Reference)) => format!("(array.new_elem $c{class} $items {} {length})", self.index()),
            (3, _) if !storage.is_reference() => format!("(array.new_data $c{class} $bytes {} {length})", self.index()),
            _ => format!("(array.new $c{class} {} {length})", self.stored(storage, depth)),
        }
    }

    fn stored(&mut self, storage: Storage, depth: usize) -> String {
        match storage {
            Storage::Object(class) if self.random.percent(20) => format!("(ref.null $c{class})"),
            Storage::Object(class) => self.object(class, depth),
            _ => self.expression(storage.unpacked(), depth),
        }
    }

    /// The classes and positions of the fields that are `wanted`. An array has one field.
    fn fields(&self, wanted: impl Fn(&Self, &Field) -> bool) -> Vec<(usize, usize)> {
        let places =
            self.classes.iter().enumerate().flat_map(|(n, class)| (0..class.fields.len()).map(move |f| (n, f)));
        places.filter(|&(class, field)| wanted(self, &self.classes[class].fields[field])).collect()
    }

    fn index(&mut self) -> String {
        match self.random.below(4) {
            _ if self.dares() => self.leaf(I32),
            0 | 1 => format!("(i32.const {})", self.random.pick(&[0, 0, 1, SHORTEST_ARRAY - 1])),
            _ => format!("(i32.and {} (i32.const {}))", self.leaf(I32), SHORTEST_ARRAY - 1),
        }
    }

    fn read(&mut self, class: usize, field: usize, depth: usize) -> String {
        let is_packed: bool = matches!(self.classes[class].fields[field].storage, Storage::Packed(_));
        let suffix: &str = if is_packed { self.random.word("_s _u") } else { "" };
        let object: String = self.object(class, depth);
        match self.classes[class].is_array {
            true => format!("(array.get{suffix} $c{class} {object} {})", self.index()),
            false => format!("(struct.get{suffix} $c{class} {field} {object})"),
        }
    }

    pub fn field_value(&mut self, ty: Type, depth: usize) -> String {
        let fields: Vec<(usize, usize)> = self.fields(|_, field| field.storage.unpacked() == ty);
        if fields.is_empty() {
            return self.leaf(ty);
        }
        let (class, field): (usize, usize) = self.random.pick(&fields);
        self.read(class, field, depth)
    }

    pub fn reference(&mut self, depth: usize) -> String {
        match self.random.below(5) {
            0 => format!("(ref.i31 {})", self.expression(I32, depth)),
            _ => {
                let class: usize = self.any_class();
                self.object(class, depth + 1)
            }
        }
    }

    /// An `i32` that a reference decides.
    pub fn fact_about_reference(&mut self, depth: usize) -> String {
        let class: usize = self.any_class();
        let reference: String =
            if self.random.percent(50) { self.expression(Reference, depth) } else { self.reference(0) };
        let null: &str = self.random.pick(&["", "null "]);
        match self.random.below(10) {
            0 => format!("(ref.is_null {reference})"),
            1 => format!("(ref.eq {reference} {})", self.object(class, 0)),
            2 => format!("(ref.eq {reference} {})", self.leaf(Reference)),
            3 => format!("(ref.test (ref {null}{}) {reference})", self.random.word("i31 struct array eq any none")),
            4 => format!(
                "(i31.get_{} (block (result i31ref) (drop (br_on_cast 0 eqref (ref i31) {reference})) (ref.i31 {})))",
                self.random.word("s u"),
                self.leaf(I32)
            ),
            5 | 6 if self.classes[class].is_array => format!("(array.len {})", self.object(class, depth)),
            _ => format!("(ref.test (ref {null}$c{class}) {reference})"),
        }
    }

    pub fn object_statement(&mut self) -> String {
        let fields: Vec<(usize, usize)> = self.fields(|_, field| field.is_mutable);
        let class: usize = self.any_class();
        match self.random.below(12) {
            0 => format!("(global.set $go{class} {})", self.object(class, 1)),
            1 | 2 => format!("(local.set {} {})", self.object_variable(class), self.allocation(class, 1)),
            choice if choice < 5 || fields.is_empty() => {
                format!("(local.set {} {})", self.object_variable(class), self.object(class, 2))
            }
            choice => {
                let (class, field): (usize, usize) = self.random.pick(&fields);
                let depth: usize = self.random.pick(&[0, 0, 1]);
                let object: String = self.object(class, depth);
                let value: String = self.stored(self.classes[class].fields[field].storage, 1);
                match self.classes[class].is_array {
                    false => format!("(struct.set $c{class} {field} {object} {value})"),
                    true if choice < 7 => self.bulk_on_array(class, &object, &value),
                    true => format!("(array.set $c{class} {object} {} {value})", self.index()),
                }
            }
        }
    }

    fn bulk_on_array(&mut self, class: usize, array: &str, value: &str) -> String {
        let [to, from, count] = [2, 2, SHORTEST_ARRAY].map(|bound| match self.random.percent(50) {
            _ if self.dares() => self.leaf(I32),
            true => format!("(i32.const {})", self.random.below(bound)),
            false => format!("(i32.and {} (i32.const {}))", self.leaf(I32), bound - 1),
        });
        match (self.random.below(5), self.classes[class].fields[0].storage) {
            (0, Storage::Value(Reference)) => format!("(array.init_elem $c{class} $items {array} {to} {from} {count})"),
            (0, storage) if !storage.is_reference() => {
                format!("(array.init_data $c{class} $bytes {array} {to} {from} {count})")
            }
            (1 | 2, _) => format!("(array.fill $c{class} {array} {to} {value} {count})"),
            // Given a null source and too short a target, other engines name the second fault, and we the first.
            _ => format!(
                "(array.copy $c{class} $c{class} {array} {to} (ref.as_non_null {}) {from} {count})",
                self.object(class, 0)
            ),
        }
    }

    /// Statements under a test that decides a cast, and the tests like it within them.
    pub fn type_switch(&mut self) -> String {
        let (class, variable): (usize, String) = (self.any_class(), self.variable(Reference));
        let (reference, object): (String, String) = (self.expression(Reference, 1), self.object_variable(class));
        format!(
            "(if (ref.test (ref $c{class}) (local.tee {variable} {reference})) (then \
             (local.set {object} (ref.cast (ref $c{class}) (local.get {variable})))\n{}) (else\n{}))",
            self.statements(),
            self.statements()
        )
    }
}
