use super::{Failure, Log};
use fastrand::Rng;

/// Writes one `dlopen` as glibc does, and returns how it failed.
fn write_dlopen(rng: &mut Rng, number: usize, lines: &mut Vec<String>) -> Option<Failure> {
    let directory = ["/none", "/no ne/[1]", "/n:o/(x)"][rng.usize(..3)];
    let (name, dependency) = (format!("liba{number}.so"), format!("libb{number}.so.1"));
    let (path, dependency_path) = (format!("{directory}/{name}"), format!("{directory}/{dependency}"));
    lines.push(format!("file={name} [0];  dynamically loaded by /host [0]"));
    lines.push(format!("  trying file={path}"));
    let kind = rng.usize(..5);
    if kind == 0 {
        lines.push("opening file=/unrelated.so [0]; direct_opencount=2".into());
        return Some(Failure::NotFound { name, tried: vec![path] });
    }
    lines.push(format!("file={name} [0];  generating link map"));
    lines.push(format!("file={dependency} [0];  needed by {path} [0]"));
    lines.push(format!("  trying file={dependency_path}"));
    if kind != 1 {
        lines.push(format!("file={dependency} [0];  generating link map"));
    }
    let failure = match kind {
        1 => Failure::NotFound { name: dependency, tried: vec![dependency_path] },
        2 => {
            let error = format!("version `V_{number}' not found (required by {dependency_path})");
            lines.push(format!("/old.so: error: version lookup error: {error} (fatal)"));
            Failure::Version {
                provider: "/old.so".into(),
                version: format!("V_{number}"),
                needed_by: dependency_path,
            }
        }
        3 => {
            lines.push(format!("{path}: error: symbol lookup error: undefined symbol: f (fatal)"));
            Failure::Symbol { symbol: "f".into(), needed_by: path.clone() }
        }
        _ => {
            lines.push(format!("calling init: {path}"));
            lines.push(format!("{path}: error: symbol lookup error: undefined symbol: optional (fatal)"));
            return None;
        }
    };
    lines.push(format!("file={path} [0];  destroying link map"));
    Some(failure)
}

fn write_log(rng: &mut Rng) -> (String, Vec<Option<Failure>>) {
    let mut lines = Vec::new();
    let failures = (0..rng.usize(1..8)).map(|number| write_dlopen(rng, number, &mut lines)).collect();
    (lines.iter().map(|line| format!("        42:\t{line}\n        42:\t\n")).collect(), failures)
}

#[test]
fn each_dlopen_gets_its_own_outcome() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..500 {
        let (text, expected) = write_log(&mut rng);
        let log = &Log::parse(&text)[&42];
        assert_eq!(
            log.attempts.iter().map(|attempt| attempt.failure()).collect::<Vec<_>>(),
            expected,
            "{text}"
        );
        assert_eq!(log.loaded().count(), 2 * expected.iter().filter(|failure| failure.is_none()).count());
    }
}

#[test]
fn a_damaged_log_invents_no_attempts() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..500 {
        let (mut text, _) = write_log(&mut rng);
        for _ in 0..5 {
            let start = rng.usize(..text.len());
            text.replace_range(start..text.len().min(start + rng.usize(..20)), "?");
        }
        for log in Log::parse(&text).values() {
            assert!(log.attempts.len() <= text.matches(" by ").count());
            for attempt in &log.attempts {
                let chain = attempt.failure().map(|failure| attempt.chain_to(failure.library()));
                assert!(chain.unwrap_or_default().len() <= attempt.loads.len());
            }
        }
    }
}
