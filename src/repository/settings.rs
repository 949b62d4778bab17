//! The options of `--expand`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use glob::Pattern;

use super::helm::{Cache, Capabilities};
use super::hosts::Hosts;

/// What the expanded objects are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Printing,
    Report,
    /// The two sides of `plan --base`.
    Comparison,
}

#[derive(Clone)]
pub struct Settings {
    pub purpose: Use,
    pub charts: Vec<(String, PathBuf)>,
    pub sources: Vec<(String, PathBuf)>,
    pub variables: BTreeMap<String, String>,
    /// Flux replaces variables in every Kustomization, with or without a `postBuild`.
    pub substitutes_all: bool,
    /// The cluster of Argo CD that is judged. None for the one that Argo CD runs in.
    pub cluster: Option<String>,
    pub excluded: Vec<Pattern>,
    pub hosts: Hosts,
    pub cache: Cache,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    /// For each run of a program.
    pub timeout: Duration,
}

impl Settings {
    /// `more` are the API versions that the repository's CRDs add.
    pub(super) fn capabilities(&self, more: &BTreeSet<String>) -> Capabilities {
        Capabilities::new(self.kube_version.as_deref(), more.iter().chain(&self.api_versions))
    }
}
