//! What compiled code calls. [`Helper`] describes each.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::LazyLock;

use shoreline_frontend_js::bytecode::{BinaryOp, Pc};
use shoreline_frontend_js::feedback::FunctionId;
use shoreline_frontend_js::layout::function::{self, DIRECT_ARGUMENTS};
use shoreline_frontend_js::optimise::{DIRECT_OPERANDS, Helper};
use shoreline_ir_core::layout::value::EXCEPTION;

use super::native::{self, ExitState, encode, through_exit_frame};
use super::shortcuts;
use crate::heap::Gc;
use crate::objects::{Array, Call, Code, Function, JsString, Key, ShapeId};
use crate::operations::{elementary, power, remainder};
use crate::{JsResult, Thrown, Value, Vm};

/// The start of a function's shared code: where compiled code finds what to call.
#[repr(C)]
pub(crate) struct Entries {
    entry: Cell<usize>,
    body: Cell<usize>,
    pub(super) countdown: Cell<i32>,
    /// The entry if it is compiled code, and else zero.
    compiled: Cell<usize>,
}

const _: () = {
    assert!(offset_of!(Code, entries.entry) == function::ENTRY as usize);
    assert!(offset_of!(Code, entries.body) == function::BODY as usize);
    assert!(offset_of!(Code, entries.countdown) == function::COUNTDOWN as usize);
};

impl Entries {
    pub(crate) fn new(is_builtin: bool) -> Self {
        let entries = Self { entry: Cell::new(0), body: Cell::new(0), countdown: Cell::new(0), compiled: Cell::new(0) };
        entries.reset();
        if is_builtin {
            entries.entry.set(through_exit_frame!(call_builtin));
        }
        entries
    }

    /// The code that any call may go straight to.
    #[inline(always)]
    pub(super) fn compiled(&self) -> Option<usize> {
        Some(self.compiled.get()).filter(|&address| address != 0)
    }

    /// Sends calls to the runtime.
    pub(super) fn reset(&self) {
        self.entry.set(through_exit_frame!(call));
        self.body.set(through_exit_frame!(run_body));
        self.compiled.set(0);
    }

    /// If it `needs_runtime`, a call without `new` still goes there: to be refused, or to be given its `new.target`.
    pub(super) fn point_to(&self, code: usize, needs_runtime: bool) {
        self.body.set(code);
        if !needs_runtime {
            self.entry.set(code);
            self.compiled.set(code);
        }
    }
}

/// The address of the table of helpers.
pub(crate) fn helper_table() -> usize {
    static TABLE: LazyLock<Vec<usize>> = LazyLock::new(|| Helper::ALL.iter().map(|&helper| address(helper)).collect());
    TABLE.as_ptr() as usize
}

fn address(helper: Helper) -> usize {
    macro_rules! on_doubles {
        (|$($operand:ident),*| $result:expr) => {{
            extern "C" fn compute($($operand: f64),*) -> f64 {
                $result
            }
            compute as *const () as usize
        }};
    }
    match helper {
        Helper::Allocate => through_exit_frame!(allocate),
        Helper::StackOverflow => stack_overflow as *const () as usize,
        Helper::Deoptimise => through_exit_frame!(deoptimise),
        Helper::Execute => through_exit_frame!(execute),
        Helper::Catch => catch as *const () as usize,
        Helper::Call => through_exit_frame!(call),
        Helper::CallBuiltin => through_exit_frame!(call_builtin),
        Helper::Construct => through_exit_frame!(construct),
        Helper::GetNamed => through_exit_frame!(get_named),
        Helper::SetNamed => through_exit_frame!(set_named),
        Helper::GetComputed => through_exit_frame!(get_computed),
        Helper::SetComputed => through_exit_frame!(set_computed),
        Helper::Throw => throw as *const () as usize,
        Helper::Random => random as *const () as usize,
        Helper::Add => through_exit_frame!(add),
        Helper::Concatenate => shortcuts::concatenate as *const () as usize,
        Helper::NumberToString => shortcuts::number_to_string as *const () as usize,
        Helper::Character => shortcuts::character as *const () as usize,
        Helper::Slice => shortcuts::slice as *const () as usize,
        Helper::Substring => shortcuts::substring as *const () as usize,
        Helper::Substr => shortcuts::substr as *const () as usize,
        Helper::IndexOf => shortcuts::index_of as *const () as usize,
        Helper::StartsWith => shortcuts::starts_with as *const () as usize,
        Helper::EndsWith => shortcuts::ends_with as *const () as usize,
        Helper::StringsEqual => strings_equal as *const () as usize,
        Helper::OrderStrings => shortcuts::order_strings as *const () as usize,
        Helper::StillHas => through_exit_frame!(shortcuts::still_has),
        Helper::Contains => through_exit_frame!(shortcuts::contains),
        Helper::HasOwn => through_exit_frame!(shortcuts::has_own),
        Helper::EnumerateKeys => through_exit_frame!(shortcuts::enumerate_keys),
        Helper::Step => through_exit_frame!(shortcuts::step),
        Helper::ReserveSlot => shortcuts::reserve_slot as *const () as usize,
        Helper::Push => through_exit_frame!(shortcuts::push),
        Helper::Unpack => shortcuts::unpack as *const () as usize,
        Helper::LookUp => shortcuts::look_up as *const () as usize,
        Helper::Insert => through_exit_frame!(shortcuts::insert),
        Helper::Inherits => inherits as *const () as usize,
        Helper::CodeUnit => code_unit as *const () as usize,
        Helper::Arguments => arguments as *const () as usize,
        Helper::Rest => rest as *const () as usize,
        Helper::Promote => promote as *const () as usize,
        Helper::Remainder => on_doubles!(|left, right| remainder(left, right)),
        Helper::Power => on_doubles!(|base, exponent| power(base, exponent)),
        Helper::Atan2 => on_doubles!(|y, x| libm::atan2(y, x)),
        Helper::Sin => on_doubles!(|x| elementary::sin(x)),
        Helper::Cos => on_doubles!(|x| elementary::cos(x)),
        Helper::Exp => on_doubles!(|x| elementary::exp(x)),
        Helper::Log => on_doubles!(|x| elementary::log(x)),
    }
}

