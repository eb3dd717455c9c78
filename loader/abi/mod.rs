//! The OpenCL ABI: handles, the dispatch table, and the constants that the loader itself needs.

pub mod errors;
pub mod query;
pub mod slots;

use slots::Slot;
use std::ffi::c_void;

pub const CL_PLATFORM_VERSION: u32 = 0x0901;
pub const CL_PLATFORM_NAME: u32 = 0x0902;
pub const CL_PLATFORM_EXTENSIONS: u32 = 0x0904;
pub const CL_PLATFORM_ICD_SUFFIX_KHR: u32 = 0x0920;
pub const CL_DEVICE_TYPE: u32 = 0x1000;
pub const CL_DEVICE_NAME: u32 = 0x102B;
pub const CL_CONTEXT_PLATFORM: isize = 0x1084;
pub const CL_LAYER_API_VERSION: u32 = 0x4240;
pub const CL_LAYER_NAME: u32 = 0x4241;
pub const CL_LAYER_API_VERSION_100: u32 = 100;

pub const CL_DEVICE_TYPE_DEFAULT: u64 = 1;
pub const CL_DEVICE_TYPE_CPU: u64 = 2;
pub const CL_DEVICE_TYPE_GPU: u64 = 4;
pub const CL_DEVICE_TYPE_ACCELERATOR: u64 = 8;
pub const CL_DEVICE_TYPE_CUSTOM: u64 = 16;
pub const CL_DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;

/// What an ICD 2 driver puts in the `clGetPlatformIDs` and `clUnloadCompiler` slots of its table.
pub const ICD2_TAG: usize = if usize::BITS == 64 { 0x4F50_454E_434C_3331_u64 as usize } else { 0x434C_3331 };

/// Any OpenCL object. It starts with the address of its dispatch table, then, in ICD 2, of its dispatch data.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handle(*const usize);

// SAFETY: OpenCL objects may be used from any thread, and the loader only reads their first two words.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// # Safety
    /// The handle is a live object.
    pub unsafe fn table(self) -> ForeignTable {
        // SAFETY: cl_khr_icd makes the table's address every object's first word.
        ForeignTable(unsafe { self.0.read() })
    }

    /// # Safety
    /// The handle is a live object of an ICD 2 driver.
    pub unsafe fn dispatch_data(self) -> ForeignTable {
        // SAFETY: cl_khr_icd 2.0 makes the dispatch data every object's second word.
        ForeignTable(unsafe { self.0.add(1).read() })
    }
}

/// The address of a dispatch table that someone else made. It may be short, and may change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ForeignTable(pub usize);

impl ForeignTable {
    pub fn address_of(self, slot: usize) -> usize {
        self.0.wrapping_add(slot * size_of::<usize>())
    }

    /// # Safety
    /// The slot's word is readable.
    pub unsafe fn read(self, slot: usize) -> usize {
        // SAFETY: the caller's promise. Volatile, because a driver may fill the slot at any time.
        unsafe { (self.address_of(slot) as *const usize).read_volatile() }
    }

    /// # Safety
    /// The first slot is readable.
    pub unsafe fn is_icd2(self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.read(slots::clGetPlatformIDs.index) == ICD2_TAG }
    }
}

/// A complete `cl_icd_dispatch` of our own. Each word is 0, or a function with its slot's signature.
#[repr(C)]
#[derive(Clone)]
pub struct DispatchTable(pub [usize; slots::COUNT]);

impl DispatchTable {
    pub const EMPTY: Self = Self([0; slots::COUNT]);

    pub fn function<F: Copy>(&self, slot: Slot<F>) -> Option<F> {
        // SAFETY: the type's invariant.
        unsafe { slot.cast(self.0[slot.index]) }
    }
}

/// What a function with this result returns when it fails.
pub trait Failure {
    fn failure(error: i32) -> Self;
}

impl Failure for i32 {
    fn failure(error: i32) -> Self {
        error
    }
}

impl Failure for Handle {
    fn failure(_: i32) -> Self {
        Self::NULL
    }
}

impl Failure for *mut c_void {
    fn failure(_: i32) -> Self {
        std::ptr::null_mut()
    }
}

impl Failure for () {
    fn failure(_: i32) {}
}

/// Writes an optional out-parameter.
///
/// # Safety
/// `target` is NULL or writable.
pub unsafe fn write_optional<T>(target: *mut T, value: T) {
    if !target.is_null() {
        // SAFETY: the caller's promise.
        unsafe { target.write(value) }
    }
}

/// Fails a call, through `errcode_ret` too if it has one.
///
/// # Safety
/// `errcode_ret` is NULL or writable.
pub unsafe fn fail<R: Failure>(error: i32, errcode_ret: *mut i32) -> R {
    // SAFETY: the caller's promise.
    unsafe { write_optional(errcode_ret, error) };
    R::failure(error)
}
