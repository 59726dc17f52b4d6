//! Everything that one compilation knows of the running program.

mod relocation;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shoreline_ir_core::Switches;
use shoreline_ir_core::bytecode::Builder;

use self::relocation::Relocation;
use crate::bytecode::{Pc, Template};
use crate::feedback::{Allocation, Assumption, Bits, FunctionFeedback, FunctionId, PropertyCase, ShapeId};
use crate::layout::typed_array::Element;
use crate::optimise::{Obstacle, Translation, Translator, limits};

/// Where compiled code starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Entry {
    /// At the top of the function.
    Call,
    /// At a loop header, taking over an interpreter frame, whose registers hold these values for now.
    Loop { header: Pc, registers: Vec<Bits> },
}

/// What to compile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub function: FunctionId,
    /// The closure that got hot.
    pub closure: Bits,
    pub entry: Entry,
    /// Count down at each call and iteration, and ask for the next tier at zero.
    pub counts_towards_next_tier: bool,
    /// Make little code: inline only what is tiny and often called, and leave the shared cache to the helpers.
    pub is_frugal: bool,
    /// Before each check, count down and deoptimise at zero.
    pub stress: bool,
    /// The address of the [shared cache](crate::layout::cache).
    pub cache: u64,
}

/// How often an instruction has deoptimised code that was compiled after its previous time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Failures {
    /// It had been taken never to run.
    pub unreached: u8,
    /// One of its checks failed.
    pub checks: u8,
}

/// What deoptimisations have taught about a function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    #[serde(with = "crate::portable::pairs")]
    pub failures: FxHashMap<Pc, Failures>,
    /// It has more than one closure.
    pub many_closures: bool,
    /// An exception has reached one of its handlers.
    pub catches: bool,
    /// Its `arguments` object had to exist after all.
    pub needs_arguments: bool,
    /// The types in a frame differed between two entries at a loop.
    pub entries_vary: bool,
}

/// A function as the optimiser sees it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    pub feedback: FunctionFeedback,
    pub history: History,
    /// The address of what its closures share.
    pub code: u64,
}

/// A cell that is a constant of the compilation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Known {
    pub shape: ShapeId,
    /// Its prototype, while it has that shape.
    pub prototype: Bits,
    /// That shape is its own, and it cannot lose it without breaking what is assumed about any of its properties.
    pub is_dictionary: bool,
    pub kind: KnownKind,
}

/// What never changes about a cell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum KnownKind {
    Closure {
        function: FunctionId,
        scope: Bits,
    },
    /// By where the standard puts it, such as `Math.sqrt`.
    Builtin(#[serde(with = "crate::portable::shared")] Arc<str>),
    /// A bound function whose target is a closure.
    Bound {
        target: Bits,
        this: Bits,
        arguments: Vec<Bits>,
    },
    Scope {
        parent: Bits,
    },
    TypedArray {
        data: u64,
        length: u32,
        element: Element,
    },
    BigInt,
    String {
        is_interned: bool,
    },
    Symbol,
    Object,
}

/// What `new` makes for a `new.target`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Construction {
    pub allocation: Allocation,
    pub assumptions: Vec<Assumption>,
}

/// The questions that the optimiser asks of the runtime. Answering runs no JavaScript and collects no garbage.
pub trait Heap {
    fn profile(&mut self, function: FunctionId) -> Option<Arc<Profile>>;
    /// How many instructions it has. A profile costs as much as the function is long, and this tells when none is needed.
    fn size(&mut self, function: FunctionId) -> Option<usize>;
    /// The address of what the closures of `function` share.
    fn code(&mut self, function: FunctionId) -> Option<u64>;
    fn known(&mut self, cell: Bits) -> Option<Known>;
    /// The code unit of a string that has just one.
    fn character(&mut self, cell: Bits) -> Option<u16>;
    /// The present value of a slot of a scope.
    fn variable(&mut self, scope: Bits, index: u32) -> Option<Bits>;
    /// How objects of `shape` give the property `key`.
    fn lookup(&mut self, shape: ShapeId, key: Bits) -> Option<PropertyCase>;
    fn construction(&mut self, new_target: Bits) -> Option<Construction>;
    /// What `instanceof constructor` looks for among an object's prototypes, and what that rests on.
    fn instance_prototype(&mut self, constructor: Bits) -> Option<(Bits, Vec<Assumption>)>;
    /// What must hold for iteration over arrays of `shape` to go by index; `None` if it does not.
    fn indexed_iteration(&mut self, shape: ShapeId) -> Option<Vec<Assumption>>;
    /// The assumption that no prototype has an indexed property, if it still holds.
    fn no_inherited_elements(&mut self) -> Option<Assumption>;
    /// The assumption that the iterators of arrays and strings need no closing, if it still holds.
    fn standard_iterators(&mut self) -> Option<Assumption>;
    /// The closure of one of the [loops](crate::array_loops), and the assumption that plain arrays derive plain ones.
    fn array_loop(&mut self, index: usize) -> Option<(Bits, Assumption)>;
}

