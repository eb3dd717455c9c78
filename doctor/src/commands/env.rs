//! `cldoctor env`.

use super::{Refusal, Start, start};
use crate::cli::Options;
use crate::probe::Setup;
use crate::process::Ending;
use crate::{linker, shell, text};
use std::collections::BTreeMap;

pub fn env(options: &Options) -> Result<Ending, Refusal> {
    let Start { loader, destination, .. } = start(options, false)?;
    let directory = text::directory(&loader);
    if !linker::can_search(directory) {
        return Err(format!(
            "the dynamic linker's variables cannot hold {directory}, because of a colon, semicolon or $ in it. \
             Move the installation, or use `cldoctor run`"
        )
        .into());
    }
    // LD_PRELOAD cannot hold a space, but finds a bare name through LD_LIBRARY_PATH.
    let preload = if linker::can_preload(&loader) { &loader } else { text::file_name(&loader) };
    let current = Setup::default();
    let variables = BTreeMap::from([
        // For programs that open libOpenCL.so themselves.
        ("LD_LIBRARY_PATH", linker::search_first(directory, current.get("LD_LIBRARY_PATH"))),
        // For programs with an RPATH, or a renamed loader of their own.
        ("LD_PRELOAD", linker::preload_with(preload, current.get("LD_PRELOAD"))),
    ]);
    destination.write(&variables, || {
        variables.iter().map(|(name, value)| shell::export(name, value) + "\n").collect()
    })?;
    Ok(Ending::Exited(0))
}
