//! The platforms as a program sees them: in order, and less what a filter hides.

mod filter;
mod view;

pub use view::{Listed, Visible};

use crate::abi::Handle;
use crate::config::{Config, Variable};
use crate::driver::Platform;
use crate::os::latch::Latch;
use crate::trace;
use filter::Filter;
use once_cell::race::OnceBox;
use std::cell::Cell;

thread_local! {
    static ORDERING_HERE: Cell<bool> = const { Cell::new(false) };
}

pub struct Platforms {
    /// In search order.
    pub found: &'static [Platform],
    sort: bool,
    default: Option<usize>,
    filter: Option<Filter>,
    as_found: Vec<Listed>,
    view: OnceBox<Vec<Listed>>,
    /// PoCL finds no device when two first queries run at once.
    ordering: Latch,
}

impl Platforms {
    pub fn new(config: &Config, found: Vec<Platform>) -> Self {
        let found = &*found.leak();
        Self {
            found,
            sort: config.sort_platforms,
            default: config.default_platform,
            filter: Filter::new(config.patterns(Variable::DevicesSelect)),
            as_found: found.iter().map(Listed::whole).collect(),
            view: OnceBox::new(),
            ordering: Latch::new(&ORDERING_HERE),
        }
    }

    pub fn is_filtered(&self) -> bool {
        self.filter.is_some()
    }

    /// Wakes no driver, unless a filter has to.
    pub fn count(&self) -> usize {
        if self.is_filtered() { self.listed().len() } else { self.found.len() }
    }

    /// Counting devices wakes drivers, so it is put off until someone needs the order.
    pub fn listed(&self) -> &[Listed] {
        let needs_devices = self.is_filtered() || trace::is_on() || (self.sort && self.found.len() > 1);
        if needs_devices && !self.ordering.is_done() {
            self.ordering.run(&|_| {
                if let Some(view) = trace::guarded(|| view::build(self)) {
                    let _ = self.view.set(Box::new(view));
                }
            });
        }
        // A driver that asks while its devices are being counted gets the search order.
        self.view.get().unwrap_or(&self.as_found)
    }

    /// The platform that NULL stands for.
    pub fn default(&self) -> Option<&Listed> {
        self.listed().get(self.default?)
    }

    pub fn find(&self, handle: Handle) -> Option<&Listed> {
        let listed = if self.is_filtered() { self.listed() } else { &self.as_found };
        listed.iter().find(|listed| listed.platform.handle == handle)
    }
}
