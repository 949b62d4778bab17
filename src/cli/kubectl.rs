//! `snapshot`: asking the user's `kubectl`, so that every auth plugin works.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::Value as Json;

use super::args::ClusterOptions;
use super::console::{Console, Status};
use crate::kubernetes::Kind;
use crate::system::program::{self, Stdin};
use crate::system::progress;
use crate::targets::snapshot::{self, Listing, Resource};

pub fn snapshot(options: &ClusterOptions, console: &mut Console) -> Result<Status> {
    let kubectl = Kubectl { options, started: Instant::now() };
    let progress = progress::line("{msg}", 0)?;
    progress.set_message("reaching the cluster...");
    // This also tells an unreachable cluster from a kind that cannot be listed.
    let groups = match kubectl.get(&["--raw=/apis"])? {
        Ok(groups) => groups,
        Err(reason) => bail!("cannot reach the cluster: {reason}"),
    };
    let mut listings = Vec::new();
    for resource in &snapshot::resources() {
        progress.set_message(format!("listing {}...", resource.kind.plural()));
        listings.push((resource.kind, kubectl.list(resource, &groups)?));
    }
    let mut secret_names = BTreeSet::new();
    for name in snapshot::further_secret_names(&listings) {
        let Some((_, Listing::Listed(secrets))) = listings.iter_mut().find(|(kind, _)| *kind == Kind::Secret)
        else {
            break;
        };
        if let Listing::Listed(named) = kubectl.list(&Resource::secrets_named(&name), &groups)? {
            secrets.extend(named);
            secret_names.insert(name);
        }
    }
    drop(progress);
    if let Some(gap) = snapshot::fatal_gap(&listings) {
        bail!(gap);
    }
    for (kind, listing) in &listings {
        match listing {
            Listing::Listed(_) => {}
            Listing::NotServed => console.note(&format!("note: the cluster does not serve {kind}; skipped")),
            Listing::Unreadable(reason) => console
                .note(&format!("warning: cannot list {kind}s, so they are recorded as unknown: {reason}")),
        }
    }
    console
        .deliver(|out| out.write_all(snapshot::to_yaml(listings, &secret_names).as_bytes()))
        .map(|()| Status::Fine)
}

struct Kubectl<'a> {
    options: &'a ClusterOptions,
    started: Instant,
}

/// kubectl's JSON, or its reason for having none.
type Answer = Result<Json, String>;

impl Kubectl<'_> {
    fn get(&self, arguments: &[&str]) -> Result<Answer> {
        let mut command = Command::new("kubectl");
        if let Some(context) = &self.options.context {
            command.arg("--context").arg(context);
        }
        if let Some(kubeconfig) = &self.options.kubeconfig {
            command.arg("--kubeconfig").arg(kubeconfig);
        }
        let time_left = self.options.timeout.unwrap_or(Duration::MAX).saturating_sub(self.started.elapsed());
        // An auth plugin may prompt.
        let answer = program::run(command.arg("get").args(arguments), Stdin::Terminal, time_left)?;
        Ok(answer.and_then(|json| {
            serde_json::from_slice(&json).map_err(|_| "kubectl's answer is not JSON".into())
        }))
    }

    fn list(&self, resource: &Resource, groups: &Json) -> Result<Listing> {
        let (plural, group) = (resource.kind.plural(), resource.kind.group());
        let name = if group.is_empty() { plural } else { format!("{plural}.{group}") };
        let mut arguments = vec![name.as_str(), "--all-namespaces", "--output=json"];
        arguments.extend(resource.selector.as_deref());
        Ok(match self.get(&arguments)?.map(|mut list| list.get_mut("items").map(Json::take)) {
            Ok(Some(Json::Array(items))) => Listing::Listed(items),
            Ok(_) => Listing::Unreadable("kubectl's answer is not a list".into()),
            Err(_) if !group.is_empty() && self.is_absent(resource, groups)? => Listing::NotServed,
            Err(reason) => Listing::Unreadable(reason),
        })
    }

    /// kubectl also says "no such type" while an aggregated API is down, so discovery must confirm it.
    fn is_absent(&self, resource: &Resource, groups: &Json) -> Result<bool> {
        let Some(groups) = groups["groups"].as_array() else { return Ok(false) };
        let versions = groups
            .iter()
            .filter(|group| group["name"] == resource.kind.group())
            .filter_map(|group| group["versions"].as_array());
        for version in versions.flatten().filter_map(|version| version["groupVersion"].as_str()) {
            let served = self.get(&[&format!("--raw=/apis/{version}")])?.unwrap_or_default();
            if served["resources"]
                .as_array()
                .is_none_or(|all| all.iter().any(|one| one["name"] == resource.kind.plural()))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
