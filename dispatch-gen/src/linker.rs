//! The linker's version script.

use crate::api::Api;

/// One node a version, each inheriting from the one before, as in both C loaders.
pub fn version_script(api: &Api) -> String {
    let mut script = String::new();
    let mut parent: Option<String> = None;
    for version in api.versions() {
        script += &format!("{version} {{\n  global:\n");
        for function in api.functions.iter().filter(|function| function.symbol_version() == version) {
            script += &format!("    {};\n", function.name);
        }
        script += &match parent.replace(version) {
            None => "  local: *;\n};\n".to_owned(),
            Some(parent) => format!("}} {parent};\n"),
        };
    }
    script
}