fn split_position(position: u64) -> (FunctionId, Pc) {
    ((position >> 32) as FunctionId, Pc(position as u32))
}

impl Vm {
    /// Runs `action` on the arguments of a call from compiled code.
    #[inline(always)]
    fn with_arguments(
        &mut self,
        count: u32,
        direct: [Value; DIRECT_ARGUMENTS],
        action: impl FnOnce(&mut Self, &[Value]) -> JsResult,
    ) -> u64 {
        let stored: &[Value] = &self.context.linkage.arguments;
        let few: [Value; 6] = [direct[0], direct[1], stored[2], stored[3], stored[4], stored[5]];
        let result = match few.get(..count as usize) {
            Some(arguments) => action(self, arguments),
            None => self.with_many_arguments(count as usize, direct, action),
        };
        self.finish_call(result)
    }

    #[inline(never)]
    fn with_many_arguments(
        &mut self,
        count: usize,
        direct: [Value; DIRECT_ARGUMENTS],
        action: impl FnOnce(&mut Self, &[Value]) -> JsResult,
    ) -> JsResult {
        self.with_registers(count, |vm, arguments| {
            arguments.copy_from_slice(&vm.context.linkage.arguments[..count]);
            arguments[..DIRECT_ARGUMENTS].copy_from_slice(&direct);
            action(vm, arguments)
        })
    }

    /// In the stress mode, every few calls return into a deoptimisation.
    #[inline(always)]
    pub(super) fn finish_call(&mut self, result: JsResult) -> u64 {
        if self.tiering.tiers.as_ref().is_some_and(|tiers| tiers.stress) && self.next_stress_turn().is_multiple_of(5) {
            native::redirect_returns(self, 2, |_| true);
        }
        encode(result)
    }

    /// An array of the arguments from `first` on, at the entry of a function. They stay in the context too, which keeps
    /// them alive.
    #[inline(always)]
    fn incoming(&mut self, first: usize, count: u32, direct: [Value; DIRECT_ARGUMENTS]) -> Gc<Array> {
        self.context.linkage.arguments[..DIRECT_ARGUMENTS].copy_from_slice(&direct);
        let array: Gc<Array> = self.array_of_shape(ShapeId::ARRAY, (count as usize).saturating_sub(first));
        let values = self.context.linkage.arguments.iter().skip(first);
        array.items().iter().zip(values).for_each(|(item, &value)| item.set(value));
        array
    }
}

extern "C" fn allocate(vm: &mut Vm, bytes: u32) -> u64 {
    let cell = vm.allocate_raw(bytes as usize, ShapeId::INTERNAL);
    if vm.check_memory().is_err() {
        native::abandon_frames(vm);
        return EXCEPTION;
    }
    cell as u64
}

extern "C" fn stack_overflow(vm: &mut Vm) -> u64 {
    encode(Err(vm.stack_overflow()))
}

extern "C" fn deoptimise(vm: &mut Vm, exit: u32, frame_pointer: *const u8, registers: *const u64, code: usize) -> u64 {
    let code = vm.tiering.library.containing(code).expect("exits are in compiled code").clone();
    encode(vm.deoptimise(&code, exit as usize, ExitState { frame_pointer, registers }))
}

