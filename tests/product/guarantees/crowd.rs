//! On a Gateway that is about full, teams join and leave, share a hostname, and the mode changes. No team that
//! stays loses its site, and following the advice of a refusal lets each change through.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::pick;
use super::simulation::applications::{Application, object};
use super::simulation::cluster::Cluster;
use super::simulation::deployment::{Deployment, TOOLS, snapshot};
use super::simulation::seeds::{Fault, Scenario, Tally, check_all};
use super::simulation::serving::Served;
use super::simulation::upgrade::is_waiting;
use super::simulation::{items, text};
use crate::source;
use crate::support::crowd::{self, SHARED, entry, prefix, route, site_of, team};
use crate::support::{id, objects};
use crate::tenant_sets::{document, job};

#[test]
fn no_team_loses_its_site_whoever_joins_or_leaves() {
    let tally = check_all::<Crowd>(0..9);
    for (outcome, percent_of_seeds) in [
        ("sites kept on the Gateway", 5000),
        ("sites kept on a set", 500),
        ("guests kept", 100),
        ("changes of mode", 50),
        ("advice followed", 10),
    ] {
        tally.assert_common(outcome, percent_of_seeds);
    }
}

#[derive(Clone)]
struct Crowd(u64);

impl Scenario for Crowd {
    const NAME: &str = "crowd";

    fn random(seed: u64) -> Self {
        Self(seed)
    }

    fn applications(&mut self) -> Vec<&mut Application> {
        Vec::new()
    }

    fn check(&self, tally: &mut Tally) -> Result<(), Fault> {
        let mut random = Rng::with_seed(self.0);
        let (solver, size) = if random.u8(..3) > 0 {
            ("dns01", random.usize(26..36))
        } else {
            ("http01", random.usize(58..68))
        };
        let numbers = random.choose_multiple(0..200, size);
        let mut cluster = Cluster::default();
        cluster.create(object("GatewayClass", "", "envoy", json!({"controllerName": "example.org/any"})));
        let live = Deployment::new(TOOLS[self.0 as usize % TOOLS.len()], cluster);
        let mut platform = Platform { values: crowd::values(solver, numbers), live, random };
        platform.values["tenantgate"]["isolation"] = json!(platform.random.u8(..5) > 0);
        for _ in 0..5 {
            platform.deploy(tally).and_then(|()| platform.publish_new_sites()).map_err(|reason| Fault {
                reason: format!("through {:?}, {reason}", platform.live.tool),
                input: format!("# {}\n{}", platform.values, snapshot(&platform.live.cluster)),
            })?;
            platform.change(tally);
        }
        Ok(())
    }
}

struct Platform {
    values: Json,
    live: Deployment,
    random: Rng,
}

impl Platform {
    fn teams(&self) -> Vec<String> {
        let tenants = self.values["tenantgate"]["tenants"].as_object().unwrap();
        tenants.keys().filter(|name| name.starts_with('t')).cloned().collect()
    }

    fn change(&mut self, tally: &mut Tally) {
        let teams = self.teams();
        let tenants = self.values["tenantgate"]["tenants"].as_object_mut().unwrap();
        let count = self.random.usize(1..6);
        let guest = pick(&mut self.random, &teams);
        tenants[guest]["paths"] = json!({SHARED: [format!("/{guest}")]});
        match self.random.u8(..6) {
            0 | 1 => {
                for joining in self.random.choose_multiple(0..200, count).into_iter().map(team) {
                    tenants.entry(&joining).or_insert(entry(&joining));
                }
            }
            2 => {
                for leaving in self.random.choose_multiple(&teams, count) {
                    tenants.remove(leaving);
                    self.live.cluster.objects.retain(|id, _| !id.contains(&format!(" {leaving}/")));
                }
            }
            3 => tenants[pick(&mut self.random, &teams)]["listenerSet"] = json!(true),
            _ => {
                let solver = &mut self.values["publishing"]["certificates"]["solver"];
                *solver = json!(if *solver == "dns01" { "http01" } else { "dns01" });
                tally.count("changes of mode");
            }
        }
    }

