//! The last step of a call, below every layer: find the driver's function and call it.

use super::discovery;
use super::{contexts, enumerate, extensions};
use crate::abi::errors::{self, CL_INVALID_OPERATION};
use crate::abi::slots::{self, for_each_function};
use crate::abi::{DispatchTable, Handle, fail};
use crate::driver::function_for;
use once_cell::race::OnceBox;

/// Calls the function that `$handle`'s driver has in the slot, or returns `$error` for NULL.
macro_rules! forward {
    ($name:ident($($argument:expr),*), $handle:expr, $error:expr, $errcode:expr) => {
        if $handle.is_null() {
            fail($error, $errcode)
        } else if let Some(function) = function_for($handle, slots::$name) {
            function($($argument),*)
        } else {
            fail(CL_INVALID_OPERATION, $errcode)
        }
    };
}
pub(super) use forward;

macro_rules! route {
    ((object $handle:ident $error:ident) $name:ident $arguments:tt $errcode:expr) => {
        forward!($name $arguments, $handle, errors::$error, $errcode)
    };
    ((platform $platform:ident) $name:ident $arguments:tt $errcode:expr) => {{
        let $platform = or_default($platform);
        forward!($name $arguments, $platform, errors::CL_INVALID_PLATFORM, $errcode)
    }};
    ((events $count:ident $list:ident) $name:ident $arguments:tt $errcode:expr) => {
        match first_of($count, $list) {
            Some(event) => forward!($name $arguments, event, errors::CL_INVALID_EVENT, $errcode),
            None => errors::CL_INVALID_VALUE,
        }
    };
    ($by_hand:tt $name:ident $arguments:tt $errcode:expr) => {
        by_hand::$name $arguments
    };
}

mod by_hand {
    pub use super::contexts::{clCreateContext, clCreateContextFromType, clGetGLContextInfoKHR};
    pub use super::enumerate::{clGetDeviceIDs, clGetPlatformIDs};
    pub use super::extensions::{clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform};

    /// No argument says which driver is meant, so cl_khr_icd makes it do nothing.
    pub fn clUnloadCompiler() -> i32 {
        super::errors::CL_SUCCESS
    }
}

macro_rules! terminals {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty, {
        route: $route:tt, $($facts:tt)*
    } [$($errcode:ident)?];)*) => {
        $(
            /// # Safety
            /// The caller's contract.
            #[allow(unused_unsafe)]
            #[inline(never)]
            pub unsafe extern "C-unwind" fn $name($($argument: $ty),*) -> $result {
                // SAFETY: the caller's contract, which is also the driver's.
                unsafe { route!($route $name ($($argument),*) slots::errcode!($($errcode)?)) }
            }
        )*

        /// What the innermost layer calls. Built only if there is one.
        pub fn table() -> &'static DispatchTable {
            static TABLE: OnceBox<DispatchTable> = OnceBox::new();
            TABLE.get_or_init(|| {
                let mut table = Box::new(DispatchTable::EMPTY);
                $(table.0[slots::$name.index] = $name as *const () as usize;)*
                table
            })
        }
    };
}
for_each_function!(terminals);

/// NULL stands for the default platform, and stays NULL if there is none.
pub(super) fn or_default(platform: Handle) -> Handle {
    if platform.is_null() {
        discovery::platforms().and_then(|all| all.default()).map_or(platform, |listed| listed.platform.handle)
    } else {
        platform
    }
}

/// # Safety
/// `list` is NULL or has `count` handles.
#[inline(always)]
pub(super) unsafe fn first_of(count: u32, list: *const Handle) -> Option<Handle> {
    // SAFETY: the caller's promise.
    (count > 0 && !list.is_null()).then(|| unsafe { list.read() })
}
