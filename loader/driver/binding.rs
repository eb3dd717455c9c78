//! Tells a driver's own function from a loader's of the same name, and from what is no function at all.

use crate::config::Variable;
use crate::os::library::{self, Image, Library};
use crate::os::{self, files, memory};
use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Loaders are small. A larger library is a driver, and is not read.
const MAX_LOADER_BYTES: u64 = 32 << 20;

/// The library that a function should belong to.
#[derive(Clone)]
pub struct Owner {
    pub library: Option<Library>,
    /// The driver's own code, where nearly all its functions are.
    pub code: Range<usize>,
}

impl Owner {
    pub const UNKNOWN: Self = Self { library: None, code: 0..0 };

    /// What to call, where the driver offers `address` as the function `name`.
    pub fn vet(&self, name: &CStr, address: usize) -> Option<usize> {
        if self.code.contains(&address) {
            return Some(address);
        }
        if address == 0 || memory::code_around(address).is_none() {
            return None;
        }
        // A driver that names its functions as the API does, and is not linked with -Bsymbolic, gets the first
        // definition in the process: a loader's. Calling that would come straight back here.
        let own = self.library.and_then(|library| library.symbol(name));
        if own == Some(address) || library::global_symbol(name) == Some(address) || is_ours(address) {
            own.filter(|own| self.code.contains(own) || !is_in_loader(*own))
        } else {
            Some(address)
        }
    }
}

fn is_ours(address: usize) -> bool {
    memory::code_around(is_ours as fn(usize) -> bool as usize).is_some_and(|code| code.contains(&address))
}

/// Whether a library that exports the OpenCL API at `address` is a loader. Some drivers export it all too, and a
/// loader may have any file name, but only a loader reads `OCL_ICD_VENDORS`.
pub fn is_in_loader(address: usize) -> bool {
    // One driver's slots all ask about the same library.
    static LAST_INNOCENT: AtomicUsize = AtomicUsize::new(0);
    if is_ours(address) {
        return true;
    }
    let Some(image) = Image::containing(address).filter(|image| image.base != LAST_INNOCENT.load(Relaxed))
    else {
        return false;
    };
    let is_loader = image.path.metadata().is_ok_and(|metadata| metadata.len() <= MAX_LOADER_BYTES)
        && files::read_start(&image.path, MAX_LOADER_BYTES)
            .is_ok_and(|file| os::contains(&file, Variable::Vendors.name().as_bytes()));
    if !is_loader {
        LAST_INNOCENT.store(image.base, Relaxed);
    }
    is_loader
}
