//! Device nodes: whether one opens, and who may open it.

use crate::{files, text};
use std::ffi::CStr;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::time::Duration;

/// Opens it as a driver does. On a thread, because a wedged GPU blocks the call.
pub fn open(path: &str, limit: Duration) -> io::Result<()> {
    let (sender, receiver) = std::sync::mpsc::channel();
    let path = text::path(path);
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    std::thread::spawn(move || {
        sender.send(File::options().read(true).write(true).custom_flags(flags).open(path).map(drop))
    });
    receiver.recv_timeout(limit).unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
}

/// Who cldoctor is running as.
pub struct User {
    pub id: u32,
    pub groups: Vec<u32>,
}

impl User {
    pub fn current() -> Self {
        let mut groups = vec![0; 1 << 16];
        // SAFETY: there is room for as many groups as is said.
        let (id, group, count) = unsafe {
            (libc::geteuid(), libc::getegid(), libc::getgroups(groups.len() as i32, groups.as_mut_ptr()))
        };
        groups.truncate(count.max(0) as usize);
        if !groups.contains(&group) {
            groups.insert(0, group);
        }
        Self { id, groups }
    }

    pub fn is_allowed_by_mode(&self, node: &Metadata) -> bool {
        let shift = match () {
            () if self.id == node.uid() => 6,
            () if self.groups.contains(&node.gid()) => 3,
            () => 0,
        };
        self.id == 0 || node.mode() >> shift & 0o6 == 0o6
    }

    /// Whether `group_file` lists the user in a group, which this login may not have yet.
    pub fn is_listed_in(&self, group: u32, group_file: &str) -> bool {
        let (name, groups) = (user_name(self.id), files::read_text(group_file).unwrap_or_default());
        groups.lines().any(|line| match line.split(':').collect::<Vec<_>>()[..] {
            [_, _, id, members] => id.parse() == Ok(group) && members.split(',').any(|member| member == name),
            _ => false,
        })
    }
}

/// Or its number.
pub fn user_name(id: u32) -> String {
    // SAFETY: only this thread looks up names, and the entry is copied before the next look-up.
    let name = unsafe {
        libc::getpwuid(id).as_ref().map(|entry| text::from_bytes(CStr::from_ptr(entry.pw_name).to_bytes()))
    };
    name.unwrap_or(id.to_string())
}

pub fn group_name(id: u32) -> String {
    // SAFETY: as in `user_name`.
    let name = unsafe {
        libc::getgrgid(id).as_ref().map(|entry| text::from_bytes(CStr::from_ptr(entry.gr_name).to_bytes()))
    };
    name.unwrap_or(id.to_string())
}
