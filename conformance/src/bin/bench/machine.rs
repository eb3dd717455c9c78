//! Start-up with whichever drivers this machine has, against loaders that are named by path.
//! It downloads nothing and needs no valgrind, so that it can run on a GPU node.

use crate::measure::{Contender, interleave, numbers};
use crate::verdict::known_miss;
use crate::{REAL_ROUNDS, report_medians};
use conformance::Loader;
use harness::{Lab, Run};
use std::path::PathBuf;

/// With no `peers`, the system's loader is the peer.
pub fn all(peers: &'static [String]) {
    let lab = Lab::new();
    let start = crate::start::build(&lab);

    let mut loaders = vec![("ours", harness::loader())];
    loaders.extend(peers.iter().map(|peer| (peer.as_str(), PathBuf::from(peer))));
    if peers.is_empty() {
        loaders.push(("the system's loader", harness::system_loader().expect("the system has no loader")));
    }
    let contenders = loaders.into_iter().enumerate().map(|(index, (label, library))| {
        // Copies, so that every loader is on the same file system and as deep in it.
        let copy = lab.copy(library, format!("{index}/lib/libOpenCL.so.1"));
        let expected = if index == 0 { Loader::ours().name } else { "any" };
        let run = in_callers_environment(lab.run(&start)).env("EXPECTED_LOADER", expected);
        Contender { label, run: run.args([copy]) }
    });
    let contenders = with_same_platforms(contenders.collect());

    let times = interleave(&contenders, REAL_ROUNDS, |run| numbers(run)[0] / 1000.0);
    report_medians("This machine's drivers", "ms", &contenders, times, known_miss(0.95, 1.05));
}

/// A GPU's driver is often found only through the caller's variables.
fn in_callers_environment(run: Run) -> Run {
    let run = run.unset("LD_LIBRARY_PATH").unset("OCL_ICD_VENDORS").unset("OPENCL_LAYER_PATH");
    std::env::vars().fold(run, |run, (name, value)| run.env(&name, value))
}

/// A peer that finds fewer platforms than ours, or more, has done other work, and is left out.
fn with_same_platforms(mut contenders: Vec<Contender>) -> Vec<Contender> {
    let platforms = |contender: &Contender| numbers(contender.run.clone())[2];
    let ours = platforms(&contenders[0]);
    assert!(ours > 0.0, "no platform was found");
    println!("dlopen and the first clGetPlatformIDs. Platforms: {ours}");
    contenders.retain(|contender| {
        let found = platforms(contender);
        if found != ours {
            println!("{} is left out, since its number of platforms is {found}.", contender.label);
        }
        found == ours
    });
    assert!(contenders.len() > 1, "no peer is left");
    contenders
}
