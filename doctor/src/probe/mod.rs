//! Runs a loader and its drivers in a child process, and reports what happened there.

mod api;
pub mod child;
mod compute;
mod observation;
mod progress;
mod setup;

pub use observation::{Device, Observation, Platform};
pub use setup::Setup;

use crate::linker::Log;
use crate::process::{self, Ending, Janitor};
use crate::trace::Trace;
use crate::{files, loaders, text};
use progress::Progress;
use std::cell::RefCell;
use std::collections::HashMap;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

pub struct Prober<'a> {
    janitor: &'a Janitor,
    pub loader: &'a str,
    executable: String,
    /// For each step.
    pub limit: Duration,
    done: RefCell<HashMap<Setup, Rc<Observation>>>,
}

impl<'a> Prober<'a> {
    pub fn new(janitor: &'a Janitor, loader: &'a str, limit: Duration) -> Result<Self, String> {
        Ok(Self { janitor, loader, executable: loaders::own_executable()?, limit, done: RefCell::default() })
    }

    /// Each setup is run once, however often it is asked about.
    pub fn observe(&self, setup: &Setup) -> Rc<Observation> {
        if let Some(known) = self.done.borrow().get(setup) {
            return known.clone();
        }
        let observation = Rc::new(self.run(setup));
        self.done.borrow_mut().insert(setup.clone(), observation.clone());
        observation
    }

    fn run(&self, setup: &Setup) -> Observation {
        let stem = format!("{}/probe{}", self.janitor.scratch, self.done.borrow().len());
        let (trace_file, log_file) = (format!("{stem}-trace"), format!("{stem}-linker"));
        let mut command = Command::new(text::path(&self.executable));
        command.arg("probe").args(setup.compute.then_some("--kernel")).arg("--");
        command.arg(text::path(setup.loader.as_deref().unwrap_or(self.loader)));
        command.args(setup.host_libraries.iter().map(|library| text::path(library)));
        setup.traced_to(&trace_file).logged_to(&log_file).apply(&mut command);

        let mut progress = Progress::new(&trace_file);
        let outcome = process::supervise(self.janitor, command, self.limit, &mut || progress.time_in_step());
        let (ending, output) = outcome
            .unwrap_or_else(|error| (Ending::Exited(126), vec![format!("cannot start a child: {error}")]));
        let log_file =
            files::entries(&self.janitor.scratch).into_iter().find(|path| path.starts_with(&log_file));
        let log = log_file.and_then(|path| {
            let pid = path.rsplit('.').next()?.parse().ok()?;
            Log::parse(&files::read_text(&path)?).remove(&pid)
        });
        let mut observation =
            Observation::new(Trace::read(&trace_file), log.unwrap_or_default(), Some(ending));
        (observation.output, observation.timings) = (output, progress.finish());
        observation
    }
}
