//! Things that work, and mislead.

use super::Case;
use super::fixes::{DEVICES_SELECT, assignment, naming};
use crate::finding::{Code, Finding, Severity};
use crate::probe::{Device, Platform};
use crate::text;
use crate::vendors::VENDORS;
use std::time::Duration;

/// Real drivers take up to about a second.
const SLOW: Duration = Duration::from_secs(3);

fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items
        .iter()
        .enumerate()
        .flat_map(|(position, one)| items[position + 1..].iter().map(move |other| (one, other)))
}

fn are_twins(one: &Platform, other: &Platform) -> bool {
    let names = |platform: &Platform| {
        platform.devices.iter().map(|device| device.about.name.clone()).collect::<Vec<_>>()
    };
    !one.about.is_about(&other.about)
        && one.about.name == other.about.name
        && !one.devices.is_empty()
        && names(one) == names(other)
}

pub fn duplicates(case: &mut Case) {
    let seen = case.seen.clone();
    for driver in seen.trace.drivers().filter(|driver| driver.because("duplicate")) {
        let first = driver.detail.as_deref().unwrap_or("another entry");
        let summary = format!(
            "{} names the same library as {first}. It is loaded once here; other loaders may list it twice",
            driver.origin()
        );
        case.add(Finding::new(Code::DriverRegisteredTwice, Severity::Note, summary).saw(naming(driver)));
    }
    for (one, other) in pairs(&seen.platforms).filter(|(one, other)| are_twins(one, other)) {
        let (one, other) = (&one.about, &other.about);
        let without = case.without_driver(&case.setup, other);
        let after = case.prober.observe(&without);
        let is_single = after.has_devices_of(one) && !after.has_devices_of(other);
        let fix =
            is_single.then(|| case.variable_fix(&case.setup, "Turn the second off", &without).tried(true));
        let finding = Finding::new(
            Code::DriverRegisteredTwice,
            Severity::Warning,
            format!("Two copies of {} list the same devices", one.name),
        )
        .saw_all([one, other].map(|platform| format!("{} ({})", naming(platform), platform.version)));
        case.add(finding.fixes(fix).fix(case.retire(other)));
    }
}

pub fn shared_gpus(case: &mut Case) {
    let control = case.control.clone();
    let gpus: Vec<(&Platform, &Device)> = control.usable().filter(|(_, device)| device.is_gpu()).collect();
    for ((one, first), (other, second)) in pairs(&gpus) {
        let (first, second) = (&first.about, &second.about);
        if first.platform == second.platform || are_twins(one, other) {
            continue;
        }
        let vendor = VENDORS
            .iter()
            .find(|vendor| first.vendor_id == Some(vendor.pci_id) && second.vendor_id == first.vendor_id);
        let (certainty, evidence) = match (&first.pci_address, &second.pci_address, vendor) {
            (Some(address), Some(same), _) if address == same => {
                ("", format!("Both are at {address} on the PCI bus"))
            }
            (Some(_), Some(_), _) => continue,
            (_, _, Some(vendor)) if case.machine.gpus_of(vendor).count() == 1 => {
                ("likely ", format!("The machine has one {} GPU", vendor.name))
            }
            _ if first.name == second.name && first.index == second.index => {
                ("likely ", "They have the same name".into())
            }
            _ => continue,
        };
        let summary = format!(
            "{} on {} and {} on {} are {certainty}one GPU",
            first.name, one.about.name, second.name, other.about.name
        );
        case.add(
            Finding::new(Code::GpuOnTwoPlatforms, Severity::Note, summary)
                .saw(evidence)
                .saw_all([naming(&one.about), naming(&other.about)]),
        );
    }
}

