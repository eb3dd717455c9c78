//! The loader that programs really get, when that is not this one, and what it costs them.

use super::Case;
use super::fixes::{DISABLE, SELECT, assignment, changing, naming};
use crate::finding::{Code, Finding, Fix, Severity};
use crate::linker::Failure;
use crate::loaders::{LINK_NAME, Loader, SONAME, SYSTEM_VENDORS};
use crate::shell::quote;
use crate::trace::Event;
use crate::{files, text};

pub fn check(case: &mut Case) {
    if let Some((name, by)) = case.program.and_then(|program| program.missed_loader()) {
        let code = if case.usual_loader.is_some() { Code::LoaderLinkMissing } else { Code::LoaderMissing };
        let finding = Finding::new(
            code,
            Severity::Error,
            format!("{} asks for {name}, and there is none", text::file_name(&by)),
        );
        return case.add(
            finding
                .saw(format!("The linker found no {name} for {by}"))
                .saw_all(copies(case))
                .fix(switch(case)),
        );
    }
    let own = case.program.and_then(|program| program.foreign_loader.clone());
    match own.or(case.usual_loader.clone()) {
        Some(loader) if loader.is_ours() => {}
        Some(loader) => {
            let findings = [versions(case, &loader), Some(judge(case, &loader))];
            case.findings.extend(findings.into_iter().flatten());
        }
        None if case.program.is_some() => {}
        None => {
            let finding = Finding::new(
                Code::LoaderMissing,
                Severity::Warning,
                format!("Programs will find no {SONAME}"),
            );
            case.add(
                finding
                    .saw("It is not on LD_LIBRARY_PATH, in ld.so.cache or in a system directory")
                    .fix(switch(case)),
            );
        }
    }
    if case.program.is_none() {
        in_conda(case);
        if case.usual_loader.is_some() && case.machine.search.copies(LINK_NAME).is_empty() {
            let summary = format!(
                "There is no {LINK_NAME}, which -lOpenCL and some programs (hashcat, OpenCV) look for"
            );
            case.add(Finding::new(Code::LoaderLinkMissing, Severity::Note, summary).saw_all(copies(case)));
        }
    }
}

/// A conda environment's programs find its loader through their RPATH.
fn in_conda(case: &mut Case) {
    let loader =
        case.setup.value("CONDA_PREFIX").and_then(|prefix| Loader::read(&format!("{prefix}/lib/{SONAME}")));
    let is_usual = |loader: &Loader| {
        case.usual_loader.as_ref().is_some_and(|usual| files::are_same(&usual.path, &loader.path))
    };
    if let Some(loader) = loader.filter(|loader| !loader.is_ours() && !is_usual(loader)) {
        case.findings.extend(Some(judge(case, &loader)).filter(|finding| finding.severity != Severity::Note));
    }
}

fn switch(case: &Case) -> Fix {
    Fix::new("Make programs use this loader", case.switch_command())
}

fn copies(case: &Case) -> Vec<String> {
    let search = &case.machine.search;
    let describe = |(position, path): (usize, &String)| {
        let kind = Loader::read(path).map_or("not a loader", |loader| loader.kind());
        format!("Copy {}: {path} ({kind}), through {}", position + 1, search.route_to(path))
    };
    search.copies(SONAME).iter().enumerate().map(describe).collect()
}

fn versions(case: &Case, loader: &Loader) -> Option<Finding> {
    let attempts = case.program.into_iter().flat_map(|program| &program.seen.log.attempts);
    let needed = attempts.filter_map(|attempt| attempt.failure()).find_map(|failure| match failure {
        Failure::Version { provider, version, needed_by } if provider == loader.path => {
            Some((version, needed_by))
        }
        _ => None,
    });
    let path = &loader.path;
    let finding = match (needed, loader.library.newest_like("OPENCL_1.0")) {
        (Some((version, by)), newest) => Finding::new(
            Code::LoaderUnversioned,
            Severity::Error,
            format!("{path} lacks {version}, which {by} needs"),
        )
        .saw_all(newest.map(|newest| format!("It goes up to {newest}"))),
        (None, None) if loader.searches_for_drivers() && text::library_stem(path) == "libOpenCL" => {
            Finding::new(Code::LoaderUnversioned, Severity::Warning, format!("{path} has no symbol versions"))
                .saw("Programs built against another loader print \"no version information available\"")
        }
        _ => return None,
    };
    Some(finding.saw_all(copies(case)).fix(switch(case)))
}

/// Whether another loader could miss a driver. Only then is it worth a probe.
fn may_miss_drivers(case: &Case, loader: &Loader) -> bool {
    let is_plain = |driver: &Event| {
        let is_one_line = |path: &String| {
            files::read_text(path)
                .is_some_and(|text| text.strip_suffix('\n').unwrap_or(&text) == driver.named)
        };
        let is_searched = driver.source == "system"
            || loader.mentions(&driver.source)
                && driver.source.contains('_')
                && !driver.origin().contains(':');
        is_searched && driver.manifest.as_ref().is_none_or(is_one_line)
    };
    let mut working = case.control.trace.drivers().filter(|driver| case.control.has_devices_of(driver));
    let has_list = case.setup.value("OCL_ICD_VENDORS").is_some_and(|value| value.contains(':'));
    let has_icd2 = case.control.platforms.iter().any(|platform| platform.about.icd == 2);
    has_list
        || has_icd2
        || !loader.searches_for_drivers()
        || loader.own_vendors_directory().is_some()
        || !working.all(is_plain)
}

