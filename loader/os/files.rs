//! Reading files that may be anything: a pipe, a device, half a library.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// What makes two paths the same file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }
}

pub fn owner(metadata: &Metadata) -> u32 {
    metadata.uid()
}

pub fn is_world_writable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o002 != 0
}

pub fn is_link_loop(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ELOOP)
}

/// What a file that is not a regular one is.
pub fn kind(metadata: &Metadata) -> &'static str {
    match metadata.file_type() {
        kind if kind.is_dir() => "a directory",
        kind if kind.is_fifo() => "a pipe",
        kind if kind.is_socket() => "a socket",
        _ => "a device",
    }
}

/// Opens without blocking, should the file have become a pipe since it was examined.
fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// Reads at most `limit` bytes.
pub fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(256);
    open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// How long the library says it is, if it is an ELF file for this word size and byte order.
/// The dynamic linker maps that much unchecked, and dies of SIGBUS where the file ends sooner.
pub fn mapped_length(path: &Path) -> Option<u64> {
    use super::memory::{ElfHeader, ProgramHeader};
    let mut start = [0; 1024];
    let length = open(path).ok()?.read_at(&mut start, 0).ok()?;
    let start = &start[..length];
    let class = if usize::BITS == 64 { libc::ELFCLASS64 } else { libc::ELFCLASS32 };
    let order = if cfg!(target_endian = "little") { libc::ELFDATA2LSB } else { libc::ELFDATA2MSB };
    let header = start.get(..size_of::<ElfHeader>())?;
    if !header.starts_with(&[0x7f, b'E', b'L', b'F', class, order]) {
        return None;
    }
    // SAFETY: the slice is as long as the type, for which any bytes are valid.
    let header = unsafe { header.as_ptr().cast::<ElfHeader>().read_unaligned() };
    let entries =
        start.get(usize::try_from(header.e_phoff).ok()?..)?.chunks_exact(size_of::<ProgramHeader>());
    entries
        .take(header.e_phnum.into())
        // SAFETY: as for the header.
        .map(|entry| unsafe { entry.as_ptr().cast::<ProgramHeader>().read_unaligned() })
        .filter(|segment| segment.p_type == libc::PT_LOAD)
        .map(|segment| (segment.p_offset as usize).saturating_add(segment.p_filesz as usize) as u64)
        .max()
}
