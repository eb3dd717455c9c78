//! The loader that programs really get.

use crate::advice::{self, switch_loader, windows};
use crate::facts::{Facts, LoaderCost, ending_of, last_output};
use crate::finding::{Code, Finding, Fix, Severity};
use crate::host::answers::PythonEnvironment;
use crate::host::linker_log::Failure as Lack;
use crate::host::loader::{Loader, SYSTEM_VENDORS};
use crate::loaders::{DLL_NAME, LINK_NAME, SONAME};
use crate::shell::quote;
use crate::text;
use crate::trace::{Decision, Entry};
use crate::variables::VENDORS;
use abi::slots;
use schema::Reason;
use schema::settings::Variable;

/// Few loaders have what came after it, and so few programs import that.
const USUAL_VERSION: (u8, u8) = (3, 0);
const MAX_FUNCTIONS_SHOWN: usize = 6;

pub fn loaders(facts: &Facts) -> Vec<Finding> {
    if facts.program.is_some_and(|program| program.has_loader_linked_in()) {
        return Vec::new();
    }
    if let Some((name, by)) = facts.program.and_then(|program| program.missed_loader()) {
        let code = if facts.usual_loader().is_some() { Code::LoaderLinkMissing } else { Code::LoaderMissing };
        let summary = format!("{} asks for {name}, and there is none", text::file_name(&by));
        let finding = Finding::error(code, summary).saw(format!("The linker found no {name} for {by}"));
        return vec![finding.saw_all(facts.loader_copies()).fix(switch_loader(facts))];
    }
    let mut findings = Vec::new();
    match facts.programs_loader() {
        Some(loader) if loader.is_ours() => {}
        Some(loader) => {
            let check_exports = if facts.is_windows() { lacking_functions } else { unversioned };
            findings.extend(check_exports(facts, &loader));
            findings.push(judge(facts, &loader));
        }
        None => findings.extend(facts.program.is_none().then(|| missing(facts))),
    }
    // A conda environment's programs find its loader through their RPATH.
    let prefix = facts.setup.value(Variable::CondaPrefix.name());
    let prefix = prefix.filter(|_| facts.program.is_none_or(|program| program.is_traced()));
    let in_conda = prefix.and_then(|prefix| facts.host.loader(&format!("{prefix}/lib/{SONAME}")));
    for loader in in_conda.into_iter().chain(facts.loader_behind_link()) {
        if !loader.is_ours() && !facts.is_usual_loader(&loader) {
            findings.extend(Some(judge(facts, &loader)).filter(|finding| finding.severity != Severity::Note));
        }
    }
    findings
}

fn missing(facts: &Facts) -> Finding {
    if !facts.is_windows() {
        return Finding::warning(Code::LoaderMissing, format!("Programs will find no {SONAME}"))
            .saw("It is not on LD_LIBRARY_PATH, in ld.so.cache or in a system directory")
            .fix(switch_loader(facts));
    }
    let summary =
        format!("A {}-bit program does not start unless it has an {DLL_NAME} beside it", facts.system.bits);
    let unusable = facts.host.copies(DLL_NAME).into_iter();
    // An enabled environment's programs have a loader of their own.
    let is_enabled = facts.host.active_environment().is_some_and(|environment| environment.is_enabled);
    Finding::new(Code::LoaderMissing, if is_enabled { Severity::Warning } else { Severity::Error }, summary)
        .saw(format!("There is none for it in {} or on the PATH", facts.system.directories.join(", in ")))
        .saw_all(
            unusable.map(|path| format!("{path} is no loader, or is for another processor or word size")),
        )
        .fixes([switch_loader(facts), windows::add_to_path(text::directory(&facts.installation.loader))])
        .fixes(facts.gpus.first().map(|gpu| windows::graphics_driver(gpu.vendor)))
}

pub fn link_name(facts: &Facts) -> Option<Finding> {
    let applies = !facts.is_windows() && facts.program.is_none() && facts.usual_loader().is_some();
    let summary =
        format!("There is no {LINK_NAME}, which -lOpenCL and some programs (hashcat, OpenCV) look for");
    (applies && facts.host.copies(LINK_NAME).is_empty())
        .then(|| Finding::note(Code::LoaderLinkMissing, summary).saw_all(facts.loader_copies()))
}

