//! Reports one API call.

use super::escape::Plain;
use super::{Decision, guarded, report};
use crate::abi::{Handle, errors, slots};
use crate::os;
use std::ffi::{CStr, c_void};
use std::time::Instant;

/// An argument, as a number.
pub trait Argument {
    fn word(self) -> u64;
}

macro_rules! integer_arguments {
    ($($ty:ty),*) => {$(
        impl Argument for $ty {
            fn word(self) -> u64 {
                self as u64
            }
        }
    )*};
}
integer_arguments!(i32, u32, u64, usize);

impl Argument for Handle {
    fn word(self) -> u64 {
        self.address().word()
    }
}

impl<T> Argument for *const T {
    fn word(self) -> u64 {
        self.addr().word()
    }
}

impl<T> Argument for *mut T {
    fn word(self) -> u64 {
        self.addr().word()
    }
}

#[derive(Clone, Copy)]
pub enum Returned {
    Nothing,
    Status(i32),
    Address(usize),
}

impl From<()> for Returned {
    fn from((): ()) -> Self {
        Self::Nothing
    }
}

impl From<i32> for Returned {
    fn from(status: i32) -> Self {
        Self::Status(status)
    }
}

impl From<Handle> for Returned {
    fn from(handle: Handle) -> Self {
        Self::Address(handle.address())
    }
}

impl From<*mut c_void> for Returned {
    fn from(pointer: *mut c_void) -> Self {
        Self::Address(pointer.addr())
    }
}

/// `formats` has a word an argument: a letter (text, signed, unsigned, hexadecimal), then its name.
///
/// # Safety
/// Each text argument is NULL or a C string, and `errcode_ret` is NULL or readable.
#[cold]
#[inline(never)]
pub unsafe fn report_call(
    slot: usize,
    formats: &str,
    words: &[u64],
    returned: Returned,
    errcode_ret: *const i32,
    started: Instant,
) {
    let duration_ns = started.elapsed().as_nanos() as u64;
    guarded(|| {
        let arguments: Vec<String> = (formats.split(' ').zip(words))
            .map(|(format, &word)| match format.split_at(1) {
                ("s", name) => format!("{name}={}", word as i64),
                ("u", name) => format!("{name}={word}"),
                (_, name) if word == 0 => format!("{name}=0"),
                ("t", name) => {
                    // SAFETY: the caller's promise.
                    let text = unsafe { CStr::from_ptr(word as usize as *const _) };
                    format!("{name}=\"{}\"", Plain(text.to_bytes()))
                }
                (_, name) => format!("{name}={word:#x}"),
            })
            .collect();
        let (result, error) = match returned {
            Returned::Nothing => (None, None),
            Returned::Status(status) => (None, Some(status)),
            Returned::Address(address) => {
                // SAFETY: the caller's promise.
                (Some(format!("{address:#x}")), unsafe { errcode_ret.as_ref() }.copied())
            }
        };
        report(Decision::Call {
            function: slots::name(slot).to_bytes(),
            arguments: &arguments.join(", "),
            result: result.as_deref(),
            error,
            error_name: error.and_then(errors::name),
            duration_ns,
            thread: os::process::thread_id(),
        });
    });
}
