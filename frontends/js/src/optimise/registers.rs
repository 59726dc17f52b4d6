//! What the registers of a function hold at one place, in a form that costs only what has changed.
//!
//! A register is *loose* from when it is written. Every frame state lists the loose ones that are live, and every edge
//! copies them. In most functions that is all. Where too many are live, they are moved into the *shared* tree, which is
//! never changed, only replaced along the paths to them. Each of its nodes is one `StateValues`, so a frame state names
//! thousands of registers by one input, and a merge passes over the subtrees that its edges have in common.
//!
//! The tree is right about a register only while that is live and not loose, and its variable then holds it too.

use std::cell::Cell;
use std::rc::Rc;

use shoreline_ir_core::Value;
use shoreline_ir_core::layout::value;

use crate::bytecode::Reg;
use crate::feedback::Bits;

pub const FAN_OUT: usize = 16;

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Whatever its variable does.
    Variable,
    Constant(Bits),
    /// A value whose definition dominates the position.
    Value(Value),
    /// The frame's `arguments` or rest parameter, which has not been created.
    Arguments,
}

impl Content {
    pub const UNDEFINED: Content = Content::Constant(value::UNDEFINED);

    fn merge(self, other: Content) -> Content {
        if self == other { self } else { Content::Variable }
    }

    fn without_values_from(self, first: Value) -> Content {
        if matches!(self, Content::Value(value) if value.0 >= first.0) { Content::Variable } else { self }
    }
}

#[derive(Clone, Copy)]
pub struct Loose {
    pub register: Reg,
    pub content: Content,
    /// Its variable holds the content too.
    pub stored: bool,
}

pub type Tree = Option<Rc<Node>>;

pub struct Node {
    /// Its `StateValues`, or [`Value::NONE`] until that has been emitted.
    pub state: Cell<Value>,
    /// The first register that it covers.
    pub first: usize,
    pub items: Items,
}

pub enum Items {
    Registers(Box<[Content; FAN_OUT]>),
    Subtrees(Box<[Tree; FAN_OUT]>),
}

fn node(first: usize, items: Items) -> Tree {
    Some(Rc::new(Node { state: Cell::new(Value::NONE), first, items }))
}

/// `tree`, which covers `width` registers from `first`, with the contents of `changes`, which are sorted and among those.
fn updated(tree: &Tree, first: usize, width: usize, changes: &[Loose]) -> Tree {
    if changes.is_empty() {
        return tree.clone();
    }
    let old: Option<&Items> = tree.as_ref().map(|node| &node.items);
    if width == FAN_OUT {
        let mut contents: Box<[Content; FAN_OUT]> =
            if let Some(Items::Registers(old)) = old { old.clone() } else { Box::new([Content::UNDEFINED; FAN_OUT]) };
        changes.iter().for_each(|change| contents[change.register.index() - first] = change.content);
        return node(first, Items::Registers(contents));
    }
    let mut subtrees: Box<[Tree; FAN_OUT]> =
        if let Some(Items::Subtrees(old)) = old { old.clone() } else { Box::default() };
    let width: usize = width / FAN_OUT;
    let branch = |change: &Loose| -> usize { (change.register.index() - first) / width };
    for run in changes.chunk_by(|a, b| branch(a) == branch(b)) {
        let branch: usize = branch(&run[0]);
        subtrees[branch] = updated(&subtrees[branch], first + branch * width, width, run);
    }
    node(first, Items::Subtrees(subtrees))
}

/// Where one side has no subtree, all its live registers are loose, and so they are after the merge.
fn merged(a: &Tree, b: &Tree) -> Tree {
    let (left, right): (&Rc<Node>, &Rc<Node>) = (a.as_ref()?, b.as_ref()?);
    if Rc::ptr_eq(left, right) {
        return a.clone();
    }
    let items: Items = match (&left.items, &right.items) {
        (Items::Registers(a), Items::Registers(b)) => {
            Items::Registers(Box::new(std::array::from_fn(|at| a[at].merge(b[at]))))
        }
        (Items::Subtrees(a), Items::Subtrees(b)) => {
            Items::Subtrees(Box::new(std::array::from_fn(|at| merged(&a[at], &b[at]))))
        }
        _ => unreachable!("the trees of one frame are of one height"),
    };
    node(left.first, items)
}

