//! `make bench`: this loader's costs as ratios to its fastest peer's, from interleaved runs.
//! Name `calls`, `start`, `switch`, `other`, `doctor` or `long` to run only those rows, or `windows` alone for OpenCL.dll.
//! `machine`, followed by the paths of peers, times start-up with this machine's own drivers.
//! `verdict` says when it fails.

mod calls;
mod doctor;
mod long_job;
mod machine;
mod measure;
mod start;
mod switch;
mod verdict;
mod windows;

use conformance::Loader;
use harness::{Lab, repository};
use measure::{Contender, interleave, median, numbers};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use verdict::{Estimate, Target, judge};

/// For runs that take tens of milliseconds. On a shared machine the median of 41 still moves by a fifth.
const REAL_ROUNDS: usize = 101;

/// The measuring programs, and directories of drivers for them.
pub struct Rig {
    lab: Lab,
    /// Ours first.
    loaders: Vec<Loader>,
    calls: PathBuf,
    start: PathBuf,
}

const DEBIAN_DRIVERS: [&str; 4] = ["intel", "mesa", "pocl", "rusticl"];

impl Rig {
    fn new() -> Self {
        let lab = Lab::new();
        let source = |name| format!("{}/conformance/bench/{name}.c", repository().display());
        for (directory, flag) in [("icd1", "-DICD1"), ("icd2", "-DICD2"), ("both", "-DBOTH")] {
            let driver = lab.compile(
                "cc",
                &format!("lib{directory}.so"),
                &["-O2", "-shared", "-fPIC", flag, &source("driver")],
            );
            lab.register(&format!("{directory}/vendors/idle.icd"), driver);
        }
        lab.copy(lab.path("icd1/vendors/idle.icd"), "two/vendors/idle.icd");
        lab.driver_in("two/vendors", "other", &["log=0"]);
        if conformance::has_drivers(&DEBIAN_DRIVERS) {
            lab.copy(lab.path("icd1/vendors/idle.icd"), "five/vendors/idle.icd");
            for (name, directory) in DEBIAN_DRIVERS.iter().flat_map(|name| [(name, "four"), (name, "five")]) {
                lab.copy(
                    format!("/etc/OpenCL/vendors/{name}.icd"),
                    format!("{directory}/vendors/{name}.icd"),
                );
            }
        }
        let calls = conformance::build_for_any_loader(&lab, "calls", &["-O2", &source("calls")]);
        let start = start::build(&lab);
        Self { lab, loaders: [Loader::ours()].into_iter().chain(Loader::peers()).collect(), calls, start }
    }
}

/// One contender's part of a row.
pub struct Figure {
    label: &'static str,
    /// One for each round.
    values: Vec<f64>,
    instructions: Option<f64>,
}

/// What a row is judged by. It may be both.
#[derive(Clone, Copy, Default)]
pub struct Targets {
    value: Option<Target>,
    instructions: Option<Target>,
}

impl From<Target> for Targets {
    fn from(target: Target) -> Self {
        Self { value: Some(target), instructions: None }
    }
}

/// Prints ours, the first figure, against the lowest of the others.
fn report(measure: &str, unit: &str, figures: &[Figure], reduce: fn(&[f64]) -> f64, targets: Targets) {
    let (ours, peers) = (&figures[0], figures[1..].iter());
    let Some(peer) = peers.clone().min_by(|one, other| reduce(&one.values).total_cmp(&reduce(&other.values)))
    else {
        return;
    };
    let ratio = Estimate::ratio(&ours.values, &peer.values, reduce);
    let line = format!("{measure}: {ratio} of {}", peer.label);
    match targets.value {
        Some(target) => judge(&line, ratio, target, ""),
        None => println!("{line}"),
    }
    let fewest = peers.filter_map(|peer| peer.instructions).min_by(f64::total_cmp);
    if let (Some(target), Some(own), Some(fewest)) = (targets.instructions, ours.instructions, fewest) {
        let ratio = Estimate::exact(own / fewest);
        judge(&format!("{measure}, in instructions: {ratio} of the fewest"), ratio, target, "");
    }
    for Figure { label, values, instructions } in figures {
        let instructions = instructions.map(|count| format!("{count:10.0} instructions")).unwrap_or_default();
        println!("    {label:<22}{:10.2} {unit} {instructions}", reduce(values));
    }
}

fn report_medians(
    measure: &str,
    unit: &str,
    contenders: &[Contender],
    values: Vec<Vec<f64>>,
    target: Target,
) {
    let figure = |(one, values): (&Contender, _)| Figure { label: one.label, values, instructions: None };
    report(measure, unit, &Vec::from_iter(contenders.iter().zip(values).map(figure)), median, target.into());
}

/// In milliseconds.
fn time_commands(commands: &[Contender], rounds: usize) -> Vec<Vec<f64>> {
    interleave(commands, rounds, |run| {
        let started = Instant::now();
        numbers(run);
        started.elapsed().as_secs_f64() * 1000.0
    })
}

fn compare_commands(measure: &str, commands: &[Contender], target: Target) {
    report_medians(measure, "ms", commands, time_commands(commands, REAL_ROUNDS), target);
}

/// For a count or a size, which noise does not move.
fn check_limit(line: &str, value: f64, limit: f64, unit: &str) {
    judge(line, Estimate::exact(value), verdict::at_most(limit), unit);
}

fn main() -> ExitCode {
    // The words label the rows until the program ends.
    let wanted: &[String] = Vec::from_iter(std::env::args().skip(1)).leak();
    match wanted {
        [only] if only == "windows" => windows::all(),
        [first, peers @ ..] if first == "machine" => machine::all(peers),
        _ => on_linux(wanted),
    }
    if verdict::has_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn on_linux(wanted: &[String]) {
    let rig = Rig::new();
    let groups = [
        ("calls", calls::all as fn(&Rig)),
        ("start", start::all),
        ("start", start::selecting),
        ("switch", switch::all),
        ("other", start::other),
        ("doctor", doctor::all),
        ("long", long_job::all),
    ];
    for (_, group) in
        groups.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        group(&rig);
    }
}
