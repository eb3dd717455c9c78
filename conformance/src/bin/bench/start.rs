//! What starting costs, in time, memory and size.

use crate::measure::{Contender, interleave, median, medians, numbers};
use crate::verdict::{Target, at_most, known_miss};
use crate::{Figure, REAL_ROUNDS, Rig, Targets, check_limit, compare_commands, report};
use conformance::{Loader, instructions};
use harness::{Lab, Run, repository};
use std::path::PathBuf;

/// Compiles the program that times `dlopen` and the first call.
pub fn build(lab: &Lab) -> PathBuf {
    let source = format!("{}/conformance/bench/start.c", repository().display());
    lab.compile("cc", "start", &["-O2", &source, "-ldl"])
}

/// With `drivers` as `/etc/OpenCL`. Ours makes its whole default search, with a home, a conda prefix and a venv.
fn start<'a>(rig: &'a Rig, loader: &Loader, drivers: &str) -> Run<'a> {
    let lab = &rig.lab;
    // Copies, so that every loader is on the same file system and as deep in it.
    let library = lab.path(format!("{}/lib/libOpenCL.so.1", loader.id));
    if !library.exists() {
        lab.run("strip")
            .args(["-o"])
            .args([lab.copy(&loader.library, &library), loader.library.clone()])
            .succeed();
    }
    let mut run =
        lab.run(&rig.start).args([library]).unset("LD_LIBRARY_PATH").env("EXPECTED_LOADER", loader.name);
    if let Some(dependencies) = &loader.dependencies {
        run = run.env("LD_LIBRARY_PATH", dependencies);
    }
    for name in ["HOME", "CONDA_PREFIX", "VIRTUAL_ENV"] {
        run = run.env(name, lab.directory(name));
    }
    if !harness::can_mount() {
        return run.env("OCL_ICD_VENDORS", lab.path(drivers).join("vendors"));
    }
    let run = run.unset("OPENCL_LAYER_PATH").bind(lab.path(drivers), "/etc/OpenCL");
    if loader.id == "ours" {
        run.unset("OCL_ICD_VENDORS")
    } else {
        run.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")
    }
}

/// The targets are for the time, and for the instructions.
fn compare(rig: &Rig, measure: &str, contenders: Vec<Contender>, rounds: usize, targets: [Target; 2]) {
    let time = |run: Run| {
        let [microseconds, _, platforms, ..] = numbers(run)[..] else { panic!("too few figures") };
        assert!(platforms > 0.0, "no platform was found");
        microseconds
    };
    let times = interleave(&contenders, rounds, time);
    let figures: Vec<_> = (contenders.into_iter().zip(times))
        .map(|(Contender { label, run }, values)| Figure {
            label,
            values,
            instructions: Some(instructions(&rig.lab, run)),
        })
        .collect();
    report(
        measure,
        "us",
        &figures,
        median,
        Targets { value: Some(targets[0]), instructions: Some(targets[1]) },
    );
}

pub fn all(rig: &Rig) {
    println!("dlopen and the first clGetPlatformIDs. Instructions are all those outside the kernel.");
    let contenders = |drivers, prefix: &str| -> Vec<Contender> {
        let chosen = rig.loaders.iter().filter(|loader| loader.id == "ours" || loader.id.starts_with(prefix));
        chosen.map(|loader| Contender { label: loader.id, run: start(rig, loader, drivers) }).collect()
    };
    let mut small = contenders("icd1", "");
    compare(
        rig,
        "One small driver, with our default search",
        contenders("icd1", ""),
        501,
        [known_miss(2.0, 2.8), at_most(3.9)],
    );
    if harness::can_mount() {
        let run = small[0].run.clone().unset("CONDA_PREFIX").unset("VIRTUAL_ENV");
        small[0].run = run.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors");
    }
    let [opening, faults] = [3, 4].map(|column| medians(interleave(&small, 101, |run| numbers(run)[column])));
    let labels: Vec<&str> = small.iter().map(|contender| contender.label).collect();
    compare(
        rig,
        "One small driver, in the same single directory",
        small,
        501,
        [known_miss(1.6, 2.5), at_most(3.4)],
    );
    for ((label, opening), faults) in labels.iter().zip(opening).zip(faults) {
        println!("    {label:<22}{opening:10.2} us of that in dlopen; {faults} page faults in all");
    }
    if rig.lab.path("four").exists() {
        compare(
            rig,
            "Debian's four drivers",
            contenders("four", "ocl-icd"),
            REAL_ROUNDS,
            [known_miss(0.95, 1.05), at_most(1.05)],
        );
    }
}

/// A whole program, since some of what an idle driver costs comes after the first call.
pub fn selecting(rig: &Rig) {
    if rig.lab.path("four").exists() {
        let list = |loader: &Loader| {
            let run = rig.lab.run("clinfo").args(["-l"]).real_drivers().env("OCL_ICD_DEVICES_SELECT", "any");
            Contender {
                label: loader.id,
                run: loader.serve(&rig.lab, run).env("OCL_ICD_VENDORS", rig.lab.path("four/vendors")),
            }
        };
        let commands: Vec<_> = rig.loaders.iter().filter(|loader| loader.id != "khronos").map(list).collect();
        compare_commands(
            "clinfo -l on Debian's four drivers, with OCL_ICD_DEVICES_SELECT=any",
            &commands,
            at_most(0.8),
        );
    }
}

pub fn other(rig: &Rig) {
    let (lab, ours) = (&rig.lab, &rig.loaders[0]);
    let contenders: Vec<_> = rig
        .loaders
        .iter()
        .map(|loader| Contender { label: loader.id, run: start(rig, loader, "icd1") })
        .collect();
    let memory = medians(interleave(&contenders, 21, |run| numbers(run)[1]));
    let sizes = rig.loaders.iter().map(|loader| {
        lab.path(loader.id).join("lib/libOpenCL.so.1").metadata().unwrap().len() as f64 / 1024.0
    });
    for (measure, values, target) in [
        ("Resident memory added, one small driver", memory, 1023.0),
        ("Stripped size", sizes.collect(), 640.0),
    ] {
        check_limit(&format!("{measure}: {:.0} KiB", values[0]), values[0], target, " KiB");
        for (loader, value) in rig.loaders.iter().zip(values).skip(1) {
            println!("    {:<22}{value:10.0} KiB", loader.id);
        }
    }

    let wheel = stripped_size_of_wheels_library(rig) as f64 / 1024.0;
    check_limit(&format!("Stripped size in the wheel: {wheel:.0} KiB"), wheel, 640.0, " KiB");

    let many = [("500 drivers", 500), ("50 drivers", 50)].map(|(label, count)| {
        for index in 0..count {
            lab.register(
                &format!("{count}/vendors/{index}.icd"),
                lab.copy(lab.path("libicd1.so"), format!("{count}/lib{index}.so")),
            );
        }
        Contender { label, run: start(rig, ours, &count.to_string()) }
    });
    compare(rig, "Ten times as many drivers", many.into(), 21, [at_most(15.0), at_most(30.0)]);
}

fn stripped_size_of_wheels_library(rig: &Rig) -> u64 {
    harness::make(&["wheel"]);
    let script = r#"python3 -m zipfile -e "$0"/dist/opencl_loader-"$1"-*manylinux*"$(uname -m)".whl wheel &&
        strip -o wheel.so wheel/opencl_loader/loader/libOpenCL.so.1"#;
    let arguments = ["-c", script, repository().to_str().unwrap(), env!("CARGO_PKG_VERSION")];
    rig.lab.run("sh").args(arguments).succeed();
    rig.lab.path("wheel.so").metadata().unwrap().len()
}