fn without_values_from(tree: &Tree, first: Value) -> Tree {
    let Some(old) = tree.as_ref().filter(|node| node.state.get().0 >= first.0) else { return tree.clone() };
    let items: Items = match &old.items {
        Items::Registers(contents) => {
            Items::Registers(Box::new(contents.map(|content| content.without_values_from(first))))
        }
        Items::Subtrees(trees) => {
            Items::Subtrees(Box::new(trees.each_ref().map(|tree| without_values_from(tree, first))))
        }
    };
    node(old.first, items)
}

#[derive(Clone)]
pub struct Registers {
    /// In ascending order.
    pub loose: Vec<Loose>,
    pub shared: Tree,
    /// How many registers the tree covers.
    width: usize,
}

impl Registers {
    /// For a frame of `count` registers, of which those that are `live`, in ascending order, start as `undefined`.
    pub fn new(count: u16, live: impl Iterator<Item = Reg>) -> Registers {
        let mut width: usize = FAN_OUT;
        while width < usize::from(count) {
            width *= FAN_OUT;
        }
        let loose: Vec<Loose> =
            live.map(|register| Loose { register, content: Content::UNDEFINED, stored: false }).collect();
        Registers { loose, shared: None, width }
    }

    #[inline]
    fn find(&self, register: Reg) -> Result<usize, usize> {
        self.loose.binary_search_by_key(&register.0, |loose| loose.register.0)
    }

    pub fn is_loose(&self, register: Reg) -> bool {
        self.find(register).is_ok()
    }

    #[inline]
    pub fn content(&self, register: Reg) -> Content {
        self.find(register).map_or_else(|_| self.shared_content(register), |found| self.loose[found].content)
    }

    fn shared_content(&self, register: Reg) -> Content {
        let (mut tree, mut width): (&Tree, usize) = (&self.shared, self.width);
        while let Some(node) = tree {
            width /= FAN_OUT;
            match &node.items {
                Items::Registers(contents) => return contents[register.index() % FAN_OUT],
                Items::Subtrees(subtrees) => tree = &subtrees[register.index() / width % FAN_OUT],
            }
        }
        Content::UNDEFINED
    }

    #[inline]
    pub fn bind(&mut self, register: Reg, content: Content) {
        self.put(Loose { register, content, stored: false });
    }

    #[inline]
    pub fn put(&mut self, loose: Loose) {
        match self.find(loose.register) {
            Ok(found) => self.loose[found] = loose,
            Err(place) => self.loose.insert(place, loose),
        }
    }

    /// Leaves each of `registers` to its variable. They may repeat.
    pub fn forget(&mut self, registers: impl Iterator<Item = Reg>) {
        let forgotten = registers.map(|register| Loose { register, content: Content::Variable, stored: true });
        self.loose.splice(..0, forgotten);
        self.loose.sort_by_key(|loose| loose.register.0);
        self.loose.dedup_by_key(|loose| loose.register);
    }

    /// A copy that is right about the registers that are `wanted`.
    pub fn copy_of(&self, wanted: impl Fn(Reg) -> bool) -> Registers {
        let mut loose: Vec<Loose> = self.loose.clone();
        loose.retain(|loose| wanted(loose.register));
        Registers { loose, shared: self.shared.clone(), width: self.width }
    }

    /// Moves the loose registers, which must all be stored, into the tree.
    pub fn share(&mut self) {
        self.shared = updated(&self.shared, 0, self.width, &self.loose);
        self.loose.clear();
    }

    /// Keeps what also holds in `other`. In both, the live registers are the same, and stored.
    pub fn merge(&mut self, other: &Registers) {
        let known: usize = self.loose.len();
        self.loose.iter_mut().for_each(|loose| loose.content = loose.content.merge(other.content(loose.register)));
        if self.shared.is_some() {
            for &loose in &other.loose {
                if self.loose[..known].binary_search_by_key(&loose.register.0, |own| own.register.0).is_err() {
                    self.loose
                        .push(Loose { content: loose.content.merge(self.shared_content(loose.register)), ..loose });
                }
            }
            self.loose.sort_by_key(|loose| loose.register.0);
            self.shared = merged(&self.shared, &other.shared);
        }
    }

    /// Leaves to its variable each register that holds `first` or a later value.
    pub fn forget_values_from(&mut self, first: Value) {
        self.loose.iter_mut().for_each(|loose| loose.content = loose.content.without_values_from(first));
        self.shared = without_values_from(&self.shared, first);
    }
}
