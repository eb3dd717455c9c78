//! Owns the scratch directory and the running child, and clears both away however cldoctor ends.

use crate::{files, linker, text};
use std::io;
use std::mem::zeroed;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const SIGNALS: [i32; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM];

/// A process stuck inside a kernel driver cannot be killed, and is not waited for beyond this.
const PATIENCE: Duration = Duration::from_secs(2);

enum Running {
    Nothing,
    /// The leader of a process group.
    Probe(i32),
    /// The user's command, which decides for itself what a signal means.
    Command(i32),
}

struct State {
    scratch: String,
    running: Running,
}

static STATE: Mutex<State> = Mutex::new(State { scratch: String::new(), running: Running::Nothing });

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// There is one, made before any other thread.
pub struct Janitor {
    pub scratch: String,
    inherited_mask: libc::sigset_t,
}

impl Janitor {
    pub fn start() -> Result<Self, String> {
        // SAFETY: the sets and the action are plain data, written by the calls that they are passed to.
        let (watched, inherited_mask) = unsafe {
            let (mut watched, mut inherited, mut action) = (zeroed(), zeroed(), zeroed::<libc::sigaction>());
            libc::sigemptyset(&mut watched);
            for signal in SIGNALS {
                libc::sigaction(signal, null(), &mut action);
                // As under nohup.
                if action.sa_sigaction != libc::SIG_IGN {
                    libc::sigaddset(&mut watched, signal);
                }
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &watched, &mut inherited);
            // While it is ignored, no child's status can be had.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            (watched, inherited)
        };
        let scratch = make_scratch()?;
        state().scratch = scratch.clone();
        std::thread::spawn(move || watch(&watched));
        Ok(Self { scratch, inherited_mask })
    }

    /// In a session of its own, so that it cannot reach the terminal and all that it starts can be killed.
    pub fn spawn_probe(&self, command: &mut Command) -> io::Result<Child> {
        // SAFETY: no preconditions. What a driver daemonises then becomes our child.
        unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1_usize) };
        // SAFETY: only system calls are made after the fork.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as usize);
                forbid_core_dumps();
                Ok(())
            })
        };
        self.spawn(command, Running::Probe)
    }

    pub fn spawn_command(&self, command: &mut Command) -> io::Result<Child> {
        self.spawn(command, Running::Command)
    }

    fn spawn(&self, command: &mut Command, running: fn(i32) -> Running) -> io::Result<Child> {
        let mask = self.inherited_mask;
        // SAFETY: only a system call is made after the fork.
        unsafe {
            command.pre_exec(move || {
                libc::pthread_sigmask(libc::SIG_SETMASK, &mask, null_mut());
                Ok(())
            })
        };
        let mut state = state();
        let child = command.spawn()?;
        state.running = running(child.id() as i32);
        Ok(child)
    }

    /// Call when done with a child. A probe is killed, with everything that it started.
    pub fn release_child(&self) {
        state().release_child();
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        state().clean_up();
    }
}

impl State {
    fn release_child(&mut self) {
        let Running::Probe(group) = std::mem::replace(&mut self.running, Running::Nothing) else { return };
        let started = Instant::now();
        let mut targets = vec![-group];
        while !targets.is_empty() && started.elapsed() < PATIENCE {
            // SAFETY: each target is the probe's group or a child of ours, and is dropped once it is reaped.
            targets.retain(|&target| unsafe {
                libc::kill(target, libc::SIGKILL);
                libc::waitpid(target, null_mut(), libc::WNOHANG) >= 0
            });
            if targets.is_empty() {
                targets = self.strays();
            } else {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
    }

    /// Children that left the probe's group. They are known by their environment, as we may have inherited others.
    fn strays(&self) -> Vec<i32> {
        let children = files::read_text(&format!("/proc/self/task/{}/children", std::process::id()));
        let is_ours = |pid: &i32| {
            files::read_text(&format!("/proc/{pid}/environ"))
                .is_some_and(|found| found.contains(&self.scratch))
        };
        children
            .unwrap_or_default()
            .split_whitespace()
            .filter_map(|pid| pid.parse().ok())
            .filter(is_ours)
            .collect()
    }

    fn clean_up(&mut self) {
        self.release_child();
        // Moved first, so that nothing still running can add a file while it is emptied.
        let (scratch, doomed) = (text::path(&self.scratch), text::path(&format!("{}.done", self.scratch)));
        let _ = std::fs::remove_dir_all(if std::fs::rename(&scratch, &doomed).is_ok() {
            doomed
        } else {
            scratch
        });
    }
}

fn watch(signals: &libc::sigset_t) {
    loop {
        // SAFETY: `details` is plain data for the call to fill.
        let (signal, details) = unsafe {
            let mut details = zeroed::<libc::siginfo_t>();
            (libc::sigwaitinfo(signals, &mut details), details)
        };
        let mut state = state();
        match state.running {
            _ if signal < 0 => {}
            // The terminal sends its keys to the whole group, so the command has this one already.
            Running::Command(_)
                if details.si_code == libc::SI_KERNEL && matches!(signal, libc::SIGINT | libc::SIGQUIT) => {}
            // SAFETY: the process is our child.
            Running::Command(pid) => _ = unsafe { libc::kill(pid, signal) },
            _ => {
                state.clean_up();
                die_by(signal);
            }
        }
    }
}

/// Ends cldoctor so that its parent sees this signal as the cause.
pub fn die_by(signal: i32) -> ! {
    forbid_core_dumps();
    // SAFETY: the set is plain data, and nothing runs afterwards.
    unsafe {
        let mut all = zeroed();
        libc::sigfillset(&mut all);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &all, null_mut());
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

fn forbid_core_dumps() {
    // SAFETY: the limit is a valid value.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

/// Its path goes into `LD_PRELOAD` and `OCL_ICD_TRACE_FILE`, which give some characters a meaning.
fn make_scratch() -> Result<String, String> {
    use std::os::unix::fs::PermissionsExt;
    let places = [text::of(std::env::temp_dir()), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()];
    let mut usable = places
        .iter()
        .filter(|place| place.starts_with('/') && linker::can_preload(place) && !place.contains('%'));
    let mut builder = tempfile::Builder::new();
    builder.prefix("cldoctor-").permissions(std::fs::Permissions::from_mode(0o700));
    let made = usable.find_map(|place| builder.tempdir_in(text::path(place)).ok());
    made.map(|directory| text::of(directory.keep())).ok_or_else(|| {
        "cannot make a scratch directory. Set TMPDIR to a writable one, without spaces or colons".into()
    })
}
