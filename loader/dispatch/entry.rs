//! Where each call enters: the whole call path in plain Rust. An assembly stub comes here when its gates are closed.

#![allow(clippy::too_many_arguments, reason = "OpenCL's signatures")]

use super::{chain, discovery, gate, terminal};
use crate::abi::Handle;
use crate::abi::slots::{self, for_each_function};
use crate::trace::calls::{Argument, report_call};
use std::time::Instant;

/// The handle to show at the gate. NULL passes none.
macro_rules! gate_handle {
    (loader) => {
        Handle::NULL
    };
    (events $count:ident $list:ident) => {
        terminal::first_of($count, $list).unwrap_or(Handle::NULL)
    };
    ($route:ident $handle:ident $($error:ident)?) => {
        $handle
    };
}

/// A call with a handle needs no list of platforms, so a driver's own threads never wait for one.
macro_rules! needs_discovery {
    (loader) => {
        true
    };
    (platform $platform:ident) => {
        $platform.is_null()
    };
    (devices $platform:ident) => {
        $platform.is_null()
    };
    ($($other:tt)*) => {
        false
    };
}

macro_rules! entries {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty, {
        route: ($($route:tt)*), version: $version:literal, extension: $extension:literal, log: $log:literal
    } [$($errcode:ident)?];)*) => {
        $(
            /// # Safety
            /// The caller's contract.
            pub unsafe extern "C-unwind" fn $name($($argument: $ty),*) -> $result {
                // SAFETY: the caller's contract, which is also that of each function called here.
                unsafe {
                    if let Some(function) = gate::pass(slots::$name, gate_handle!($($route)*)) {
                        return function($($argument),*);
                    }
                    careful::$name($($argument),*)
                }
            }
        )*

        /// Apart from the entries, so that those need no stack frame.
        mod careful {
            use super::{Argument, Instant, chain, discovery, report_call, slots, terminal};
            $(
                /// # Safety
                /// The caller's contract.
                #[inline(never)]
                pub unsafe extern "C-unwind" fn $name($($argument: $ty),*) -> $result {
                    /// # Safety
                    /// The caller's contract.
                    #[cold]
                    #[inline(never)]
                    unsafe extern "C-unwind" fn traced($($argument: $ty),*) -> $result {
                        let words: &[u64] = &[$($argument.word()),*];
                        // The trace shows the error even when the caller does not ask for it.
                        $(let mut error = 0; let $errcode = if $errcode.is_null() { &raw mut error } else { $errcode };)?
                        let started = Instant::now();
                        // SAFETY: the caller's contract.
                        unsafe {
                            let result = chain::first(slots::$name).unwrap_or(terminal::$name)($($argument),*);
                            report_call(slots::$name.index, $log, words, result.into(), slots::errcode!($($errcode)?), started);
                            result
                        }
                    }
                    if needs_discovery!($($route)*) {
                        discovery::ensure(slots::$name.index);
                    }
                    let next = if chain::traces_calls() { traced } else { chain::first(slots::$name).unwrap_or(terminal::$name) };
                    // SAFETY: the caller's contract.
                    unsafe { next($($argument),*) }
                }
            )*
        }

        /// The loader's own function for an extension that has a slot.
        pub fn of_extension(slot: usize) -> Option<usize> {
            $(if $extension && slot == slots::$name.index {
                return Some($name as *const () as usize);
            })*
            None
        }
    };
}
for_each_function!(entries);
