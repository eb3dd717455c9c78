//! Loads drivers one after another. A bad one costs only itself.

mod binding;
mod entry_points;
mod isolate;
mod managed;
mod platform;
mod probe;
mod registry;
mod select;
mod table;

pub use managed::is_in_every_loaders_data;
pub use platform::{Device, Functions, Platform};
pub use table::function_for;

use crate::config::{Config, Variable};
use crate::os::library::Library;
use crate::search::{Candidate, Loaded};
use crate::trace::{self, Decision, Reason, Rejection};
use entry_points::EntryPoints;
use std::path::Path;
use std::time::Duration;

/// The usable platforms, in search order.
#[derive(Default)]
pub struct Drivers {
    pub platforms: Vec<Platform>,
    pub loaded: usize,
    pub skipped: usize,
}

pub fn load_all(config: &Config, mut candidates: Vec<Candidate>) -> Drivers {
    let selected = select::matching(config, Variable::DriversSelect, &candidates);
    let disabled = select::matching(config, Variable::DriversDisable, &candidates);
    let isolated = select::matching(config, Variable::Isolate, &candidates);
    let mut drivers = Drivers::default();
    for index in 0..candidates.len() {
        let (earlier, rest) = candidates.split_at_mut(index);
        let candidate = &mut rest[0];
        let verdict = if let Some(pattern) = disabled.pattern_for(index) {
            Err(Reason::Disabled.because(pattern))
        } else if selected.is_set() && selected.pattern_for(index).is_none() {
            Err(Reason::NotSelected.into())
        } else {
            let isolate = isolated.pattern_for(index).is_some();
            let mut attempt = Attempt { config, candidate, earlier, accepted: &drivers.platforms, isolate };
            trace::guarded(|| attempt.run()).unwrap_or_else(|| Err(Reason::InternalError.into()))
        };
        match verdict {
            Ok(platforms) => {
                candidate.report(Ok(Loaded { platforms: Some(platforms.len()), ..Loaded::default() }));
                drivers.platforms.extend(platforms);
                drivers.loaded += 1;
            }
            Err(why) => {
                candidate.report(Err(&why));
                drivers.skipped += 1;
            }
        }
    }
    drivers
}

struct Attempt<'a> {
    config: &'a Config,
    candidate: &'a mut Candidate,
    earlier: &'a [Candidate],
    accepted: &'a [Platform],
    isolate: bool,
}

impl Attempt<'_> {
    fn run(&mut self) -> Result<Vec<Platform>, Rejection> {
        let path = self.candidate.loadable()?;
        self.candidate.require_new(self.earlier)?;
        self.candidate.announce(self.config.probe.is_some());
        self.config.fault_point(crate::os::bytes_of(path.file_name().unwrap_or_default()));
        if let Some(limit) = self.config.probe {
            self.probe(&path, limit)?;
        }
        self.load(&path)
    }

    /// Does in a child what the host is about to do: load the driver, then ask every driver for its devices.
    #[cold]
    fn probe(&mut self, path: &Path, limit: Duration) -> Result<(), Rejection> {
        let (config, accepted) = (self.config, self.accepted);
        let wake = |platforms: &[Platform]| platforms.iter().for_each(|platform| drop(platform.devices()));
        let mut beside = |others: &[Platform]| {
            probe::survives(config, limit, &mut || {
                let own = self.load(path).unwrap_or_default();
                wake(others);
                wake(&own);
            })
        };
        match beside(accepted) {
            // An earlier driver that cannot work in a forked child at all says nothing about this one.
            Err(_)
                if !accepted.is_empty()
                    && probe::survives(config, limit, &mut || wake(accepted)).is_err() =>
            {
                beside(&[])
            }
            verdict => verdict,
        }
    }

    /// The library, and whether it is isolated.
    fn open(&mut self, path: &Path) -> Result<(Library, bool), Rejection> {
        let isolated = self.isolate.then(|| isolate::open(path, Variable::Isolate.name())).flatten();
        let is_isolated = isolated.is_some();
        let library = isolated
            .unwrap_or_else(|| Library::open(path))
            .map_err(|error| Reason::LoadFailed.because(error))?;
        self.candidate.resolved_to(library);
        self.candidate.require_new(self.earlier)?;

        // Merging the search places brings together copies of one driver that no other loader would.
        let is_namesake = !self.isolate && !self.earlier.is_empty() && isolate::has_namesake(library);
        if is_namesake
            && EntryPoints::find(library, false).is_ok()
            && let Some(Ok(apart)) = isolate::open(&self.candidate.loadable()?, "same_soname")
        {
            return Ok((apart, true));
        }
        Ok((library, is_isolated))
    }

    fn load(&mut self, path: &Path) -> Result<Vec<Platform>, Rejection> {
        let (library, is_isolated) = self.open(path)?;
        let entry_points = EntryPoints::find(library, is_isolated)?;
        let mut platforms: Vec<Platform> = Vec::new();
        for (position, handle) in entry_points.platforms()?.into_iter().enumerate() {
            // Two wrappers can lead to one driver.
            let is_repeat = self.accepted.iter().chain(&platforms).any(|known| known.handle == handle);
            let platform = match is_repeat {
                true => Err(Reason::Duplicate.into()),
                false => Platform::examine(self.config, self.candidate, &entry_points, handle),
            };
            match platform {
                Ok(platform) => platforms.push(platform),
                Err(why) => trace::report(Decision::PlatformSkipped {
                    library: self.candidate.library_name().unwrap_or_default(),
                    position,
                    why: Some(&why),
                }),
            }
        }
        if platforms.is_empty() { Err(Reason::NoUsablePlatform.into()) } else { Ok(platforms) }
    }
}
