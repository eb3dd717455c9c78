//! Tries something in a forked child that the host cannot notice.
//!
//! Only the C library's `fork` leaves `malloc` and `dlopen` usable in the child of a threaded host, but its child
//! sends SIGCHLD and can be reaped by the host's `wait`. So the fork is made by a monitor: a process that shares
//! the memory of the suspended calling thread, as in `posix_spawn`, and that ends without a signal.

use super::memory::Mapping;
use super::process::Signals;
use std::ffi::{c_int, c_void};
use std::io;
use std::ptr::null_mut;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

const LAST_SIGNAL: c_int = 64;

pub enum Outcome {
    Returned,
    /// With its status, unless it called `exit`, which is stopped before the status is known.
    Exited(Option<i32>),
    Killed(i32),
    TimedOut,
}

/// What the child and the monitor tell the host, in a shared page.
#[repr(C)]
struct Report {
    by_child: AtomicI32,
    by_monitor: AtomicI32,
    wait_status: AtomicI32,
}
const RETURNED: i32 = 1;
const CALLED_EXIT: i32 = 2;
const ENDED: i32 = 1;
const TIMED_OUT: i32 = 2;

struct Task<'a> {
    work: &'a mut dyn FnMut(),
    limit: Duration,
    report: &'a Report,
}

/// Runs `work`, which must not unwind, in a child, and says how that ended.
pub fn attempt(work: &mut dyn FnMut(), limit: Duration) -> io::Result<Outcome> {
    let shared = Mapping::shared(size_of::<Report>())?;
    // The child runs the driver on its copy of the monitor's stack.
    let stack = Mapping::stack()?;
    // SAFETY: a new mapping is zeroed and aligned, and outlives the reference.
    let report = unsafe { &*shared.start.cast::<Report>() };
    let mut task = Task { work, limit, report };

    // The host's handlers must not run in the monitor. Signals without one still end the host at once.
    let mask = Signals::of(handled_signals()).block();
    // SAFETY: this thread is suspended until the monitor ends, so the stack, the task and the thread's own
    // storage are the monitor's alone.
    let monitor = unsafe {
        let top = stack.start.byte_add(stack.length);
        libc::clone(
            monitor,
            top,
            libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES,
            (&raw mut task).cast(),
        )
    };
    let error = io::Error::last_os_error();
    // SAFETY: waits for our own child only.
    while monitor > 0 && unsafe { libc::waitpid(monitor, null_mut(), libc::__WALL) } < 0 {
        if super::errno() != libc::EINTR {
            break;
        }
    }
    mask.set_as_mask();

    let status = report.wait_status.load(SeqCst);
    match (report.by_child.load(SeqCst), report.by_monitor.load(SeqCst)) {
        _ if monitor < 0 => Err(error),
        (RETURNED, _) => Ok(Outcome::Returned),
        (CALLED_EXIT, _) => Ok(Outcome::Exited(None)),
        (_, TIMED_OUT) => Ok(Outcome::TimedOut),
        (_, ENDED) if libc::WIFSIGNALED(status) => Ok(Outcome::Killed(libc::WTERMSIG(status))),
        (_, ENDED) => Ok(Outcome::Exited(Some(libc::WEXITSTATUS(status)))),
        _ => Err(io::Error::other("the child could not be forked")),
    }
}

pub fn signal_name(signal: i32) -> &'static str {
    match signal {
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGABRT => "SIGABRT",
        libc::SIGBUS => "SIGBUS",
        libc::SIGILL => "SIGILL",
        libc::SIGFPE => "SIGFPE",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGKILL => "SIGKILL",
        _ => "a signal",
    }
}

extern "C" fn monitor(task: *mut c_void) -> c_int {
    // SAFETY: `attempt` passes its task, and outlives this process.
    let task = unsafe { &mut *task.cast::<Task>() };
    Signals::of(1..=LAST_SIGNAL).block();
    // SAFETY: these change only this process, whose handlers are a copy of the host's.
    let child = unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        for signal in handled_signals().chain([libc::SIGCHLD]) {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::fork()
    };
    match child {
        0 => run_child(task),
        1.. => supervise(child, task),
        _ => {}
    }
    leave()
}

