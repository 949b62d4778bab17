//! The options of `--expand`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use glob::Pattern;

use super::helm::Cache;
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
    pub excluded: Vec<Pattern>,
    pub hosts: Hosts,
    pub cache: Cache,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    /// For each run of a program.
    pub timeout: Duration,
}
