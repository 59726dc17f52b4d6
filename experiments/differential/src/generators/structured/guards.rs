//! Loops that read an object which does not change in them, or changes late. The read is in a branch, so that peeling
//! does not remove it, and its guards stand before the loop, inside it, or half and half. Where they are inside, the
//! reference is often null, an `i31` or of another class, and a load that rose above them would crash.

use super::Generator;
use super::Type::{self, I32, Reference};
use super::classes::Storage;

impl Generator {
    pub fn guarded_loop(&mut self) -> String {
        let class: usize = self.random.below(self.classes.len());
        let (variable, depth): (String, usize) = (self.variable(Reference), self.function.loops);
        let (subject, counter): (String, String) =
            (format!("(local.get {variable})"), format!("(local.get $counter{depth})"));
        let index: String = format!("(local.get {})", self.variable(I32));
        let cast: String = format!("(ref.cast (ref null $c{class}) {subject})");
        let mut fits: String = format!("(ref.test (ref $c{class}) {subject})");
        if self.classes[class].is_array {
            fits =
                format!("(if (result i32) {fits} (then (i32.lt_u {index} (array.len {cast}))) (else (i32.const 0)))");
        }
        let read: String = self.guarded_read(class, &cast, &index);
        let (before, read): (String, String) = match self.random.below(8) {
            0 | 1 => (fits, read),
            2 => (self.test_in_both_arms(class, &subject), format!("(if {fits} (then {read}))")),
            3 => (format!("(i32.eqz (ref.is_null {subject}))"), format!("(if {fits} (then {read}))")),
            4 => (format!("(ref.test (ref null $c{class}) {subject})"), format!("(if {fits} (then {read}))")),
            5 if self.dares() => ("(i32.const 1)".into(), read),
            _ => ("(i32.const 1)".into(), format!("(if {fits} (then {read}))")),
        };
        let first: String = self.suspect(class);
        self.function.loops += 1;
        let late: String = match self.random.below(6) {
            0 if self.daring > 0 => format!("(local.set {variable} {})", self.suspect(class)),
            1 => format!("(local.set {variable} {})", self.object(class, 1)),
            2 => self.object_statement(),
            3 => self.statement(),
            _ => String::new(),
        };
        self.function.loops -= 1;
        // The loop counts down to 1, so the change comes just before its last iteration.
        format!(
            "(local.set {variable} {first})\n(if {before} (then (local.set $counter{depth} (i32.const {}))\n\
             (loop $again{depth} (if (i32.and {counter} (i32.const 1)) (then {read}))\n\
             (if (i32.eq {counter} (i32.const 2)) (then {late}))\n\
             (br_if $again{depth} (local.tee $counter{depth} (i32.sub {counter} (i32.const 1)))))))",
            self.random.pick(&[1, 2, 4, 5])
        )
    }

    /// A reference that may well not be of `class`.
    fn suspect(&mut self, class: usize) -> String {
        match self.random.below(6) {
            0 => "(ref.null eq)".into(),
            1 => self.reference(0),
            2 => self.leaf(Reference),
            _ => self.object(class, 1),
        }
    }

    /// A condition that tests `subject` for one of two subclasses, so that only the merge knows its class.
    fn test_in_both_arms(&mut self, class: usize, subject: &str) -> String {
        let [a, b] =
            [(); 2].map(|()| format!("(br_if 1 (i32.eqz (ref.test (ref $c{}) {subject})))", self.subclass(class)));
        format!(
            "(block (result i32) (block (if {} (then {a}) (else {b})) (br 1 (i32.const 1))) (i32.const 0))",
            self.condition()
        )
    }

    /// A statement that keeps a field or element of `object`.
    fn guarded_read(&mut self, class: usize, object: &str, index: &str) -> String {
        let field: usize = self.random.below(self.classes[class].fields.len());
        let storage: Storage = self.classes[class].fields[field].storage;
        let suffix: &str = if matches!(storage, Storage::Packed(_)) { "_u" } else { "" };
        let value: String = match self.classes[class].is_array {
            true => format!("(array.get{suffix} $c{class} {object} {index})"),
            false => format!("(struct.get{suffix} $c{class} {field} {object})"),
        };
        let ty: Type = storage.unpacked();
        format!("(global.set {} {value})", self.global(ty))
    }
}
