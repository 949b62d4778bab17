//! Fetching a chart with the user's `helm`, from a chart repository or an OCI registry.

use std::collections::HashMap;
use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::chart::Chart;
use super::registry::Registry;
use crate::pipeline::Cause;
use crate::repository::hosts::{Hosts, stopped_request, without_credentials};
use crate::repository::obstacle::{Failure, Obstacle};
use crate::repository::walk::CHART;
use crate::system::cleanup::Scratch;
use crate::system::program::{self, Answer, Stdin};
use crate::text::quote;

/// What the repository is called in helm's temporary configuration.
const ALIAS: &str = "source";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RemoteChart {
    /// An `http`, `https` or `oci` address, without the chart's name.
    pub repository: String,
    pub name: String,
    /// A version or a range. For a registry it may also be `:tag` or `@digest`.
    pub version: String,
    /// The registry speaks plain HTTP.
    pub is_insecure: bool,
    /// A range counts a registry's tags that start with a `v`, as Flux's OCIRepository does. Helm ignores those.
    pub counts_every_tag: bool,
}

/// One version of a chart in a repository's index.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Release {
    name: String,
    version: String,
    urls: Option<Vec<String>>,
}

pub struct Downloaded {
    pub chart: Chart,
    pub archive: Vec<u8>,
    /// What was asked for, with a range replaced by the version that it gave.
    pub exact: RemoteChart,
}

impl RemoteChart {
    /// An empty `version` asks for the latest.
    pub fn new(repository: &str, name: &str, version: &str, is_insecure: bool) -> Self {
        let version = if version.is_empty() { "*" } else { version }.into();
        Self {
            repository: repository.trim_end_matches('/').into(),
            name: name.into(),
            version,
            is_insecure,
            counts_every_tag: false,
        }
    }

    /// `url` ends with the chart's name.
    pub fn at(url: &str, version: &str, is_insecure: bool) -> Self {
        let (repository, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        Self::new(repository, name, version, is_insecure)
    }

    /// Whether it names the same chart on any day. What a range means is left to helm.
    pub fn is_exact(&self) -> bool {
        // Beyond the specification, Helm takes a `v`, leading zeros, and in a tag `_` for `+`. A digit in front of
        // each part makes its zeros valid.
        let written = self.version.trim_start_matches([':', 'v']).replace('_', "+");
        let starts_with_digit = |part: &str| part.starts_with(|c: char| c.is_ascii_digit());
        let parts = written.split_inclusive(['.', '-']);
        let strict: String =
            parts.flat_map(|part| [if starts_with_digit(part) { "1" } else { "" }, part]).collect();
        written.starts_with('@') || semver::Version::parse(&strict).is_ok()
    }

    /// As the subject of a message.
    pub fn shown(&self) -> String {
        format!("the chart {}", quote(&self.name))
    }

    pub fn download(&self, hosts: &Hosts, timeout: Duration) -> Result<Downloaded, Failure> {
        let helm = Helm { scratch: Scratch::new()?, hosts, timeout };
        let mut pull = helm.command(&["pull", "--destination"]);
        pull.arg(helm.scratch.path("pulled")).args(self.is_insecure.then_some("--plain-http"));
        if !self.repository.starts_with("oci://") {
            let version = self.version_in_index(&helm)?;
            pull.arg(format!("--version={version}")).arg(format!("{ALIAS}/{}", self.name));
        } else if let Some(reference) = self.reference_in_registry(&helm)? {
            pull.arg(format!("{}/{}{reference}", self.repository, self.name));
        } else {
            pull.arg(format!("--version={}", self.version)).arg(format!("{}/{}", self.repository, self.name));
        }
        helm.scratch.write("pulled/.keep", "")?;
        helm.run(&pull)?.map_err(|complaint| self.failure(&complaint))?;
        let archive = helm.pulled().context("cannot read the chart that helm has pulled")?;
        Ok(self.checked(archive).map_err(|damaged| Obstacle { cause: Cause::DownloadFails, ..damaged })?)
    }

    fn checked(&self, archive: Vec<u8>) -> Result<Downloaded, Obstacle> {
        let chart = Chart::unpacked(&archive)?;
        let mut exact = self.clone();
        if !self.is_exact() && !self.version.starts_with(':') {
            exact.version = chart.yaml(CHART)?["version"].as_str().unwrap_or_default().into();
        }
        Ok(Downloaded { chart, archive, exact })
    }

    /// `:tag` or `@digest`. None for a range that is left to helm.
    fn reference_in_registry(&self, helm: &Helm) -> Result<Option<String>, Failure> {
        let registry = Registry::new(
            &format!("{}/{}", self.repository, self.name),
            self.is_insecure,
            helm.hosts,
            helm.timeout,
        );
        if self.version.starts_with([':', '@']) {
            // Helm takes a tag that is no version for a range.
            let tag = self.version.strip_prefix(':').filter(|_| !self.is_exact());
            let digest = tag.map(|tag| registry.digest_of(tag)).transpose()?.flatten();
            return Ok(Some(digest.map_or(self.version.clone(), |digest| format!("@{digest}"))));
        }
        let Some(tags) = self.counts_every_tag.then(|| registry.tags()).transpose()?.flatten() else {
            return Ok(None);
        };
        // Helm knows best what a range means, so it is shown the tags as the index of a repository.
        let entry = |tag: &String| json!({ "name": self.name, "version": tag.replace('_', "+"), "apiVersion": "v2", "urls": ["none"] });
        let index =
            json!({ "apiVersion": "v1", "entries": { &self.name: Vec::from_iter(tags.iter().map(entry)) } });
        helm.scratch.write(format!("indexes/{ALIAS}-index.yaml"), index.to_string())?;
        helm.scratch
            .write("repositories.yaml", json!({ "repositories": [{ "name": ALIAS }] }).to_string())?;
        Ok(Some(format!(":{}", self.best_version(helm)?.replace('+', "_"))))
    }

    /// The highest version of the index that is in the range.
    fn best_version(&self, helm: &Helm) -> Result<String, Failure> {
        let (whole_name, range) = (format!("{ALIAS}/{}", self.name), format!("--version={}", self.version));
        let found =
            helm.run(&helm.command(&["search", "repo", "--output=json", &range, "--", &whole_name]))?;
        let found: Vec<Release> = serde_json::from_slice(&found.unwrap_or_default()).unwrap_or_default();
        let found = found.into_iter().find(|release| release.name == whole_name);
        Ok(found.ok_or_else(|| self.lacks_version())?.version)
    }

    /// The version that the repository's index gives, if the index keeps it on an allowed host.
    fn version_in_index(&self, helm: &Helm) -> Result<String, Failure> {
        #[derive(Deserialize)]
        struct Index {
            entries: HashMap<String, Option<Vec<Release>>>,
        }
        helm.scratch.write(
            "repositories.yaml",
            json!({ "repositories": [helm.entry_for(&self.repository)?] }).to_string(),
        )?;
        let updated = program::capture(&helm.command(&["repo", "update"]), Stdin::Given(&[]), helm.timeout)?;
        let index = fs::read(helm.scratch.path(format!("indexes/{ALIAS}-index.yaml"))).ok();
        let Some(index) = index.and_then(|text| serde_yaml::from_slice::<Index>(&text).ok()) else {
            // Helm gives the cause on stdout, in an indented line.
            let said = String::from_utf8_lossy(&updated.stdout);
            let cause = said.lines().find_map(|line| line.strip_prefix('\t'));
            return Err(self.failure(cause.unwrap_or("the repository's index cannot be read")).into());
        };
        let version = self.best_version(helm)?;
        let releases = index.entries.get(&self.name).into_iter().flatten().flatten();
        for url in releases
            .filter(|release| release.version == version)
            .flat_map(|release| release.urls.as_ref()?.first())
        {
            if url.starts_with("//") {
                helm.hosts.require(&format!("https:{url}"), &self.shown())?;
            } else if url.contains(':') {
                helm.hosts.require(url, &self.shown())?;
            }
        }
        Ok(version)
    }

    fn lacks_version(&self) -> Obstacle {
        Obstacle::fails(format!(
            "{} has no version {}",
            self.shown(),
            quote(self.version.trim_start_matches(':'))
        ))
    }

    fn failure(&self, complaint: &str) -> Obstacle {
        let is_absent =
            ["not found", "could not locate a version"].iter().any(|words| complaint.contains(words));
        if let Some(obstacle) = stopped_request(complaint, &self.shown()) {
            obstacle
        } else if is_absent && self.repository.starts_with("oci://") {
            self.lacks_version()
        } else {
            let why = without_credentials(complaint.trim_start_matches("Error: "));
            Obstacle::new(Cause::DownloadFails, format!("{} could not be downloaded: {why}", self.shown()))
        }
    }
}

/// The user's helm, with a list of repositories and a cache of its own.
struct Helm<'a> {
    scratch: Scratch,
    hosts: &'a Hosts,
    timeout: Duration,
}

