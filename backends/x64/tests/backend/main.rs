//! The backend on its own: programs written as `Scheduled`, run natively and in an interpreter.

mod allocators;
mod builder;
mod generator;
mod interpreter;
mod machine;
mod random_programs;
mod selection;
mod vector_generator;
mod vectors;