fn unversioned(facts: &Facts, loader: &Loader) -> Option<Finding> {
    let attempts = facts.program.into_iter().flat_map(|program| &program.observed.log.attempts);
    let needed = attempts.filter_map(|attempt| attempt.failure()).find_map(|lack| match lack {
        Lack::Version { provider, version, needed_by } if provider == loader.path => {
            Some((version, needed_by))
        }
        _ => None,
    });
    let path = &loader.path;
    let finding = match (needed, loader.library.newest_like("OPENCL_1.0")) {
        (Some((version, by)), newest) => {
            Finding::error(Code::LoaderUnversioned, format!("{path} lacks {version}, which {by} needs"))
                .saw_all(newest.map(|newest| format!("It goes up to {newest}")))
        }
        (None, None) if loader.searches_for_drivers() && text::library_stem(path) == "libOpenCL" => {
            Finding::warning(Code::LoaderUnversioned, format!("{path} has no symbol versions"))
                .saw("Programs built against another loader print \"no version information available\"")
        }
        _ => return None,
    };
    Some(finding.saw_all(facts.loader_copies()).fix(switch_loader(facts)))
}

fn lacking_functions(facts: &Facts, loader: &Loader) -> Option<Finding> {
    let ours = facts.host.library(&facts.installation.loader)?;
    let names =
        (0..slots::count_in_version(USUAL_VERSION)).filter_map(|slot| slots::name(slot).to_str().ok());
    // Programs ask for an extension's functions while they run.
    let core = names.filter(|name| ours.exports(name) && !name.ends_with("KHR") && !name.ends_with("EXT"));
    let mut missing: Vec<String> =
        core.filter(|name| !loader.library.exports(name)).map(Into::into).collect();
    missing.first()?;
    let functions = text::count(missing.len(), "function");
    if missing.len() > MAX_FUNCTIONS_SHOWN {
        let rest = missing.split_off(MAX_FUNCTIONS_SHOWN);
        missing.push(format!("{} more", rest.len()));
    }
    let summary = format!("Programs get {}, which lacks {functions} of OpenCL 3.0", loader.path);
    let finding = Finding::warning(Code::LoaderLacksFunctions, summary)
        .saw(format!("It does not export {}", text::list(missing)))
        .saw("A program that imports one fails at its start: \"The specified procedure could not be found\"");
    let update = facts.is_windows_own(&loader.path).then(|| windows::graphics_driver(None));
    Some(finding.fix(switch_loader(facts)).fixes(update))
}

/// For a loader that is not ours.
fn judge(facts: &Facts, loader: &Loader) -> Finding {
    let cost = facts.cost_of(loader);
    let has_failed = facts.is_windows() && cost.probe.as_ref().is_some_and(|probe| !probe.is_complete());
    let severity = if cost.loses_much() && facts.program.is_some_and(|program| !program.is_traced()) {
        Severity::Error
    } else if cost.loses_much() || has_failed || !cost.ignored.is_empty() {
        Severity::Warning
    } else {
        Severity::Note
    };
    let ignoring = (!cost.ignored.is_empty()).then(|| format!("ignores {}", text::list(&cost.ignored)));
    let missing = (!cost.lost.is_empty()).then(|| format!("misses {}", text::list(cost.lost_names())));
    let harm =
        if has_failed { "fails in a probe".into() } else { text::list(ignoring.into_iter().chain(missing)) };

    let mut hidden = cost.lost_drivers();
    hidden.retain(|driver| driver.origin().starts_with(SYSTEM_VENDORS));
    let own_directory = loader.own_vendors_directory.as_ref().filter(|_| !hidden.is_empty());
    let requester = requester_of_link_to(facts, loader);
    let mut finding = match (own_directory, facts.program) {
        _ if facts.is_windows() => on_windows(facts, loader, &cost, severity, &harm),
        (Some(directory), _) => built_for_prefix(facts, loader, severity, directory, &hidden),
        _ if !loader.searches_for_drivers() && !cost.lost.is_empty() => {
            let problem = "loads no drivers and is likely a link-time stub";
            let who = who_gets(facts, loader, "get");
            Finding::error(Code::StubLibrary, format!("{who} {}, which {problem}", loader.path))
        }
        (None, Some(_)) if requester.is_none() && !facts.is_on_search_path(loader) => {
            bundled(facts, loader, severity, &harm)
        }
        _ => on_search_path(facts, loader, severity, &harm),
    };
    finding = finding.saw_all(requester.map(|requester| {
        format!(
            "{} asked for {LINK_NAME}, and this time cldoctor gave it opencl-loader",
            text::file_name(requester)
        )
    }));
    if let Some([theirs, ours]) = cost.first_gpus(facts) {
        finding.summary += &format!(". Its first GPU is {theirs}, and opencl-loader's is {ours}");
    }
    let ignored = cost.ignored.iter().map(|name| {
        let why = match facts.configured_setup.file_setting(name) {
            Some(_) => "only opencl-loader reads that file",
            None => "that name is nowhere in its file",
        };
        format!("{} is set, and {why}", facts.assignment(&facts.configured_setup, name))
    });
    let has_list =
        facts.setup.entries(VENDORS, ':').len() > 1 && !facts.is_windows() && !cost.lost.is_empty();
    if has_list {
        finding.summary += &format!(", likely because it takes one directory in {VENDORS}, not a list");
        finding = finding.saw(format!("{} is set", facts.assignment(&facts.setup, VENDORS)));
    }
    let mut finding = finding
        .saw_all(cost.lost_drivers().iter().map(|driver| format!("It misses this: {}", driver.naming())))
        .saw_all(ignored)
        .saw_all(if facts.is_on_search_path(loader) { facts.loader_copies() } else { Vec::new() })
        .fix(way_off(facts, loader, &cost));
    if facts.is_windows() && !finding.fix.is_empty() {
        // The copy is the general cure, so it goes before those for one driver.
        finding.fix.rotate_right(1);
    }
    finding
}

