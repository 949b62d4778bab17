//! With no option, and whatever the operator gets wrong: after a render that succeeds, each name that was served
//! is still served, over TLS and with its policies, unless it was retired or its class changed.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::pick;
use super::simulation::applications::{self, Application, object};
use super::simulation::cluster::Cluster;
use super::simulation::deployment::{Deployment, TOOLS, Tool, snapshot};
use super::simulation::seeds::{Fault, Scenario, Tally, check_all};
use super::simulation::serving::{Served, Site, Way, matches};
use super::simulation::values::Values;
use super::simulation::{items, name_of, namespace_of, one_in, text};
use crate::support::build::tls_secret;
use crate::support::objects;

const MISSPELT_CLASS: &str = "treafik";

#[test]
fn no_render_that_succeeds_loses_a_site_or_a_policy() {
    let tally = check_all::<Careless>(0..90);
    for (outcome, percent_of_seeds) in [
        ("sites kept", 200),
        ("policies kept", 50),
        ("sites retired", 10),
        ("route-detached", 10),
        ("policy-detached", 4),
        ("listener-dropped", 10),
        ("class-not-installed", 3),
        ("waits for a grant", 3),
    ] {
        tally.assert_common(outcome, percent_of_seeds);
    }
}

/// A running platform, and an operator who changes its values without much care.
#[derive(Clone)]
struct Careless {
    tool: Tool,
    old: Values,
    new: Values,
    applications: Vec<Application>,
    luck: Rng,
}

impl Scenario for Careless {
    const NAME: &str = "no-options";

    fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let old = std::iter::repeat_with(|| Values::random(&mut random))
            .find(|values| values.has_registry)
            .unwrap();
        let mut new = if one_in(&mut random, 4) { old.clone() } else { old.changed(&mut random) };
        if one_in(&mut random, 2) {
            new.state_listeners(&mut random);
        }
        let applications =
            (0..5).map(|n| applications::random(&mut random, &format!("app{n}"), &old, &old)).collect();
        Self { tool: TOOLS[seed as usize % TOOLS.len()], old, new, applications, luck: random }
    }

    fn applications(&mut self) -> Vec<&mut Application> {
        self.applications.iter_mut().collect()
    }

    fn check(&self, tally: &mut Tally) -> Result<(), Fault> {
        let mut luck = self.luck.clone();
        let Some(mut live) = self.running_platform(&mut luck.fork()) else {
            tally.count("never installed");
            return Ok(());
        };
        let (mut values, first_snapshot) = (self.with_slips(&mut luck.fork()), snapshot(&live.cluster));
        let mut values_before = &self.old;
        for _ in 0..4 {
            let state = match luck.u8(..8) {
                0 => None,
                1 => Some(snapshot(&live.cluster).replace("example.", "staging.")),
                2 => Some(first_snapshot.clone()),
                _ => Some(snapshot(&live.cluster)),
            };
            let (will_retire, mut answers) = (luck.bool(), luck.fork());
            match live.deploy_with(&values, state.as_deref()) {
                Ok(next) => {
                    let knows_classes = state.is_some() || self.tool == Tool::Chart;
                    self.compare(
                        &live.cluster,
                        &next.cluster,
                        (values_before, &values),
                        knows_classes,
                        tally,
                    )
                    .map_err(|reason| Fault {
                        reason: format!("through {:?}, {reason}", self.tool),
                        input: format!("# {values}\n{}", state.unwrap_or_default()),
                    })?;
                    (live, values_before) = (next, &self.new);
                    live.cluster.issue(|| answers.bool());
                    if answers.bool() {
                        self.grant_the_bought_secret(&mut live.cluster);
                    }
                }
                Err(errors) => {
                    let codes = BTreeSet::from_iter(
                        errors.iter().map(|error| text(&error["code"]).parse::<tenantgate::Code>().unwrap()),
                    );
                    codes.iter().for_each(|code| tally.count(code.name()));
                    if will_retire {
                        retire_what_is_printed(&mut values, &errors[0]);
                    }
                }
            }
        }
        Ok(())
    }
}

impl Careless {
    /// A folder and a Flux entry hold no copies of the wildcard Secret, so these platforms leave that setting out.
    fn file(values: &Values) -> Json {
        let mut file = values.file();
        file["tenantgate"].as_object_mut().unwrap().remove("shareWildcard");
        file
    }

