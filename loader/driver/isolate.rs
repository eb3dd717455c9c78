//! `OCL_ICD_ISOLATE`: gives a driver its own C++ runtime and its own LLVM.

use crate::config::Variable;
use crate::os::library::Library;
use crate::os::namespace::Namespace;
use crate::os::{bytes_of, files};
use crate::search::is_bare;
use crate::trace::{self, Decision};
use std::path::{Path, PathBuf};

/// Each runtime library, and what its symbol versions start with. libstdc++ needs libgcc_s, so comes second.
const RUNTIMES: [(&str, &[u8]); 2] = [("libgcc_s.so.1", b"GCC_"), ("libstdc++.so.6", b"GLIBCXX_")];

/// The version names are in the dynamic string table, near the start of the file.
const VERSIONS_WITHIN: u64 = 4 << 20;

/// Whether another library already answers to this one's SONAME, as with conda's PoCL and the system's. Plug-ins
/// that the driver opens later would be bound to that other library, and crash the program.
pub fn has_namesake(driver: Library) -> bool {
    driver.soname().and_then(Library::already_loaded).is_some_and(|first| first != driver)
}

/// None, traced, where there can be no namespace.
#[cold]
pub fn open(driver: &Path, cause: &str) -> Option<Result<Library, String>> {
    let report = |runtime: Option<&Path>, detail: Option<&str>| {
        let (library, runtime) = (bytes_of(driver), runtime.map(bytes_of));
        trace::report(Decision::Isolation { library, cause, isolated: detail.is_none(), runtime, detail });
    };
    let namespace = Namespace::new().inspect_err(|why| report(None, Some(why))).ok()?;
    // A namespace still searches the program's RPATH and LD_LIBRARY_PATH, and would find the old runtime again.
    let [_, cxx] = RUNTIMES
        .map(|(name, tag)| copies(name, tag, driver).into_iter().find(|path| namespace.open(path).is_ok()));
    report(cxx.as_deref(), None);
    match namespace.open(driver) {
        Err(why) if why.contains("static TLS") || cause != Variable::Isolate.name() => {
            report(None, Some(&why));
            None
        }
        library => Some(library),
    }
}

/// The system's copy, the host's and the one beside the driver, highest symbol version first.
fn copies(name: &str, tag: &[u8], driver: &Path) -> Vec<PathBuf> {
    let loaded = |name: &str| Library::already_loaded(Path::new(name))?.path();
    let libc = loaded("libc.so.6");
    let system = libc.as_deref().and_then(Path::parent);
    let places = [
        driver.parent().filter(|_| !is_bare(driver)).map(|directory| directory.join(name)),
        loaded(name),
        // Before /usr was merged, libc was in /lib and libstdc++ in /usr/lib.
        system
            .and_then(|directory| Some(Path::new("/usr").join(directory.strip_prefix("/").ok()?).join(name))),
        system.map(|directory| directory.join(name)),
    ];
    let mut copies: Vec<(Vec<usize>, PathBuf)> = Vec::new();
    for path in places.into_iter().flatten().filter(|path| path.is_file()) {
        if let Some(version) =
            files::read_start(&path, VERSIONS_WITHIN).ok().and_then(|file| highest_version(&file, tag))
        {
            copies.insert(copies.partition_point(|(newer, _)| *newer > version), (version, path));
        }
    }
    copies.into_iter().map(|(_, path)| path).collect()
}

fn highest_version(file: &[u8], tag: &[u8]) -> Option<Vec<usize>> {
    let numbers =
        |version: &[u8]| version.split(|&byte| byte == b'.').map(crate::config::values::index).collect();
    file.split(|&byte| byte == 0).filter_map(|text| numbers(text.strip_prefix(tag)?)).max()
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_compare_as_numbers() {
        let file = b"\0GLIBCXX_3.4.9\0GLIBCXX_3.4.30\0GLIBCXX_DEBUG_MESSAGE_LENGTH\0GLIBC_9.9\0GLIBCXX_3.4\0";
        assert_eq!(super::highest_version(file, b"GLIBCXX_"), Some(vec![3, 4, 30]));
        assert_eq!(super::highest_version(file, b"GCC_"), None);
    }
}
