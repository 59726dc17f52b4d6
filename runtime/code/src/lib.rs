//! Internal to Shoreline: executable memory, native stacks and assembly, shared by the WebAssembly and JavaScript
//! runtimes.

cfg_select! {
    all(target_os = "linux", target_arch = "x86_64") => {
        mod arena;
        mod code;
        pub mod machine;
        mod mapping;
        pub mod sampler;
        pub mod stack;

        pub use arena::{CodeArena, PlacedCode};
        pub use code::{CodeBuffer, CodeMemory};
        pub use mapping::{Access, Mapping};
    }
    _ => {
        compile_error!("Shoreline supports only Linux on x86-64");
    }
}
