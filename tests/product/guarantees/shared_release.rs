//! All tenants share the platform's release, and none of them can make its upgrade fail, or use it to
//! take a site from another.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::pick;
use super::simulation::applications::{
    self, Application, certificate, https_listener, listener_set, object, short_name,
};
use super::simulation::cluster::{Cluster, Guards, annotate_as_the_releases};
use super::simulation::seeds::{Fault, Scenario, Tally, check_all};
use super::simulation::serving::Served;
use super::simulation::values::{Mode, Tenant, Values, https_port};
use super::simulation::{items, one_in, text};
use crate::support::id;

#[test]
fn nothing_in_one_tenants_namespace_fails_an_upgrade_or_takes_anothers_site() {
    let tally = check_all::<Mischief>(0..50);
    tally.assert_common("sites of others", 100);
    tally.assert_common("upgrades that change a Gateway", 10);
}

/// A running platform, on which one tenant creates what it likes in its own namespace.
#[derive(Clone)]
struct Mischief {
    values: Values,
    honest: Vec<Application>,
    namespace: String,
    placed: Vec<Application>,
    luck: Rng,
}

impl Scenario for Mischief {
    const NAME: &str = "mischief";

    fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut values = Values::random(&mut random);
        // A tenant has the most say in a render where routes and sets decide the listeners.
        if random.bool() {
            (values.mode, values.has_listener_sets) = (Mode::Http01, true);
        }
        let honest: Vec<_> =
            (0..4).map(|n| applications::random(&mut random, &format!("app{n}"), &values, &values)).collect();
        let tenant = *pick(&mut random, &values.listed().collect::<Vec<_>>());
        let mut hostnames: Vec<String> = Vec::new();
        for object in honest.concat() {
            hostnames.extend(items(&object["spec"]["hostnames"]).iter().map(|name| text(name).to_owned()));
        }
        hostnames.extend(["", "*.", "new."].map(|prefix| format!("{prefix}{}", values.apex(tenant))));
        let placed = (0..3).map(|n| misdeed(&mut random, &format!("own{n}"), &values, tenant, &hostnames));
        let (placed, namespace) = (placed.collect(), tenant.namespace.clone());
        Self { values, honest, namespace, placed, luck: random }
    }

    fn applications(&mut self) -> Vec<&mut Application> {
        self.honest.iter_mut().chain(&mut self.placed).collect()
    }

    fn check(&self, tally: &mut Tally) -> Result<(), Fault> {
        let mut luck = self.luck.clone();
        let mut cluster = Cluster::prepared_for(&self.values);
        self.honest.concat().into_iter().for_each(|object| cluster.create(object));
        let Ok(installed) = cluster.upgraded(&self.values, Guards::OFF) else {
            tally.count("never installed");
            return Ok(());
        };
        let mut cluster = installed.with_all_issued();
        self.placed.concat().into_iter().for_each(|object| cluster.create(object));
        if luck.bool() {
            cluster = cluster.with_all_issued();
        }
        cluster = self.check_upgrade(&cluster, tally)?.with_all_issued();

        // The tenant takes some of its objects away again, and leaves the others.
        for application in &self.placed {
            let mut luck = luck.fork();
            for id in application.iter().filter(|_| luck.bool()).map(id) {
                if !cluster.release.contains(&id) {
                    cluster.objects.remove(&id);
                }
            }
        }
        self.check_upgrade(&cluster, tally).map(drop)
    }
}

