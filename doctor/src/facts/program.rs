//! The processes that ran under `cldoctor run`.

use crate::calls::Calls;
use crate::host::linker_log::Failure;
use crate::host::loader::Loader;
use crate::host::probe::{Observation, Setup};
use crate::host::{Ending, Host};
use crate::loaders::{LINK_NAME, PRELOAD_NAME};
use crate::usage::Usage;
use crate::variables::{WORKAROUNDS, is_for_tracing};
use crate::{shell, text};
use schema::settings::Variable;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::time::SystemTime;

/// What a command and its children left behind. It is part of the record's format.
#[derive(Serialize, Deserialize)]
pub struct CommandLog {
    pub words: Vec<String>,
    /// Whether its own loader was left in place.
    pub as_is: bool,
    pub started: SystemTime,
    pub ending: Ending,
    pub processes: Vec<ProcessLog>,
    pub calls: Option<Calls>,
}

#[derive(Serialize, Deserialize)]
pub struct ProcessLog {
    pub pid: u32,
    pub observed: Rc<Observation>,
    /// Each set of device types that it asked a platform for in vain, as in `CL_DEVICE_TYPE_GPU`.
    pub refused_types: BTreeSet<Vec<String>>,
    /// None if its loader does not tell.
    #[serde(default)]
    pub usage: Option<Usage>,
}

/// Processes that used OpenCL or tried to, and saw the same.
pub struct Program {
    pub pids: Vec<u32>,
    pub name: String,
    /// As it was started, so a link stays one.
    pub path: Option<String>,
    pub observed: Rc<Observation>,
    pub refused_types: BTreeSet<Vec<String>>,
    /// With that of the children that it forked.
    pub usage: Option<Usage>,
    /// A loader in it that is not ours. If there is a trace too, ours took its place.
    pub foreign_loader: Option<Rc<Loader>>,
    /// cldoctor put our loader first, and the program went around it.
    pub escaped: bool,
    /// cldoctor left it to find a loader by itself.
    pub ran_as_is: bool,
    pub has_child_using_opencl: bool,
    /// When the whole command started, and how it ended.
    pub started: SystemTime,
    pub command_ending: Ending,
    /// Makes a probe stand in for it.
    pub setup: Setup,
}

impl CommandLog {
    pub fn program_name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// What `env NAME=VALUE… PROGRAM` sets.
    pub fn assignments(&self) -> impl Iterator<Item = (&str, &str)> {
        let arguments = self.words.iter().skip(1).filter(|_| text::file_name(self.program_name()) == "env");
        arguments.map_while(|word| word.split_once('=').filter(|(name, _)| shell::is_variable_name(name)))
    }

    pub fn programs(&self, host: &dyn Host, setup: &Setup) -> Vec<Program> {
        let setup = setup.with_all(&self.assignments().collect::<Vec<_>>());
        let forks = self.processes.iter().flat_map(|process| process.observed.trace.forks());
        let parents: HashSet<u32> = forks.map(|fork| fork.parent).collect();
        let mut programs: Vec<(String, Program)> = Vec::new();
        for process in &self.processes {
            let trace = &process.observed.trace;
            // A forked child is reported with its parent.
            if trace.forks().next().is_some() && trace.loader().is_none() {
                continue;
            }
            let program = self.program(host, process, &setup, parents.contains(&process.pid));
            let Some(signature) = program.signature(host) else { continue };
            match programs.iter_mut().find(|(known, _)| *known == signature) {
                Some((_, known)) => known.pids.push(process.pid),
                None => programs.push((signature, program)),
            }
        }
        programs.into_iter().map(|(_, program)| program).collect()
    }

    fn usage_with_children(&self, process: &ProcessLog) -> Option<Usage> {
        let mut usage = process.usage.clone()?;
        let is_child =
            |other: &&ProcessLog| other.observed.trace.forks().any(|fork| fork.parent == process.pid);
        let children = self.processes.iter().filter(is_child);
        children.filter_map(|child| child.usage.as_ref()).for_each(|child| usage.add(child));
        Some(usage)
    }

    fn program(&self, host: &dyn Host, process: &ProcessLog, setup: &Setup, has_forked: bool) -> Program {
        let (trace, log) = (&process.observed.trace, &process.observed.log);
        let is_foreign = |found: &Rc<Loader>| {
            !found.is_ours()
                && (found.searches_for_drivers() || text::file_name(&found.path).starts_with("libOpenCL"))
        };
        let named_like_one =
            log.loaded().filter(|(path, _)| text::file_name(path).to_lowercase().contains("opencl"));
        let foreign_loader = named_like_one.filter_map(|(path, _)| host.loader(path)).find(is_foreign);
        let ours = trace.loader();
        let home = Variable::PyOpenClHome.name();
        let setup = match &foreign_loader {
            _ if ours.is_some() => with_variables_of(&process.observed, setup),
            // pyopencl sets it on import, to the package that holds this loader.
            Some(loader) if loader.reads(home) => {
                setup.with(home, text::directory(text::directory(&host.resolved(&loader.path))))
            }
            _ => setup.clone(),
        };
        let name = log.program.clone().or(ours.map(|loader| loader.program.clone()));
        let name = name.or_else(|| Some(log.attempts.first()?.root().by.clone())).unwrap_or_default();
        Program {
            pids: vec![process.pid],
            path: locate(host, &name, &setup),
            name: text::file_name(&name).to_owned(),
            observed: process.observed.clone(),
            refused_types: process.refused_types.clone(),
            usage: if has_forked { self.usage_with_children(process) } else { process.usage.clone() },
            foreign_loader,
            escaped: !self.as_is && ours.is_none(),
            ran_as_is: self.as_is,
            has_child_using_opencl: has_forked,
            started: self.started,
            command_ending: self.ending,
            setup,
        }
    }
}

