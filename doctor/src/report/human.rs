//! The report as text. It shows what is in order briefly, and what is not in full.

use super::contents::{DOUBTS, Device, Layer, Loader, Platform, Process, Report, Setting};
use super::page::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED, Style, YELLOW};
use crate::calls::Calls;
use crate::codes::name_of;
use crate::finding::{Finding, Fix, Severity, Trial};
use crate::text;
use schema::events::Source;

#[derive(Clone, Copy)]
pub struct Layout {
    pub width: usize,
    pub is_verbose: bool,
}

pub fn render(report: &Report, Layout { width, is_verbose }: Layout) -> String {
    let mut page = Page { text: String::new(), width };
    // A blank line sets the report apart from the program's own output.
    if report.processes.is_some() {
        page.whole_line(&[]);
    }
    report.processes.iter().flatten().for_each(|process| page.usage(process));
    if let Some(calls) = &report.calls {
        page.gap();
        page.calls(calls);
    }
    match (&report.processes, &report.layers) {
        (Some(processes), _) => processes.iter().for_each(|process| page.process(process, is_verbose)),
        (None, layers) => {
            if is_verbose {
                page.line(&[(DIM, &describe(&report.loader))]);
                page.settings(&report.settings);
                page.gap();
            }
            match layers {
                Some(layers) => page.layers(layers),
                None => page.platforms(&report.platforms, is_verbose),
            }
        }
    }
    let is_shown =
        |one: &&Finding| is_verbose || one.severity != Severity::Note || DOUBTS.contains(&one.code);
    for finding in report.findings.iter().filter(is_shown) {
        page.gap();
        page.finding(finding, report, is_verbose);
    }
    if !report.machine.is_empty() {
        page.gap();
        page.line(&[(BOLD, "This machine")]);
        report.machine.iter().for_each(|line| page.line(&[(PLAIN, "  - "), (PLAIN, line)]));
    }
    if report.layers.is_none() {
        page.gap();
        page.totals(report);
    }
    page.text
}

fn describe(loader: &Loader) -> String {
    let version = loader.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    let place =
        if loader.path.is_empty() { ", which is linked in".into() } else { format!(" at {}", loader.path) };
    format!("{}{version}{place}", loader.name)
}

fn who(process: &Process) -> String {
    match process.pids[..] {
        [pid] => format!("process {pid}"),
        _ => format!("{} processes", process.pids.len()),
    }
}

fn number(index: Option<usize>) -> String {
    index.map_or("(hidden)".into(), |index| index.to_string())
}

fn state_of(device: &Device) -> (Style, &'static str) {
    match (device.usable, device.computed) {
        (_, Some(true)) => (GREEN, " ran a kernel"),
        (_, Some(false)) => (RED, " cannot run a kernel"),
        (Some(true), None) => (GREEN, " usable"),
        (Some(false), None) => (RED, " cannot make a context"),
        (None, None) => (PLAIN, ""),
    }
}

/// The best fix and one other, which is one that is known to work if the best is not.
fn best_two(fixes: &[Fix]) -> Vec<&Fix> {
    let Some((best, others)) = fixes.split_first() else { return Vec::new() };
    let others = others.iter().filter(|fix| !fix.failed());
    let tried = others.clone().find(|fix| fix.worked() && fix.lost.is_empty() && !best.worked());
    [best].into_iter().chain(tried.or(others.into_iter().next())).collect()
}

impl Page {
    fn usage(&mut self, process: &Process) {
        let answer = format!("cldoctor: {} ({}) {}.", process.program, who(process), process.answer());
        self.line(&[(BOLD, &answer)]);
        process.disappointments().iter().for_each(|sentence| self.line(&[(PLAIN, "  "), (PLAIN, sentence)]));
    }

    fn process(&mut self, process: &Process, is_verbose: bool) {
        self.gap();
        let loader = format!(" ({}) used {}", who(process), describe(&process.loader));
        self.line(&[(BOLD, &format!("cldoctor: {}", process.program)), (PLAIN, &loader)]);
        if is_verbose {
            self.settings(&process.settings);
        }
        self.gap();
        match &process.platforms {
            Some(platforms) => self.platforms(platforms, is_verbose),
            None if process.drivers_opened.is_empty() => self.line(&[(PLAIN, "It opened no driver.")]),
            None => {
                self.line(&[(PLAIN, "It opened these drivers, or tried to:")]);
                process.drivers_opened.iter().for_each(|path| self.line(&[(PLAIN, "  "), (PLAIN, path)]));
            }
        }
    }

    fn settings(&mut self, settings: &[Setting]) {
        for Setting { name, value, file, line } in settings {
            self.whole_line(&[(DIM, &format!("{name}={value} ({file}, line {line})"))]);
        }
    }

