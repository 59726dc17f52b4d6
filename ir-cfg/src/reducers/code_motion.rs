//! Code motion: hoisting out of loops, sinking into branches, and cloning.
//!
//! A forward walk finds how far each operation could rise. A backward walk, which meets all users of a value before the
//! value, then picks the latest block that dominates them in the shallowest loop. An operation that is in that block
//! already keeps its place, so the producer's order survives. Hand-over writes each other one just before its first user
//! in the new block, or at that block's end.

use shoreline_ir_core::motion::{self, MOST_LOOPS};
use shoreline_ir_core::{AliasSet, BlockId, Counter, Effects, Meter, Opcode, Operator, Rule, Switches, Table, View};
use smallvec::SmallVec;

use crate::graph::{Graph, OpId};
use crate::loop_forest::LoopForest;

/// How many blocks a load may sink past, which keeps the cost linear.
const MOST_BLOCKS: usize = 16;
const END_OF_LIST: u32 = u32::MAX;

/// The point just before an operation that does not move.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Point {
    block: BlockId,
    before: OpId,
}

impl Point {
    const NONE: Point = Point { block: BlockId::NONE, before: OpId::NONE };

    /// A call ends its block together with its `Catch`.
    fn end_of(graph: &Graph, block: BlockId) -> Point {
        let terminator: OpId = graph.terminator(block);
        Point { block, before: OpId(terminator.0 - u32::from(graph.opcode(terminator) == Opcode::Catch)) }
    }

    /// The latest point that dominates both.
    #[inline(always)]
    fn common(self, other: Point, graph: &Graph) -> Point {
        if (self.block == other.block) | (self.block == BlockId::NONE) {
            return Point { block: other.block, before: self.before.min(other.before) };
        }
        self.common_to_blocks(other, graph)
    }

    fn common_to_blocks(self, other: Point, graph: &Graph) -> Point {
        let block: BlockId = graph.common_dominator(self.block, other.block);
        [self, other].into_iter().find(|point| point.block == block).unwrap_or_else(|| Point::end_of(graph, block))
    }
}

#[derive(Clone, Copy)]
struct Facts {
    /// The highest block that it can be in.
    earliest: BlockId,
    /// The latest point that dominates its uses so far.
    latest: Point,
    /// If it may be cloned, the start of its list in `uses`.
    uses: u32,
    /// The start of the list in `arrivals` of what is written before it.
    arrivals: u32,
    is_moved: bool,
}

/// Something for hand-over to do at a point.
#[derive(Clone, Copy)]
pub enum Arrival {
    Write(OpId),
    /// Write the operation as clone number so-and-so.
    Clone(OpId, u32),
    /// Let the operation stand for that clone from here on.
    Select(OpId, u32),
}

#[derive(Default)]
pub struct Placement {
    facts: Table<OpId, Facts>,
    uses: Vec<(Point, u32)>,
    arrivals: Vec<(Arrival, u32)>,
    clones: u32,
    /// The uses of the operation at hand, each with the child of their common dominator that it is under.
    branches: Vec<(BlockId, Point)>,
}

struct Planner<'a> {
    graph: &'a Graph,
    loops: &'a LoopForest,
    switches: &'a Switches,
    meter: &'a mut Meter,
    plan: &'a mut Placement,
}

impl Placement {
    /// Returns whether anything is to move.
    pub fn analyse(&mut self, graph: &Graph, loops: &mut LoopForest, switches: &Switches, meter: &mut Meter) -> bool {
        loops.compute(graph);
        self.uses.clear();
        self.arrivals.clear();
        self.clones = 0;
        let mut planner: Planner = Planner { graph, loops, switches, meter, plan: self };
        planner.find_earliest();
        graph.blocks().rev().for_each(|block| planner.place_block(block));
        meter.side_tables(loops.bytes() + self.facts.bytes() + size_of_val(self.uses.as_slice()));
        if meter.options().count {
            let loads = graph.ids().filter(|&id| graph.operator(id).has(Effects::READS) && !graph.is_unused(id));
            let has_moved = |id: &OpId| self.is_moved(*id) || graph.raised_loads.binary_search(id).is_ok();
            meter.count(Counter::LoadsMoved, loads.filter(has_moved).count());
        }
        !self.arrivals.is_empty()
    }

    pub fn clone_count(&self) -> usize {
        self.clones as usize
    }

    /// What comes before `id`, in order.
    #[inline]
    pub fn arrivals(&self, id: OpId) -> impl Iterator<Item = Arrival> {
        let at = |index: u32| self.arrivals.get(index as usize);
        std::iter::successors(at(self.facts[id].arrivals), move |&&(_, next)| at(next)).map(|&(arrival, _)| arrival)
    }

    #[inline]
    pub fn is_moved(&self, id: OpId) -> bool {
        self.facts[id].is_moved
    }

