//! The distribution, and what cldoctor is running inside.

use crate::distribution::Family;
use crate::files;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Environment {
    Flatpak,
    Snap,
    Container,
    Wsl,
    NixOs,
}

pub struct System {
    pub name: String,
    pub family: Option<Family>,
    /// The innermost, with the sign that gave it away.
    pub environment: Option<(Environment, &'static str)>,
}

impl System {
    pub fn read(root: &str) -> Self {
        let read = |path: &str| files::read_text(&format!("{root}{path}"));
        let release = read("/etc/os-release").or_else(|| read("/usr/lib/os-release")).unwrap_or_default();
        let field = |key: &str| {
            let value = release.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
            value.map(|value| value.trim().trim_matches(['"', '\'']))
        };
        let mut ids = [field("ID"), field("ID_LIKE")].into_iter().flatten().flat_map(str::split_whitespace);
        let exists = |path: &str| files::exists(&format!("{root}{path}"));
        let is_set = |name| std::env::var_os(name).is_some();
        let kernel = read("/proc/sys/kernel/osrelease").unwrap_or_default().to_lowercase();
        let signs = [
            (exists("/.flatpak-info"), Environment::Flatpak, "/.flatpak-info exists"),
            (is_set("SNAP") && is_set("SNAP_NAME"), Environment::Snap, "SNAP and SNAP_NAME are set"),
            (kernel.contains("microsoft"), Environment::Wsl, "The kernel's release names Microsoft"),
            (exists("/.dockerenv"), Environment::Container, "/.dockerenv exists"),
            (exists("/run/.containerenv"), Environment::Container, "/run/.containerenv exists"),
            (exists("/.singularity.d"), Environment::Container, "/.singularity.d exists"),
            (exists("/run/systemd/container"), Environment::Container, "/run/systemd/container exists"),
            (is_set("KUBERNETES_SERVICE_HOST"), Environment::Container, "KUBERNETES_SERVICE_HOST is set"),
            (field("ID") == Some("nixos"), Environment::NixOs, "/etc/os-release names NixOS"),
        ];
        Self {
            name: field("PRETTY_NAME").or(field("NAME")).unwrap_or("this system").to_owned(),
            family: ids.find_map(Family::named),
            environment: signs
                .into_iter()
                .find(|sign| sign.0)
                .map(|(_, environment, sign)| (environment, sign)),
        }
    }

    pub fn is_in(&self, environment: Environment) -> bool {
        self.environment.is_some_and(|(found, _)| found == environment)
    }
}
