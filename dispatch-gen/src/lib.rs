//! Reads `api.txt` and writes everything that is said per OpenCL function.

pub mod api;
pub mod c;
pub mod linker;
pub mod rust;
