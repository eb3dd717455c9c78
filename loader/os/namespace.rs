//! A linker namespace for one driver, and what it takes for two C libraries to share a process.

use super::library::{Library, global_symbol};
use super::{bytes_of, linker};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// A process has one heap, one set of threads and thread keys, one environment, one `dlerror` and one exit. Two C libraries that
/// each managed them would corrupt each other, so in a namespace these names stand for the host's.
const SHARED_WITH_HOST: &[u8] = b"malloc\0calloc\0realloc\0free\0memalign\0posix_memalign\0aligned_alloc\0valloc\0\
    pvalloc\0malloc_usable_size\0pthread_join\0pthread_tryjoin_np\0pthread_timedjoin_np\0pthread_clockjoin_np\0\
    pthread_detach\0pthread_exit\0pthread_cancel\0pthread_key_create\0__pthread_key_create\0pthread_key_delete\0\
    pthread_getspecific\0pthread_setspecific\0__cxa_thread_atexit_impl\0__cxa_atexit\0__cxa_finalize\0on_exit\0\
    exit\0fork\0__register_atfork\0environ\0__environ\0_environ\0setenv\0unsetenv\0putenv\0clearenv\0\
    dlerror\0dlsym\0dlvsym\0dlclose\0dlinfo\0";

type UseLocale = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
type ThreadStart = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

/// Functions of a namespace's own C library.
struct GuestLibc {
    uselocale: AtomicUsize,
    fflush: AtomicUsize,
}

/// glibc has 16 namespaces.
static GUESTS: [GuestLibc; 16] =
    [const { GuestLibc { uselocale: AtomicUsize::new(0), fflush: AtomicUsize::new(0) } }; 16];
static GUEST_COUNT: AtomicUsize = AtomicUsize::new(0);

pub struct Namespace(libc::Lmid_t);

impl Namespace {
    /// Fails with the reason why there can be none.
    pub fn new() -> Result<Self, String> {
        let mut definitions: Vec<(&CStr, usize)> = SHARED_WITH_HOST
            .split_inclusive(|&byte| byte == 0)
            .filter_map(|name| CStr::from_bytes_with_nul(name).ok())
            .filter_map(|name| Some((name, global_symbol(name)?)))
            .collect();
        definitions.push((c"pthread_create", create_thread as *const () as usize));
        definitions.push((c"dlopen", open_locally as *const () as usize));
        let shim = super::shim::open(&definitions)?;

        let mut namespace = Self(0);
        // SAFETY: the request fills in an `Lmid_t`.
        if unsafe { libc::dlinfo(shim.raw(), libc::RTLD_DI_LMID, (&raw mut namespace.0).cast()) } != 0 {
            return Err("dlinfo failed".to_owned());
        }
        // By path, so that it is the same C library as the host's whatever the search would find.
        let host_libc = Library::already_loaded(Path::new("libc.so.6")).and_then(Library::path);
        adopt(namespace.open(&host_libc.ok_or("the host's C library was not found")?)?)
            .ok_or("the new C library lacks a function")?;
        Ok(namespace)
    }

    pub fn open(&self, path: &Path) -> Result<Library, String> {
        dlmopen(self.0, path)
    }
}

pub(super) fn dlmopen(namespace: libc::Lmid_t, path: &Path) -> Result<Library, String> {
    let path = CString::new(bytes_of(path)).map_err(|error| error.to_string())?;
    // SAFETY: the driver's contract covers the constructors; the handle is never closed; after a failure,
    // `dlerror` gives a C string.
    linker::enter(|| unsafe {
        match libc::dlmopen(namespace, path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL) {
            handle if handle.is_null() => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
            handle => Ok(Library::from_raw(handle)),
        }
    })
}

