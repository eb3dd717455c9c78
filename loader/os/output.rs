//! Writes trace lines without ever blocking for long, raising a signal, or keeping a descriptor.

use super::process::Signals;
use super::{bytes_of, path_of};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// How long a slow reader may hold up one line. After that, lines are dropped until it catches up.
const PATIENCE_MS: i32 = 250;
static READER_IS_STUCK: AtomicBool = AtomicBool::new(false);

pub enum Output {
    StandardError,
    /// Opened for each line, since a host may close and reuse descriptors, or fork and need another `%p`.
    File(PathBuf),
}

impl Output {
    /// None if it is closed: the number would soon be one of the host's own files.
    pub fn standard_error() -> Option<Self> {
        // SAFETY: only asks about the descriptor.
        (unsafe { libc::fcntl(libc::STDERR_FILENO, libc::F_GETFD) } >= 0).then_some(Self::StandardError)
    }

    pub fn file(pattern: &Path) -> io::Result<Self> {
        let pattern = std::path::absolute(pattern)?;
        open(&pattern)?;
        Ok(Self::File(pattern))
    }

    pub fn write(&self, line: &[u8]) {
        match self {
            Self::StandardError => write(libc::STDERR_FILENO, line),
            Self::File(pattern) => {
                if let Ok(file) = open(pattern) {
                    write(file.as_raw_fd(), line);
                }
            }
        }
    }
}

fn open(pattern: &Path) -> io::Result<File> {
    let mut path = Vec::new();
    let mut rest = bytes_of(pattern);
    while let Some((&first, after)) = rest.split_first() {
        rest = match after.strip_prefix(b"p").filter(|_| first == b'%') {
            Some(after) => {
                path.extend(std::process::id().to_string().bytes());
                after
            }
            None => {
                path.push(first);
                after
            }
        };
    }
    File::options()
        .append(true)
        .create(true)
        .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
        .open(path_of(&path))
}

fn write(descriptor: RawFd, line: &[u8]) {
    // A pipe that polls as writable has room for only this much, and would not keep more in one piece anyway.
    // SAFETY: only asks about the descriptor.
    let is_stream = line.len() > libc::PIPE_BUF && unsafe { libc::lseek(descriptor, 0, libc::SEEK_CUR) } < 0;
    let piece_size = if is_stream { libc::PIPE_BUF } else { usize::MAX };
    let mask = Signals::of([libc::SIGPIPE, libc::SIGXFSZ]).block();
    for piece in line.chunks(piece_size) {
        if !has_room(descriptor) {
            break;
        }
        // SAFETY: the pointer comes with its slice's length.
        if unsafe { libc::write(descriptor, piece.as_ptr().cast(), piece.len()) } < 0 {
            match super::errno() {
                libc::EPIPE => Signals::of([libc::SIGPIPE]).take(Duration::ZERO),
                libc::EFBIG => Signals::of([libc::SIGXFSZ]).take(Duration::ZERO),
                _ => {}
            }
            break;
        }
    }
    mask.set_as_mask();
}

fn has_room(descriptor: RawFd) -> bool {
    let mut request = libc::pollfd { fd: descriptor, events: libc::POLLOUT, revents: 0 };
    let patience = if READER_IS_STUCK.load(Relaxed) { 0 } else { PATIENCE_MS };
    // SAFETY: one live request.
    let ready = unsafe { libc::poll(&mut request, 1, patience) } == 1;
    READER_IS_STUCK.store(!ready, Relaxed);
    ready
}
