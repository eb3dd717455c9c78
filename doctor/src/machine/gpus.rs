//! The GPUs that sysfs shows.

use crate::vendors::{self, Vendor};
use crate::{files, text};
use std::fmt::{self, Display};

pub struct Gpu {
    /// Its place on the PCI bus, or the name of a platform device.
    pub address: String,
    pub vendor: Option<&'static Vendor>,
    pci_ids: Option<(u32, u32)>,
    pub kernel_driver: Option<String>,
    pub render_node: Option<String>,
    root: String,
}

/// Those that some OpenCL driver could use, which leaves out a server's or a virtual machine's display adapter.
pub fn read(root: &str) -> Vec<Gpu> {
    let is_gpu = |device: &String| {
        // Display controllers, and the class of AMD's Instinct cards.
        let class = number(device, "class").map(|class| class >> 16);
        class == Some(0x03) || (class == Some(0x12) && number(device, "vendor") == Some(vendors::AMD.pci_id))
    };
    let on_bus = files::entries(&format!("{root}/sys/bus/pci/devices")).into_iter().filter(is_gpu);
    let rendering =
        files::entries(&format!("{root}/sys/class/drm")).into_iter().filter(|path| is_render_node(path));
    let devices =
        files::distinct(on_bus.chain(rendering.map(|node| files::resolved(&format!("{node}/device")))));
    let gpus = devices.iter().map(|device| Gpu::read(root, device));
    gpus.filter(|gpu| gpu.vendor.is_some() || gpu.gallium_driver().is_some()).collect()
}

fn is_render_node(path: &str) -> bool {
    text::file_name(path).starts_with("renderD")
}

fn number(device: &str, attribute: &str) -> Option<u32> {
    u32::from_str_radix(
        files::read_text(&format!("{device}/{attribute}"))?.trim().trim_start_matches("0x"),
        16,
    )
    .ok()
}

impl Gpu {
    fn read(root: &str, device: &str) -> Self {
        let pci_ids = number(device, "vendor").zip(number(device, "device"));
        let render_node =
            files::entries(&format!("{device}/drm")).into_iter().find(|path| is_render_node(path));
        Self {
            address: text::file_name(device).to_owned(),
            vendor: vendors::VENDORS
                .into_iter()
                .find(|vendor| pci_ids.is_some_and(|(id, _)| id == vendor.pci_id)),
            pci_ids,
            kernel_driver: files::link_target(&format!("{device}/driver"))
                .map(|path| text::file_name(&path).to_owned()),
            render_node: render_node.map(|path| format!("/dev/dri/{}", text::file_name(&path))),
            root: root.to_owned(),
        }
    }

    pub fn gallium_driver(&self) -> Option<&'static str> {
        let pair = vendors::GALLIUM_DRIVERS
            .iter()
            .find(|(kernel, _)| Some(*kernel) == self.kernel_driver.as_deref());
        pair.map(|(_, gallium)| *gallium)
    }

    /// From the list that `lspci` uses, if it is installed.
    fn model(&self) -> Option<String> {
        let (vendor, device) = self.pci_ids?;
        let list = ["misc", "hwdata"]
            .iter()
            .find_map(|place| files::read_text(&format!("{}/usr/share/{place}/pci.ids", self.root)))?;
        let (vendor, device) = (format!("{vendor:04x}  "), format!("\t{device:04x}  "));
        let models = list.lines().skip_while(|line| !line.starts_with(&vendor)).skip(1);
        models
            .take_while(|line| line.starts_with(['\t', '#']))
            .find_map(|line| line.strip_prefix(&device))
            .map(str::to_owned)
    }
}

impl Display for Gpu {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let vendor = self.vendor.map(|vendor| format!("{} ", vendor.name)).unwrap_or_default();
        let ids =
            self.pci_ids.map(|(vendor, device)| format!(" [{vendor:04x}:{device:04x}]")).unwrap_or_default();
        write!(out, "{vendor}{}{ids} at {}, ", self.model().as_deref().unwrap_or("GPU"), self.address)?;
        match &self.kernel_driver {
            Some(driver) => write!(out, "kernel driver {driver}"),
            None => write!(out, "with no kernel driver"),
        }
    }
}