fn adopt(guest: Library) -> Option<()> {
    type SetBuffer = unsafe extern "C" fn(*mut c_void, *mut c_char, c_int, usize) -> c_int;
    let (stdout, setvbuf) = (guest.symbol(c"stdout")?, guest.symbol(c"setvbuf")?);
    // SAFETY: each symbol is glibc's, and has the type that it is given here.
    unsafe {
        // The host's `fflush` cannot reach this buffer, and a kernel's printf must not sit in it.
        std::mem::transmute::<usize, SetBuffer>(setvbuf)(*(stdout as *const _), null_mut(), libc::_IOLBF, 0);
        // The guest starts no thread itself, so would never learn that its streams need locking.
        if let Some(enable_locks) = guest.symbol(c"_IO_enable_locks") {
            std::mem::transmute::<usize, unsafe extern "C" fn()>(enable_locks)();
        }
    }
    let functions = GUESTS.get(GUEST_COUNT.fetch_add(1, AcqRel))?;
    functions.uselocale.store(guest.symbol(c"uselocale")?, Release);
    functions.fflush.store(guest.symbol(c"fflush")?, Release);
    // Registered before the driver is loaded, so it runs after the driver's own handlers.
    super::process::at_exit(flush_guests);
    Some(())
}

fn guests() -> impl Iterator<Item = &'static GuestLibc> {
    GUESTS.iter().take(GUEST_COUNT.load(Acquire))
}

extern "C" fn flush_guests() {
    for fflush in guests().map(|guest| guest.fflush.load(Acquire)).filter(|&address| address != 0) {
        // SAFETY: `adopt` stored glibc's `fflush`, for which NULL means every stream.
        unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn(*mut c_void) -> c_int>(fflush)(null_mut())
        };
    }
}

/// Makes this thread fit to run an isolated driver. A C library sets up its character tables only in the threads
/// that it starts, and `isalpha` crashes in any other; selecting the current locale again sets them up.
#[inline]
pub fn prepare_thread() {
    #[inline(never)]
    fn prepare() {
        for uselocale in guests().map(|guest| guest.uselocale.load(Acquire)).filter(|&address| address != 0) {
            // SAFETY: `adopt` stored glibc's `uselocale`, for which NULL only asks.
            unsafe {
                let uselocale = std::mem::transmute::<usize, UseLocale>(uselocale);
                uselocale(uselocale(null_mut()));
            }
        }
    }
    if GUEST_COUNT.load(Acquire) != 0 {
        prepare();
    }
}

/// A namespace's `pthread_create`. The host's C library starts the thread, so that it can run the host's callbacks.
///
/// # Safety
/// As for `pthread_create`.
unsafe extern "C" fn create_thread(
    thread: *mut libc::pthread_t,
    attributes: *const libc::pthread_attr_t,
    start: ThreadStart,
    argument: *mut c_void,
) -> c_int {
    type Launch = (ThreadStart, *mut c_void);
    unsafe extern "C" {
        fn pthread_create(
            _: *mut libc::pthread_t,
            _: *const libc::pthread_attr_t,
            _: ThreadStart,
            _: *mut c_void,
        ) -> c_int;
    }
    /// Apart from `run`, which must have nothing to drop when `pthread_exit` unwinds it.
    ///
    /// # Safety
    /// `launch` is a boxed `Launch`, not used again.
    #[inline(never)]
    unsafe fn unbox(launch: *mut c_void) -> Launch {
        // SAFETY: the caller's promise.
        *unsafe { Box::from_raw(launch.cast()) }
    }
    /// # Safety
    /// As for `unbox`.
    unsafe extern "C-unwind" fn run(launch: *mut c_void) -> *mut c_void {
        prepare_thread();
        // SAFETY: the caller's promise, and the driver's own function with its own argument.
        unsafe {
            let (start, argument) = unbox(launch);
            start(argument)
        }
    }
    let launch = Box::into_raw(Box::<Launch>::new((start, argument))).cast();
    // SAFETY: the caller's promise. The box goes to the new thread, or is freed here if there is none.
    unsafe {
        let error = pthread_create(thread, attributes, run, launch);
        if error != 0 {
            unbox(launch);
        }
        error
    }
}

/// A namespace's `dlopen`, without `RTLD_GLOBAL`: glibc crashes on that flag there, and PoCL 7 passes it.
/// It must be a jump, since `dlopen` takes the namespace and the search path from its return address.
///
/// # Safety
/// As for `dlopen`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[unsafe(naked)]
unsafe extern "C" fn open_locally(path: *const c_char, flags: c_int) -> *mut c_void {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!("and esi, {}", "jmp [rip + {}@GOTPCREL]", const !libc::RTLD_GLOBAL, sym libc::dlopen);
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!("and w1, w1, {}", "b {}", const !libc::RTLD_GLOBAL as u32, sym libc::dlopen);
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
use libc::dlopen as open_locally;
