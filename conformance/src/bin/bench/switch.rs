//! What `cldoctor enable` costs a conda environment that has pyopencl and PoCL, on a machine with Debian's drivers.

use crate::measure::{Contender, interleave, numbers};
use crate::verdict::{Estimate, known_miss};
use crate::{REAL_ROUNDS, Rig, report_medians};
use conformance::Environment;

const KERNEL_ROUNDS: usize = 30;
const FIRST_KERNEL: &str = "
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
assert (pyopencl.array.to_device(queue, numpy.ones(4)) * 2).get().sum() == 8";

pub fn all(rig: &Rig) {
    let lab = &rig.lab;
    if !lab.path("four").exists() || !harness::can_mount() {
        return println!(
            "What a switch costs needs Debian's four drivers and a mount namespace, and is left out."
        );
    }
    let source = format!("{}/conformance/bench/whole.c", harness::repository().display());
    let whole = lab.compile("cc", "whole", &["-O2", &source]);
    let [enabled, before] = [(); 2].map(|()| Environment::copy_of("conda-pyopencl"));
    let on_machine = |program| {
        let run = lab.run(program).unset("OCL_ICD_VENDORS").unset("OPENCL_LAYER_PATH");
        run.bind(lab.path("four"), "/etc/OpenCL").env("HOME", lab.directory("switch-home"))
    };
    enabled.enable(on_machine("/usr/bin/env".into())).succeed();
    let python = |script: &str| {
        [("enabled", &enabled), ("before", &before)].map(|(label, environment)| {
            let run = on_machine(whole.clone()).args([environment.prefix.join("bin/python")]);
            Contender { label, run: environment.serve(run.args(["-c", script])) }
        })
    };

    let idle = python("pass");
    let times = interleave(&idle, REAL_ROUNDS, |run| numbers(run)[0]);
    report_medians("Python's start, with no OpenCL", "ms", &idle, times, known_miss(1.05, 1.35));

    // The hook cannot load a library without this module, so its import is the least that a switch can cost.
    let [[_, importing], [_, plain]] = [python("import _ctypes"), idle];
    let times = interleave(&[importing, plain], REAL_ROUNDS, |run| numbers(run)[0]);
    let floor = Estimate::ratio_of_medians(&times[0], &times[1]);
    println!("    The import of _ctypes alone gives a ratio of {floor}");

    let computing = python(FIRST_KERNEL);
    // The first run fills the caches of bytecode and kernels.
    computing.iter().for_each(|contender| _ = numbers(contender.run.clone()));
    let times = interleave(&computing, KERNEL_ROUNDS, |run| numbers(run)[0]);
    report_medians("Time to a first kernel", "ms", &computing, times, known_miss(1.05, 1.5));
    let memory = interleave(&computing, 5, |run| numbers(run)[1]);
    report_medians("Peak memory up to a first kernel", "MB", &computing, memory, known_miss(1.05, 2.0));
}
