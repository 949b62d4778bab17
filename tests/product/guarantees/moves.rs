//! No change of the values takes a site down: the upgrade keeps the site, waits, or is refused.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use tenantgate::Error;

use super::pick;
use super::simulation::applications::{self, Application, https_listener};
use super::simulation::cluster::{Cluster, Guards};
use super::simulation::seeds::{Fault, Scenario, Tally, check_all};
use super::simulation::upgrade::{Upgrade, is_waiting};
use super::simulation::values::{EDGE_CLASS, Mode, Values, https_port};
use super::simulation::{items, namespace_of, one_in, text};
use crate::support::id;

#[test]
fn no_change_takes_a_site_down() {
    let tally = check_all::<Move>(0..60);
    tally.assert_common("refused", 15);
    tally.assert_common("waits", 8);
    tally.assert_common("done at once", 15);
    tally.assert_common("goes back half-way", 2);
}

#[test]
fn no_change_of_stated_listeners_takes_a_site_down() {
    let tally = check_all::<StatedMove>(0..60);
    tally.assert_common("refused", 10);
    tally.assert_common("waits", 10);
}

#[test]
fn without_the_guard_or_the_waiting_sites_go_down() {
    for guards in [Guards { denies_detaching: false, ..Guards::ON }, Guards { waits: false, ..Guards::ON }] {
        let loses_a_site = |seed| {
            let result = Move { guards, ..Move::random(seed) }.check(&mut Tally::default());
            result.is_err_and(|fault| fault.reason.starts_with("the upgrade loses"))
        };
        assert!((0..60).any(loses_a_site));
    }
}

/// A running platform, and the values that it moves to.
#[derive(Clone)]
struct Move {
    old: Values,
    new: Values,
    /// What the operator may turn to while the move waits.
    third: Values,
    /// The live Gateways were rendered with these applications in place.
    settled: Vec<Application>,
    /// These applications were deployed since the last render.
    recent: Vec<Application>,
    guards: Guards,
    /// Decides what happens along the way, such as which Certificates are issued when.
    luck: Rng,
}

impl Scenario for Move {
    const NAME: &str = "move";

    fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let old = Values::random(&mut random);
        let new = old.changed(&mut random);
        let (count, recent_count) = (random.usize(2..6), usize::from(one_in(&mut random, 3)));
        let mut settled: Vec<_> =
            (0..count).map(|n| applications::random(&mut random, &format!("app{n}"), &old, &new)).collect();
        let recent = settled.split_off(count - recent_count);
        if one_in(&mut random, 25) {
            settled.push(applications::crowd(&mut random, &old));
        }
        Self { third: new.changed(&mut random), old, new, settled, recent, guards: Guards::ON, luck: random }
    }

    fn applications(&mut self) -> Vec<&mut Application> {
        self.settled.iter_mut().chain(&mut self.recent).collect()
    }

    fn check(&self, tally: &mut Tally) -> Result<(), Fault> {
        let mut luck = self.luck.clone();
        let Ok(live) = self.running_platform(&mut luck.fork()) else {
            tally.count("never installed");
            return Ok(());
        };
        let Some(mut cluster) = self.upgrade(&live, &self.new).check(tally)? else { return Ok(()) };
        if !is_waiting(&cluster) {
            tally.count("done at once");
            return self.upgrade(&cluster, &self.new).check_that_it_finishes();
        }
        tally.count("waits");

        let mut values = &self.new;
        let turning_point = luck.usize(..3);
        let (turn, other_values) = if one_in(&mut luck, 3) {
            ("turns elsewhere half-way", &self.third)
        } else {
            ("goes back half-way", &self.old)
        };
        for step in 0..2 {
            let mut answers = luck.fork();
            cluster.issue(|| answers.bool());
            if self.upgrade(&cluster, values).serves_by_accident(&live)? {
                tally.count("held up by an accident");
                return Ok(());
            }
            if step != turning_point {
                cluster = self.upgrade(&cluster, values).check_that_it_goes_on()?;
            } else if let Some(next) = self.upgrade(&cluster, other_values).check(&mut Tally::default())? {
                tally.count(turn);
                (cluster, values) = (next, other_values);
            }
        }
        self.upgrade(&cluster, values).check_that_it_finishes()
    }
}

/// A move of a registry whose stated listeners change, alone or with other values.
#[derive(Clone)]
struct StatedMove(Move);

impl Scenario for StatedMove {
    const NAME: &str = "stated-move";

    fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut moves = std::iter::repeat_with(|| Move::random(random.u64(..)));
        let mut it = moves.find(|it| it.old.has_registry).unwrap();
        it.old.state_listeners(&mut random);
        it.new = if random.bool() { it.old.clone() } else { it.old.changed(&mut random) };
        it.new.state_listeners(&mut random);
        it.third = it.new.clone();
        it.third.state_listeners(&mut random);
        Self(it)
    }

    fn applications(&mut self) -> Vec<&mut Application> {
        self.0.applications()
    }

    fn check(&self, tally: &mut Tally) -> Result<(), Fault> {
        self.0.check(tally)
    }
}

impl Move {
    fn running_platform(&self, luck: &mut Rng) -> Result<Cluster, Error> {
        let mut cluster = Cluster::prepared_for(&self.old);
        self.settled.concat().into_iter().for_each(|object| cluster.create(object));
        let mut cluster = cluster.upgraded(&self.old, Guards::OFF)?;
        let mut answers = luck.fork();
        cluster.issue(|| !one_in(&mut answers, 10));
        if self.old.mode != Mode::ExistingSecret && one_in(luck, 4) {
            cluster.objects.remove(&self.old.operators_secret());
        }
        self.recent.concat().into_iter().for_each(|object| cluster.create(object));
        if one_in(luck, 6) {
            let names = self.names(&cluster);
            write_a_gateway_by_hand(&mut cluster, names, luck);
        }
        Ok(cluster)
    }

    fn upgrade<'a>(&'a self, live: &'a Cluster, values: &'a Values) -> Upgrade<'a> {
        Upgrade { live, values, original: &self.old, guards: self.guards, names: self.names(live) }
    }

    fn names(&self, live: &Cluster) -> BTreeSet<String> {
        live.hostnames("Gateway").into_iter().chain(self.old.names()).chain(self.new.names()).collect()
    }
}

/// Gives a live Gateway a listener without a hostname, on a certificate that the operator bought for
/// all names.
fn write_a_gateway_by_hand(cluster: &mut Cluster, mut names: BTreeSet<String>, luck: &mut Rng) {
    let routed = cluster.routes().flat_map(|route| items(&route["spec"]["hostnames"]));
    names.extend(routed.map(|name| text(name).to_owned()));

    let gateways = cluster.all("Gateway").filter(|it| it["spec"]["gatewayClassName"] != EDGE_CLASS);
    let Some(gateway) = luck.choice(gateways.map(id).collect::<Vec<_>>()) else { return };
    let gateway = cluster.objects.get_mut(&gateway).unwrap();
    let mut https = https_listener("", https_port(text(&gateway["spec"]["gatewayClassName"])), "bought");
    https["allowedRoutes"] = json!({"namespaces": {"from": pick(luck, &["All", "All", "Same"])}});
    gateway["spec"]["listeners"] = json!([gateway["spec"]["listeners"][0], https]);
    gateway["metadata"]["annotations"]["tenantgate/cert-mode"] =
        json!(pick(luck, &["http01", "dns01", "edge"]));
    cluster.certified_names.insert(format!("Secret {}/bought", namespace_of(gateway)), Vec::from_iter(names));
}