impl Helm<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut helm = self.hosts.isolated("helm", &self.scratch);
        let places = [
            ("HELM_REPOSITORY_CONFIG", "repositories.yaml"),
            ("HELM_REPOSITORY_CACHE", "indexes"),
            ("HELM_CACHE_HOME", "cache"),
        ];
        helm.args(arguments).envs(places.map(|(variable, name)| (variable, self.scratch.path(name))));
        helm
    }

    fn run(&self, command: &Command) -> Result<Answer> {
        program::run(command, Stdin::Given(&[]), self.timeout)
    }

    fn pulled(&self) -> std::io::Result<Vec<u8>> {
        let mut files = fs::read_dir(self.scratch.path("pulled"))?.flatten();
        files.find(|file| file.file_name() != ".keep").map_or(Ok(Vec::new()), |file| fs::read(file.path()))
    }

    /// The repository's entry in helm's configuration, with the login that the user gave to `helm repo add`.
    fn entry_for(&self, url: &str) -> Result<Json> {
        let path = self
            .run(self.hosts.isolated("helm", &self.scratch).args(["env", "HELM_REPOSITORY_CONFIG"]))?
            .unwrap_or_default();
        let config = fs::read(String::from_utf8_lossy(&path).trim_end()).unwrap_or_default();
        let config: Json = serde_yaml::from_slice(&config).unwrap_or_default();
        let is_for_url =
            |entry: &&Json| entry["url"].as_str().is_some_and(|own| own.trim_end_matches('/') == url);
        let mut entries = config["repositories"].as_array().into_iter().flatten();
        let mut entry = entries.find(is_for_url).cloned().unwrap_or(json!({ "url": url }));
        entry["name"] = ALIAS.into();
        Ok(entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_version_or_a_digest_is_exact() {
        let is_exact = |version| RemoteChart::new("oci://r", "c", version, false).is_exact();
        for version in ["1.2.3", "v1.2.3", "2024.01.05", "1.2.3-rc.01+b", ":1.2.3_b", "@sha256:00"] {
            assert!(is_exact(version), "{version}");
        }
        for range in ["", "1.2", "1.2.x", "^1.2.3", "~1.2.3", "1.2.3 - 2.0.0", "1.2.3-a||2.0.0", ":latest"] {
            assert!(!is_exact(range), "{range}");
        }
    }
}
