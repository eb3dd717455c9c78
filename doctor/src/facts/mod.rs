//! What is known about the machine. Nothing here concludes anything, and nothing changes once it is gathered.
//!
//! Cheap facts are fields. The rest are methods that ask the host when a rule first needs them, so a healthy machine
//! gets one probe. The host answers each question once, so the order in which rules ask makes no difference.

mod bisection;
mod chain;
mod crashes;
mod dll_imports;
mod evidence;
mod gpus;
mod link_failures;
mod loader_cost;
mod nearby;
mod program;
mod selection;
mod unloaded_drivers;

pub use bisection::{Bisection, EnvironmentItem};
pub use chain::{Chain, ChainLink, Failure, Symptom};
pub use crashes::Crash;
pub use evidence::{ending_of, is_complaint, last_output};
pub use gpus::Gpu;
pub use link_failures::LinkFailure;
pub use loader_cost::LoaderCost;
#[cfg(unix)]
pub use program::ProcessLog;
pub use program::{CommandLog, Program, locate};
pub use selection::allowing_isolation;

use crate::host::Host;
use crate::host::answers::{Installation, Os, PythonEnvironment, System, User};
use crate::host::loader::Loader;
use crate::host::probe::{FileSetting, Observation, Setup};
use crate::loaders::{DLL_NAME, LINK_NAME, SONAME};
use crate::trace::{Decision, Place, Step};
use crate::variables::UNREAD_VALUE;
use crate::vendors::Vendor;
use crate::{shell, text};
use schema::Reason;
use schema::events::{Kind, Source};
use std::rc::Rc;

#[derive(Clone)]
pub struct Facts<'a> {
    pub host: &'a dyn Host,
    pub system: System,
    pub installation: Installation,
    pub user: User,
    /// The GPUs that some OpenCL driver could use, which leaves out a server's or a virtual machine's display adapter.
    pub gpus: Vec<Gpu>,
    /// Under `cldoctor run`, the process that is being explained.
    pub program: Option<&'a Program>,
    /// The variables and settings files as the user has them, including any that the program's loader ignores.
    pub configured_setup: Setup,
    /// Only the variables and settings that have an effect. Every printed fix is a change to this setup.
    pub effective_setup: Setup,
    /// `effective_setup`, with every driver and layer that crashes turned off. Rules try their changes on this one.
    pub setup: Setup,
    /// What a probe with `setup` saw. Trials are compared with it.
    pub baseline: Rc<Observation>,
    /// The run that is to be explained: the program's own if its trace is complete, and otherwise the baseline.
    pub observed: Rc<Observation>,
    /// What a process saw that read the user's settings files. In a trial, those files may be turned off.
    pub configured_probe: Rc<Observation>,
    /// The drivers and layers that end a probe, in the order in which they were found.
    pub crashes: Vec<Rc<Crash>>,
    /// Where the program ended, if that was inside a driver or layer that works in a probe.
    pub program_crash: Option<Step>,
    /// The vendors that have a GPU in the machine and none in the list.
    pub missing_vendors: Vec<&'static Vendor>,
}

/// The variables of cldoctor itself.
pub fn own_setup(host: &dyn Host) -> Setup {
    Setup::new(host.variables(), host.system().os, host.user().is_admin)
}

impl<'a> Facts<'a> {
    pub fn gather(host: &'a dyn Host, configured_setup: &Setup, program: Option<&'a Program>) -> Self {
        let setup = program.map_or(configured_setup.clone(), Program::setup_in_effect);
        let traced = program.filter(|program| program.is_traced());
        let configured_probe =
            traced.map_or_else(|| host.probe(&setup.launch()), |program| program.observed.clone());
        let effective_setup = match program {
            Some(program) if program.is_traced() => setup,
            Some(program) if program.foreign_loader.is_some() => {
                setup.with_files_of(&configured_probe.trace).without_files()
            }
            _ => setup.with_files_of(&configured_probe.trace),
        };
        let system = host.system();
        let facts = Self {
            host,
            installation: host.installation(),
            user: host.user(),
            gpus: Gpu::all(host, &system, &configured_probe),
            system,
            program,
            configured_setup: configured_setup.with_files_of(&configured_probe.trace),
            effective_setup: effective_setup.clone(),
            setup: effective_setup.clone(),
            baseline: configured_probe.clone(),
            observed: configured_probe.clone(),
            configured_probe,
            crashes: Vec::new(),
            program_crash: None,
            missing_vendors: Vec::new(),
        };
        facts.with_setup(effective_setup)
    }

    /// The facts as they are with other variables, such as after a fix.
    pub fn with_setup(&self, setup: Setup) -> Self {
        let mut facts = Self { baseline: self.observe(&setup), setup, ..self.clone() };
        facts.turn_off_what_crashes();
        facts.observed = facts.baseline.clone();
        if let Some(program) = self.program.filter(|program| program.is_traced()) {
            let step = program.observed.trace.last_step();
            match &step.subject {
                None if program.observed.trace.has_finished_discovery() => {
                    facts.observed = Rc::new(program.observed.completed_by(&facts.baseline));
                }
                Some(subject) if !facts.has_crashed(subject) => facts.program_crash = Some(step),
                _ => {}
            }
        }
        facts.missing_vendors = facts.find_missing_vendors();
        facts
    }

