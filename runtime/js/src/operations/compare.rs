//! Equality, order and the tests on one value.

use std::cmp::Ordering;

use shoreline_frontend_js::bytecode::{CompareOp, Test};
use shoreline_frontend_js::layout::Kind;

use super::Hint;
use crate::heap::Gc;
use crate::objects::Object;
use crate::{JsResult, Value, Vm};

#[inline(always)]
pub(crate) fn compare_ordered<T: PartialOrd>(op: CompareOp, left: T, right: T) -> bool {
    match op {
        CompareOp::Equal | CompareOp::StrictEqual => left == right,
        CompareOp::Less => left < right,
        CompareOp::LessOrEqual => left <= right,
        CompareOp::Greater => left > right,
        CompareOp::GreaterOrEqual => left >= right,
    }
}

impl Value {
    #[inline(always)]
    pub fn passes(self, test: Test) -> bool {
        match test {
            Test::Truthy => self.is_truthy(),
            Test::Nullish => self.is_nullish(),
            Test::Undefined => self.is_undefined(),
            Test::Null => self == Self::NULL,
            Test::Hole => self.is_hole(),
            Test::Boolean => self.as_bool().is_some(),
            Test::Number => self.is_number(),
            Test::String => self.as_string().is_some(),
            Test::StringOrBigInt => matches!(self.kind(), Some(Kind::String | Kind::BigInt)),
            Test::Function => self.is_function(),
            Test::Object => self.is_object(),
            Test::Data => self == Self::NULL || self.is_object() && !self.is_function(),
        }
    }
}

impl Vm {
    #[inline]
    pub(crate) fn compare(&mut self, op: CompareOp, left: Value, right: Value) -> JsResult<bool> {
        match op {
            CompareOp::StrictEqual => Ok(self.strictly_equal(left, right)),
            CompareOp::Equal => self.loosely_equal(left, right),
            _ => self.relate(op, left, right),
        }
    }

    fn relate(&mut self, op: CompareOp, left: Value, right: Value) -> JsResult<bool> {
        let (left, right) = (self.to_primitive(left, Hint::Number)?, self.to_primitive(right, Hint::Number)?);
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            let (left, right) = (self.flatten(left), self.flatten(right));
            return Ok(compare_ordered(op, left.chars().compare(right.chars()), Ordering::Equal));
        }
        self.compare_numerically(op, left, right)
    }

    /// Compares two primitives that are not both strings.
    fn compare_numerically(&mut self, op: CompareOp, left: Value, right: Value) -> JsResult<bool> {
        let order: Option<Ordering> = match (left.as_bigint(), right.as_bigint()) {
            (Some(bigint), _) => self.compare_bigint(bigint, right)?,
            (_, Some(bigint)) => self.compare_bigint(bigint, left)?.map(Ordering::reverse),
            _ => self.to_number(left)?.partial_cmp(&self.to_number(right)?),
        };
        Ok(order.is_some_and(|order| compare_ordered(op, order, Ordering::Equal)))
    }

    #[inline]
    pub(crate) fn strictly_equal(&mut self, left: Value, right: Value) -> bool {
        if let Some(left) = left.as_number() {
            return Some(left) == right.as_number();
        }
        left == right || self.contents_equal(left, right)
    }

    /// Whether two values are equal strings or equal BigInts.
    #[inline]
    pub(crate) fn contents_equal(&mut self, left: Value, right: Value) -> bool {
        match left.kind() {
            Some(Kind::String) => {
                left.as_string().zip(right.as_string()).is_some_and(|(a, b)| self.strings_equal(a, b))
            }
            Some(Kind::BigInt) => left.as_bigint().zip(right.as_bigint()).is_some_and(|(a, b)| a.equals(b)),
            _ => false,
        }
    }

    fn loosely_equal(&mut self, left: Value, right: Value) -> JsResult<bool> {
        if left.is_nullish() || right.is_nullish() {
            return Ok(left.is_nullish() && right.is_nullish());
        }
        if left.is_object() && right.is_object() {
            return Ok(left == right);
        }
        if left.as_string().is_some() && right.as_string().is_some() {
            return Ok(self.strictly_equal(left, right));
        }
        let (left, right) = (self.to_primitive(left, Hint::Default)?, self.to_primitive(right, Hint::Default)?);
        let has_no_number = |value: Value| value.is_nullish() || value.kind() == Some(Kind::Symbol);
        if left.kind().is_some() && left.kind() == right.kind() || has_no_number(left) || has_no_number(right) {
            return Ok(self.strictly_equal(left, right));
        }
        self.compare_numerically(CompareOp::Equal, left, right)
    }

    /// `Object.is`.
    pub(crate) fn same_value(&mut self, left: Value, right: Value) -> bool {
        match (left.as_number(), right.as_number()) {
            (Some(left), Some(right)) => Value::double(left) == Value::double(right),
            _ => self.strictly_equal(left, right),
        }
    }

    /// `value instanceof constructor`.
    pub(crate) fn instance_of(&mut self, value: Value, constructor: Value) -> JsResult<bool> {
        if !constructor.is_object() {
            return Err(self.type_error("Right-hand side of 'instanceof' is not an object"));
        }
        let custom = self.get_keyed(constructor, self.names().has_instance)?;
        if custom.is_nullish() && !constructor.is_function() {
            return Err(self.type_error("Right-hand side of 'instanceof' is not callable"));
        }
        if custom.is_nullish() || custom == self.intrinsics().has_instance {
            return self.ordinary_has_instance(constructor, value);
        }
        Ok(self.call(custom, constructor, &[value])?.is_truthy())
    }

    /// `Function.prototype[Symbol.hasInstance]`.
    pub(crate) fn ordinary_has_instance(&mut self, constructor: Value, value: Value) -> JsResult<bool> {
        if let Some(target) = self.bound_target(constructor) {
            self.check_stack()?;
            return self.instance_of(value, target);
        }
        let Some(object) = value.as_object().filter(|_| constructor.is_function()) else { return Ok(false) };
        let prototype = self.get_keyed(constructor, self.names().prototype)?;
        if !prototype.is_object() {
            let prototype = self.describe(prototype);
            return Err(
                self.type_error(format_args!("Function has non-object prototype '{prototype}' in instanceof check"))
            );
        }
        self.has_in_chain(object, prototype)
    }

    /// As [`Self::inherits_from`], but proxies are asked.
    pub(crate) fn has_in_chain(&mut self, mut object: Gc<Object>, prototype: Value) -> JsResult<bool> {
        let mut proxies: u32 = 0;
        while let Some(ancestor) = self.next_in_chain(object, &mut proxies)? {
            if ancestor.value() == prototype {
                return Ok(true);
            }
            object = ancestor;
        }
        Ok(false)
    }

    /// Whether `prototype` is in the chain of `object`. `None` if the chain ends at a proxy, which would have to be asked.
    #[inline]
    pub(crate) fn inherits_from(&self, mut object: Gc<Object>, prototype: Value) -> Option<bool> {
        while let Some(ancestor) = self.prototype_of(object) {
            if ancestor.value() == prototype {
                return Some(true);
            }
            object = ancestor;
        }
        (self.shape(object.shape()).kind != Kind::Proxy).then_some(false)
    }
}
