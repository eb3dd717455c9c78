//! Work that is done once, and that neither re-entry, `fork` nor the linker's lock can hang.

use super::linker::DeadlockWatch;
use super::process::{Undisturbed, timespec};
use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::thread::LocalKey;
use std::time::Duration;

const DONE: u32 = u32::MAX;
const WAKE_EVERY: Duration = Duration::from_millis(200);

/// A lock library's queue of waiters could itself be locked at a `fork`. A bare futex has no such state.
pub struct Latch {
    /// 0, `DONE`, or the id of the process in which the work is running.
    state: AtomicU32,
    on_this_thread: &'static LocalKey<Cell<bool>>,
}

impl Latch {
    pub const fn new(on_this_thread: &'static LocalKey<Cell<bool>>) -> Self {
        Self { state: AtomicU32::new(0), on_this_thread }
    }

    pub fn is_done(&self) -> bool {
        self.state.load(Acquire) == DONE
    }

    /// Does `work`, which must not unwind, or sleeps until another thread has. Returns false at once when called
    /// from within `work`.
    ///
    /// `work` runs again, and is told so, where the first run cannot end: its thread was lost in a `fork`, or
    /// needs the linker's lock, which this thread holds.
    #[cold]
    pub fn run(&self, work: &dyn Fn(bool)) -> bool {
        if self.on_this_thread.get() {
            return false;
        }
        let _undisturbed = Undisturbed::begin();
        if let Some(is_repeat) = self.wait_for_turn() {
            self.on_this_thread.set(true);
            super::stack::with_room(&|| work(is_repeat));
            self.on_this_thread.set(false);
            self.state.store(DONE, Release);
            self.futex(libc::FUTEX_WAKE, i32::MAX as u32);
        }
        true
    }

    fn wait_for_turn(&self) -> Option<bool> {
        let process = std::process::id();
        let mut watch = DeadlockWatch::default();
        loop {
            match self.state.load(Acquire) {
                DONE => return None,
                owner if owner == process => {
                    let is_slow = self.futex(libc::FUTEX_WAIT, owner) == libc::ETIMEDOUT;
                    if is_slow && watch.is_blocking_another_thread() {
                        return Some(true);
                    }
                }
                owner if self.state.compare_exchange(owner, process, AcqRel, Acquire).is_ok() => {
                    return Some(owner != 0);
                }
                _ => {}
            }
        }
    }

    /// Returns the error, or 0.
    fn futex(&self, operation: i32, value: u32) -> i32 {
        let (operation, timeout) = (operation | libc::FUTEX_PRIVATE_FLAG, timespec(WAKE_EVERY));
        // SAFETY: the word and the time outlive the call.
        let result =
            unsafe { libc::syscall(libc::SYS_futex, self.state.as_ptr(), operation, value, &timeout) };
        if result < 0 { super::errno() } else { 0 }
    }
}