    /// Runs a probe, unless one with this setup has been run.
    pub fn observe(&self, setup: &Setup) -> Rc<Observation> {
        self.host.probe(&setup.launch())
    }

    /// Whether a probe with this setup has a working device that the baseline lacks.
    pub fn is_gain(&self, trial: &Setup) -> bool {
        !self.observe(trial).gains_over(&self.baseline).is_empty()
    }

    pub fn is_windows(&self) -> bool {
        self.system.os == Os::Windows
    }

    /// Whether the baseline got to its end. Half a discovery would make all that comes after it seem missing.
    pub fn is_fully_observed(&self) -> bool {
        self.baseline.is_complete() && self.baseline.trace.has_finished_discovery()
    }

    /// `NAME=value` as it would be typed, and where it stands if that is a file.
    pub fn assignment(&self, setup: &Setup, name: &str) -> String {
        let value = match setup.get(name) {
            Some(value) if value == UNREAD_VALUE => self.host.variable(name),
            value => value,
        };
        let value = value.map(|value| if self.is_windows() { value } else { shell::quote(&value) });
        let place =
            setup.file_setting(name).map(|FileSetting { file, line, .. }| format!(" ({file}, line {line})"));
        format!("{name}={}{}", value.unwrap_or_default(), place.unwrap_or_default())
    }

    /// The directories and keys that were searched for drivers, less those that only other distributions have.
    pub fn directories(&self) -> impl Iterator<Item = &Place> {
        let is_foreign = |one: &Place| one.is_from(Source::Distribution) && one.because(Reason::Absent);
        let searched = self.observed.trace.directories();
        searched.filter(move |one| one.is_of(Kind::Driver) && !is_foreign(one))
    }

    /// Whether a manifest or a directory could not be read, so that what seems unregistered may not be.
    pub fn is_search_incomplete(&self) -> bool {
        let is_unread = |one: &dyn Decision| one.because(Reason::Denied) || one.because(Reason::Unreadable);
        self.observed.trace.drivers().any(|one| is_unread(one))
            || self.directories().any(|one| is_unread(one) && self.host.exists(&one.path))
    }

    /// The path of the loader that a program gets if nothing is done. Windows passes over one of the other word size.
    pub fn usual_loader_path(&self) -> Option<String> {
        let copies = self.host.copies(if self.is_windows() { DLL_NAME } else { SONAME });
        copies.into_iter().find(|path| self.host.target(path).is_none_or(|target| target.is_native))
    }

    pub fn usual_loader(&self) -> Option<Rc<Loader>> {
        self.host.loader(&self.usual_loader_path()?)
    }

    /// This one for a program that has been switched, the loader that the program brought, or else the usual one.
    pub fn programs_loader(&self) -> Option<Rc<Loader>> {
        let brought = self.program.and_then(|program| program.foreign_loader.clone());
        if self.is_program_switched() {
            self.host.loader(&self.installation.loader)
        } else {
            brought.or_else(|| self.usual_loader())
        }
    }

    /// It finds this loader by itself if it did so unaided, or if it is a Python whose start-up hook loads it.
    fn is_program_switched(&self) -> bool {
        self.program.is_some_and(|program| {
            let is_hooked = || {
                program.name.starts_with("python")
                    && self.python_environment().is_some_and(|one| one.is_enabled)
            };
            program.is_traced() && (program.ran_as_is || is_hooked())
        })
    }

    pub fn is_usual_loader(&self, loader: &Loader) -> bool {
        self.usual_loader_path().is_some_and(|usual| self.host.are_same(&usual, &loader.path))
    }

    /// What `libOpenCL.so` is on the search path, if the program asked for that and cldoctor gave it this loader.
    /// It need not be the usual loader: that may be the CUDA toolkit's, while the link is ocl-icd's.
    pub fn loader_behind_link(&self) -> Option<Rc<Loader>> {
        let program =
            self.program.filter(|program| program.is_traced() && program.foreign_loader.is_none())?;
        if program.requester_of_link().is_none() || self.is_program_switched() {
            return None;
        }
        self.host.loader(self.host.copies(LINK_NAME).first()?)
    }

    pub fn programs_loader_reads(&self, variable: &str) -> bool {
        self.programs_loader().is_some_and(|loader| loader.reads(variable))
    }

    /// The environment whose files the user can change: the program's own, or with no program the active one.
    pub fn python_environment(&self) -> Option<PythonEnvironment> {
        let environment = match self.program {
            Some(program) => {
                let path = program.path.as_ref()?;
                let around =
                    |file: &str| self.host.python_environment(text::directory(text::directory(file)));
                around(path).or_else(|| around(&self.host.resolved(path)))
            }
            None => self.host.active_environment(),
        };
        environment.filter(|environment| self.host.ownership(&environment.prefix).is_users)
    }
}
