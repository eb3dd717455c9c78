//! Asks each platform for its devices, then orders and filters the platforms by the answers.

use super::Platforms;
use super::filter::{self, Filter};
use crate::abi::{self, Handle};
use crate::config::Variable;
use crate::driver::{Device, Platform};
use crate::trace::{self, Decision, Reason, Rejection};

pub struct Listed {
    pub platform: &'static Platform,
    /// Some, if a filter is set.
    pub visible: Option<Visible>,
    /// Known only where the trace or a filter needed it.
    pub device_count: usize,
}

pub struct Visible {
    devices: Vec<Device>,
    default: Option<Handle>,
}

impl Listed {
    pub(super) fn whole(platform: &'static Platform) -> Self {
        Self { platform, visible: None, device_count: 0 }
    }
}

impl Visible {
    pub fn of_kind(&self, kind: u64) -> impl Iterator<Item = Handle> {
        let matches = move |device: &&Device| match kind {
            abi::CL_DEVICE_TYPE_ALL => device.is_in_all,
            _ if kind & abi::CL_DEVICE_TYPE_DEFAULT != 0 && Some(device.handle) == self.default => true,
            _ => device.kind & kind & !abi::CL_DEVICE_TYPE_DEFAULT != 0,
        };
        self.devices.iter().filter(matches).map(|device| device.handle)
    }
}

/// What was learnt of one platform.
struct Census {
    platform: &'static Platform,
    name: Vec<u8>,
    found_index: usize,
    unfiltered_index: usize,
    /// GPUs, CPUs, all devices.
    rank: [usize; 3],
    /// Each with whether it is visible.
    devices: Vec<(Device, bool)>,
    failure: Option<Rejection>,
    is_hidden: bool,
}

pub fn build(platforms: &Platforms) -> Vec<Listed> {
    let describe = platforms.is_filtered() || trace::is_on();
    let found = platforms.found.iter().enumerate();
    let mut all: Vec<Census> =
        found.map(|(index, platform)| Census::take(platform, index, describe)).collect();
    if platforms.sort {
        all = sorted(all);
    }
    for (index, census) in all.iter_mut().enumerate() {
        census.unfiltered_index = index;
    }
    if let Some(filter) = &platforms.filter {
        apply(filter, &mut all);
        if platforms.sort {
            all = sorted(all);
        }
    }

    if all.len() > 1 {
        trace::report(Decision::Order { cause: if platforms.sort { "devices" } else { "search" } });
    }
    let mut listed = Vec::new();
    for census in all {
        let index = (!census.is_hidden).then_some(listed.len());
        if trace::is_on() {
            census.report(index, index.is_some() && index == platforms.default);
        }
        listed.extend(index.map(|_| census.into_listed(platforms.is_filtered())));
    }
    listed
}

/// Highest rank first, and ties in search order. By insertion, since std's sort would add 10 KiB to the library.
fn sorted(unsorted: Vec<Census>) -> Vec<Census> {
    let key = |census: &Census| (std::cmp::Reverse(census.rank), census.found_index);
    let mut sorted: Vec<Census> = Vec::new();
    for census in unsorted {
        sorted.insert(sorted.partition_point(|earlier| key(earlier) < key(&census)), census);
    }
    sorted
}

#[cold]
fn apply(filter: &Filter, all: &mut [Census]) {
    let mut unmatched: Vec<_> = filter.entries.iter().collect();
    for census in all {
        for (index, (device, is_visible)) in census.devices.iter_mut().enumerate() {
            let selects = |entry| filter::selects(entry, device, (census.unfiltered_index, index));
            *is_visible = filter.entries.iter().any(selects);
            unmatched.retain(|entry| !selects(entry));
        }
        let count = |kind| census.visible().filter(|device| device.kind & kind != 0).count();
        census.rank =
            [count(abi::CL_DEVICE_TYPE_GPU), count(abi::CL_DEVICE_TYPE_CPU), census.visible().count()];
        census.is_hidden = census.rank[2] == 0;
    }
    for entry in unmatched {
        trace::report(Decision::UnmatchedPattern { name: Variable::DevicesSelect, pattern: &entry.written });
    }
}

impl Census {
    fn take(platform: &'static Platform, found_index: usize, describe: bool) -> Self {
        let name = if trace::is_on() { platform.name() } else { Vec::new() };
        trace::report(Decision::Counting {
            manifest: platform.manifest.as_deref(),
            library: &platform.library,
            name: &name,
        });
        let rank = [abi::CL_DEVICE_TYPE_GPU, abi::CL_DEVICE_TYPE_CPU, abi::CL_DEVICE_TYPE_ALL]
            .map(|kind| platform.count_devices(kind).unwrap_or(0) as usize);
        let (devices, failure) = match describe.then(|| platform.devices()) {
            Some(Ok(devices)) => (devices.into_iter().map(|device| (device, true)).collect(), None),
            answer => (Vec::new(), answer.and_then(Result::err)),
        };
        Self { platform, name, found_index, unfiltered_index: 0, rank, devices, failure, is_hidden: false }
    }

    fn visible(&self) -> impl Iterator<Item = &Device> {
        self.devices.iter().filter(|(_, is_visible)| *is_visible).map(|(device, _)| device)
    }

    fn into_listed(self, is_filtered: bool) -> Listed {
        let devices: Vec<Device> = self.visible().cloned().collect();
        let device_count = devices.len();
        let visible = is_filtered.then(|| {
            // The driver's choice stands if it is visible. A custom device is never the default.
            let chosen = self.platform.device_handles(abi::CL_DEVICE_TYPE_DEFAULT).unwrap_or_default();
            let eligible = devices.iter().filter(|device| device.kind & abi::CL_DEVICE_TYPE_CUSTOM == 0);
            let default = eligible.map(|device| device.handle).min_by_key(|handle| !chosen.contains(handle));
            Visible { devices, default }
        });
        Listed { platform: self.platform, visible, device_count }
    }

    #[cold]
    fn report(&self, index: Option<usize>, default: bool) {
        let filtered = Reason::Filtered.into();
        let platform = self.platform;
        trace::report(Decision::Platform {
            index,
            unfiltered_index: self.unfiltered_index,
            name: &self.name,
            version: &platform.version,
            manifest: platform.manifest.as_deref(),
            library: &platform.library,
            icd: if matches!(platform.functions, crate::driver::Functions::Icd2(_)) { 2 } else { 1 },
            devices: self.visible().count(),
            default,
            missing_functions: platform.missing_functions(),
            why: self.failure.as_ref().or(self.is_hidden.then_some(&filtered)),
        });
        let mut visible_indices = 0..;
        for (unfiltered_index, (device, is_visible)) in self.devices.iter().enumerate() {
            trace::report(Decision::Device {
                platform: index,
                index: is_visible.then(|| visible_indices.next()).flatten(),
                unfiltered_platform: self.unfiltered_index,
                unfiltered_index,
                name: &device.name,
                kind: filter::kind_name(device),
                why: (!is_visible).then_some(&filtered),
            });
        }
    }
}
