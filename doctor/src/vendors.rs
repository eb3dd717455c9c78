//! All that cldoctor knows about particular vendors. To teach it another GPU or driver, add a row.
//!
//! A driver that is not here is still diagnosed, from its ELF headers, the linker's log and trials.

use crate::distribution::Family::{self, Alpine, Arch, Debian, Fedora, Suse, Ubuntu};
use crate::text;

pub struct Vendor {
    pub name: &'static str,
    pub pci_id: u32,
    /// The kernel module of its current GPUs.
    pub module: &'static str,
    /// A node that only exists with one of its GPUs, for containers that do not show the PCI bus.
    pub telltale_node: Option<&'static str>,
    /// What `docker run` needs to pass its GPUs in.
    pub container_flags: &'static str,
    /// Files that let programs link where there is no driver.
    pub stubs: &'static [&'static str],
    pub packages: Packages,
}

pub struct Packages {
    /// `{branch}` is the first number of the kernel module's version.
    pub system: &'static [(Family, &'static str)],
    pub conda: Option<&'static str>,
}

pub struct Driver {
    pub name: &'static str,
    /// File names. Any version of them is recognised.
    pub libraries: &'static [&'static str],
    /// Where it is installed off the linker's search path. A `*` stands for the rest of a name.
    pub directories: &'static [&'static str],
    pub hardware: Hardware,
    /// Variables that hide its devices. Any `*_VISIBLE_DEVICES` is suspected as well.
    pub hiding_variables: &'static [&'static str],
    /// The variable that lists the Gallium drivers which it may use.
    pub enabling_variable: Option<&'static str>,
    /// The nodes that it opens, each with the module that provides it.
    pub nodes: &'static [(&'static str, &'static str)],
    /// What the name of each GPU's own node starts with, if that is not the render node.
    pub gpu_node: Option<&'static str>,
    /// The kernel drivers that it works with. Empty means any.
    pub kernel_drivers: &'static [&'static str],
    /// Libraries whose version must be that of the vendor's kernel module.
    pub matches_module: &'static [&'static str],
    /// Libraries that it looks for and does without.
    pub optional_libraries: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub enum Hardware {
    Cpu,
    AnyGpu,
    GpuOf(&'static Vendor),
}

pub static NVIDIA: Vendor = Vendor {
    name: "NVIDIA",
    pci_id: 0x10de,
    module: "nvidia",
    telltale_node: Some("/dev/nvidiactl"),
    container_flags: "--gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility",
    stubs: &["/usr/local/cuda*/lib64/stubs/libcuda.so", "/opt/cuda/lib64/stubs/libcuda.so"],
    packages: Packages {
        system: &[
            (Debian, "nvidia-opencl-icd"),
            (Ubuntu, "libnvidia-compute-{branch}"),
            (Fedora, "xorg-x11-drv-nvidia-cuda"),
            (Arch, "opencl-nvidia"),
            (Suse, "nvidia-compute-G06"),
        ],
        conda: None,
    },
};

pub static AMD: Vendor = Vendor {
    name: "AMD",
    pci_id: 0x1002,
    module: "amdgpu",
    telltale_node: Some("/dev/kfd"),
    container_flags: "--device /dev/kfd --device /dev/dri",
    stubs: &[],
    packages: Packages {
        system: &[
            (Debian, "mesa-opencl-icd"),
            (Ubuntu, "mesa-opencl-icd"),
            (Fedora, "rocm-opencl"),
            (Arch, "rocm-opencl-runtime"),
            (Suse, "Mesa-libRusticlOpenCL"),
            (Alpine, "mesa-rusticl"),
        ],
        conda: None,
    },
};

pub static INTEL: Vendor = Vendor {
    name: "Intel",
    pci_id: 0x8086,
    module: "i915",
    telltale_node: None,
    container_flags: "--device /dev/dri",
    stubs: &[],
    packages: Packages {
        system: &[
            (Debian, "intel-opencl-icd"),
            (Ubuntu, "intel-opencl-icd"),
            (Fedora, "intel-compute-runtime"),
            (Arch, "intel-compute-runtime"),
            (Suse, "intel-opencl"),
            (Alpine, "mesa-rusticl"),
        ],
        conda: Some("intel-compute-runtime"),
    },
};

pub static VENDORS: [&Vendor; 3] = [&NVIDIA, &AMD, &INTEL];

/// For a machine without a GPU.
pub static CPU_PACKAGES: Packages = Packages {
    system: &[
        (Debian, "pocl-opencl-icd"),
        (Ubuntu, "pocl-opencl-icd"),
        (Fedora, "pocl"),
        (Arch, "pocl"),
        (Suse, "pocl"),
    ],
    conda: Some("pocl"),
};

const PLAIN: Driver = Driver {
    name: "",
    libraries: &[],
    directories: &[],
    hardware: Hardware::Cpu,
    hiding_variables: &[],
    enabling_variable: None,
    nodes: &[],
    gpu_node: None,
    kernel_drivers: &[],
    matches_module: &[],
    optional_libraries: &[],
};

pub static DRIVERS: [Driver; 7] = [
    Driver {
        name: "NVIDIA's driver",
        libraries: &["libnvidia-opencl.so.1"],
        directories: &[
            "/usr/local/nvidia/lib*",
            "/usr/lib/*/nvidia/current",
            "/usr/lib64/nvidia",
            "/.singularity.d/libs",
        ],
        hardware: Hardware::GpuOf(&NVIDIA),
        hiding_variables: &["CUDA_VISIBLE_DEVICES"],
        nodes: &[("/dev/nvidiactl", "nvidia"), ("/dev/nvidia-uvm", "nvidia_uvm")],
        gpu_node: Some("/dev/nvidia"),
        kernel_drivers: &["nvidia"],
        matches_module: &["libnvidia-opencl", "libcuda"],
        ..PLAIN
    },
    Driver {
        name: "AMD's ROCm driver",
        libraries: &["libamdocl64.so"],
        directories: &["/opt/rocm*/lib", "/opt/rocm*/opencl/lib", "/opt/amdgpu-pro/lib*"],
        hardware: Hardware::GpuOf(&AMD),
        hiding_variables: &["ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"],
        nodes: &[("/dev/kfd", "amdgpu")],
        kernel_drivers: &["amdgpu"],
        optional_libraries: &["libhsa-amd-aqlprofile64", "librocprofiler"],
        ..PLAIN
    },
    Driver {
        name: "Intel's GPU driver",
        libraries: &["libigdrcl.so", "libigdrcl_legacy1.so"],
        directories: &["/usr/lib/*/intel-opencl", "/usr/lib*/intel-opencl", "/usr/local/lib/intel-opencl"],
        hardware: Hardware::GpuOf(&INTEL),
        hiding_variables: &["ZE_AFFINITY_MASK"],
        kernel_drivers: &["i915", "xe"],
        optional_libraries: &["libdxcore", "libigdml", "libigdmd", "libva"],
        ..PLAIN
    },
    Driver {
        name: "rusticl",
        libraries: &["libRusticlOpenCL.so.1"],
        hardware: Hardware::AnyGpu,
        enabling_variable: Some("RUSTICL_ENABLE"),
        ..PLAIN
    },
    Driver { name: "Clover", libraries: &["libMesaOpenCL.so.1"], hardware: Hardware::AnyGpu, ..PLAIN },
    Driver {
        name: "PoCL",
        libraries: &["libpocl.so.2"],
        hiding_variables: &["POCL_DEVICES", "POCL_CACHE_DIR"],
        ..PLAIN
    },
    Driver {
        name: "Intel's CPU driver",
        libraries: &["libintelocl.so"],
        directories: &["/opt/intel/oneapi/compiler/*/lib", "/opt/intel/oneapi/redist/lib"],
        ..PLAIN
    },
];

/// Each kernel driver, and the Gallium driver for its GPUs.
pub const GALLIUM_DRIVERS: [(&str, &str); 10] = [
    ("amdgpu", "radeonsi"),
    ("radeon", "r600"),
    ("i915", "iris"),
    ("xe", "iris"),
    ("nouveau", "nouveau"),
    ("panfrost", "panfrost"),
    ("panthor", "panfrost"),
    ("msm", "freedreno"),
    ("asahi", "asahi"),
    ("v3d", "v3d"),
];

/// The Gallium driver that needs no GPU.
pub const GALLIUM_ON_CPU: &str = "llvmpipe";

impl PartialEq for Vendor {
    fn eq(&self, other: &Self) -> bool {
        self.pci_id == other.pci_id
    }
}

impl Driver {
    pub fn of(library: &str) -> Option<&'static Self> {
        // A wheel adds a hash to the name.
        let stem = text::library_stem(library);
        let is_it = |name: &&str| {
            stem.strip_prefix(text::library_stem(name))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        DRIVERS.iter().find(|driver| driver.libraries.iter().any(is_it))
    }

    pub fn vendor(&self) -> Option<&'static Vendor> {
        if let Hardware::GpuOf(vendor) = self.hardware { Some(vendor) } else { None }
    }
}

impl Vendor {
    pub fn of(library: &str) -> Option<&'static Self> {
        Driver::of(library)?.vendor()
    }
}