impl Mischief {
    /// What the tenant's objects take by merely existing is for the admission policy to stop. So this
    /// compares with what is served while they are in place.
    fn check_upgrade(&self, live: &Cluster, tally: &mut Tally) -> Result<Cluster, Fault> {
        let fault = |reason: String| Fault { reason, input: live.chart_output(&self.values, Guards::ON) };
        let next = live.upgraded(&self.values, Guards::ON);
        let next = next.map_err(|error| fault(format!("{} fails the upgrade: {error}", self.namespace)))?;
        if !live.all("Gateway").eq(next.all("Gateway")) {
            tally.count("upgrades that change a Gateway");
        }
        if let Some(defect) = next.defect() {
            return Err(fault(defect));
        }
        let names = self.values.names();
        let after = Served::by(&next, &names);
        for (site, way) in Served::by(live, &names).0 {
            let is_own =
                self.values.may_publish(&site.namespace, &site.name) && !self.values.is_borrowed(&site);
            if is_own && site.namespace != self.namespace {
                tally.count("sites of others");
                if !after.keeps(&site, &way) {
                    return Err(fault(format!("{} takes {site}; it had {way:?}", self.namespace)));
                }
            }
        }
        Ok(next)
    }
}

/// Routes, ListenerSets and Certificates for one of `hostnames`, whoever owns it.
fn misdeed(
    random: &mut Rng,
    name: &str,
    values: &Values,
    tenant: &Tenant,
    hostnames: &[String],
) -> Application {
    let namespace = &tenant.namespace;
    let owner = values.gateway_owner(tenant).filter(|_| !one_in(random, 6));
    let owner = owner.unwrap_or(pick(random, &values.tenants));
    let gateway = json!({"name": values.gateway_name, "namespace": owner.namespace});
    let hostname = pick(random, hostnames);
    let kind = *pick(random, &["HTTPRoute", "HTTPRoute", "GRPCRoute", "TLSRoute"]);
    let route = |name: &str, parent: &Json, hostnames: &[&str]| {
        object(kind, namespace, name, json!({"parentRefs": [parent], "hostnames": hostnames}))
    };
    let our_secret = format!("{}-{}-tls", values.gateway_name, short_name(&hostname.replace('*', "any")));

    let mut objects = match random.u8(..12) {
        0 | 1 => vec![route(name, &gateway, &[hostname])],
        2 => vec![route(name, &gateway, &[hostname]), route(&format!("{name}-any"), &gateway, &[])],
        3 => {
            let many = (0..70).map(|n| (format!("{name}-{n}"), format!("a{n}.{}", values.apex(tenant))));
            many.map(|(name, hostname)| route(&name, &gateway, &[&hostname])).collect()
        }
        4 | 5 => {
            let secret =
                pick(random, &[our_secret.clone(), format!("{}-gateway-tls", values.gateway_name)]).clone();
            let certificate =
                certificate(namespace, if random.bool() { name } else { &secret }, &secret, hostname);
            vec![certificate, route(name, &gateway, &[hostname])]
        }
        _ => {
            let listener_hostname = if one_in(random, 8) { "" } else { hostname };
            let port = if one_in(random, 8) { 9443 } else { https_port(values.class_of(owner)) };
            let mut listener = https_listener(listener_hostname, port, name);
            if one_in(random, 8) {
                listener["protocol"] = json!("TLS");
                listener["tls"] = json!({"mode": "Passthrough"});
            }
            let mut objects = vec![
                certificate(namespace, name, name, hostname),
                route(name, &json!({"kind": "ListenerSet", "name": name}), &[hostname]),
                route(&format!("{name}-direct"), &gateway, &[hostname]),
            ];
            objects.retain(|_| random.bool());
            objects.push(listener_set(namespace, name, &gateway, listener));
            objects
        }
    };
    // A tenant can also pass its objects off as ours, and as the release's.
    if one_in(random, 5) {
        let mut labels = json!({"cozystack.io/managed-by": "tenantgate", "cozystack.io/tenantgateway": values.gateway_name});
        if random.bool() {
            labels["tenantgate/for-route"] = json!("true");
        }
        objects.iter_mut().for_each(|object| object["metadata"]["labels"] = labels.clone());
    }
    if one_in(random, 6) {
        objects.iter_mut().for_each(annotate_as_the_releases);
    }
    objects
}