fn supervise(child: libc::pid_t, task: &Task) {
    let started = Instant::now();
    let mut status = 0;
    // SAFETY: waits for our own child only.
    let mut has_ended = |flags| unsafe { libc::waitpid(child, &mut status, flags) } != 0;
    let verdict = loop {
        match task.limit.checked_sub(started.elapsed()) {
            _ if has_ended(libc::WNOHANG) => break ENDED,
            Some(left) => Signals::of([libc::SIGCHLD]).take(left),
            None => break TIMED_OUT,
        }
    };
    // SAFETY: the group is the child's own, and holds whatever the driver started.
    unsafe { libc::kill(-child, libc::SIGKILL) };
    if verdict == TIMED_OUT {
        // SAFETY: the child has not been reaped, so the id is still its own.
        unsafe { libc::kill(child, libc::SIGKILL) };
        // A process stuck inside a GPU's kernel driver does not die, and must not hold up the host.
        Signals::of([libc::SIGCHLD]).take(Duration::from_secs(1));
        has_ended(libc::WNOHANG);
    }
    task.report.wait_status.store(status, SeqCst);
    task.report.by_monitor.store(verdict, SeqCst);
}

/// Set in the child only.
static CHILD_REPORT: std::sync::atomic::AtomicPtr<Report> = std::sync::atomic::AtomicPtr::new(null_mut());

/// The first thing that `exit` runs in the child, so that it never reaches the host's handlers and buffers.
extern "C" fn stop_exit() {
    // SAFETY: set before this handler was registered, to a page that the child never unmaps.
    unsafe { &*CHILD_REPORT.load(SeqCst) }.by_child.store(CALLED_EXIT, SeqCst);
    leave()
}

/// `exit` runs the calling thread's thread-local destructors even before the `atexit` handlers.
struct StopExitOnThisThread;

impl Drop for StopExitOnThisThread {
    fn drop(&mut self) {
        stop_exit();
    }
}

fn run_child(task: &mut Task) -> ! {
    thread_local!(static STOP_EXIT: StopExitOnThisThread = const { StopExitOnThisThread });
    // SAFETY: these change only this process.
    unsafe {
        libc::setpgid(0, 0);
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    detach_descriptors();
    CHILD_REPORT.store(std::ptr::from_ref(task.report).cast_mut(), SeqCst);
    super::process::at_exit(stop_exit);
    STOP_EXIT.with(|_| ());
    Signals::of([]).set_as_mask();
    (task.work)();
    task.report.by_child.store(RETURNED, SeqCst);
    leave()
}

/// A driver that flushes every stream would write the host's buffered output a second time. Devices stay open,
/// as a driver that the host has already loaded needs them.
fn detach_descriptors() {
    let open: Vec<c_int> = match std::fs::read_dir("/proc/self/fd") {
        Ok(entries) => {
            entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
        }
        Err(_) => (0..1024).collect(),
    };
    // SAFETY: in the child, no code that owns these descriptors runs again.
    unsafe {
        let null = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        for descriptor in open {
            let mut status: libc::stat = std::mem::zeroed();
            if libc::fstat(descriptor, &mut status) != 0 {
                continue;
            }
            let is_device = status.st_mode & libc::S_IFMT == libc::S_IFCHR && libc::isatty(descriptor) == 0;
            let is_read_only = libc::fcntl(descriptor, libc::F_GETFL) & libc::O_ACCMODE == libc::O_RDONLY;
            if (descriptor <= 2 || !(is_device || is_read_only)) && libc::dup2(null, descriptor) < 0 {
                libc::close(descriptor);
            }
        }
    }
}

fn handled_signals() -> impl Iterator<Item = c_int> {
    // SAFETY: only asks; all-zero is a valid `sigaction`, and stands for the default.
    (1..=LAST_SIGNAL).filter(|&signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)
    })
}

fn leave() -> ! {
    // SAFETY: only ever called in the monitor or the child.
    unsafe { libc::_exit(0) }
}
