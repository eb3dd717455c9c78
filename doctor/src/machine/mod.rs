//! The hardware and the system around the loader.

mod gpus;
pub mod nodes;
mod system;

pub use gpus::Gpu;
pub use system::{Environment, System};

use crate::linker::SearchPath;
use crate::vendors::Vendor;
use crate::{files, text};

pub struct Machine {
    /// Put before every system path. Empty, except where a test stages a machine.
    root: String,
    pub search: SearchPath,
    pub gpus: Vec<Gpu>,
    pub system: System,
}

impl Machine {
    pub fn read() -> Self {
        let root = std::env::var_os("CLDOCTOR_TEST_ROOT").map(text::of).unwrap_or_default();
        Self { search: SearchPath::read(&root), gpus: gpus::read(&root), system: System::read(&root), root }
    }

    pub fn path(&self, path: &str) -> String {
        format!("{}{path}", self.root)
    }

    pub fn text(&self, path: &str) -> Option<String> {
        files::read_text(&self.path(path)).map(|found| found.trim_matches(['\0', '\n', ' ']).to_owned())
    }

    pub fn gpus_of(&self, vendor: &Vendor) -> impl Iterator<Item = &Gpu> {
        self.gpus.iter().filter(move |gpu| gpu.vendor == Some(vendor))
    }

    pub fn has_gpu_of(&self, vendor: &Vendor) -> bool {
        self.gpus_of(vendor).next().is_some()
            || vendor.telltale_node.is_some_and(|node| files::exists(&self.path(node)))
    }

    pub fn has_module(&self, module: &str) -> bool {
        ["/sys/module", "/proc/driver"]
            .iter()
            .any(|place| files::exists(&self.path(&format!("{place}/{module}"))))
    }

    /// The version of a loaded kernel module, and the file that gave it.
    pub fn module_version(&self, module: &str) -> Option<(String, String)> {
        [format!("/sys/module/{module}/version"), format!("/proc/driver/{module}/version")]
            .into_iter()
            .find_map(|file| {
                let is_version = |word: &&str| {
                    word.contains('.') && word.split('.').all(|part| part.parse::<u32>().is_ok())
                };
                Some((self.text(&file)?.split_whitespace().find(is_version)?.to_owned(), file))
            })
    }

    /// The existing paths that fit a pattern, in which `*` stands for the rest of a name.
    pub fn expand(&self, pattern: &str) -> Vec<String> {
        let descend = |parents: Vec<String>, name: &str| -> Vec<String> {
            let children = |parent: &String| match name.strip_suffix('*') {
                Some(start) => {
                    let entries = files::entries(&format!("{parent}/")).into_iter();
                    entries.filter(|path| text::file_name(path).starts_with(start)).collect()
                }
                None => vec![format!("{parent}/{name}")],
            };
            parents.iter().flat_map(children).filter(|path| files::exists(path)).collect()
        };
        pattern.split('/').skip(1).fold(vec![self.root.clone()], descend)
    }
}
