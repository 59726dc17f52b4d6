//! Why a module is refused, in one line.

use wasmparser::WasmFeatures;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Malformed, truncated or ill-typed.
    #[error("{0}")]
    Invalid(String),
    /// Uses something beyond WebAssembly 2.0 without SIMD.
    #[error("{0}")]
    Unsupported(String),
    /// Too large.
    #[error("{0}")]
    Limit(String),
}

impl Error {
    #[cold]
    pub(crate) fn in_function(mut self, index: u32) -> Error {
        let (Error::Invalid(message) | Error::Unsupported(message) | Error::Limit(message)) = &mut self;
        *message += &format!(", in function {index}");
        self
    }
}

/// What users call the proposals that we lack.
const PROPOSALS: [(WasmFeatures, &str); 10] = [
    (WasmFeatures::SIMD.union(WasmFeatures::RELAXED_SIMD), "SIMD"),
    (WasmFeatures::THREADS.union(WasmFeatures::SHARED_EVERYTHING_THREADS), "threads"),
    (WasmFeatures::EXCEPTIONS.union(WasmFeatures::LEGACY_EXCEPTIONS), "exceptions"),
    (WasmFeatures::GC, "GC"),
    (WasmFeatures::FUNCTION_REFERENCES, "GC or typed function references"),
    (WasmFeatures::TAIL_CALL, "tail calls"),
    (WasmFeatures::MULTI_MEMORY, "multiple memories"),
    (WasmFeatures::MEMORY64, "64-bit memory"),
    (WasmFeatures::EXTENDED_CONST, "extended constant expressions"),
    (WasmFeatures::WIDE_ARITHMETIC, "wide arithmetic"),
];

impl From<wasmparser::Error> for Error {
    #[cold]
    fn from(error: wasmparser::Error) -> Error {
        // Messages quote the module's names, which may hold line breaks.
        let detail = error.to_string().replace(char::is_control, " ");
        if let Some(missing) = error.missing_wasm_feature() {
            let proposal = PROPOSALS.iter().find(|(features, _)| features.intersects(missing));
            Error::Unsupported(format!("{}: {detail}", proposal.map_or("a proposal after 2.0", |(_, name)| name)))
        } else if error.message().contains("SIMD") {
            Error::Unsupported(format!("SIMD: {detail}"))
        } else if error.message() == "multiple memories" {
            Error::Unsupported(detail)
        } else if error.message().starts_with("unexpected end") {
            Error::Invalid(format!("truncated: {detail}"))
        } else if ["exceeds limit", "too many locals"].iter().any(|phrase| error.message().contains(phrase)) {
            Error::Limit(detail)
        } else {
            Error::Invalid(detail)
        }
    }
}