    /// Deploys the values until no move waits, with certificates that come one by one.
    fn deploy(&mut self, tally: &mut Tally) -> Result<(), String> {
        let before = Served::by(&self.live.cluster, &BTreeSet::new());
        for round in 0..8 {
            match self.live.deploy(&self.values) {
                Ok(next) => self.live = next,
                Err(errors) => {
                    errors.iter().try_for_each(|error| self.follow(error, tally))?;
                    continue;
                }
            }
            let after = Served::by(&self.live.cluster, &BTreeSet::new());
            for (site, way) in &before.0 {
                if !after.keeps(site, way) {
                    return Err(format!("{site} is lost; it had {way:?}"));
                }
                tally.count(match site.name == SHARED {
                    true => "guests kept",
                    false if way.is_on_a_set => "sites kept on a set",
                    false => "sites kept on the Gateway",
                });
            }
            if let Some(defect) = self.live.cluster.defect().filter(|defect| !defect.contains("take over")) {
                return Err(defect);
            }
            let is_done = !is_waiting(&self.live.cluster);
            self.live.cluster.issue(|| is_done || round > 1 || self.random.bool());
            if is_done {
                return Ok(());
            }
        }
        Err("the change does not finish".into())
    }

    /// A refusal may say to wait, to make room on the Gateway, or which parent a route must name first.
    fn follow(&mut self, error: &Json, tally: &mut Tally) -> Result<(), String> {
        if text(&error["help"]).starts_with("wait until its other Certificates") {
            self.live.cluster.issue(|| true);
            return Ok(());
        }
        if text(&error["help"]).starts_with("move a tenant that is served on the Gateway") {
            let served = Served::by(&self.live.cluster, &BTreeSet::new()).0;
            let (site, _) =
                served.iter().find(|(site, way)| !way.is_on_a_set && site.name != SHARED).unwrap();
            self.values["tenantgate"]["tenants"][&site.namespace]["listenerSet"] = json!(true);
            return Ok(());
        }
        let advised =
            text(&error["help"]).strip_prefix("first add `").and_then(|rest| rest.split('`').next());
        let advised = advised.ok_or_else(|| format!("it is refused: {error}"))?;
        let name = text(&error["message"]).split(' ').find(|word| word.contains('/')).unwrap();
        let route = self.live.cluster.objects.get_mut(&format!("HTTPRoute {name}")).unwrap();
        route["spec"]["parentRefs"].as_array_mut().unwrap().push(serde_yaml::from_str(advised).unwrap());
        tally.count("advice followed");
        Ok(())
    }

    /// Each team that has no route yet gets one. Under dns01 it is fitted, and otherwise it names what `explain` prints.
    fn publish_new_sites(&mut self) -> Result<(), String> {
        let mut routes = Vec::new();
        for team in self.teams() {
            routes.push(route(&format!("{team}/site"), &site_of(&team), &[], &[]));
            if self.values["tenantgate"]["tenants"][&team].get("paths").is_some() {
                routes.push(route(&format!("{team}/guest"), SHARED, &[], &[prefix(&format!("/{team}"))]));
            }
        }
        routes.retain(|route| !self.live.cluster.objects.contains_key(&id(route)));
        let state = source("state.yaml", &snapshot(&self.live.cluster));
        if self.values["publishing"]["certificates"]["solver"] == "dns01" {
            let job = job(&self.values, &String::from_iter(routes.iter().map(document)))
                .set("tenantgate.fitRoutes=true");
            let job = if self.random.bool() { job.state(state) } else { job };
            routes = objects(&tenantgate::render(&job).map_err(|error| error.to_string())?.manifests);
        } else {
            let explained = tenantgate::explain(&job(&self.values, "").state(state)).unwrap();
            for route in &mut routes {
                let is_guest = route["spec"]["hostnames"][0] == SHARED;
                let owner = if is_guest { "edge" } else { text(&route["metadata"]["namespace"]) };
                let tenant = explained.tenants.iter().find(|tenant| tenant.namespace == owner).unwrap();
                let parse = |reference: &String| serde_yaml::from_str::<Json>(reference).unwrap();
                route["spec"]["parentRefs"] = tenant.parent_refs.iter().map(parse).collect();
            }
        }
        routes.iter().for_each(|route| self.live.cluster.create(route.clone()));
        let served = Served::by(&self.live.cluster, &BTreeSet::new());
        let is_served =
            |route: &&Json| served.0.iter().any(|(site, way)| site.route == id(route) && way.is_secure);
        match routes.iter().find(|route| !is_served(route)) {
            Some(route) => {
                Err(format!("{} is not served by {:?}", id(route), items(&route["spec"]["parentRefs"])))
            }
            None => Ok(()),
        }
    }
}