/// Many programs take the first platform, or the default one, without looking further.
pub fn default_platform(case: &mut Case) {
    let rank = |platform: &Platform| {
        platform
            .devices
            .iter()
            .filter(|device| device.is_usable())
            .map(|device| 1 + u8::from(device.is_gpu()))
            .max()
    };
    let is_poor = |platforms: &[Platform], platform: &Platform| {
        (platform.about.index == Some(0) || platform.about.default)
            && platforms.iter().any(|other| rank(other) > rank(platform))
    };
    let seen = case.seen.clone();
    let Some(poor) = seen.platforms.iter().find(|platform| is_poor(&seen.platforms, platform)) else {
        return;
    };
    let Some(best) = seen.platforms.iter().rev().max_by_key(|platform| rank(platform)) else { return };
    let names = ["OCL_ICD_PLATFORM_SORT", "OCL_ICD_DEFAULT_PLATFORM"];
    let set: Vec<&str> = names.into_iter().filter(|name| case.setup.value(name).is_some()).collect();
    let (description, trial) = match set.is_empty() {
        true => ("Turn that driver off", case.without_driver(&case.setup, &poor.about)),
        false => (
            "Let the loader put the best platform first",
            set.iter().fold(case.setup.clone(), |setup, name| setup.without(name)),
        ),
    };
    let after = case.prober.observe(&trial);
    let is_cured = !after.platforms.iter().any(|platform| is_poor(&after.platforms, platform));
    let which = if poor.about.index == Some(0) { "first" } else { "default" };
    let lack = if rank(poor).is_some() { "GPU" } else { "usable device" };
    let finding = Finding::new(
        Code::PoorDefaultPlatform,
        Severity::Warning,
        format!("The {which} platform, {}, has no {lack}", poor.about.name),
    )
    .saw(format!("{} has one, but many programs look no further", best.about.name))
    .saw_all(set.iter().map(|name| format!("{} is set", assignment(&case.setup, name))));
    case.add(finding.fix(case.variable_fix(&case.setup, description, &trial).tried(is_cured)));
}

pub fn slow_drivers(case: &mut Case) {
    let control = case.control.clone();
    for driver in control.trace.drivers() {
        let steps = control.timings.iter().filter(|(step, _)| step.activity == "listing its devices");
        let listing: Duration = steps
            .filter(|(step, _)| step.subject.as_ref().is_some_and(|subject| subject.is_about(driver)))
            .map(|(_, time)| *time)
            .sum();
        let loading = Duration::from_micros(driver.duration_us);
        if loading + listing < SLOW || driver.because("probe_timed_out") {
            continue;
        }
        let severity = if control.has_devices_of(driver) { Severity::Note } else { Severity::Warning };
        let seconds = |time: Duration| format!("{:.1} s", time.as_secs_f64());
        let summary = format!(
            "{} adds {} to the start of every OpenCL program",
            driver.label(),
            seconds(loading + listing)
        );
        let fix = (severity == Severity::Warning).then(|| {
            let without = case.without_driver(&case.setup, driver);
            let loses_nothing = control.gains_over(&case.prober.observe(&without)).is_empty();
            case.variable_fix(&case.setup, "It has no devices, so turn it off", &without).tried(loses_nothing)
        });
        let finding = Finding::new(Code::SlowDriver, severity, summary).saw(naming(driver)).saw(format!(
            "It took {} to load and {} to list its devices",
            seconds(loading),
            seconds(listing)
        ));
        case.add(finding.fixes(fix));
    }
}

pub fn bad_variables(case: &mut Case) {
    let seen = case.seen.clone();
    for bad in seen.trace.all("bad_value") {
        // The loader then answers CL_INVALID_PLATFORM to every program that names no platform.
        let severity =
            if bad.name == "OCL_ICD_DEFAULT_PLATFORM" { Severity::Error } else { Severity::Warning };
        let finding = Finding::new(
            Code::BadVariable,
            severity,
            format!("{} is not valid", assignment(&case.setup, &bad.name)),
        )
        .saw(format!("It takes {}", bad.accepted));
        case.add(finding.fix(case.variable_fix(&case.setup, "Unset it", &case.setup.without(&bad.name))));
    }
    for unmatched in seen.trace.all("unmatched_pattern") {
        let name = &unmatched.name;
        let choices = match &**name {
            DEVICES_SELECT => text::list(
                seen.devices().map(|(_, device)| format!("{} [{}]", device.about.name, device.about.kind)),
            ),
            _ => text::list(seen.trace.drivers().map(|driver| driver.label())),
        };
        let list = case.setup.value(name).unwrap_or_default();
        let rest: Vec<&str> = list.split(',').filter(|entry| entry.trim() != unmatched.pattern).collect();
        let corrected = case.setup.change(name, (!rest.is_empty()).then(|| rest.join(",")));
        let finding = Finding::new(
            Code::BadVariable,
            Severity::Warning,
            format!("{} in {name} matches nothing", unmatched.pattern),
        )
        .saw(if choices.is_empty() {
            "There is nothing to match".into()
        } else {
            format!("There are {choices}")
        });
        case.add(finding.fix(case.variable_fix(&case.setup, "Correct it, or take it out", &corrected)));
    }
}