    fn platforms(&mut self, platforms: &[Platform], is_verbose: bool) {
        let is_shown = |one: &&Platform| is_verbose || one.devices_unknown || !one.devices.is_empty();
        if platforms.is_empty() {
            self.line(&[(PLAIN, "No platforms.")]);
        } else if !platforms.iter().any(|platform| is_shown(&platform)) {
            self.line(&[(PLAIN, "No platform has a device.")]);
        }
        for platform in platforms.iter().filter(is_shown) {
            let place = if platform.devices_unknown && platform.index.is_none() {
                "?".into()
            } else {
                number(platform.index)
            };
            let version: Vec<&str> = platform.version.split_whitespace().take(2).collect();
            let version =
                if version.is_empty() { String::new() } else { format!(" ({})", version.join(" ")) };
            let remark = match platform.devices[..] {
                _ if platform.devices_unknown => ", never asked for its devices",
                [] => ", no devices",
                _ => "",
            };
            self.line(&[
                (BOLD, &format!("Platform {place}: {}", platform.name)),
                (PLAIN, &version),
                (PLAIN, remark),
            ]);
            if is_verbose {
                self.origin(platform.manifest.as_ref().unwrap_or(&platform.source), &platform.library);
            }
            let is_alike = |one: &Device, next: &Device| {
                let is_next = one.index.is_some() && one.index.map(|index| index + 1) == next.index;
                !is_verbose && is_next && (&one.name, state_of(one)) == (&next.name, state_of(next))
            };
            platform.devices.chunk_by(is_alike).for_each(|devices| self.devices(devices, is_verbose));
        }
    }

    fn origin(&mut self, origin: &str, library: &str) {
        let origin = if origin == Source::Unregistered.code() { "no manifest" } else { origin };
        self.line(&[(DIM, &format!("  from {origin} -> {library}"))]);
    }

    /// They are alike, and there is at least one.
    fn devices(&mut self, devices: &[Device], is_verbose: bool) {
        let (first, last) = (&devices[0], &devices[devices.len() - 1]);
        let label = match devices.len() {
            1 => format!("Device {}", number(first.index)),
            _ => format!("Devices {}-{}", number(first.index), number(last.index)),
        };
        let address = first.pci_address.as_ref().filter(|_| is_verbose).map(|at| format!(" at pci:{at}"));
        let about = format!("  {label}: {} [{}]{}", first.name, first.kind, address.unwrap_or_default());
        let state = state_of(first);
        if state.1.is_empty() || about.chars().count() + state.1.len() <= self.width {
            self.line(&[(PLAIN, &about), state]);
        } else {
            // Scripts look for these words, so they are never split.
            self.line(&[(PLAIN, &about)]);
            self.whole_line(&[(PLAIN, "   "), state]);
        }
    }

    fn layers(&mut self, layers: &[Layer]) {
        if layers.is_empty() {
            self.line(&[(PLAIN, "No layers.")]);
        }
        for (index, layer) in layers.iter().enumerate() {
            let name = if layer.name.is_empty() { text::file_name(&layer.library) } else { &layer.name };
            let hooks = text::count(layer.hooks.unwrap_or(0), "function");
            let details =
                format!(" (hooks {hooks}, started by {})", layer.init.as_deref().unwrap_or_default());
            self.line(&[(BOLD, &format!("Layer {index}: {name}")), (PLAIN, &details)]);
            self.origin(layer.manifest.as_ref().unwrap_or(&layer.source), &layer.library);
        }
    }

    fn finding(&mut self, finding: &Finding, report: &Report, is_verbose: bool) {
        let colour = match finding.severity {
            Severity::Error => RED,
            Severity::Warning => YELLOW,
            Severity::Note => CYAN,
        };
        let label = format!("{}[{}]", name_of(finding.severity), name_of(finding.code));
        let is_note = finding.severity == Severity::Note;
        let summary = finding.hint.as_ref().and_then(|hint| finding.summary.strip_suffix(hint));
        let summary = summary.unwrap_or(&finding.summary).trim_end();
        self.line(&[(colour, &label), (PLAIN, ": "), (if is_note { PLAIN } else { BOLD }, summary)]);
        finding.hint.iter().for_each(|command| self.command(command));
        // A note's summary says enough, except to someone who cannot look at the machine.
        if !is_note || !report.machine.is_empty() {
            finding.evidence.iter().for_each(|line| self.line(&[(PLAIN, "  - "), (PLAIN, line)]));
        }
        let fixes = if is_verbose { finding.fix.iter().collect() } else { best_two(&finding.fix) };
        for (index, fix) in fixes.into_iter().enumerate() {
            self.fix(if index == 0 { "  Fix: " } else { "  Or: " }, fix, report.examined_bits.is_some());
        }
    }

    fn command(&mut self, command: &str) {
        self.whole_line(&[(PLAIN, "      "), (CYAN, command)]);
    }

