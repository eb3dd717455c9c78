//! The report. Its fields are the JSON schema: add, never rename.

mod human;

use crate::cli::Options;
use crate::finding::{Finding, Severity};
use crate::probe::{self, Observation};
use crate::text;
use crate::trace::Event;
use serde::Serialize;
use std::fs::File;
use std::io::{self, Write};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    pub loader: Loader,
    pub platforms: Vec<Platform>,
    pub findings: Vec<Finding>,
    /// Only from `layers`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layers: Option<Vec<Layer>>,
    /// Only from `run`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processes: Option<Vec<Process>>,
}

#[derive(Clone, Serialize)]
pub struct Loader {
    pub name: String,
    pub version: Option<String>,
    pub path: String,
}

#[derive(Clone, Serialize)]
pub struct Platform {
    index: Option<usize>,
    name: String,
    version: String,
    default: bool,
    source: String,
    manifest: Option<String>,
    library: String,
    devices: Vec<Device>,
}

#[derive(Clone, Serialize)]
struct Device {
    index: Option<usize>,
    name: String,
    kind: String,
    usable: Option<bool>,
    computed: Option<bool>,
}

#[derive(Serialize)]
pub struct Layer {
    name: String,
    source: String,
    manifest: Option<String>,
    library: String,
    init: Option<String>,
    hooks: Option<usize>,
}

/// Processes that saw the same are reported once.
#[derive(Serialize)]
pub struct Process {
    pub pids: Vec<u32>,
    pub program: String,
    pub loader: Loader,
    /// None on another loader, which keeps no trace.
    pub platforms: Option<Vec<Platform>>,
    pub drivers_opened: Vec<String>,
}

impl Report {
    pub fn new(loader: &str, seen: Option<&Observation>, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| finding.severity);
        let platforms = seen.map(Platform::all).unwrap_or_default();
        Self {
            schema: SCHEMA,
            loader: Loader::ours(loader, seen),
            platforms,
            findings,
            layers: None,
            processes: None,
        }
    }

    pub fn has_error(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}

impl Loader {
    pub fn ours(path: &str, seen: Option<&Observation>) -> Self {
        let version =
            seen.and_then(|seen| seen.trace.all("loader").last()).map(|loader| loader.version.clone());
        Self { name: "opencl-loader".into(), version, path: path.to_owned() }
    }
}

impl Platform {
    pub fn all(seen: &Observation) -> Vec<Self> {
        seen.platforms.iter().map(Self::new).collect()
    }

    fn new(platform: &probe::Platform) -> Self {
        let device = |device: &probe::Device| Device {
            index: device.about.index,
            name: device.about.name.clone(),
            kind: device.about.kind.clone(),
            usable: device.context.as_ref().map(Result::is_ok),
            computed: device.compute.as_ref().map(Result::is_ok),
        };
        let Event { index, name, version, default, source, manifest, library, .. } = platform.about.clone();

        let devices = platform.devices.iter().map(device).collect();
        Self { index, name, version, default, source, manifest, library, devices }
    }
}

impl Layer {
    /// The last one loaded is called first.
    pub fn all(seen: &Observation) -> Vec<Self> {
        let loaded =
            seen.trace.events().iter().rev().filter(|event| event.event == "layer" && event.reason.is_none());
        let layer = |Event { name, source, manifest, library, init, hooks, .. }| Self {
            name,
            source,
            manifest,
            library,
            init,
            hooks,
        };
        loaded.cloned().map(layer).collect()
    }
}

/// Where the report goes. It is opened first, so that a bad path costs no run.
pub struct Destination {
    stream: Box<dyn Write>,
    json: bool,
}

impl Destination {
    pub fn open(options: &Options, use_standard_error: bool) -> Result<Self, String> {
        let stream: Box<dyn Write> = match &options.output {
            Some(path) => {
                let file = File::create(path)
                    .map_err(|error| format!("cannot write {}: {error}", text::of(path)))?;
                Box::new(anstream::AutoStream::never(file))
            }
            None if use_standard_error => Box::new(anstream::stderr()),
            None => Box::new(anstream::stdout()),
        };
        Ok(Self { stream, json: options.json })
    }

    pub fn report(self, report: &Report) -> Result<(), String> {
        self.write(report, || human::render(report))
    }

    pub fn write(
        mut self,
        value: &impl Serialize,
        for_people: impl FnOnce() -> String,
    ) -> Result<(), String> {
        let text = if self.json { json(value) } else { for_people() };
        match self.stream.write_all(text.as_bytes()).and_then(|()| self.stream.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot write the report: {error}"))
            }
            _ => Ok(()),
        }
    }
}

/// JSON allows some characters that a terminal acts on.
fn json(value: &impl Serialize) -> String {
    let escape = |c: char| {
        if c != '\n' && text::is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }
    };
    serde_json::to_string_pretty(value).unwrap_or_default().chars().chain(['\n']).map(escape).collect()
}
