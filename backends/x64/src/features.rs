//! What a compilation may assume of the processor.

/// The instruction-set extensions that code may use beyond x86-64-v2 (SSE4.2 and POPCNT).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    pub avx: bool,
    /// AVX2 and FMA.
    pub avx2: bool,
    /// BMI1, BMI2 and LZCNT.
    pub bmi: bool,
    /// FSGSBASE, which the kernel must allow too.
    pub segment: bool,
}

impl Features {
    /// x86-64-v2.
    pub const BASELINE: Features = Features { avx: false, avx2: false, bmi: false, segment: false };
    /// x86-64-v3.
    pub const V3: Features = Features { avx: true, avx2: true, bmi: true, segment: false };

    /// What this processor has, or `None` if it lacks the baseline. It is for the runtime to say whether there is a
    /// `segment`.
    #[cfg(target_arch = "x86_64")]
    pub fn host() -> Option<Features> {
        use std::arch::is_x86_feature_detected as has;
        let bmi = has!("bmi1") && has!("bmi2") && has!("lzcnt");
        let avx2 = has!("avx") && has!("avx2") && has!("fma");
        (has!("sse4.2") && has!("popcnt")).then_some(Features { avx: has!("avx"), avx2, bmi, segment: false })
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn host() -> Option<Features> {
        None
    }

    /// Whether the code of a module reaches linear memory through the segment `gs` too. Setting that takes too long for
    /// every indirect call, so the module must be [closed](shoreline_ir_core::Unit::is_closed).
    #[inline]
    pub fn uses_segment(self, is_closed: bool) -> bool {
        self.segment && is_closed
    }

    pub fn names(self) -> Vec<&'static str> {
        let Features { avx, avx2, bmi, segment } = self;
        let vector = [("sse4.2", true), ("popcnt", true), ("avx", avx), ("avx2", avx2), ("fma", avx2)];
        let all = vector.into_iter().chain([("bmi1", bmi), ("bmi2", bmi), ("lzcnt", bmi), ("fsgsbase", segment)]);
        all.filter_map(|(name, present)| present.then_some(name)).collect()
    }
}