/// Who asked for `libOpenCL.so`, if that name leads to `loader` and `libOpenCL.so.1` does not.
fn requester_of_link_to<'a>(facts: &Facts<'a>, loader: &Loader) -> Option<&'a str> {
    facts
        .loader_behind_link()
        .filter(|linked| linked.path == loader.path && !facts.is_usual_loader(loader))?;
    facts.program?.requester_of_link()
}

/// The subject and verb of a summary. Only the usual loader is the one of programs in general.
fn who_gets(facts: &Facts, loader: &Loader, verb: &str) -> String {
    match facts.program {
        Some(program) if !program.is_traced() && !facts.is_usual_loader(loader) => {
            format!("{} {verb}s", program.name)
        }
        _ if requester_of_link_to(facts, loader).is_some() => {
            format!("Programs that open {LINK_NAME} {verb}")
        }
        _ => format!("Programs {verb}"),
    }
}

fn way_off(facts: &Facts, loader: &Loader, cost: &LoaderCost) -> Fix {
    if facts.program.is_some_and(|program| program.escaped) {
        let description =
            "The program opens that file by its path, so preloading misses it. Replace the file";
        let (ours, theirs) = (quote(&facts.installation.loader), quote(&loader.path));
        return advice::changing(facts, text::directory(&loader.path), description, |sudo| {
            format!("{sudo}cp --backup=numbered --remove-destination {ours} {theirs}")
        });
    }
    let mut switch = switch_loader(facts);
    // Enabling an environment does nothing about a loader outside it.
    if facts.program.is_none()
        && !facts.python_environment().is_some_and(|one| is_inside(facts, loader, &one.prefix))
    {
        switch.persistent_settings = None;
    }
    let is_tried = !cost.lost.is_empty() && !facts.is_windows();
    if is_tried { Fix { gained: cost.lost_names(), ..switch.tried(true) } } else { switch }
}

fn is_inside(facts: &Facts, loader: &Loader, prefix: &str) -> bool {
    facts.host.resolved(&loader.path).starts_with(&format!("{prefix}/"))
}

fn on_windows(facts: &Facts, loader: &Loader, cost: &LoaderCost, severity: Severity, harm: &str) -> Finding {
    let which = if harm.is_empty() { String::new() } else { format!(", which {harm}") };
    let who = match &facts.installation.target {
        Some(target) => format!("{} gets", target.name),
        None => format!("Programs with no {DLL_NAME} beside them get"),
    };
    let finding = Finding::new(
        Code::OtherLoader,
        severity,
        format!("{who} {} at {}{which}", loader.kind, loader.path),
    )
    .saw(
        "It is the first on the search path: a program's folder, the system's directories, and then the PATH",
    );
    if let Some(probe) = cost.probe.as_ref().filter(|probe| !probe.is_complete()) {
        let off = || facts.observed.trace.drivers().filter(|driver| driver.because(Reason::Disabled));
        return finding
            .saw_all(ending_of(probe).into_iter().chain(last_output(probe)))
            .saw_all(off().map(|driver| driver.naming() + ", which is turned off only for opencl-loader"))
            .fixes(off().map(|driver| advice::unregister(facts, driver)));
    }
    if !cost.lost_drivers().iter().any(|driver| driver.is_of_adapter()) {
        return finding;
    }
    finding
        .saw("Likely it is old: those read no REG_MULTI_SZ value, or only the adapters that the graphics kernel lists")
        .fixes(facts.is_windows_own(&loader.path).then(|| windows::graphics_driver(None)))
}

