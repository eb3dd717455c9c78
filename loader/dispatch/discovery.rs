//! Runs the search once, on the first call that needs it.

use super::{chain, gate, terminal};
use crate::abi::slots;
use crate::config::{Config, Variable};
use crate::os::latch::Latch;
use crate::platforms::Platforms;
use crate::search::{self, Location};
use crate::trace::{self, Decision};
use crate::{driver, layer};
use once_cell::race::OnceBox;
use std::cell::Cell;
use std::time::Instant;

thread_local! {
    static DISCOVERING_HERE: Cell<bool> = const { Cell::new(false) };
}

static DISCOVERY: Latch = Latch::new(&DISCOVERING_HERE);

/// Set before the layers start, since they may use OpenCL as they do.
static PLATFORMS: OnceBox<Platforms> = OnceBox::new();

/// None for a driver that calls while it is being loaded, and after a panic.
pub fn platforms() -> Option<&'static Platforms> {
    PLATFORMS.get()
}

pub fn has_failed() -> bool {
    DISCOVERY.is_done() && platforms().is_none()
}

/// Returns when discovery is over, or at once if this thread is the one doing it.
#[inline]
pub fn ensure(slot: usize) {
    #[cold]
    #[inline(never)]
    fn run(slot: usize) {
        if !DISCOVERY.run(&|is_repeat| _ = trace::guarded(|| discover(is_repeat))) {
            trace::guarded(|| trace::report(Decision::Reentry { function: slots::name(slot).to_bytes() }));
        }
    }
    if !DISCOVERY.is_done() {
        run(slot);
    }
}

fn discover(is_repeat: bool) {
    let started = Instant::now();
    let config = Config::read();
    let location = Location::find(&config);
    trace::start(&config, location.path());
    if is_repeat {
        trace::report(Decision::Restart {});
    }
    config.fault_point(b"search");

    let drivers = driver::load_all(&config, search::drivers(&config, &location));
    let platforms = PLATFORMS.get_or_init(|| Box::new(Platforms::new(&config, drivers.platforms)));
    // Another thread took over while this one waited for the linker.
    if DISCOVERY.is_done() {
        return;
    }
    let listed = if trace::is_on() || platforms.is_filtered() { platforms.listed() } else { &[] };
    if config.default_platform.is_some_and(|index| index >= listed.len()) && trace::is_on() {
        trace::report_bad_value(
            &config,
            Variable::DefaultPlatform,
            &format!("an index below {}", listed.len()),
        );
    }

    let layers = layer::load_all(&config, search::layers(&config, &location), terminal::table);
    trace::report(Decision::Summary {
        platforms: listed.len(),
        devices: listed.iter().map(|listed| listed.device_count).sum(),
        drivers_loaded: drivers.loaded,
        drivers_skipped: drivers.skipped,
        layers: layers.len(),
        duration_us: started.elapsed().as_micros() as u64,
    });
    if !DISCOVERY.is_done() {
        chain::install(&config, layers);
        gate::open(platforms, &chain::intercepts);
    }
}
