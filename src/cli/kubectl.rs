//! `snapshot`: asking the user's `kubectl`, so that every auth plugin works.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::{Result, anyhow, bail};
use serde_json::Value as Json;

use super::args::ClusterOptions;
use super::console::{Console, Status};
use crate::cluster::specs::CertManager;
use crate::kubernetes::{Kind, Time};
use crate::system::program::{self, Stdin};
use crate::system::progress;
use crate::targets::snapshot::{
    self, CERT_MANAGER_LABELS, Listing, OtherKind, Others, POLICY_LABEL, Resource, in_plural,
};

pub fn snapshot(options: &ClusterOptions, console: &mut Console) -> Result<Status> {
    let kubectl = Kubectl { options, started: Instant::now() };
    let progress = progress::line("{msg}", 0)?;
    progress.set_message("reaching the cluster...");
    // This also tells an unreachable cluster from a kind that cannot be listed.
    let groups = match kubectl.get(&["--raw=/apis"])? {
        Ok(groups) => groups,
        Err(reason) => bail!("cannot reach the cluster: {reason}"),
    };
    // Taken first, so that nothing seems older than it was when it was listed.
    let taken_at =
        Time::from_unix_duration(UNIX_EPOCH.elapsed()?).map_err(|_| anyhow!("the clock is wrong"))?;
    let mut listings = Vec::new();
    for resource in &snapshot::resources() {
        progress.set_message(format!("listing {}...", resource.kind.plural()));
        listings.push((resource.kind, kubectl.list(resource, &groups)?));
    }
    progress.set_message("listing policies...");
    let mut others = kubectl.other_kinds()?;
    let cert_manager = kubectl.cert_manager()?;
    others.cert_manager = cert_manager.clone().unwrap_or_default();
    let mut secret_names = BTreeSet::new();
    for name in snapshot::further_secret_names(&listings, &others) {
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
            Listing::Unreadable(reason) => console.note(&cannot_list(&in_plural(*kind), reason)),
        }
    }
    for (OtherKind { kind, is_policy, .. }, reason) in &others.unreadable {
        let what = if *is_policy { "policies" } else { "objects" };
        console.note(&cannot_list(&format!("the {what} of the kind {kind}"), reason));
    }
    if cert_manager.is_err() {
        console.note(
            "note: cannot read cert-manager's Deployment, so its support for Gateway API is not checked",
        );
    }
    let text = snapshot::to_yaml(listings, &others, &secret_names, taken_at);
    console.deliver(|out| out.write_all(text.as_bytes())).map(|()| Status::Fine)
}

fn cannot_list(what: &str, reason: &str) -> String {
    format!("warning: cannot list {what}, so they are recorded as unknown: {reason}")
}

struct Kubectl<'a> {
    options: &'a ClusterOptions,
    started: Instant,
}

/// kubectl's JSON, or its reason for having none.
type Answer = Result<Json, String>;

impl Kubectl<'_> {
    fn command(&self) -> Command {
        let mut command = Command::new("kubectl");
        if let Some(context) = &self.options.context {
            command.arg("--context").arg(context);
        }
        if let Some(kubeconfig) = &self.options.kubeconfig {
            command.arg("--kubeconfig").arg(kubeconfig);
        }
        command
    }

    fn time_left(&self) -> Duration {
        self.options.timeout.unwrap_or(Duration::MAX).saturating_sub(self.started.elapsed())
    }

    fn get(&self, arguments: &[&str]) -> Result<Answer> {
        // An auth plugin may prompt.
        let answer =
            program::run(self.command().arg("get").args(arguments), Stdin::Terminal, self.time_left())?;
        Ok(answer.and_then(|json| {
            serde_json::from_slice(&json).map_err(|_| "kubectl's answer is not JSON".into())
        }))
    }

    /// The objects of all namespaces, or kubectl's reason for having none.
    fn items(&self, resources: &str, selector: Option<&str>) -> Result<Result<Vec<Json>, String>> {
        let mut arguments = vec![resources, "--all-namespaces", "--output=json"];
        arguments.extend(selector);
        Ok(self.get(&arguments)?.and_then(|mut list| match list.get_mut("items").map(Json::take) {
            Some(Json::Array(items)) => Ok(items),
            _ => Err("kubectl's answer is not a list".into()),
        }))
    }

    fn list(&self, resource: &Resource, groups: &Json) -> Result<Listing> {
        let (plural, group) = (resource.kind.plural(), resource.kind.group());
        let name = if group.is_empty() { plural } else { format!("{plural}.{group}") };
        Ok(match self.items(&name, resource.selector.as_deref())? {
            Ok(items) => Listing::Listed(items),
            Err(_) if !group.is_empty() && self.is_absent(resource, groups)? => Listing::NotServed,
            Err(reason) => Listing::Unreadable(reason),
        })
    }

    /// One call lists all kinds. Only if that fails is each kind asked for on its own.
    fn other_kinds(&self) -> Result<Others> {
        let (kinds, mut others) = (self.served_other_kinds()?, Others::default());
        if kinds.is_empty() {
            return Ok(others);
        }
        let all = Vec::from_iter(kinds.iter().map(|one| one.resource.as_str())).join(",");
        if let Ok(objects) = self.items(&all, None)? {
            return Ok(Others { objects, listed: kinds.into_iter().collect(), ..others });
        }
        for kind in kinds {
            match self.items(&kind.resource, None)? {
                Ok(objects) => {
                    others.objects.extend(objects);
                    others.listed.push(kind);
                }
                Err(reason) => others.unreadable.push((kind, reason)),
            }
        }
        Ok(others)
    }

    /// None unless the cluster has exactly one cert-manager, whose settings we understand.
    fn cert_manager(&self) -> Result<Result<Option<CertManager>, String>> {
        let deployments =
            match self.items("deployments.apps", Some(&format!("--selector={CERT_MANAGER_LABELS}")))? {
                Ok(deployments) => deployments,
                Err(reason) => return Ok(Err(reason)),
            };
        let [deployment] = &deployments[..] else { return Ok(Ok(None)) };
        let namespace =
            format!("--namespace={}", deployment["metadata"]["namespace"].as_str().unwrap_or_default());
        let name = format!("configmaps/{}", CertManager::config_map_of(deployment).unwrap_or_default());
        let config_map = self.get(&[&name, &namespace, "--output=json"])?.ok();
        Ok(Ok(CertManager::of(deployment, config_map.as_ref())))
    }

    fn served_other_kinds(&self) -> Result<BTreeSet<OtherKind>> {
        let arguments = ["api-resources", "--namespaced=true", "--verbs=list", "--no-headers"];
        // While an aggregated API is down, kubectl fails and still prints the other kinds. Policies are
        // CRDs, which the API server serves itself.
        let answer = program::capture(self.command().args(arguments), Stdin::Terminal, self.time_left())?;
        if answer.stdout.is_empty() && !answer.exit_status.success() {
            let reason = String::from_utf8_lossy(&answer.stderr);
            bail!("cannot find out which kinds of policy the cluster serves: {:.1500}", reason.trim());
        }
        let labelled = format!("--selector={POLICY_LABEL}");
        let crds = self.items("customresourcedefinitions.apiextensions.k8s.io", Some(&labelled))?;
        Ok(snapshot::other_kinds(&String::from_utf8_lossy(&answer.stdout), &crds.unwrap_or_default()))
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