/// Declares the tables of answers, and the two heaps over them: one that fills them, and one that only reads them.
macro_rules! answers {
    ($($question:ident($($argument:ident: $ty:ty),*) -> $answer:ty, $form:literal;)*) => {
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        struct Answers {
            $(#[serde(with = $form)] $question: FxHashMap<($($ty,)*), Option<$answer>>,)*
        }

        impl Heap for &Answers {$(
            fn $question(&mut self, $($argument: $ty),*) -> Option<$answer> {
                self.$question.get(&($($argument,)*))?.to_owned()
            }
        )*}

        impl Heap for Recorder<'_> {$(
            fn $question(&mut self, $($argument: $ty),*) -> Option<$answer> {
                let entry = self.answers.$question.entry(($($argument,)*));
                entry.or_insert_with(|| self.heap.$question($($argument),*)).to_owned()
            }
        )*}
    };
}

answers! {
    profile(function: FunctionId) -> Arc<Profile>, "crate::portable::profiles";
    size(function: FunctionId) -> usize, "crate::portable::pairs";
    code(function: FunctionId) -> u64, "crate::portable::pairs";
    known(cell: Bits) -> Known, "crate::portable::pairs";
    character(cell: Bits) -> u16, "crate::portable::pairs";
    variable(scope: Bits, index: u32) -> Bits, "crate::portable::pairs";
    lookup(shape: ShapeId, key: Bits) -> PropertyCase, "crate::portable::pairs";
    construction(new_target: Bits) -> Construction, "crate::portable::pairs";
    instance_prototype(constructor: Bits) -> (Bits, Vec<Assumption>), "crate::portable::pairs";
    indexed_iteration(shape: ShapeId) -> Vec<Assumption>, "crate::portable::pairs";
    no_inherited_elements() -> Assumption, "crate::portable::pairs";
    standard_iterators() -> Assumption, "crate::portable::pairs";
    array_loop(index: usize) -> (Bits, Assumption), "crate::portable::pairs";
}

struct Recorder<'h> {
    heap: &'h mut dyn Heap,
    answers: Answers,
}

/// A request, with the runtime's answers to the questions that it raises. It is plain data, so it can be compiled later,
/// on any thread and through any pipeline, always with the same input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    request: Request,
    #[serde(with = "crate::portable::shared")]
    template: Arc<Template>,
    answers: Answers,
}

impl Snapshot {
    /// Translates once with every optimisation on, noting the answers. So a snapshot does not depend on the pipeline;
    /// a question that another setting raises, and this did not, is answered with "unknown".
    pub fn capture(request: Request, heap: &mut dyn Heap, builder: &mut Builder) -> Result<Snapshot, Obstacle> {
        let mut recorder = Recorder { heap, answers: Answers::default() };
        let template = recorder.profile(request.function).expect("only scripts get hot").feedback.template.clone();
        limits::check_source(&template, &request.entry)?;
        let everything = Switches::default();
        Translator::run(&request, &mut recorder, &everything, builder);
        limits::check_translation(&template, builder)?;
        Ok(Snapshot { request, template, answers: recorder.answers })
    }

    /// The same compilation with made-up addresses and shapes, which do not depend on the process. Its code must not run.
    pub fn relocated(&self, builder: &mut Builder) -> Snapshot {
        let mut heap = Relocation::new(&self.answers);
        let request: Request = heap.request(self.request.clone());
        let mut recorder = Recorder { heap: &mut heap, answers: Answers::default() };
        Translator::run(&request, &mut recorder, &Switches::default(), builder);
        Snapshot { request, template: self.template.clone(), answers: recorder.answers }
    }

    /// The snapshots as text, from which [`Snapshot::decode`] of the same build makes ones that translate alike.
    ///
    /// The translator trusts every index and jump of a snapshot, and most damage leaves valid JSON. So the text starts
    /// with a digest of the rest.
    pub fn encode(snapshots: &[&Snapshot]) -> String {
        let json: String = serde_json::to_string(snapshots).expect("plain data has a JSON form");
        format!("{} {json}", digest(&json))
    }

    /// `None` unless `text` is exactly what [`Snapshot::encode`] wrote.
    pub fn decode(text: &str) -> Option<Vec<Snapshot>> {
        let (_, json) = text.split_once(' ').filter(|&(written, json)| written == digest(json))?;
        serde_json::from_str(json).ok()
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn template(&self) -> &Template {
        &self.template
    }

    /// The template of the function, or of one that it may inline.
    pub fn template_of(&self, function: FunctionId) -> Option<&Template> {
        Some(&self.answers.profile.get(&(function,))?.as_ref()?.feedback.template)
    }

    /// Writes the function's `Bytecode` into `builder`, which is left to be finished.
    pub fn translate(&self, switches: &Switches, builder: &mut Builder) -> Translation {
        Translator::run(&self.request, &mut &self.answers, switches, builder)
    }
}

/// It covers the version too, since another release may mean something else by the same text.
fn digest(json: &str) -> String {
    let hash = Sha256::new().chain_update(env!("CARGO_PKG_VERSION")).chain_update(json).finalize();
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}
