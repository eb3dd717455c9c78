//! Programs that get another loader, or none.

use crate::support::site::{GPU, site};
use harness::require;

const SYSTEM: &str = "/etc/OpenCL/vendors";
const LIST: &str = "import pyopencl as cl
try: print(*(f'device {d.name}' for p in cl.get_platforms() for d in p.get_devices()), sep='\\n')
except cl.LogicError: pass";

#[test]
#[ignore = "needs a download: make conformance"]
fn pyopencls_wheel_bundles_a_loader_that_ignores_a_variable() {
    let site = site!();
    let venv = harness::fetched("pyopencl");
    let (python, script) = (format!("{}/bin/python", venv.display()), site.write("list.py", LIST));
    let script = script.to_str().unwrap();
    site.driver_in("sdk/etc/OpenCL/vendors", "acme", &[GPU]);
    let shell = site.shell().env("OCL_ICD_PREFIX_PATH", site.path("sdk"));
    let facts =
        ["ignores OCL_ICD_PREFIX_PATH and misses G", "pyopencl/.libs/libOpenCL-", "ocl-icd", "_cl.cpython"];

    let report = shell.run(&["--as-is", &python, script]);
    assert_eq!(report.stdout, "");
    let fix = report.only("error bundled_loader").names(&facts).tried_fix("cldoctor env");
    assert_eq!(shell.devices_after(fix, &format!("{python} {script}")), ["G"]);

    let report = shell.run(&[&python, script]);
    assert_eq!(report.stdout, "device G\n");
    report.only("warning bundled_loader").names(&facts);

    // With nothing for it to ignore, it is only mentioned.
    site.install("system", &[GPU]);
    site.shell().run(&["--as-is", &python, script]).only("note bundled_loader");

    // What it ignores is not blamed for hiding anything.
    let report = site.shell().env("OCL_ICD_DRIVERS_DISABLE", "system").run(&["--as-is", &python, script]);
    report.only("warning bundled_loader").names(&["ignores OCL_ICD_DRIVERS_DISABLE"]);
    assert_eq!(report.stdout, "device G\n");
}

#[test]
fn every_copy_of_a_loader_is_listed_in_search_order() {
    let site = site!();
    site.install("cpu", &[]);
    let cuda = site.other_loader("cuda/lib64/libOpenCL.so.1", SYSTEM, true);
    let system = site.other_loader("root/usr/lib/libOpenCL.so.1", SYSTEM, true);
    site.doctor().is_clean();

    let shell = site
        .shell()
        .env("LD_LIBRARY_PATH", format!("{}:{}/lib", site.text("cuda/lib64"), harness::stage().display()));
    let copies = [
        format!("Copy 1: {cuda} (an unknown loader), through LD_LIBRARY_PATH"),
        format!("Copy 2: {} (opencl-loader)", harness::loader().display()),
        format!("Copy 3: {system}"),
    ];
    let copies = copies.each_ref().map(String::as_str);
    shell.doctor(&[]).only("note other_loader").names(&copies);

    let shell = shell.env("OCL_ICD_FILENAMES", site.unregistered_driver("acme", &[GPU]).library);
    let report = shell.doctor(&[]);
    let finding = report
        .only("warning other_loader")
        .names(&copies)
        .names(&["ignores OCL_ICD_FILENAMES and misses G", "OCL_ICD_FILENAMES names /"]);
    let app = site.app(&[]);
    assert_eq!(shell.devices_after("", &app), ["c"]);
    assert_eq!(shell.devices_after(finding.tried_fix("cldoctor env"), &app), ["G", "c"]);
}

#[test]
fn a_fix_that_needs_this_loader_switches_to_it() {
    let site = site!();
    site.install("bad", &["on_load=abort"]);
    site.install("good", &[GPU]);
    site.other_loader("cuda/libOpenCL.so.1", SYSTEM, true);
    let shell = site.shell().env("LD_LIBRARY_PATH", site.path("cuda"));
    let report = shell.doctor(&[]);
    assert_eq!(
        shell.devices_after(report.finding("error driver_crashed").tried_fix("DISABLE"), &site.app(&[])),
        ["G"]
    );
}

#[test]
fn a_loader_without_symbol_versions_or_the_needed_one_is_reported() {
    let site = site!();
    site.install("acme", &[GPU]);
    let bare = site.other_loader("bare/libOpenCL.so.1", SYSTEM, false);
    let report = site.shell().env("LD_LIBRARY_PATH", site.path("bare")).doctor(&[]);
    report.finding("warning loader_unversioned").names(&[&bare, "no symbol versions"]);

    site.other_loader("old/libOpenCL.so.1", SYSTEM, true);
    let newer = site.write("newer.c", "void clCreateSubDevices(void); void *use = clCreateSubDevices;");
    let app = site.app(&[newer.to_str().unwrap()]);
    let shell = site.shell().env("LD_LIBRARY_PATH", site.path("old"));
    let report = shell.run(&["--as-is", &app]);
    let fix = report
        .finding("error loader_unversioned")
        .names(&["lacks OPENCL_1.2", "up to OPENCL_1.0"])
        .fix("cldoctor env");
    assert_eq!(shell.devices_after(fix, &app), ["G"]);
}

