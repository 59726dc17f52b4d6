//! The name of every rewrite, and the switch that governs it.

use crate::Switches;

macro_rules! rules {
    ($($switch:ident { $($rule:ident)* })*) => {
        /// One kind of rewrite: a shared rule, or a decision of a pass that each IR has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rule { $($($rule,)*)* }

        impl Rule {
            pub const ALL: &[Rule] = &[$($(Rule::$rule,)*)*];

            pub const fn name(self) -> &'static str {
                match self { $($(Rule::$rule => stringify!($rule),)*)* }
            }

            #[inline]
            pub const fn is_enabled(self, switches: &Switches) -> bool {
                match self { $($(Rule::$rule)|* => switches.$switch,)* }
            }

            /// Whether it is a shared rule or value numbering, and not the decision of a pass.
            pub fn is_peephole(self) -> bool {
                let switch: &str = match self { $($(Rule::$rule)|* => stringify!($switch),)* };
                ["constant_folding", "algebra", "reassociation", "strength_reduction", "value_numbering"].contains(&switch)
            }
        }
    };
}

rules! {
    constant_folding { Evaluate ConstantBranch ConstantGuard ConstantSelect LoadInBounds }
    algebra {
        Commute Identity Absorb SameOperands SubtractConstant AddNegation CancelAddition DoubleNegation RedundantMask
        ShiftCountMask ShiftPair Rotate NegateComparison CompareBoolean CompareExtreme CompareDifference
        CompareExtended StrictComparison StripCondition SelectSame SelectBoolean CancelConversion
        RedundantExtension NarrowStore FloatSign KnownType
        KnownLane RedundantReplace LaneToShuffle SimplifyShuffle CombineShuffles InvertMask ConstantMask
        CancelTag KnownTag UntagFrameState IntegerArithmetic IntegerComparison CheckedIdentity
    }
    reassociation { GatherConstants GatherShifts CompareOffset }
    strength_reduction {
        MultiplyByPowerOfTwo DivideByPowerOfTwo DivideByConstant RemainderByConstant FloatDivideByPowerOfTwo FloatDouble
    }
    value_numbering { ValueNumber }
    constant_propagation { RangeConstant RangeBranch RangeMask RangeExtension RangeDivision RangeOverflow }
    branch_elimination { KnownCondition RedundantCheck }
    load_elimination { ForwardStore ReuseLoad }
    store_elimination { DeadStore }
    range_check_elimination { ProveCheck TestBeforeLoop TestBeforeNest }
    peel { Peel }
    unroll { Unroll }
    hoist { Hoist FreeLoad }
    sink { Sink }
    clone { Clone }
    phi_untagging { UntagPhi }
    escape_analysis { ReplaceAllocation }
    devirtualisation { ReadConstant ConstantType DirectCall }
    ir_inlining { InlineCall }
}

impl Rule {
    /// Whether only JavaScript can make this fire.
    pub const fn is_for_scripts(self) -> bool {
        use Rule::*;
        matches!(self, CancelTag | KnownTag | UntagFrameState | CheckedIdentity | RangeOverflow | UntagPhi)
            || matches!(self, IntegerArithmetic)
    }
}