extern "C" fn execute(vm: &mut Vm, position: u64, first: Value, second: Value, third: Value) -> u64 {
    let ((function, pc), operands): (_, [Value; DIRECT_OPERANDS]) = (split_position(position), [first, second, third]);
    let result = vm.execute(vm.code(function).get().script().expect("only scripts are compiled"), pc, operands);
    vm.finish_call(result)
}

extern "C" fn catch(vm: &mut Vm, position: u64) -> u64 {
    let (function, pc) = split_position(position);
    vm.note_throw_site(function, pc);
    encode(vm.catch(Thrown(())))
}

extern "C" fn call(vm: &mut Vm, callee: Value, this: Value, count: u32, first: Value, second: Value) -> u64 {
    vm.with_arguments(count, [first, second], |vm, arguments| vm.call(callee, this, arguments))
}

/// The caller has checked the stack.
extern "C" fn call_builtin(
    vm: &mut Vm,
    callee: Gc<Function>,
    this: Value,
    count: u32,
    first: Value,
    second: Value,
) -> u64 {
    let run = callee.code().native().expect("it is a builtin").run;
    vm.with_arguments(count, [first, second], |vm, arguments| {
        run(vm, &Call { callee, this, arguments, new_target: Value::UNDEFINED })
    })
}

extern "C" fn construct(vm: &mut Vm, callee: Value, new_target: Value, count: u32, first: Value, second: Value) -> u64 {
    vm.with_arguments(count, [first, second], |vm, arguments| vm.construct(callee, arguments, new_target))
}

/// Only a class looks at `new.target` here, and only for a class does the caller set it.
extern "C" fn run_body(vm: &mut Vm, callee: Gc<Function>, this: Value, count: u32, first: Value, second: Value) -> u64 {
    let new_target = vm.context.linkage.new_target;
    vm.with_arguments(count, [first, second], |vm, arguments| vm.invoke(callee, this, arguments, new_target))
}

extern "C" fn get_named(vm: &mut Vm, object: Value, name: Value) -> u64 {
    encode(vm.get_keyed(object, Key::from_constant(name)))
}

extern "C" fn set_named(vm: &mut Vm, object: Value, name: Value, value: Value, strict: u32) -> u64 {
    encode(vm.set_keyed(object, Key::from_constant(name), value, strict != 0).map(|()| value))
}

extern "C" fn get_computed(vm: &mut Vm, object: Value, key: Value) -> u64 {
    encode(vm.get_computed(object, key))
}

extern "C" fn set_computed(vm: &mut Vm, object: Value, key: Value, value: Value, strict: u32) -> u64 {
    encode(vm.set_computed(object, key, value, strict != 0).map(|()| value))
}

extern "C" fn throw(vm: &mut Vm, position: u64, exception: Value) -> u64 {
    let (thrown, (function, pc)) = (vm.throw(exception), split_position(position));
    vm.note_throw_site(function, pc);
    encode(Err(thrown))
}

extern "C" fn random(vm: &mut Vm) -> f64 {
    vm.random()
}

extern "C" fn add(vm: &mut Vm, left: Value, right: Value) -> u64 {
    let result: JsResult = match left.as_string().zip(right.as_string()) {
        Some((left, right)) => vm.concatenate(left, right),
        None => vm.binary(BinaryOp::Add, left, right),
    };
    vm.finish_call(result)
}

extern "C" fn strings_equal(vm: &mut Vm, left: Value, right: Value) -> u32 {
    vm.contents_equal(left, right).into()
}

extern "C" fn inherits(vm: &mut Vm, value: Value, prototype: Value) -> u32 {
    vm.inherits_recording(value, prototype).map_or(2, u32::from)
}

extern "C" fn code_unit(vm: &mut Vm, text: Gc<JsString>, index: u32) -> u32 {
    vm.flatten(text).chars().get(index as usize).unwrap_or_default().into()
}

extern "C" fn arguments(vm: &mut Vm, callee: Value, _: Value, count: u32, first: Value, second: Value) -> u64 {
    vm.incoming(0, count, [first, second]).into_arguments(callee).value().bits()
}

extern "C" fn rest(vm: &mut Vm, callee: Gc<Function>, _: Value, count: u32, first: Value, second: Value) -> u64 {
    let parameters = callee.code().script().map_or(0, |script| script.template.parameters);
    vm.incoming(parameters.into(), count, [first, second]).value().bits()
}

/// The running call stays in its code. The next one goes through the runtime, which compiles.
extern "C" fn promote(vm: &mut Vm, callee: Gc<Function>) {
    vm.promote(callee.code());
}