#[test]
fn a_stub_in_place_of_the_loader_is_an_error() {
    let site = site!();
    site.install("acme", &[GPU]);
    let stub = site.library("sdk/libOpenCL.so.1", "int clGetPlatformIDs(void) { return -1; }", &[]);
    let report = site.shell().env("LD_LIBRARY_PATH", site.path("sdk")).doctor(&[]);
    report.finding("error stub_library").names(&[stub.to_str().unwrap()]);
}

#[test]
fn a_missing_loader_or_link_to_it_is_reported() {
    let site = site!();
    site.install("acme", &[GPU]);
    let shell = site.shell().env("LD_LIBRARY_PATH", "");
    shell.doctor(&[]).only("warning loader_missing");
    site.copy(harness::loader(), "root/usr/lib/libOpenCL.so.1");
    shell.doctor(&[]).only("note loader_link_missing").names(&["libOpenCL.so,"]);
    site.link("libOpenCL.so.1", "root/usr/lib/libOpenCL.so");
    shell.doctor(&[]).is_clean();
}

#[test]
fn a_program_that_opens_a_missing_loader_link_is_reported() {
    require!(harness::system_loader().is_some(), "a system loader");
    let site = site!();
    site.install("acme", &[GPU]);
    // Where the system has the link, another name must be the missing one.
    let link = harness::system_loader().unwrap().with_file_name("libOpenCL.so");
    let name = if link.exists() { "libOpenCL.so.0" } else { "libOpenCL.so" };
    site.copy(harness::loader(), "root/usr/lib/libOpenCL.so.1");
    let (host, shell) = (harness::fixture("host"), site.shell().env("LD_LIBRARY_PATH", ""));
    let report = shell.run(&["--as-is", host.to_str().unwrap(), "open", name]);
    report.only("error loader_link_missing").names(&[&format!("host asks for {name}")]);
    assert_eq!(shell.run(&[host.to_str().unwrap(), "open", "libOpenCL.so"]).status, Some(0));
}

/// As on a machine where `libOpenCL.so.1` is the toolkit's loader and `libOpenCL.so` is ocl-icd.
#[test]
fn a_program_that_opens_the_link_name_is_judged_by_the_loader_behind_it() {
    let site = site!();
    site.install("cpu", &[]);
    site.copy(harness::loader(), "first/libOpenCL.so.1");
    let other = site.other_loader("second/libOpenCL.so.1", SYSTEM, true);
    site.link(&other, "second/libOpenCL.so");
    let shell = site
        .shell()
        .env("LD_LIBRARY_PATH", format!("{}:{}", site.text("first"), site.text("second")))
        .env("OCL_ICD_FILENAMES", site.unregistered_driver("acme", &[GPU]).library);
    let host = harness::fixture("host").display().to_string();
    let harm = "second/libOpenCL.so, which ignores OCL_ICD_FILENAMES and misses G";

    let report = shell.run(&[&host, "cycle", "libOpenCL.so", "12"]);
    let facts = ["Programs that open libOpenCL.so use", harm, "host asked for libOpenCL.so"];
    report.only("warning other_loader").names(&facts).tried_fix("cldoctor env");

    // Other programs get the first loader, so the finding is about this one alone.
    let report = shell.run(&["--as-is", &host, "cycle", "libOpenCL.so", "12"]);
    report.only("error other_loader").names(&["host uses", harm]);

    shell.run(&[&host, "cycle", "libOpenCL.so.1", "12"]).is_clean();

    // The link may be all that there is of that loader on the search path.
    site.copy(&other, "alone/libOpenCL.so");
    let shell = shell.env("LD_LIBRARY_PATH", format!("{}:{}", site.text("first"), site.text("alone")));
    let report = shell.run(&[&host, "cycle", "libOpenCL.so", "12"]);
    report
        .only("warning other_loader")
        .names(&["Programs that open libOpenCL.so use", "alone/libOpenCL.so,"]);
}

#[test]
fn a_loader_that_is_opened_by_its_path_has_to_be_replaced() {
    let site = site!();
    site.install("system", &[GPU]);
    let own = site.other_loader("tool/libOpenCL.so.1", &site.text("tool/etc/OpenCL/vendors"), true);
    let host = harness::fixture("host").display().to_string();
    let words = [&host, "cycle", &own, "12"];
    let report = site.shell().run(&words);
    assert!(report.stdout.starts_with("found 0,"), "{}", report.stdout);
    let fix = report.finding(&report.codes()[0]).fix("cp --backup");
    site.shell().devices_after(fix, "true");
    assert!(site.shell().run(&words).stdout.starts_with("found 12,"));
}
