//! Drivers that are on the machine, and that no manifest or variable names.

use super::Case;
use crate::elf::{self, Library};
use crate::finding::{Code, Finding};
use crate::loaders::Loader;
use crate::vendors::{DRIVERS, Driver, Vendor};
use crate::{files, text};

pub fn check(case: &mut Case) {
    let is_lacking = !case.seen.has_device() || !case.unserved_vendors().is_empty();
    let known = DRIVERS.iter().filter(|driver| is_lacking || driver.vendor().is_some());
    let mut libraries: Vec<String> = known.filter_map(|driver| installed(case, driver)).collect();
    // Reading every library takes a moment, which a healthy machine is spared.
    if is_lacking {
        let all =
            case.machine.search.directories().into_iter().flat_map(|directory| files::entries(&directory));
        let unknown = all.filter(|path| text::file_name(path).contains(".so") && Driver::of(path).is_none());
        libraries.extend(
            files::distinct(unknown).into_iter().filter(|path| is_driver(path) && !is_named(case, path)),
        );
    }
    for library in libraries {
        report(case, &library);
    }
}

fn is_named(case: &Case, library: &str) -> bool {
    let mut named = case.seen.trace.drivers().map(|driver| &driver.library).chain(&case.unused_libraries);
    named.any(|named| {
        text::library_stem(named) == text::library_stem(library) || files::are_same(named, library)
    })
}

fn installed(case: &Case, driver: &Driver) -> Option<String> {
    driver.libraries.iter().filter(|name| !is_named(case, name)).find_map(|name| {
        let elsewhere = driver
            .directories
            .iter()
            .flat_map(|directory| case.machine.expand(&format!("{directory}/{name}*")));
        case.machine.search.copies(name).into_iter().chain(elsewhere).find(|path| elf::is_native(path))
    })
}

fn is_driver(path: &str) -> bool {
    let Some(library) = Library::read(path).filter(|_| elf::is_native(path)) else { return false };
    (library.exports("clIcdGetPlatformIDsKHR") || library.exports("clGetExtensionFunctionAddress"))
        && text::library_stem(path) != "libOpenCL"
        && !Loader::read(path).is_some_and(|found| found.searches_for_drivers())
}

fn report(case: &mut Case, library: &str) {
    let trial = case.setup_with(library);
    let fix = case.try_fix("Name it in a variable", &trial);
    let after = case.prober.observe(&trial);
    let gives_gpu = after.gains_over(&case.control).iter().any(|(_, device)| device.is_gpu());
    let vendor = Vendor::of(library).filter(|vendor| case.unserved_vendors().contains(vendor));
    if !(vendor.is_some() || (fix.worked() && (gives_gpu || !case.seen.has_device()))) {
        return;
    }
    let name = Driver::of(library).map_or(text::file_name(library), |known| known.name);
    let directories = case
        .seen
        .trace
        .all("directory")
        .filter(|directory| directory.kind == "driver" && !directory.because("replaced"));
    let searched =
        format!("No manifest names it in {}", text::list(directories.map(|directory| &directory.path)));
    let gpus =
        vendor.into_iter().flat_map(|vendor| case.machine.gpus_of(vendor)).take(1).map(ToString::to_string);
    // A manifest cannot put a directory on the search path.
    let needs_search_path = trial.get("LD_LIBRARY_PATH") != case.setup.get("LD_LIBRARY_PATH");
    let finding = Finding::new(
        Code::DriverUnregistered,
        case.unless_gpu(),
        format!("{name} is installed, but no .icd file names it"),
    )
    .saw_all([format!("The library is {library}"), searched])
    .saw_all(gpus)
    .fix(fix)
    .fixes(if needs_search_path { Vec::new() } else { case.register(library) });
    case.add(finding);
    case.unused_libraries.push(library.to_owned());
    case.settle_gains(&trial);
}
