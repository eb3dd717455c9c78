//! The one table of variables, and the only place that reads the environment.

use std::ffi::OsString;

macro_rules! variables {
    ($($(#[$attribute:meta])* $variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Variable {
            $($(#[$attribute])* $variant,)*
        }

        impl Variable {
            const ALL: &[Self] = &[$($(#[$attribute])* Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($(#[$attribute])* Self::$variant => $name,)*
                }
            }
        }
    };
}

variables! {
    Filenames = "OCL_ICD_FILENAMES",
    Vendors = "OCL_ICD_VENDORS",
    VendorPath = "OPENCL_VENDOR_PATH",
    PrefixPath = "OCL_ICD_PREFIX_PATH",
    PlatformSort = "OCL_ICD_PLATFORM_SORT",
    DefaultPlatform = "OCL_ICD_DEFAULT_PLATFORM",
    AssumeIcdExtension = "OCL_ICD_ASSUME_ICD_EXTENSION",
    Layers = "OPENCL_LAYERS",
    LayerPath = "OPENCL_LAYER_PATH",
    ForceLegacyTermination = "OCL_ICD_FORCE_LEGACY_TERMINATION",
    DisableUnloading = "OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING",
    Trace = "OCL_ICD_TRACE",
    TraceFile = "OCL_ICD_TRACE_FILE",
    EnableTrace = "OCL_ICD_ENABLE_TRACE",
    Debug = "OCL_ICD_DEBUG",
    DriversSelect = "OCL_ICD_DRIVERS_SELECT",
    DriversDisable = "OCL_ICD_DRIVERS_DISABLE",
    DevicesSelect = "OCL_ICD_DEVICES_SELECT",
    Probe = "OCL_ICD_PROBE",
    ProbeTimeout = "OCL_ICD_PROBE_TIMEOUT",
    Isolate = "OCL_ICD_ISOLATE",
    CondaPrefix = "CONDA_PREFIX",
    VirtualEnv = "VIRTUAL_ENV",
    PyOpenClHome = "PYOPENCL_HOME",
    ConfigHome = "XDG_CONFIG_HOME",
    Home = "HOME",
    #[cfg(feature = "fault-injection")]
    InjectPanic = "INJECT_PANIC",
}

/// The variables that are set, as they were when discovery began: drivers call `setenv`.
pub struct Environment(Vec<(Variable, OsString)>);

impl Environment {
    pub fn read() -> Self {
        let value = |variable: Variable| std::env::var_os(variable.name()).filter(|value| !value.is_empty());
        Self(Variable::ALL.iter().filter_map(|&variable| Some((variable, value(variable)?))).collect())
    }

    pub fn ignored() -> Self {
        Self(Vec::new())
    }

    pub fn get(&self, variable: Variable) -> Option<&[u8]> {
        self.iter().find(|&(name, _)| name == variable).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Variable, &[u8])> {
        self.0.iter().map(|(variable, value)| (*variable, crate::os::bytes_of(value)))
    }
}
