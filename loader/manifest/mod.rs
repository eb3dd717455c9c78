//! Reads an `.icd` or `.lay` file, and finds the library that it names.

mod parse;

use crate::os::{self, bytes_of, files};
use crate::trace::{Reason, Rejection};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 64 << 10;

/// The library's name, as the manifest has it.
pub fn read(path: &Path) -> Result<PathBuf, Rejection> {
    // Examined before it is opened, since opening a device can have effects.
    let metadata = path.metadata().map_err(|error| match error.kind() {
        ErrorKind::NotFound if path.is_symlink() => Reason::DanglingLink.with_errno(&error),
        _ => error.into(),
    })?;
    if !metadata.is_file() {
        return Err(Reason::NotAFile.because(files::kind(&metadata)));
    }
    if metadata.len() > MAX_BYTES {
        return Err(Reason::TooLarge.into());
    }
    match parse::library_name(&files::read_start(path, MAX_BYTES)?) {
        Ok(name) => Ok(os::path_of(&name).to_owned()),
        Err(parse::Unusable::Empty) => Err(Reason::Empty.into()),
        Err(parse::Unusable::Binary) => Err(Reason::Binary.into()),
    }
}

/// What to give `dlopen` for a name in this manifest.
pub fn resolve(manifest: &Path, name: &Path) -> PathBuf {
    let directory = manifest.parent().filter(|parent| !bytes_of(parent).is_empty()).unwrap_or(Path::new("."));
    // An absolute name replaces the directory.
    let beside = directory.join(name);
    if beside.exists() {
        return beside;
    }
    // An environment that was moved, or a wheel whose placeholder prefix nothing replaced, still has its library.
    let in_prefix =
        || Some(prefix_of(directory)?.join("lib").join(name.file_name()?)).filter(|path| path.is_file());
    let is_relative_path = name.is_relative() && bytes_of(name).contains(&b'/');
    (!is_relative_path).then(in_prefix).flatten().unwrap_or_else(|| name.to_owned())
}

/// `PREFIX`, for `PREFIX/etc/OpenCL/vendors` or `layers`. The root is no prefix: `/lib` may be for another word size.
fn prefix_of(directory: &Path) -> Option<&Path> {
    let opencl = directory.parent().filter(|parent| parent.ends_with("etc/OpenCL"))?;
    opencl.parent()?.parent().filter(|prefix| prefix.parent().is_some())
}
