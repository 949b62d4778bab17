//! `check`, `explain`, `explain --host` and `plan` agree about every site of a random cluster, before and after
//! a random change. Each is asked through the library, and only their answers are compared.

mod cluster;

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value as Json;
use tenantgate::explanation::{Path, Route};
use tenantgate::planned::HostnameChange;
use tenantgate::{Code, Explanation, Finding, Job, Plan};

use self::cluster::{Cluster, NAMES};
use super::requested_seeds;
use super::simulation::seeds::Tally;
use crate::support::{id, objects};
use crate::{findings, issued, render, source};

/// The findings that say that a site fails.
const FAILURES: [Code; 9] = [
    Code::BackendMissing,
    Code::CertificateConflict,
    Code::CertificateNotIssuable,
    Code::ConnectionReuse,
    Code::HostnameNotCovered,
    Code::IssuerMissing,
    Code::RedirectLoop,
    Code::RefNotPermitted,
    Code::SecretMissing,
];

#[test]
fn every_report_says_the_same_about_each_site() {
    let mut tally = Tally::default();
    for seed in requested_seeds().unwrap_or(0..120) {
        let mut random = Rng::with_seed(seed);
        let before = Cluster::random(&mut random);
        let after = before.changed(&mut random);
        // If the test fails, the last seed that it prints is at fault, and these files are that seed's.
        println!("seed {seed}");
        for (name, cluster) in [("before", &before), ("after", &after)] {
            std::fs::write(
                format!("{}/agreement-{name}.yaml", env!("CARGO_TARGET_TMPDIR")),
                cluster.manifests(),
            )
            .unwrap();
        }
        tally.count("seeds");
        let sides = [&before, &after].map(|cluster| Answers::of(cluster, &cluster.job()));
        for side in &sides {
            side.each_rejected_parent_ref_has_a_finding(&mut tally);
            for (name, paths) in &side.paths {
                side.each_attached_route_is_on_a_path(name, paths);
                side.a_path_fails_where_a_finding_says_so(name, paths, &mut tally);
            }
        }
        let plan = tenantgate::plan_between(&before.job(), &after.job()).unwrap();
        the_plan_lists_what_differs(&plan, &sides, &mut tally);
        a_lost_name_is_in_the_plan(&before, &after, &mut tally);
    }
    println!("{tally:#?}");
    for outcome in
        ["rejected parentRefs", "paths that work", "paths that fail", "names that stop", "names that start"]
    {
        tally.assert_common(outcome, 15);
    }
    for outcome in ["ports that change", "detached names that stop"] {
        tally.assert_common(outcome, 3);
    }
}

/// What the reports say of one cluster.
struct Answers {
    manifests: Vec<Json>,
    explanation: Explanation,
    paths: Vec<(&'static str, Vec<Path>)>,
}

fn shown(route: &Route) -> String {
    format!("{} {}/{}", route.kind, route.namespace, route.name)
}

fn takes(pattern: &str, name: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == name, |suffix| name.ends_with(suffix))
}

impl Answers {
    fn of(cluster: &Cluster, job: &Job) -> Self {
        let explanation = tenantgate::explain(job).unwrap();
        assert_eq!(explanation.findings, findings(job));
        let paths =
            NAMES.map(|name| (name, tenantgate::explain_host(job, name).unwrap().host.unwrap().paths));
        Self { manifests: objects(&cluster.manifests()), explanation, paths: paths.into() }
    }

    fn with_code(&self, code: Code) -> impl Iterator<Item = &Finding> {
        self.explanation.findings.iter().filter(move |finding| finding.code == code)
    }

    fn spec(&self, route: &Route) -> &Json {
        &self.manifests.iter().find(|object| id(object) == shown(route)).unwrap()["spec"]
    }

    fn lists(&self, route: &Route, name: &str) -> bool {
        self.spec(route)["hostnames"][0] == name
    }

    fn each_rejected_parent_ref_has_a_finding(&self, tally: &mut Tally) {
        let mut rejected = 0;
        for route in &self.explanation.routes {
            assert_eq!(route.accepted, route.parent_refs.iter().any(|one| one.accepted), "{route:#?}");
            for reference in route.parent_refs.iter().filter(|one| !one.accepted) {
                let start =
                    format!("{} is not accepted by {} ({})", shown(route), route.gateway, reference.reason);
                assert!(
                    self.with_code(Code::RouteNotAccepted).any(|one| one.message.starts_with(&start)),
                    "{start}"
                );
                tally.count("rejected parentRefs");
                rejected += 1;
            }
        }
        assert_eq!(self.with_code(Code::RouteNotAccepted).count(), rejected);
    }

