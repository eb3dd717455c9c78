//! Stands in for `namespace` where the C library has no `dlmopen`.

use super::library::Library;
use std::path::Path;

pub enum Namespace {}

impl Namespace {
    pub fn new() -> Result<Self, String> {
        Err("this C library has no dlmopen".to_owned())
    }

    pub fn open(&self, _: &Path) -> Result<Library, String> {
        match *self {}
    }
}

pub fn prepare_thread() {}