    fn fix(&mut self, lead: &str, fix: &Fix, is_for_windows: bool) {
        let remark = match fix.trial {
            Trial::Worked if fix.gained.is_empty() => (GREEN, " Tried: it works.".to_owned()),
            Trial::Worked => (GREEN, format!(" Tried: it gives {}.", text::list(&fix.gained))),
            Trial::Failed => (YELLOW, " Tried: it is not enough.".to_owned()),
            Trial::Untried => (PLAIN, String::new()),
        };
        let rights = match fix.needs_root {
            true if is_for_windows => " Needs PowerShell as Administrator.",
            true if fix.trial == Trial::Untried => " Needs root.",
            _ => "",
        };
        let loss =
            if fix.lost.is_empty() { String::new() } else { format!(" It loses {}.", text::list(&fix.lost)) };
        self.line(&[
            (BOLD, lead),
            (PLAIN, &fix.description),
            (PLAIN, "."),
            (remark.0, &remark.1),
            (DIM, rights),
            (YELLOW, &loss),
        ]);
        self.command(&fix.command);
    }

    fn calls(&mut self, calls: &Calls) {
        let failed = calls.failed.iter().map(|group| group.count).sum::<u64>() + calls.other_failures;
        let heading = match calls.count {
            0 => "No OpenCL call was traced. Only this loader traces them.".to_owned(),
            count => format!("{failed} of {} failed.", text::count(count as usize, "OpenCL call")),
        };
        self.line(&[(BOLD, &heading)]);
        if calls.incomplete {
            let loss =
                "The trace is incomplete: some of it was lost. There may have been more calls and failures.";
            self.line(&[(YELLOW, loss)]);
        }
        for group in &calls.failed {
            let error = group.error_name.clone().or(group.error.map(|error| format!("error {error}")));
            let kernel =
                group.kernel.as_ref().map(|kernel| format!(" for the kernel {kernel}")).unwrap_or_default();
            let times =
                if group.count == 1 { String::new() } else { format!(", {} times. The first", group.count) };
            let what = format!("{} gave {}", group.function, error.as_deref().unwrap_or("NULL"));
            if group.routine {
                let times = text::count(group.count as usize, "time");
                self.line(&[(
                    DIM,
                    &format!("  {what} {times}, which is routine: another platform has a device."),
                )]);
                continue;
            }
            self.line(&[(PLAIN, "  "), (RED, &what), (PLAIN, &format!("{kernel}{times}:"))]);
            self.whole_line(&[(PLAIN, "    "), (PLAIN, &group.first)]);
            for build in &group.build_logs {
                self.line(&[(PLAIN, &format!("    The build log of {}:", build.device))]);
                build
                    .log
                    .trim_end()
                    .lines()
                    .for_each(|line| self.whole_line(&[(PLAIN, "    | "), (PLAIN, line)]));
            }
        }
        if calls.other_failures > 0 {
            let others = text::count(calls.other_failures as usize, "failure");
            self.line(&[(PLAIN, &format!("  Not shown: {others} of further kinds."))]);
        }
        for call in &calls.unfinished {
            let what = match (call.later_calls, &call.ending) {
                (0, Some(ending)) => {
                    format!("Process {} {ending} before {} returned", call.pid, call.function)
                }
                (0, None) => {
                    format!("The trace of process {} ends before {} returned", call.pid, call.function)
                }
                (later, _) => format!(
                    "In process {}, {} never returned, but {} followed, so an exception may have left it",
                    call.pid,
                    call.function,
                    text::count(later as usize, "call")
                ),
            };
            self.line(&[(RED, &what), (PLAIN, &format!(", on thread {}:", call.thread))]);
            self.whole_line(&[(PLAIN, "    "), (PLAIN, &call.call)]);
        }
    }

    fn totals(&mut self, report: &Report) {
        let count = |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
        let problems = match [count(Severity::Error), count(Severity::Warning)] {
            [0, 0] if report.is_all_clear => "no problems found".to_owned(),
            [0, 0] => "no errors or warnings".to_owned(),
            [errors, warnings] => {
                format!("{}, {}", text::count(errors, "error"), text::count(warnings, "warning"))
            }
        };
        let devices = report.platforms.iter().flat_map(|platform| &platform.devices);
        let usable = text::count(
            devices.filter(|device| device.usable == Some(true) && device.computed != Some(false)).count(),
            "usable device",
        );
        let lead = if report.processes.is_some() { "cldoctor:".to_owned() } else { format!("{usable},") };
        self.line(&[(BOLD, &format!("{lead} {problems}."))]);
        if let Some(bits) = report.examined_bits {
            let other = if bits == 32 { 64 } else { 32 };
            let doubt = format!(
                "{other}-bit programs have other drivers, and were not examined. The {other}-bit cldoctor.exe does that."
            );
            self.line(&[(DIM, &doubt)]);
        }
    }
}
