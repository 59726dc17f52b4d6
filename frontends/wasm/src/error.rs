//! Why a module is refused, in one line.

use wasmparser::WasmFeatures;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Malformed, truncated or ill-typed.
    #[error("{0}")]
    Invalid(String),
    /// Uses something beyond WebAssembly 3.0, the legacy exceptions and atomics.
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
const PROPOSALS: [(WasmFeatures, &str); 9] = [
    (WasmFeatures::SHARED_EVERYTHING_THREADS, "shared-everything threads"),
    (WasmFeatures::ACQUIRE_RELEASE_ATOMICS, "acquire-release atomics"),
    (WasmFeatures::STACK_SWITCHING, "stack switching"),
    (WasmFeatures::WIDE_ARITHMETIC, "wide arithmetic"),
    (WasmFeatures::CUSTOM_PAGE_SIZES, "custom page sizes"),
    (WasmFeatures::CUSTOM_DESCRIPTORS, "custom descriptors"),
    (WasmFeatures::MEMORY_CONTROL, "memory control"),
    (WasmFeatures::COMPACT_IMPORTS, "compact imports"),
    (WasmFeatures::MULTIBYTE_ARRAY_ACCESS, "multibyte array access"),
];

impl From<wasmparser::Error> for Error {
    #[cold]
    fn from(error: wasmparser::Error) -> Error {
        // Messages quote the module's names, which may hold line breaks.
        let detail = error.to_string().replace(char::is_control, " ");
        if let Some(missing) = error.missing_wasm_feature() {
            let proposal = PROPOSALS.iter().find(|(features, _)| features.intersects(missing));
            Error::Unsupported(format!("{}: {detail}", proposal.map_or("a proposal after 3.0", |(_, name)| name)))
        } else if error.message().starts_with("unexpected end") {
            Error::Invalid(format!("truncated: {detail}"))
        } else if [
            "exceeds limit",
            "too many locals",
            "hierarchy too deep",
            "rec group types size",
            "struct fields size",
            "implementation limit",
        ]
        .iter()
        .any(|phrase| error.message().contains(phrase))
        {
            Error::Limit(detail)
        } else {
            Error::Invalid(detail)
        }
    }
}