    fn each_attached_route_is_on_a_path(&self, name: &str, paths: &[Path]) {
        for path in paths {
            for route in &path.routes {
                let row = self
                    .explanation
                    .routes
                    .iter()
                    .find(|row| shown(row) == shown(route) && row.gateway == route.gateway);
                assert!(row.unwrap().listeners.contains(&path.listener.name), "{name}: {path:#?}");
            }
        }
        for gateway in &self.explanation.gateways {
            for route in gateway.routes.iter().filter(|route| route.accepted && self.lists(route, name)) {
                let mut served =
                    paths.iter().filter(|path| path.gateway == gateway.gateway).flat_map(|path| &path.routes);
                let mut astray =
                    self.with_code(Code::RouteShadowed).chain(self.with_code(Code::ListenerConflict));
                assert!(
                    served.any(|one| shown(one) == shown(route))
                        || astray.any(|one| one.hostnames.iter().any(|own| own == name)),
                    "{name} is not followed to {route:#?}"
                );
            }
        }
    }

    fn a_path_fails_where_a_finding_says_so(&self, name: &str, paths: &[Path], tally: &mut Tally) {
        let is_about_it = |finding: &Finding| finding.hostnames.iter().any(|own| takes(own, name));
        for path in paths.iter().filter(|path| path.routes.iter().any(|route| self.lists(route, name))) {
            assert_eq!(path.status == "Fails", path.cause.is_some());
            tally.count(if path.cause.is_some() { "paths that fail" } else { "paths that work" });
            // A finding about a whole listener that has lost a conflict names only what no other listener serves.
            if let Some(cause) = path.cause {
                let is_told = |finding: &Finding| is_about_it(finding) || cause == Code::ListenerConflict;
                assert!(self.with_code(cause).any(is_told), "no finding for {name} on {path:#?}");
            }
        }
        for finding in FAILURES.into_iter().flat_map(|code| self.with_code(code)) {
            let is_followed = paths.iter().any(|path| !path.routes.is_empty());
            if is_followed
                && finding.hostnames.iter().any(|own| own == name)
                && !self.is_about_a_bare_listener(finding)
            {
                assert!(
                    paths.iter().any(|path| path.status == "Fails"),
                    "{name} works in spite of {finding}"
                );
            }
        }
    }

    /// Such a finding is raised for a listener's own hostname, even if no route is on that listener.
    fn is_about_a_bare_listener(&self, finding: &Finding) -> bool {
        finding.code == Code::HostnameNotCovered && finding.message.starts_with("the listener")
    }

    /// The ports of one Gateway on which one of `routes` serves the name, each with whether that is over TLS.
    /// Plain HTTP does not count beside that.
    fn working(&self, name: &str, gateway: &str, routes: &BTreeSet<String>) -> BTreeSet<(u16, bool)> {
        let paths = &self.paths.iter().find(|(own, _)| *own == name).unwrap().1;
        let mut ports = BTreeSet::new();
        for path in paths.iter().filter(|path| path.gateway == gateway && path.cause.is_none()) {
            let is_secure = path.tls_ends != "nowhere";
            let serves = |route: &Route| is_secure || self.spec(route)["rules"][0]["filters"].is_null();
            if path.routes.iter().any(|route| routes.contains(&shown(route)) && serves(route)) {
                ports.insert((path.listener.port, is_secure));
            }
        }
        let has_tls = ports.iter().any(|(_, is_secure)| *is_secure);
        ports.into_iter().filter(|(_, is_secure)| *is_secure == has_tls).collect()
    }

    /// The routes that have this very name on a path of the Gateway: they list it, or their listener has it.
    fn routes_with(&self, name: &str, gateway: &str) -> Vec<String> {
        let paths = &self.paths.iter().find(|(own, _)| *own == name).unwrap().1;
        let mut routes = Vec::new();
        for path in paths.iter().filter(|path| path.gateway == gateway) {
            let has_it =
                |route: &&Route| self.lists(route, name) || path.listener.hostname.as_deref() == Some(name);
            let serves = |route: &&Route| {
                path.tls_ends != "nowhere" || self.spec(route)["rules"][0]["filters"].is_null()
            };
            routes.extend(path.routes.iter().filter(has_it).filter(serves).map(shown));
        }
        routes
    }

