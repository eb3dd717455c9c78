//! The OpenCL functions that the probe calls, taken from a loader that is opened at run time.
//!
//! Every call rests on one rule: the signature written at the call is the one in the OpenCL specification, and
//! each pointer is to a live value of the size that is passed with it.

use crate::text;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use std::ffi::c_void;
use std::ptr::null_mut;

#[allow(dead_code)]
#[path = "../../../loader/abi/errors.rs"]
mod errors;

pub type Handle = *mut c_void;

const MAX_HANDLES: usize = 4096;

/// Calls a function by name. Each argument comes with its C type.
macro_rules! call {
    ($api:expr, $name:literal, $returns:ty, $($argument:expr => $ty:ty),*) => {
        $api.function::<unsafe extern "C" fn($($ty),*) -> $returns>($name)?($($argument),*)
    };
}
pub(super) use call;

pub struct Api(&'static Library);

/// Globally and for good, as if the program were linked to it.
pub fn open(path: &str) -> Result<Api, String> {
    // SAFETY: running foreign code is what this process is for.
    let library = unsafe { Library::open(Some(text::path(path)), RTLD_LAZY | RTLD_GLOBAL) };
    library.map(|library| Api(Box::leak(Box::new(library)))).map_err(|error| error.to_string())
}

pub fn check(function: &str, status: i32) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(format!("{function} returned {} ({status})", errors::name(status).unwrap_or("an error"))),
    }
}

/// For the functions that return an object, and write their status through a pointer.
pub fn create(
    function: &str,
    make: impl FnOnce(*mut i32) -> Result<Handle, String>,
) -> Result<Handle, String> {
    let mut status = 0;
    let handle = make(&mut status)?;
    check(function, status)?;
    if handle.is_null() { Err(format!("{function} returned NULL")) } else { Ok(handle) }
}

impl Api {
    /// # Safety
    /// `F` is the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, String> {
        // SAFETY: the caller's promise, and the library is never closed.
        unsafe { self.0.get::<F>(name.as_bytes()) }
            .map(|symbol| *symbol)
            .map_err(|_| format!("the loader has no {name}"))
    }

    pub fn platforms(&self) -> Vec<Handle> {
        // SAFETY: see the module.
        handles(|room, list, count| unsafe {
            Ok(call!(self, "clGetPlatformIDs", i32, room => u32, list => *mut Handle, count => *mut u32))
        })
    }

    pub fn devices(&self, platform: Handle, kind: u64) -> Vec<Handle> {
        // SAFETY: see the module.
        handles(|room, list, count| unsafe {
            Ok(call!(self, "clGetDeviceIDs", i32,
                platform => Handle, kind => u64, room => u32, list => *mut Handle, count => *mut u32))
        })
    }

    /// `function` is `clGetPlatformInfo` or `clGetDeviceInfo`.
    pub fn info<const SIZE: usize>(&self, function: &str, object: Handle, name: u32) -> Option<[u8; SIZE]> {
        type GetInfo = unsafe extern "C" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;
        let mut value = [0; SIZE];
        // SAFETY: see the module.
        let status = unsafe {
            self.function::<GetInfo>(function).ok()?(object, name, SIZE, value.as_mut_ptr(), null_mut())
        };
        (status == 0).then_some(value)
    }

    pub fn text(&self, function: &str, object: Handle, name: u32) -> String {
        let value = self.info::<16384>(function, object, name);
        value.map(|value| until_nul(&value)).unwrap_or_default()
    }

    pub fn context(&self, platform: Handle, device: Handle) -> Result<Handle, String> {
        const CL_CONTEXT_PLATFORM: isize = 0x1084;
        let properties = [CL_CONTEXT_PLATFORM, platform as isize, 0];
        // SAFETY: see the module.
        create("clCreateContext", |status| unsafe {
            Ok(call!(self, "clCreateContext", Handle, properties.as_ptr() => *const isize, 1 => u32,
                &device => *const Handle, null_mut() => Handle, null_mut() => Handle, status => *mut i32))
        })
    }

    /// `function` is one of `clRelease…`.
    pub fn release(&self, function: &str, object: Handle) {
        // SAFETY: see the module.
        let _ = unsafe {
            self.function::<unsafe extern "C" fn(Handle) -> i32>(function).map(|release| release(object))
        };
    }
}

pub fn until_nul(bytes: &[u8]) -> String {
    text::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
}

fn handles(ask: impl Fn(u32, *mut Handle, *mut u32) -> Result<i32, String>) -> Vec<Handle> {
    let mut count = 0;
    if ask(0, null_mut(), &mut count) != Ok(0) || !(1..=MAX_HANDLES).contains(&(count as usize)) {
        return Vec::new();
    }
    let mut list = vec![null_mut(); count as usize];
    let is_filled = ask(count, list.as_mut_ptr(), null_mut()) == Ok(0);
    list.retain(|handle| is_filled && !handle.is_null());
    list
}
