//! Black-box scenarios: each runs the built library in a child process.
//!
//! Tests with `on_any_target` in their names also run for other architectures and C libraries.

mod bad_drivers;
mod calls;
mod device_filter;
mod docs;
mod driver_selection;
mod exports;
mod forwarding;
mod isolation;
mod layers;
mod lifetime;
mod manifests;
mod order;
mod probing;
mod search;
mod secure;
mod tables;
mod trace;

/// The most instructions that a call with an open gate runs in the loader: ICD 1 alone, and with ICD 2.
#[cfg(target_arch = "x86_64")]
const FAST_PATH: [&str; 2] = ["4", "9"];
