//! Looks at files by the names that the trace gives them, without blocking on a pipe or reading without end.

use crate::text;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

const MAX_BYTES: u64 = 256 << 20;

/// Only a regular file.
pub fn open(path: &str) -> Option<File> {
    is_file(path)
        .then(|| File::options().read(true).custom_flags(libc::O_NONBLOCK).open(text::path(path)).ok())?
}

pub fn read(path: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub fn read_text(path: &str) -> Option<String> {
    read(path).map(|bytes| text::from_bytes(&bytes))
}

pub fn exists(path: &str) -> bool {
    text::path(path).exists()
}

pub fn is_file(path: &str) -> bool {
    text::path(path).is_file()
}

/// With links followed, or as it is if it leads nowhere.
pub fn resolved(path: &str) -> String {
    text::path(path).canonicalize().map_or_else(|_| path.to_owned(), text::of)
}

pub fn link_target(path: &str) -> Option<String> {
    text::path(path).read_link().ok().map(text::of)
}

pub fn are_same(one: &str, other: &str) -> bool {
    let identity = |path| text::path(path).metadata().ok().map(|file| (file.dev(), file.ino()));
    one == other || identity(one).is_some_and(|found| Some(found) == identity(other))
}

/// The paths of a directory's entries, in order.
pub fn entries(directory: &str) -> Vec<String> {
    let entries = text::path(directory).read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<String> = entries.map(|entry| text::of(entry.path())).collect();
    paths.sort();
    paths
}

/// Keeps the first name of each file.
pub fn distinct(paths: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    paths.into_iter().filter(|path| seen.insert(resolved(path))).collect()
}

/// Whether changing this directory takes root. What does not exist yet is judged by its nearest ancestor.
pub fn belongs_to_root(directory: &str) -> bool {
    text::path(directory)
        .ancestors()
        .find_map(|path| path.metadata().ok())
        .is_some_and(|found| found.uid() == 0)
}

/// Whether someone other than root and the user could have put it there: they own it or its directory, or anyone
/// may write to either. cldoctor runs what it finds, so it leaves such files alone.
pub fn could_be_planted(path: &str) -> bool {
    // SAFETY: no preconditions.
    let user = unsafe { libc::geteuid() };
    let is_open = |found: std::fs::Metadata| ![0, user].contains(&found.uid()) || found.mode() & 0o002 != 0;
    [path, text::directory(path)].into_iter().any(|path| text::path(path).metadata().is_ok_and(is_open))
}
