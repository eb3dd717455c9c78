//! Reads directories, each once, and collects their manifests.

use super::candidate::Candidate;
use super::places::{Directory, Location};
use crate::config::{Config, Variable};
use crate::os::bytes_of;
use crate::os::files::FileId;
use crate::trace::{self, Decision, Kind, Reason, Rejection, Source};
use std::fs::{FileType, Metadata};
use std::path::{Path, PathBuf};

pub struct Scan<'a> {
    config: &'a Config,
    location: &'a Location,
    kind: Kind,
    /// Each with whether its links were followed.
    searched: Vec<(FileId, bool)>,
    pub found: Vec<Candidate>,
}

enum Entry {
    Manifest,
    /// As conda's `ocl-icd-system`.
    LinkedDirectory,
    Ignored(Reason),
}

impl<'a> Scan<'a> {
    pub fn new(config: &'a Config, location: &'a Location, kind: Kind) -> Self {
        Self { config, location, kind, searched: Vec::new(), found: Vec::new() }
    }

    pub fn add_entry(&mut self, entry: &Path, variable: Variable) {
        self.found.push(Candidate::from_entry(self.config, self.kind, Source::Variable(variable), entry));
    }

    pub fn search(&mut self, directories: &[Directory]) {
        for directory in directories {
            self.search_one(directory, true);
        }
    }

    /// Says what a variable keeps out of the search.
    pub fn replace(&self, directories: &[Directory], by: Variable) {
        for directory in directories {
            self.report(directory, Err(&Reason::Replaced.because(by.name())));
        }
    }

    /// The file of this name in the directory, or in one that it links to.
    pub fn look_up(&self, directory: &Directory, name: &Path) -> Option<PathBuf> {
        let within = |directory: &Directory| {
            self.examine(directory).ok()?;
            Some(directory.path.join(name)).filter(|path| path.symlink_metadata().is_ok())
        };
        within(directory).or_else(|| {
            self.examine(directory).ok()?;
            let links = directory
                .path
                .read_dir()
                .ok()?
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| path.is_symlink());
            links.filter_map(|link| within(&Directory::new(link, directory.source))).min()
        })
    }

    fn examine(&self, directory: &Directory) -> Result<Metadata, Rejection> {
        let metadata = directory.path.metadata()?;
        if matches!(directory.source, Source::Bundled | Source::LoaderPrefix) {
            self.location.require_trusted(&metadata)?;
        }
        Ok(metadata)
    }

    fn search_one(&mut self, directory: &Directory, follow_links: bool) {
        let entries = match self.list(directory, follow_links) {
            Ok(entries) => entries,
            Err(why) => return self.report(directory, Err(&why)),
        };
        self.report(
            directory,
            Ok(entries.iter().filter(|(_, entry)| matches!(entry, Entry::Manifest)).count()),
        );
        let (kind, source) = (self.kind, directory.source);
        for (path, entry) in entries {
            match entry {
                Entry::Manifest => self.found.push(Candidate::from_manifest(self.config, kind, source, path)),
                Entry::LinkedDirectory => self.search_one(&Directory { path, source }, false),
                Entry::Ignored(reason) => {
                    trace::report(Decision::Ignored {
                        kind,
                        path: bytes_of(&path),
                        source,
                        why: Some(&reason.into()),
                    });
                }
            }
        }
    }

    fn list(
        &mut self,
        directory: &Directory,
        follow_links: bool,
    ) -> Result<Vec<(PathBuf, Entry)>, Rejection> {
        let metadata = self.examine(directory)?;
        let id = FileId::of(&metadata);
        // Reached first through a link, as conda reaches the system's, it still has its own links to be followed.
        let links_only = self.searched.contains(&(id, false));
        if self.searched.contains(&(id, true)) || (links_only && !follow_links) {
            return Err(Reason::Duplicate.into());
        }
        let mut entries: Vec<(PathBuf, Entry)> = Vec::new();
        for entry in directory.path.read_dir()? {
            let entry = entry?;
            let path = entry.path();
            let class = self.classify(&path, entry.file_type().ok(), follow_links);
            let position = entries.partition_point(|(earlier, _)| bytes_of(earlier) < bytes_of(&path));
            entries.insert(position, (path, class));
        }
        self.searched.push((id, follow_links));
        if links_only {
            entries.retain(|(_, entry)| matches!(entry, Entry::LinkedDirectory));
            if entries.is_empty() {
                return Err(Reason::Duplicate.into());
            }
        }
        Ok(entries)
    }

    fn classify(&self, path: &Path, file_type: Option<FileType>, follow_links: bool) -> Entry {
        if file_type.is_some_and(|kind| kind.is_symlink()) && path.is_dir() {
            if follow_links { Entry::LinkedDirectory } else { Entry::Ignored(Reason::NestedLink) }
        } else if super::is_manifest_name(self.kind, path) {
            Entry::Manifest
        } else if file_type.is_some_and(|kind| kind.is_dir()) {
            // People move files into `vendors/disabled/`.
            Entry::Ignored(Reason::Subdirectory)
        } else {
            Entry::Ignored(Reason::WrongExtension)
        }
    }

    fn report(&self, directory: &Directory, manifests: Result<usize, &Rejection>) {
        trace::report(Decision::Directory {
            kind: self.kind,
            path: bytes_of(&directory.path),
            source: directory.source,
            manifests: manifests.ok(),
            why: manifests.err(),
        });
    }
}
