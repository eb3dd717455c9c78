//! Black-box scenarios: each runs the built library in a child process.
