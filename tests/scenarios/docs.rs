//! The manual's tables say what the code does, no more and no less.

use harness::repository;
use std::collections::BTreeSet;

fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

/// The text of each `Variant = "text"` row.
fn defined_in(source: &str) -> BTreeSet<String> {
    let rows = read(source);
    let value = |row: &str| {
        let (variant, rest) = row.trim_start().split_once(" = \"")?;
        variant
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric())
            .then(|| rest.split('"').next().unwrap().to_owned())
    };
    rows.lines().filter_map(value).collect()
}

/// The code words in one column of the table under a heading, row by row.
fn column(page: &str, heading: &str, index: usize) -> Vec<Vec<String>> {
    let text = read(page);
    let section =
        text.split_once(&format!("\n## {heading}\n")).expect(heading).1.split("\n## ").next().unwrap();
    let cells = section
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|row| row.split('|').nth(index + 1).unwrap());
    cells.map(|cell| cell.split('`').skip(1).step_by(2).map(str::to_owned).collect()).collect()
}

fn documented(page: &str, heading: &str) -> BTreeSet<String> {
    column(page, heading, 0).concat().into_iter().collect()
}

#[test]
fn every_variable_is_documented() {
    let mut variables = defined_in("loader/config/variables.rs");
    assert!(variables.remove("INJECT_PANIC"));
    assert_eq!(documented("docs/configuration.md", "Variables"), variables);
}

#[test]
fn every_reason_code_is_documented_and_tested() {
    let codes = defined_in("loader/trace/reason.rs");
    assert_eq!(documented("docs/trace.md", "Reason codes"), codes);
    let files = repository().join("tests/scenarios").read_dir().unwrap();
    let tests: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let tests = tests + &read("loader/search/candidate.rs");
    let untested: Vec<_> = codes.iter().filter(|code| !tests.contains(&format!("\"{code}\""))).collect();
    assert_eq!(untested, [""; 0]);
}

#[test]
fn every_event_is_documented_with_its_fields() {
    let source = read("loader/trace/decision.rs");
    let definitions = source.split_once("\ndecisions! {").unwrap().1;
    let definitions: String =
        definitions.lines().filter(|line| !line.trim_start().starts_with("///")).collect();
    let defined = definitions.split_terminator(';').filter_map(|definition| {
        let (head, fields) = definition.split_once('{')?;
        let fields = fields.split(',').filter_map(|field| Some(field.split_once(':')?.0.trim().to_owned()));
        // The one event whose name is computed is the verdict.
        let events = head
            .split('"')
            .nth(1)
            .map_or(vec!["driver".to_owned(), "layer".to_owned()], |name| vec![name.to_owned()]);
        Some((events, fields.collect::<Vec<_>>()))
    });
    let documented =
        column("docs/trace.md", "Events", 0).into_iter().zip(column("docs/trace.md", "Events", 1));
    assert_eq!(documented.collect::<Vec<_>>(), defined.collect::<Vec<_>>());
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in repository().join("docs").read_dir().unwrap() {
        let link = format!("(docs/{})", page.unwrap().file_name().display());
        assert!(readme.contains(&link), "{link}");
    }
}