    fn running_platform(&self, luck: &mut Rng) -> Option<Deployment> {
        let mut cluster = Cluster::prepared_for(&self.old);
        self.applications.concat().into_iter().for_each(|object| cluster.create(object));
        cluster.create(objects(&tls_secret("vault/bought")).remove(0));
        let routed = cluster
            .routes()
            .flat_map(|route| items(&route["spec"]["hostnames"]))
            .map(|name| text(name).to_owned());
        let names = routed.chain(self.names()).collect();
        cluster.certified_names.insert("Secret vault/bought".to_owned(), names);

        let mut live = Deployment::new(self.tool, cluster).deploy(&Self::file(&self.old)).ok()?;
        live.cluster.issue(|| true);
        for (number, (site, way)) in Served::by(&live.cluster, &self.names()).0.iter().enumerate() {
            let target = if one_in(luck, 3) { &site.route } else { &way.gateway };
            let target = &live.cluster.objects[target];
            let mut reference = json!({"kind": target["kind"], "name": name_of(target)});
            if target["kind"] == "Gateway" && !way.is_on_a_set && luck.bool() {
                reference["sectionName"] = json!(way.listener);
            }
            let policy = object(
                "SecurityPolicy",
                namespace_of(target),
                &format!("p{number}"),
                json!({"targetRefs": [reference]}),
            );
            if one_in(luck, 3) {
                live.cluster.create(policy);
            }
        }
        Some(live)
    }

    /// The new values. Now and then the class is misspelt, or the stated listeners name a Secret that has no grant yet.
    fn with_slips(&self, luck: &mut Rng) -> Json {
        let mut file = Self::file(&self.new);
        if one_in(luck, 8) {
            file["gateway"]["className"] = json!(MISSPELT_CLASS);
        }
        if *pick(luck, &[true, true, false]) {
            let entries = file["tenantgate"]["tenants"].as_object_mut().unwrap().values_mut();
            for listener in
                entries.filter_map(|entry| entry.get_mut("listeners")?.as_object_mut()?.values_mut().next())
            {
                *listener = json!({"hostname": listener["hostname"], "tls": {"certificateRefs": [{"name": "bought", "namespace": "vault"}]}});
            }
        }
        file
    }

    fn grant_the_bought_secret(&self, cluster: &mut Cluster) {
        for tenant in &self.new.tenants {
            let from = json!({"group": "gateway.networking.k8s.io", "kind": "Gateway", "namespace": tenant.namespace});
            let spec = json!({"from": [from], "to": [{"group": "", "kind": "Secret", "name": "bought"}]});
            cluster.create(object("ReferenceGrant", "vault", &format!("for-{}", tenant.namespace), spec));
        }
    }

    fn names(&self) -> BTreeSet<String> {
        self.old.names().into_iter().chain(self.new.names()).collect()
    }

    /// `values` are those that `live` runs with, and the file that `next` was rendered from.
    fn compare(
        &self,
        live: &Cluster,
        next: &Cluster,
        values: (&Values, &Json),
        knows_classes: bool,
        tally: &mut Tally,
    ) -> Result<(), String> {
        let awaited = |gateway: &Json| {
            text(&gateway["metadata"]["annotations"]["tenantgate/waiting-for"]).contains("vault/")
        };
        if next.all("Gateway").any(awaited) {
            tally.count("waits for a grant");
        }
        let (really, after) = (Served::by(live, &self.names()), Served::by(next, &self.names()));
        for (site, way) in &Served::by(&live.as_its_certificates_say(), &self.names()).0 {
            let is_borrowed = self.old.is_borrowed(site) || self.new.is_borrowed(site);
            if !way.is_secure
                || !really.keeps(site, way)
                || is_borrowed
                || !values.0.may_publish(&site.namespace, &site.name)
            {
                continue;
            }
            let class = |cluster: &Cluster, way: &Way| {
                cluster.objects.get(&way.gateway).map(|gateway| gateway["spec"]["gatewayClassName"].clone())
            };
            let next_class = class(next, after.0.get(site).unwrap_or(way));
            let is_known_slip = knows_classes && next_class == Some(json!(MISSPELT_CLASS));
            if is_retired(values.1, site) {
                tally.count("sites retired");
            } else if next_class.is_some() && next_class != class(live, way) && !is_known_slip {
                tally.count("sites whose class changed");
            } else if !after.keeps(site, way) {
                return Err(format!("{site} is lost; it had {way:?}"));
            } else if !way.policies.is_subset(&after.0[site].policies) {
                return Err(format!("{site} loses a policy; it had {way:?}, and has {:?}", after.0[site]));
            } else {
                tally.count("sites kept");
                way.policies.iter().for_each(|_| tally.count("policies kept"));
            }
        }
        Ok(())
    }
}

/// Adds the names of the `--retire` that the error's help ends with, if it does.
fn retire_what_is_printed(values: &mut Json, error: &Json) {
    if let Some((_, names)) = text(&error["help"]).rsplit_once("\n--retire ") {
        let earlier = items(&values["tenantgate"]["retire"]).iter().map(text);
        values["tenantgate"]["retire"] = earlier.chain(names.trim_matches('\'').split(',')).collect();
    }
}

fn is_retired(values: &Json, site: &Site) -> bool {
    let covers = |retired: &str| matches(retired, &site.name) || site.route.ends_with(&format!(" {retired}"));
    items(&values["tenantgate"]["retire"]).iter().map(text).any(covers)
}
