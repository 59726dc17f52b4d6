//! What Node has of the standards that are left out: `Intl`, shared memory, WebAssembly, `crypto`, and editions after 2023.
//!
//! Libraries test for these and have another way ready, so they are really absent. The error of a program that uses one
//! anyway says why.

use crate::{Value, Vm};

const GLOBALS: &str = "Atomics Intl Iterator SharedArrayBuffer WebAssembly crypto";

/// A class, and the methods that it or its instances lack.
const METHODS: [(&str, &str); 4] = [
    ("Array", "fromAsync"),
    ("ArrayBuffer", "resize transfer transferToFixedLength"),
    ("Set", "difference intersection isDisjointFrom isSubsetOf isSupersetOf symmetricDifference union"),
    (ITERATOR, "drop every filter find flatMap forEach map reduce some take toArray"),
];

const ITERATOR: &str = "Iterator";

impl Vm {
    /// What to add to the error about the absent property `name` of `object`.
    pub(crate) fn remark_on_absence(&mut self, object: Value, name: &str) -> &'static str {
        let lists = |names: &str| names.split(' ').any(|listed| listed == name);
        let Some(object) = object.as_object() else { return "" };
        let iterators = self.intrinsics().prototypes.iterators[0].and_then(|iterator| self.prototype_of(iterator));
        let is_left_out: bool = object == self.global_object() && lists(GLOBALS)
            || METHODS.into_iter().filter(|(_, names)| lists(names)).any(|(class, _)| match class {
                ITERATOR => iterators.is_some_and(|base| self.inherits_from(object, base.into()) == Some(true)),
                _ if object.value().is_function() => self.function_name(object) == class,
                _ => self.constructor_name(object).as_deref() == Some(class),
            });
        if is_left_out { " (it is outside the supported subset of JavaScript)" } else { "" }
    }
}