/// The program, or a script before it, may have set or unset the loader's variables.
fn with_variables_of(process: &Observation, setup: &Setup) -> Setup {
    use Variable::{CondaPrefix, LayerPath, Layers, VendorPath, VirtualEnv};
    let others = [VendorPath, Layers, LayerPath, CondaPrefix, VirtualEnv];
    let is_loaders =
        |name: &String| name.starts_with("OCL_ICD_") || others.iter().any(|other| other.name() == name);
    let cleared = setup.without_all(&setup.names().into_iter().filter(is_loaders).collect::<Vec<_>>());
    let variables = process.trace.settings().filter(|one| one.file.is_none() && !is_for_tracing(&one.name));
    variables
        .fold(cleared, |setup, variable| setup.with(&variable.name, &variable.value))
        .standing_in_for(&process.trace)
}

impl Program {
    /// Equal for processes that would get the same report. None for one that had nothing to do with OpenCL.
    fn signature(&self, host: &dyn Host) -> Option<String> {
        let foreign = self.foreign_loader.as_ref().map(|loader| &loader.path);
        let events = self.observed.trace.outline();
        let missed = self.missed_loader().map(|(name, _)| name);
        if self.observed.trace.events().is_empty() && foreign.is_none() && missed.is_none() {
            return None;
        }
        let own = (&self.name, self.has_child_using_opencl, &self.refused_types, &self.usage);
        Some(format!(
            "{:?}",
            (own, foreign, missed, self.requester_of_link(), events, self.drivers_opened(host))
        ))
    }

    /// On another loader, a workaround that it does not have hides nothing.
    pub(super) fn setup_in_effect(&self) -> Setup {
        let loader = self.foreign_loader.as_ref().filter(|_| !self.is_traced());
        let ignored = WORKAROUNDS.iter().filter(|name| loader.is_some_and(|loader| !loader.reads(name)));
        self.setup.without_all(&ignored.collect::<Vec<_>>())
    }

    pub fn is_traced(&self) -> bool {
        self.observed.trace.loader().is_some()
    }

    /// Ours is in the program itself, so has no path, and no other could take its place.
    pub fn has_loader_linked_in(&self) -> bool {
        self.observed.trace.loader().is_some_and(|loader| loader.path.is_empty())
    }

    /// The name by which it looked for a loader in vain, and who asked for it.
    pub fn missed_loader(&self) -> Option<(String, String)> {
        let is_loader =
            |name: &str| text::library_stem(name) == "libOpenCL" || text::file_name(name) == PRELOAD_NAME;
        if self.observed.log.loaded().any(|(path, _)| is_loader(path)) || self.foreign_loader.is_some() {
            return None;
        }
        self.observed.log.attempts.iter().find_map(|attempt| match attempt.failure()? {
            Failure::NotFound { name, .. } if is_loader(&name) => {
                Some((name, attempt.loads.last()?.by.clone()))
            }
            _ => None,
        })
    }

    /// The program or library that asked for `libOpenCL.so`, as hashcat and OpenCV do.
    pub fn requester_of_link(&self) -> Option<&str> {
        self.observed.log.loads().find(|load| load.name == LINK_NAME).map(|load| &*load.by)
    }

    /// Its runtime is linked in, or loaded.
    pub fn has_address_sanitizer(&self, host: &dyn Host) -> bool {
        let is_runtime = |path: &str| {
            ["libasan", "libclang_rt.asan"].iter().any(|name| text::file_name(path).starts_with(name))
        };
        self.observed.log.loaded().any(|(path, _)| is_runtime(path))
            || self.path.as_ref().is_some_and(|path| host.has_address_sanitizer(path))
    }

    /// What its loader opened or tried to.
    pub fn drivers_opened(&self, host: &dyn Host) -> Vec<String> {
        let Some(loader) = self.foreign_loader.as_ref().filter(|_| !self.is_traced()) else {
            return self.observed.trace.opened_drivers().map(|event| event.library.clone()).collect();
        };
        // A sanitizer or a wrapper calls `dlopen` on the loader's behalf, and is logged as the caller.
        let is_driver = |path: &String| {
            text::library_stem(path) != "libOpenCL"
                && *path != loader.path
                && host.library(path).is_some_and(|library| library.is_driver())
        };
        let attempts = self.observed.log.attempts.iter();
        let opened = attempts.filter(|attempt| attempt.is_dlopen).map(|attempt| attempt.root());
        let drivers =
            opened.filter(|load| load.by == loader.path || load.path.as_ref().is_some_and(is_driver));
        drivers.map(|load| load.path.clone().unwrap_or(load.name.clone())).collect()
    }
}

/// As a shell would find it.
pub fn locate(host: &dyn Host, name: &str, setup: &Setup) -> Option<String> {
    let mut on_path = setup.entries("PATH", ':').into_iter().map(|bin| format!("{bin}/{name}"));
    let path = if name.contains('/') { name.to_owned() } else { on_path.find(|path| host.is_file(path))? };
    let path = format!("{}/{}", host.resolved(text::directory(&path)), text::file_name(&path));
    host.is_file(&path).then_some(path)
}