    fn arrive(&mut self, point: Point, arrival: Arrival) {
        let next: u32 = std::mem::replace(&mut self.facts[point.before].arrivals, self.arrivals.len() as u32);
        self.arrivals.push((arrival, next));
    }
}

impl Planner<'_> {
    fn find_earliest(&mut self) {
        let graph: &Graph = self.graph;
        self.plan.facts.clear_for(graph.len());
        for earliest in graph.blocks() {
            let pinned: Facts =
                Facts { earliest, latest: Point::NONE, uses: END_OF_LIST, arrivals: END_OF_LIST, is_moved: false };
            (self.plan.facts.len()..=graph.terminator(earliest).0 as usize).for_each(|_| self.plan.facts.push(pinned));
        }
        let any: Facts = self.plan.facts[OpId(0)];
        self.plan.facts.resize(graph.len(), any);
        graph.leaves().iter().for_each(|&leaf| self.plan.facts[leaf].earliest = BlockId(0));
        // Only an operation in a loop has a reason to rise, by itself or with a user.
        for block in graph.blocks().filter(|&block| self.switches.hoist && self.loops.header(block).is_some()) {
            for id in
                graph.operations(block).filter(|&id| graph.can_move(id) && !graph.operator(id).has(Effects::GUARDED))
            {
                self.meter.visit(|| id.offset());
                let op: Operator = graph.operator(id);
                let limit: BlockId =
                    if op.has(Effects::READS) { self.above_unwritten_loops(block, op) } else { BlockId(0) };
                self.plan.facts[id].earliest =
                    graph.inputs(id).iter().map(|&input| self.plan.facts[input].earliest).fold(limit, BlockId::max);
            }
        }
    }

    /// The block before the outermost loop around `block` that leaves the class of `load` alone.
    fn above_unwritten_loops(&self, mut block: BlockId, load: Operator) -> BlockId {
        for _ in 0..MOST_LOOPS {
            match self.loops.header(block) {
                Some(header) if !self.loops.writes(header).contains(load.alias_class()) => {
                    block = self.graph.dominator(header)
                }
                _ => break,
            }
        }
        block
    }

    fn place_block(&mut self, block: BlockId) {
        let graph: &Graph = self.graph;
        if graph.opcode(graph.terminator(block)) == Opcode::Goto {
            for (_, value) in graph.outgoing(block).filter(|&(phi, _)| !graph.is_skipped(phi, self.switches.dead_code))
            {
                self.note_use(value, Point::end_of(graph, block), false);
            }
        }
        let mut written_later: AliasSet = AliasSet::EMPTY;
        for id in graph.operations(block).rev().filter(|&id| !graph.is_skipped(id, self.switches.dead_code)) {
            self.meter.visit(|| id.offset());
            let (op, home): (Operator, Point) = (graph.operator(id), Point { block, before: id });
            let mut point: Option<Point> = (op.opcode != Opcode::Phi).then_some(home);
            if !graph.can_move(id) {
                written_later = written_later.union(op.writes());
            } else if let Facts { earliest, latest, .. } = self.plan.facts[id]
                && latest != Point::NONE
                && (latest.block != block || earliest != block || latest.before == graph.terminator(block))
            {
                point = self.place(id, home, op.has(Effects::READS) && written_later.contains(op.alias_class()));
            }
            point.into_iter().for_each(|point| self.note_inputs(id, point));
        }
    }

    #[inline(always)]
    fn note_inputs(&mut self, user: OpId, point: Point) {
        for &input in self.graph.inputs(user) {
            self.note_use(input, point, false);
        }
    }

    #[inline(always)]
    fn note_use(&mut self, value: OpId, point: Point, is_by_clone: bool) {
        if !self.graph.can_move(value) {
            return;
        }
        let op: Operator = self.graph.operator(value);
        let facts: &mut Facts = &mut self.plan.facts[value];
        facts.latest = facts.latest.common(point, self.graph);
        if (is_by_clone || self.graph.uses(value) > 1) && self.switches.clone && motion::is_worth_cloning(op) {
            self.plan.uses.push((point, std::mem::replace(&mut facts.uses, self.plan.uses.len() as u32)));
        }
    }

    /// Decides where an operation goes whose uses, or whose inputs, let it leave its block. A cloned one has no one place.
    #[inline(never)]
    fn place(&mut self, id: OpId, home: Point, is_overwritten: bool) -> Option<Point> {
        let op: Operator = self.graph.operator(id);
        let latest: Point = self.plan.facts[id].latest;
        let mut point: Point = latest;
        if latest.block > home.block {
            point = if self.switches.sink && !is_overwritten { self.sink(op, home, latest) } else { home };
        }
        point = self.hoist(id, point);
        if point.block >= home.block && self.clone_into_branches(id, point) {
            return None;
        }
        if point.block == home.block || (point.block > home.block && !self.meter.step(Rule::Sink)) {
            return Some(home);
        }
        self.plan.facts[id].is_moved = true;
        self.plan.arrive(point, Arrival::Write(id));
        Some(point)
    }

    /// The latest point from `home` down to `point` that is in no loop that `home` is outside of.
    fn outside_later_loops(&self, home: BlockId, mut point: Point) -> Option<Point> {
        for _ in 0..MOST_LOOPS {
            match self.loops.header(point.block) {
                Some(header) if header > home => point = Point::end_of(self.graph, self.graph.dominator(header)),
                _ => return Some(point),
            }
        }
        None
    }

    /// How far an operation can usefully go from `home` towards its uses at `latest`.
    fn sink(&self, op: Operator, home: Point, latest: Point) -> Point {
        let Some(mut point) = self.outside_later_loops(home.block, latest) else { return home };
        if !op.has(Effects::READS) {
            return point;
        }
        // A load passes neither a merge nor a write to its class.
        let mut block: BlockId = point.block;
        for _ in 0..MOST_BLOCKS {
            if block == home.block {
                return point;
            }
            let dominator: BlockId = self.graph.dominator(block);
            if self.graph.predecessors(block).len() > 1 {
                point = Point::end_of(self.graph, dominator);
            } else if self.graph.writes(block).contains(op.alias_class()) {
                point = Point { block, before: self.graph.after_phis(block) };
            }
            block = dominator;
        }
        home
    }

    /// Takes an operation at `point` out of the loops in which it is invariant.
    fn hoist(&mut self, id: OpId, point: Point) -> Point {
        let earliest: BlockId = self.plan.facts[id].earliest;
        if earliest >= point.block || !motion::is_worth_hoisting(self.graph.operator(id)) {
            return point;
        }
        let preheaders =
            std::iter::successors(Some(point.block), |&block| Some(self.graph.dominator(self.loops.header(block)?)));
        match preheaders.skip(1).take(MOST_LOOPS).take_while(|&block| block >= earliest).last() {
            Some(block) if self.meter.step(Rule::Hoist) => Point::end_of(self.graph, block),
            _ => point,
        }
    }

    /// Gives each branch below `point` that uses the operation its own copy, if some path needs none.
    fn clone_into_branches(&mut self, id: OpId, point: Point) -> bool {
        let (graph, Facts { latest, uses, .. }) = (self.graph, self.plan.facts[id]);
        if self.plan.uses.get(uses as usize).is_none_or(|&(_, next)| next == END_OF_LIST) {
            return false;
        }
        let mut branches: Vec<(BlockId, Point)> = std::mem::take(&mut self.plan.branches);
        branches.clear();
        let depth: u32 = graph.depth(latest.block) + 1;
        let listed =
            std::iter::successors(self.plan.uses.get(uses as usize), |(_, next)| self.plan.uses.get(*next as usize));
        branches.extend(listed.map(|&(used, _)| (graph.dominator_at(used.block, depth), used)));
        branches.sort_unstable_by_key(|&(branch, _)| branch);
        let place_of = |uses: &[(BlockId, Point)]| -> Option<Point> {
            let common: Point = uses.iter().fold(Point::NONE, |common, &(_, used)| common.common(used, graph));
            self.outside_later_loops(point.block, common).filter(|place| place.block > latest.block)
        };
        let places: Option<SmallVec<[Point; 4]>> = branches.chunk_by(|a, b| a.0 == b.0).map(place_of).collect();
        let is_worthwhile = |places: &SmallVec<[Point; 4]>| -> bool {
            let at_merge: bool = places
                .iter()
                .any(|place| graph.depth(place.block) == depth && graph.predecessors(place.block).len() > 1);
            let at_once: usize = places.iter().filter(|place| graph.depth(place.block) == depth).count();
            places.len() > 1 && !at_merge && at_once < graph.successors(latest.block).len()
        };
        let places: Option<SmallVec<[Point; 4]>> =
            places.filter(is_worthwhile).filter(|_| self.meter.step(Rule::Clone));
        for (uses, &place) in branches.chunk_by(|a, b| a.0 == b.0).zip(places.iter().flatten()) {
            let clone: u32 = self.plan.clones;
            self.plan.clones += 1;
            uses.iter().for_each(|&(_, used)| self.plan.arrive(used, Arrival::Select(id, clone)));
            self.plan.arrive(place, Arrival::Clone(id, clone));
            graph.inputs(id).iter().for_each(|&input| self.note_use(input, place, true));
        }
        self.plan.branches = branches;
        if let Some(places) = &places {
            self.meter.count(Counter::Clones, places.len() - 1);
            self.plan.facts[id].is_moved = true;
        }
        places.is_some()
    }
}