    /// Each TCP or UDP port whose first route has no finding about its backend, with its Gateway.
    fn working_ports(&self) -> BTreeSet<(String, &'static str, u16)> {
        let mut ports = BTreeSet::new();
        for gateway in &self.explanation.gateways {
            for listener in gateway.listeners.iter().filter(|one| ["TCP", "UDP"].contains(&one.protocol)) {
                let attached = gateway
                    .routes
                    .iter()
                    .filter(|route| route.parent_kind.is_none() && route.listeners.contains(&listener.name));
                let Some(first) = attached.min_by_key(|route| (&route.namespace, &route.name)) else {
                    continue;
                };
                let mut of_backends =
                    self.with_code(Code::BackendMissing).chain(self.with_code(Code::RefNotPermitted));
                if !of_backends.any(|finding| finding.message.starts_with(&format!("{} ", shown(first)))) {
                    ports.insert((gateway.gateway.clone(), listener.protocol, listener.port));
                }
            }
        }
        ports
    }
}

fn the_plan_lists_what_differs(plan: &Plan, sides: &[Answers; 2], tally: &mut Tally) {
    for (name, gateway) in
        NAMES.into_iter().flat_map(|name| ["net/public", "net/internal", "net/own"].map(|one| (name, one)))
    {
        let routes = BTreeSet::from_iter(sides.iter().flat_map(|side| side.routes_with(name, gateway)));
        if routes.is_empty() {
            continue;
        }
        let [was, is] = sides.each_ref().map(|side| side.working(name, gateway, &routes));
        let row = plan.hostnames.iter().find(|row| row.hostname == name && row.gateway == gateway);
        let best = |ports: &BTreeSet<(u16, bool)>| ports.first().map(|(_, is_secure)| *is_secure);
        let expected = if best(&was) != best(&is) {
            Some(best(&is) > best(&was))
        } else {
            (was != is).then(|| was.is_subset(&is))
        };
        assert_eq!(row.map(|row| row.works), expected, "{name} at {gateway}: {was:?}, then {is:?}");
        if let Some(row) = row {
            tally.count(if row.works { "names that start" } else { "names that stop" });
            let worse = &sides[usize::from(!row.works)];
            assert!(row.code.is_none_or(|code| worse.with_code(code).next().is_some()), "{row:#?}");
        }
    }
    let [was, is] = sides.each_ref().map(Answers::working_ports);
    let rows = plan.hostnames.iter().filter(|row| ["TCP", "UDP"].contains(&row.protocol));
    let listed =
        BTreeSet::from_iter(rows.map(|row| ((row.gateway.clone(), row.protocol, row.port), row.works)));
    assert_eq!(listed, was.symmetric_difference(&is).map(|port| (port.clone(), is.contains(port))).collect());
    listed.iter().for_each(|_| tally.count("ports that change"));
}

/// With the cluster before the change as the state, a name that a route loses must stop in the plan, unless it
/// did not work before, or a route still gets it there.
fn a_lost_name_is_in_the_plan(before: &Cluster, after: &Cluster, tally: &mut Tally) {
    let live = source("live.yaml", &(before.manifests() + &issued(&render(&before.job().tenant("net")))));
    let [old, new] = [before, after].map(|cluster| cluster.job().state(live.clone()));
    let plan = tenantgate::plan_between(&old, &new).unwrap();
    for finding in plan.findings.iter().filter(|finding| finding.code == Code::RouteDetached) {
        let gateway = finding.message.split_once("live Gateway ").unwrap().1.split(',').next().unwrap();
        for name in finding.hostnames.iter().filter(|name| NAMES.contains(&name.as_str())) {
            let stops =
                |row: &HostnameChange| row.gateway == gateway && takes(&row.hostname, name) && !row.works;
            let works = |job: &Job| {
                let paths = tenantgate::explain_host(job, name).unwrap().host.unwrap().paths;
                paths
                    .iter()
                    .any(|path| path.gateway == gateway && path.cause.is_none() && !path.routes.is_empty())
            };
            if plan.hostnames.iter().any(stops) {
                tally.count("detached names that stop");
            } else if !only_redirected(before, finding) {
                assert!(!works(&old) || works(&new), "the plan lacks {name}: {finding}");
            }
        }
    }
}

/// Whether the route of this finding did nothing but redirect, and so served no site.
fn only_redirected(cluster: &Cluster, finding: &Finding) -> bool {
    let mut all = objects(&cluster.manifests()).into_iter();
    let route = all.find(|object| finding.message.starts_with(&format!("{} ", id(object))));
    route.is_some_and(|route| !route["spec"]["rules"][0]["filters"].is_null())
}
