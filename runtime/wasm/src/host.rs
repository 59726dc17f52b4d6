//! Functions that the embedder provides.

use std::fmt;
use std::rc::Rc;

use shoreline_frontend_wasm::{FuncType, ValueType};

use crate::{Trap, Value};

type Body = dyn Fn(&mut [u8], &[Value]) -> Result<Vec<Value>, Trap>;

/// A Rust function that modules can import.
#[derive(Clone)]
pub struct HostFunction {
    module: String,
    name: String,
    ty: FuncType,
    body: Rc<Body>,
    pub(crate) keeps_arguments: bool,
}

impl HostFunction {
    /// `body` receives a memory of the importing instance and the arguments. That is the one exported as `memory`, or
    /// else the first, and is empty if there is none. If `body` panics, the panic continues from the call into
    /// WebAssembly.
    pub fn new(
        module: &str,
        name: &str,
        ty: FuncType,
        body: impl Fn(&mut [u8], &[Value]) -> Result<Vec<Value>, Trap> + 'static,
    ) -> HostFunction {
        HostFunction { module: module.into(), name: name.into(), ty, body: Rc::new(body), keeps_arguments: false }
    }

    /// Makes the objects that it is given stay alive until they are released, so that it can give them back later.
    #[must_use]
    pub fn keeping_arguments(self) -> HostFunction {
        HostFunction { keeps_arguments: true, ..self }
    }

    pub fn module(&self) -> &str {
        &self.module
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn ty(&self) -> &FuncType {
        &self.ty
    }

    /// Calls the function as a module with this memory would.
    pub fn call(&self, memory: &mut [u8], arguments: &[Value]) -> Result<Vec<Value>, Trap> {
        // Only a store can tell whether a reference has a more exact type than its own.
        let fits = |(value, &ty): (&Value, &ValueType)| {
            value.ty() == ty || (matches!(ty, ValueType::Ref(_)) && value.ty().as_reference().is_some())
        };
        if arguments.len() != self.ty.params().len() || !arguments.iter().zip(self.ty.params()).all(fits) {
            return Err(Trap::Host(format!("{self:?} was called with {arguments:?}")));
        }
        (self.body)(memory, arguments)
    }
}

impl fmt::Debug for HostFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}: {}", self.module, self.name, self.ty)
    }
}
