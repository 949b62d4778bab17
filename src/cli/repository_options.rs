//! The options that say how a GitOps repository is read.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::kubernetes::variables::is_name_character;
use crate::repository::{Cache, Hosts, Settings, Use};

pub const REPOSITORIES: &str = "For repositories of Flux and Argo CD";

#[derive(Args)]
pub struct RepositoryOptions {
    /// The value of a Flux variable; it outranks the repository's
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable, help_heading = REPOSITORIES)]
    pub variables: Vec<(String, String)>,
    /// Replace variables in every Flux Kustomization, as a webhook that adds postBuild would
    #[arg(long, help_heading = REPOSITORIES)]
    pub substitute_all: bool,
    /// The cluster to judge, by its name or address in Argo CD [default: the one that Argo CD runs in]
    #[arg(long, value_name = "NAME", help_heading = REPOSITORIES)]
    pub cluster: Option<String>,
    /// The folder of a source other than this repository: a Flux source's name, or the end of a repoURL
    #[arg(long = "source", value_name = "NAME=DIR", value_parser = parse_folder, help_heading = REPOSITORIES)]
    pub sources: Vec<(String, PathBuf)>,
    /// A local copy of a chart that would be downloaded, as a folder or a .tgz
    #[arg(long = "chart", value_name = "NAME=DIR", value_parser = parse_folder, help_heading = REPOSITORIES)]
    pub charts: Vec<(String, PathBuf)>,
    /// Allow downloads from this host, from `*.domain`, or with `*` from any
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = parse_host, help_heading = REPOSITORIES)]
    pub pull: Vec<String>,
    /// Keep downloaded charts and what was built here, so that later runs need neither the network nor the time
    #[arg(long, value_name = "DIR", help_heading = REPOSITORIES)]
    pub chart_cache: Option<PathBuf>,
    /// The Kubernetes version that charts see, as for helm template
    #[arg(long, value_name = "VERSION", help_heading = REPOSITORIES)]
    pub kube_version: Option<String>,
    /// Further API versions and kinds that charts see, as for helm template
    #[arg(long, value_name = "VERSION[/KIND]", value_delimiter = ',', help_heading = REPOSITORIES)]
    pub api_versions: Vec<String>,
    /// Fail if one run of git, kustomize or helm takes longer
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = parse_time, help_heading = REPOSITORIES)]
    pub timeout: Duration,
    /// List each part that was not read, with its warning
    #[arg(long, help_heading = REPOSITORIES)]
    pub verbose: bool,
}

impl RepositoryOptions {
    pub fn settings(&self, purpose: Use, excluded: &[glob::Pattern]) -> Settings {
        Settings {
            purpose,
            charts: self.charts.clone(),
            sources: self.sources.clone(),
            variables: self.variables.iter().cloned().collect(),
            substitutes_all: self.substitute_all,
            cluster: self.cluster.clone(),
            excluded: excluded.to_vec(),
            hosts: Hosts(self.pull.clone()),
            cache: Cache(self.chart_cache.clone()),
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            timeout: self.timeout,
        }
    }

    /// The first of them that is given, and has no effect without `--expand`.
    pub fn needing_expansion(&self) -> Option<&'static str> {
        let given = [
            ("--substitute-all", self.substitute_all),
            ("--cluster", self.cluster.is_some()),
            ("--source", !self.sources.is_empty()),
            ("--chart", !self.charts.is_empty()),
            ("--pull", !self.pull.is_empty()),
            ("--chart-cache", self.chart_cache.is_some()),
            ("--kube-version", self.kube_version.is_some()),
            ("--api-versions", !self.api_versions.is_empty()),
        ];
        given.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
    }
}

fn parse_folder(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, folder)| (name.into(), folder.into())).ok_or("write NAME=DIR")
}

/// As Flux does, it drops the line feeds of a value.
fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    let pair =
        text.split_once('=').filter(|(name, _)| !name.is_empty() && name.chars().all(is_name_character));
    let pair = pair.ok_or("write NAME=VALUE, with only letters, digits and _ in the name");
    pair.map(|(name, value)| (name.into(), value.replace('\n', "")))
}

fn parse_host(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix("*.").unwrap_or(text);
    let is_host = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:[]".contains(c));
    (is_host || text == "*")
        .then(|| text.to_ascii_lowercase())
        .ok_or("write a host such as ghcr.io, without a scheme or a path")
}

pub fn parse_time(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}
