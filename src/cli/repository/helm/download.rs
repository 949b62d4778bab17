//! Fetching a chart with the user's `helm`, from a chart repository or an OCI registry.

use std::collections::HashMap;
use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::chart::Chart;
use crate::cli::cleanup::Scratch;
use crate::cli::program::{self, Answer};
use crate::cli::repository::hosts::{Hosts, stopped_request, without_credentials};
use crate::cli::repository::obstacle::Obstacle;
use crate::cli::repository::walk::CHART;
use crate::pipeline::Cause;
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
}

pub struct Downloaded {
    pub chart: Chart,
    pub archive: Vec<u8>,
    /// What was asked for, with a range replaced by the version that it gave.
    pub exact: RemoteChart,
}

impl RemoteChart {
    pub fn new(repository: &str, name: &str, version: &str, is_insecure: bool) -> Self {
        Self {
            repository: repository.trim_end_matches('/').into(),
            name: name.into(),
            version: version.into(),
            is_insecure,
        }
    }

    /// Whether it names the same chart on any day.
    pub fn is_exact(&self) -> bool {
        let version = self.version.trim_start_matches([':', 'v']);
        let numbers = Vec::from_iter(version.split(['-', '+', '_']).next().unwrap_or_default().split('.'));
        let is_number = |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        version.starts_with('@')
            || numbers.len() == 3 && numbers.iter().all(is_number) && !version.contains([' ', '|', ','])
    }

    /// As the subject of a message.
    pub fn shown(&self) -> String {
        format!("the chart {}", quote(&self.name))
    }

    /// Fails only if helm cannot be run to its end.
    pub fn download(&self, hosts: &Hosts, timeout: Duration) -> Result<Result<Downloaded, Obstacle>> {
        let helm = Helm { scratch: Scratch::new()?, hosts, timeout };
        let mut pull = helm.command(&["pull", "--destination"]);
        pull.arg(helm.scratch.path("pulled")).args(self.is_insecure.then_some("--plain-http"));
        if !self.repository.starts_with("oci://") {
            match self.version_in_index(&helm)? {
                Ok(version) => pull.arg(format!("--version={version}")).arg(format!("{ALIAS}/{}", self.name)),
                Err(obstacle) => return Ok(Err(obstacle)),
            };
        } else if self.version.starts_with([':', '@']) {
            pull.arg(format!("{}/{}{}", self.repository, self.name, self.version));
        } else {
            pull.arg(format!("--version={}", self.version)).arg(format!("{}/{}", self.repository, self.name));
        }
        helm.scratch.write("pulled/.keep", "")?;
        if let Err(complaint) = helm.run(&mut pull)? {
            return Ok(Err(self.failure(&complaint)));
        }
        let mut pulled =
            fs::read_dir(helm.scratch.path("pulled"))?.flatten().filter(|file| file.file_name() != ".keep");
        let archive = pulled.next().map(|file| fs::read(file.path())).transpose()?.unwrap_or_default();
        Ok(self.checked(archive).map_err(|damaged| Obstacle { cause: Cause::DownloadFails, ..damaged }))
    }

    fn checked(&self, archive: Vec<u8>) -> Result<Downloaded, Obstacle> {
        let chart = Chart::unpacked(&archive)?;
        let mut exact = self.clone();
        if !self.is_exact() && !self.version.starts_with(':') {
            exact.version = chart.yaml(CHART)?["version"].as_str().unwrap_or_default().into();
        }
        Ok(Downloaded { chart, archive, exact })
    }

    /// The version that the repository's index gives, if the index keeps it on an allowed host.
    fn version_in_index(&self, helm: &Helm) -> Result<Result<String, Obstacle>> {
        #[derive(Deserialize)]
        struct Index {
            entries: HashMap<String, Option<Vec<Release>>>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Release {
            name: String,
            version: String,
            urls: Option<Vec<String>>,
        }
        helm.scratch.write(
            "repositories.yaml",
            json!({ "repositories": [helm.entry_for(&self.repository)?] }).to_string(),
        )?;
        let (whole_name, range) = (format!("{ALIAS}/{}", self.name), format!("--version={}", self.version));
        let updated = program::run_to_end(&mut helm.command(&["repo", "update"]), &[], helm.timeout)?;
        let index = fs::read(helm.scratch.path(format!("indexes/{ALIAS}-index.yaml"))).ok();
        let Some(index) = index.and_then(|text| serde_yaml::from_slice::<Index>(&text).ok()) else {
            // Helm gives the cause on stdout, in an indented line.
            let said = String::from_utf8_lossy(&updated.stdout);
            let cause = said.lines().find_map(|line| line.strip_prefix('\t'));
            return Ok(Err(self.failure(cause.unwrap_or("the repository's index cannot be read"))));
        };
        let found =
            helm.output(&["search", "repo", "--output=json", &range, "--", &whole_name])?.unwrap_or_default();
        let found: Vec<Release> = serde_json::from_slice(&found).unwrap_or_default();
        let Some(Release { version, .. }) = found.into_iter().find(|release| release.name == whole_name)
        else {
            return Ok(Err(self.lacks_version()));
        };
        let releases = index
            .entries
            .get(&self.name)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|release| release.version == version);
        let mut elsewhere = releases
            .flat_map(|release| release.urls.as_ref()?.first())
            .filter(|url| url.contains(':') || url.starts_with("//"));
        let with_scheme =
            |url: &String| if url.starts_with("//") { format!("https:{url}") } else { url.clone() };
        Ok(elsewhere
            .try_for_each(|url| helm.hosts.require(&with_scheme(url), &self.shown()))
            .map(|()| version))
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
        let mut helm = isolated(&self.scratch, self.hosts);
        let places = [
            ("HELM_REPOSITORY_CONFIG", "repositories.yaml"),
            ("HELM_REPOSITORY_CACHE", "indexes"),
            ("HELM_CACHE_HOME", "cache"),
        ];
        helm.args(arguments).envs(places.map(|(variable, name)| (variable, self.scratch.path(name))));
        helm
    }

    fn run(&self, command: &mut Command) -> Result<Answer> {
        program::run(command, &[], self.timeout)
    }

    fn output(&self, arguments: &[&str]) -> Result<Answer> {
        self.run(&mut self.command(arguments))
    }

    /// The repository's entry in helm's configuration, with the login that the user gave to `helm repo add`.
    fn entry_for(&self, url: &str) -> Result<Json> {
        let path = self
            .run(isolated(&self.scratch, self.hosts).args(["env", "HELM_REPOSITORY_CONFIG"]))?
            .unwrap_or_default();
        let config = fs::read(String::from_utf8_lossy(&path).trim_end()).unwrap_or_default();
        let config: Json = serde_yaml::from_slice(&config).unwrap_or_default();
        let is_for_url =
            |entry: &&Json| entry["url"].as_str().is_some_and(|own| own.trim_end_matches('/') == url);
        let mut entry = config["repositories"]
            .as_array()
            .into_iter()
            .flatten()
            .find(is_for_url)
            .cloned()
            .unwrap_or(json!({ "url": url }));
        entry["name"] = ALIAS.into();
        Ok(entry)
    }
}

/// The user's helm with no cluster and no plugins, kept to `hosts`.
pub fn isolated(scratch: &Scratch, hosts: &Hosts) -> Command {
    let (mut helm, nothing) = (Command::new("helm"), scratch.path("nothing"));
    helm.env("KUBECONFIG", &nothing).env("HELM_PLUGINS", &nothing).env("HELM_NO_PLUGINS", "1");
    helm.env("TMPDIR", scratch.path(""));
    hosts.confine(&mut helm);
    helm
}
