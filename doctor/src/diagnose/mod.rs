//! Turns what was seen into findings.
//!
//! A check is a function that reads a [`Case`], tries fixes, and adds findings. When it has explained a driver or a
//! vendor's GPU it marks that as settled, so that the vaguer checks after it stay quiet.

mod broken_links;
mod case;
mod confusing;
mod crashes;
mod empty;
mod environment;
mod fixes;
mod hidden;
mod kernel;
mod loader_cost;
mod nearby;
mod no_driver;
mod node_access;
mod other_loaders;
mod program;
mod rusticl;
mod skipped;
mod subsets;
mod too_old;
mod unregistered;

pub use program::Program;

use crate::finding::Finding;
use crate::machine::Machine;
use crate::probe::{Observation, Prober, Setup};
use case::Case;
use std::rc::Rc;

/// From the most certain cause to the least.
const CHECKS: &[fn(&mut Case)] = &[
    hidden::by_replaced_directories,
    hidden::by_workarounds,
    hidden::by_driver_variables,
    too_old::check,
    broken_links::certain,
    skipped::drivers,
    skipped::layers,
    skipped::directories,
    unregistered::check,
    no_driver::stubs,
    kernel::check,
    broken_links::likely,
    rusticl::check,
    environment::check,
    no_driver::for_gpus,
    empty::drivers,
    empty::failing_devices,
    no_driver::at_all,
    other_loaders::check,
    confusing::duplicates,
    confusing::shared_gpus,
    confusing::default_platform,
    confusing::slow_drivers,
    confusing::bad_variables,
];

/// Each costs some probes, and a test suite can start thousands.
const MAX_PROGRAMS: usize = 16;

fn examine(mut case: Case) -> (Rc<Observation>, Vec<Finding>) {
    crashes::get_past(&mut case);
    CHECKS.iter().for_each(|check| check(&mut case));
    (case.seen, case.findings)
}

pub fn machine(prober: &Prober, machine: &Machine, setup: Setup) -> (Rc<Observation>, Vec<Finding>) {
    examine(Case::new(prober, machine, setup, None))
}

pub fn layers(prober: &Prober, machine: &Machine) -> (Rc<Observation>, Vec<Finding>) {
    let mut case = Case::new(prober, machine, Setup::default(), None);
    crashes::get_past(&mut case);
    skipped::layers(&mut case);
    (case.seen, case.findings)
}

pub fn programs(
    prober: &Prober,
    machine: &Machine,
    programs: &[Program],
    command: &[String],
) -> Vec<Finding> {
    if programs.is_empty() {
        return vec![program::nothing_seen(command)];
    }
    let mut findings: Vec<Finding> = Vec::new();
    for program in programs.iter().take(MAX_PROGRAMS) {
        for finding in examine(Case::new(prober, machine, program.setup.clone(), Some(program))).1 {
            if !findings.iter().any(|known| known.summary == finding.summary) {
                findings.push(finding);
            }
        }
    }
    findings
}
