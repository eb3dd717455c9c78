//! Child processes, and leaving none behind.

mod ending;
mod janitor;
mod supervise;

pub use ending::Ending;
pub use janitor::{Janitor, die_by};
pub use supervise::supervise;