/// It was built to read `directory` in place of the system's.
fn built_for_prefix(
    facts: &Facts,
    loader: &Loader,
    severity: Severity,
    directory: &str,
    hidden: &[&Entry],
) -> Finding {
    let prefix = directory.strip_suffix(SYSTEM_VENDORS).unwrap_or(directory);
    let theirs = facts.setup.on_loader(&loader.path);
    let link = advice::changing(facts, directory, "Link the files into its directory", |sudo| {
        // It may have a file of the same name already.
        let link = |driver: &&Entry| {
            let name = format!("{directory}/system-{}", driver.label());
            format!(" && {sudo}ln -s {} {}", quote(driver.origin()), quote(&name))
        };
        format!("{sudo}mkdir -p {}{}", quote(directory), hidden.iter().map(link).collect::<String>())
    });
    let pointed = theirs.with(VENDORS, SYSTEM_VENDORS);
    Finding::new(Code::VendorsHidden, severity, format!("The loader in {prefix} hides {SYSTEM_VENDORS}"))
        .saw(format!("{} ({}) was built to read {directory} in its place", loader.path, loader.kind))
        .fix(advice::try_fix_from(facts, &theirs, "Point it at the system's directory", &pointed))
        .fix(link)
}

fn bundled(facts: &Facts, loader: &Loader, severity: Severity, harm: &str) -> Finding {
    let is_overridden = facts.program.is_some_and(|program| program.is_traced());
    let consequence = match severity {
        Severity::Note if is_overridden => {
            format!("{}, which cldoctor overrode", text::file_name(&loader.path))
        }
        Severity::Note => "which misses nothing here".into(),
        _ => format!("which {harm}"),
    };
    let load = facts
        .program
        .and_then(|program| program.observed.log.loaded().find(|(path, _)| *path == loader.path));
    let overridden =
        "This time cldoctor put opencl-loader first, so the list above is not what the program usually sees";
    let name = facts.program.map_or("", |program| &program.name);
    Finding::new(Code::BundledLoader, severity, format!("{name} brings its own loader, {consequence}"))
        .saw(format!("It is {}, at {}", loader.kind, facts.host.resolved(&loader.path)))
        .saw_all(load.map(|(_, load)| format!("It is loaded for {}", load.by)))
        .saw_all(is_overridden.then(|| overridden.into()))
}

fn on_search_path(facts: &Facts, loader: &Loader, severity: Severity, harm: &str) -> Finding {
    let which = format!("{} at {}", loader.kind, loader.path);
    if severity != Severity::Note {
        let enabled = facts.python_environment().filter(|one| facts.program.is_none() && one.is_enabled);
        return match enabled.filter(|one| !is_inside(facts, loader, &one.prefix)) {
            Some(PythonEnvironment { prefix, .. }) => Finding::note(
                Code::OtherLoader,
                format!("Programs outside {prefix} use {which}, which {harm}"),
            ),
            None => {
                let who = who_gets(facts, loader, "use");
                Finding::new(Code::OtherLoader, severity, format!("{who} {which}, which {harm}"))
            }
        };
    }
    let copies = facts.host.copies(SONAME);
    let usual =
        if copies.len() > 1 { format!("{which}, ahead of {}", text::list(&copies[1..])) } else { which };
    let summary = match facts.program {
        Some(program) if program.is_traced() => {
            format!("The usual loader here is {usual}. To see the command on its own loader, add --as-is")
        }
        Some(program) if program.escaped => {
            format!("The program opens {usual} by its path, so it was not traced")
        }
        Some(_) => "That loader keeps no trace. To see each decision, leave out --as-is".into(),
        None => {
            let finding = Finding::note(Code::OtherLoader, format!("Programs use {usual}"));
            return finding.with_hint("To switch", advice::switch_command(facts));
        }
    };
    Finding::note(Code::OtherLoader, summary)
}