fn judge(case: &Case, loader: &Loader) -> Finding {
    let (path, kind) = (files::resolved(&loader.path), loader.kind());
    let variables = case
        .setup
        .names()
        .into_iter()
        .filter(|name| name.starts_with("OCL_ICD_") && !name.starts_with("OCL_ICD_TRACE"));
    let is_ignored = |name: &String| {
        case.setup.value(name).is_some() && !loader.mentions(name) && name != "OCL_ICD_PROBE_TIMEOUT"
    };
    let ignored: Vec<String> =
        variables.filter(is_ignored).filter(|name| !case.has_crashes || name != DISABLE).collect();
    // It would load what crashes, or what the user has turned off.
    let is_risky =
        case.has_crashes || ignored.iter().any(|name| [DISABLE, SELECT, "OCL_ICD_PROBE"].contains(&&**name));
    let theirs = (!is_risky && may_miss_drivers(case, loader))
        .then(|| case.prober.observe(&case.setup.on_loader(&loader.path)));
    let lost = theirs.as_ref().map(|theirs| case.control.gains_over(theirs)).unwrap_or_default();
    let names: Vec<String> = lost.iter().map(|(_, device)| device.about.name.clone()).collect();

    let is_in_use = case.program.is_some_and(|program| !program.is_traced());
    let severity = match &theirs {
        _ if lost.is_empty() && ignored.is_empty() => Severity::Note,
        Some(theirs)
            if is_in_use
                && !lost.is_empty()
                && (!theirs.has_device() || lost.iter().any(|(_, device)| device.is_gpu())) =>
        {
            Severity::Error
        }
        _ => Severity::Warning,
    };
    let ignoring = (!ignored.is_empty()).then(|| format!("ignores {}", text::list(&ignored)));
    let missing = (!lost.is_empty()).then(|| format!("misses {}", text::list(&names)));
    let harm = text::list(ignoring.into_iter().chain(missing));
    let harm = if harm.is_empty() { harm } else { format!(", which {harm}") };
    let all = case.machine.search.copies(SONAME);
    let is_bundled = !all.iter().any(|copy| files::are_same(copy, &path));
    let hidden: Vec<&Event> = lost
        .iter()
        .map(|(platform, _)| &platform.about)
        .filter(|driver| driver.origin().starts_with(SYSTEM_VENDORS))
        .collect();

    let finding = match (loader.own_vendors_directory().filter(|_| !hidden.is_empty()), case.program) {
        (Some(directory), _) => hidden_by_prefix(case, loader, severity, directory, &hidden),
        _ if !loader.searches_for_drivers() && !lost.is_empty() => {
            Finding::new(Code::StubLibrary, Severity::Error, format!("Programs get {path}, which loads no drivers and is likely a link-time stub"))
        }
        (None, Some(program)) if is_bundled => {
            Finding::new(Code::BundledLoader, severity, format!("{} brings its own loader{harm}", program.name))
                .saw(format!("It is {kind}, at {path}"))
                .saw_all(program.seen.log.loaded().find(|(own, _)| *own == loader.path).map(|(_, load)| format!("It is loaded for {}", load.by)))
                .saw_all(program.is_traced().then(|| "This time cldoctor put its own loader first, so the list above is not what the program usually sees".into()))
        }
        _ if severity == Severity::Note => {
            let ahead = if all.len() > 1 { format!(", ahead of {}", text::list(&all[1..])) } else { String::new() };
            let advice = match case.program {
                Some(_) if is_in_use => format!("{kind} keeps no trace. Leave out --as-is to see each decision"),
                Some(_) => format!("Without cldoctor, programs use {kind} at {}{ahead}. Add --as-is to look at that", loader.path),
                None => format!("Programs use {kind} at {}{ahead}. To switch: {}", loader.path, case.switch_command()),
            };
            Finding::new(Code::OtherLoader, severity, advice)
        }
        _ => Finding::new(Code::OtherLoader, severity, format!("Programs use {kind} at {}{harm}", loader.path)),
    };
    let switch =
        if lost.is_empty() { switch(case) } else { Fix { gained: names, ..switch(case).tried(true) } };
    let unread = lost
        .iter()
        .filter(|_| hidden.is_empty())
        .map(|(platform, _)| format!("Only this loader finds that {}", naming(&platform.about)));
    finding
        .saw_all(ignored.iter().map(|name| {
            format!("{} is set, and that name is nowhere in the file", assignment(&case.setup, name))
        }))
        .saw_all(unread)
        .saw_all(if is_bundled { Vec::new() } else { copies(case) })
        .fix(switch)
}

fn hidden_by_prefix(
    case: &Case,
    loader: &Loader,
    severity: Severity,
    directory: &str,
    hidden: &[&Event],
) -> Finding {
    let prefix = directory.strip_suffix(SYSTEM_VENDORS).unwrap_or(directory);
    let manifests = files::distinct(hidden.iter().map(|driver| driver.origin().to_owned()));
    let theirs = case.setup.on_loader(&loader.path);
    let link = changing(directory, "Link the files into its directory".into(), |sudo| {
        let sources: Vec<String> = manifests.iter().map(|path| quote(path)).collect();
        format!("{sudo}mkdir -p {0} && {sudo}ln -s {1} {0}", quote(directory), sources.join(" "))
    });
    Finding::new(Code::VendorsHidden, severity, format!("The loader in {prefix} hides {SYSTEM_VENDORS}"))
        .saw(format!("{} ({}) was built to read {directory} in its place", loader.path, loader.kind()))
        .saw_all(hidden.iter().map(|driver| format!("Not read: {}", naming(driver))))
        .fix(case.try_fix_from(
            &theirs,
            "Point it at the system's directory",
            &theirs.with("OCL_ICD_VENDORS", SYSTEM_VENDORS),
        ))
        .fix(link)
}
