//! 200 teams on one Gateway, with cert-manager and the admission policy.

use std::cell::RefCell;
use std::ops::Range;

use serde_json::{Value as Json, json};

use crate::cluster::eventually;
use crate::requests::Answer;
use crate::stack::{CLASS, CaIssuer, Dataplane, Stack, echo_route};
use crate::support::build::object;
use crate::support::crowd::{self, SHARED, beyond_the_grant, entry, site_of, team};
use crate::support::{Folder, Outcome};

struct Platform<'a> {
    stack: &'a Stack,
    folder: Folder,
    values: RefCell<Json>,
}

impl Platform<'_> {
    fn set(&self, path: &[&str], value: Json) {
        *path.iter().fold(&mut *self.values.borrow_mut(), |map, key| &mut map[key]) = value;
    }

    fn values_file(&self) -> String {
        self.folder.write("values.yaml", self.values.borrow().to_string())
    }

    fn upgrade(&self) {
        self.try_upgrade().ok();
    }

    fn try_upgrade(&self) -> Outcome {
        let chart = format!("charts/platform -n edge -f {} --post-renderer tenantgate", self.values_file());
        self.stack.cluster.helm(4).run(&format!("upgrade --install platform {chart}"))
    }

    /// Each route is its `namespace/name`, its hostname and its path. They are fitted with a new snapshot.
    fn publish(&self, routes: impl Iterator<Item = (String, String, &'static str)>) {
        let cluster = &self.stack.cluster;
        let state = self.folder.write("snapshot.yaml", cluster.tenantgate(&["snapshot"], "").ok());
        let input =
            String::from_iter(routes.map(|(id, name, path)| echo_route(&id, "name: web", &name, path)));
        let fitted = cluster.tenantgate(&["-f", &self.values_file(), "--state", &state], &input).ok();
        // The API server learns of a changed policy a moment later.
        eventually(|| {
            let applied = cluster.kubectl("apply --server-side -f -", &fitted);
            (applied.status == 0).then_some(()).ok_or(applied.stderr)
        });
    }

    fn onboard(&self, numbers: Range<usize>) {
        let teams = Vec::from_iter(numbers.map(team));
        let namespaces = String::from_iter(teams.iter().map(|team| object("v1", "Namespace", team, "")));
        self.stack.cluster.kubectl("create -f -", &namespaces).ok();
        teams.iter().for_each(|team| self.set(&["tenantgate", "tenants", team], entry(team)));
        self.upgrade();
        self.publish(teams.iter().map(|team| (format!("{team}/site"), site_of(team), "/")));
        self.stack.wait_for_certificates();
        self.expect_every_site();
    }

    fn offboard(&self, team: &str) {
        self.stack.cluster.kubectl(&format!("delete httproutes --all -n {team}"), "").ok();
        self.values.borrow_mut()["tenantgate"]["tenants"].as_object_mut().unwrap().remove(team);
    }

    fn teams(&self) -> Vec<String> {
        let values = self.values.borrow();
        let tenants = values["tenantgate"]["tenants"].as_object().unwrap().keys();
        tenants.filter(|name| name.starts_with('t')).cloned().collect()
    }

    fn expect_every_site(&self) {
        for (url, answer) in self.teams().iter().map(|team| site(team)) {
            self.stack.client.expect(&url, answer);
        }
    }

    fn serves_during(&self, numbers: &[usize], change: impl FnOnce()) {
        let sites = Vec::from_iter(numbers.iter().map(|&number| site(&team(number))));
        let sites = Vec::from_iter(sites.iter().map(|(url, answer)| (url.as_str(), answer.clone())));
        let report = self.stack.requests_during(&sites, change);
        println!("{report}");
        assert!(report.failed() == 0 || report.is_one_swap_of_listeners(), "{report}");
    }

    fn sets(&self) -> usize {
        self.stack.cluster.kubectl("get listenersets -A -o name", "").ok().lines().count()
    }
}

fn site(team: &str) -> (String, Answer) {
    (format!("https://{}/", site_of(team)), Answer::route(&format!("{team}/site")))
}

#[test]
fn teams_join_and_leave_and_the_mode_changes_with_no_request_lost() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        CaIssuer::paused(stack).resume();
        stack.cluster.add_namespaces(&["edge", "api"]);
        let platform = Platform { stack, folder: Folder::new(), values: crowd::values("dns01", []).into() };
        platform.set(&["gateway", "className"], json!(CLASS));
        platform.set(&["tenantgate", "classes"], json!({ CLASS: { "listenerSets": true } }));
        platform.set(&["tenantgate", "issuerRef", "name"], json!(CaIssuer::NAME));
        platform.set(&["tenantgate", "fitRoutes"], json!(true));

        // The teams that come later sort first, so only the cluster shows who was there before.
        platform.onboard(190..200);
        platform.serves_during(&[190, 199], || platform.onboard(165..190));
        assert_eq!(platform.sets(), 6);
        platform.serves_during(&[165, 189, 199], || platform.onboard(0..165));
        assert_eq!((platform.teams().len(), platform.sets()), (200, 171));

        platform.serves_during(&[0, 165, 189, 199], || {
            [1, 166, 188].into_iter().for_each(|number| platform.offboard(&team(number)));
            platform.onboard(200..202);
            assert_eq!(platform.sets(), 170);
            share_a_hostname(&platform);
            move_to_a_bought_certificate(&platform);
        });
    });
}

fn share_a_hostname(platform: &Platform) {
    let (cluster, client) = (&platform.stack.cluster, &platform.stack.client);
    platform.set(&["tenantgate", "tenants", "t000", "paths"], json!({ SHARED: ["/orders"] }));
    platform.set(&["tenantgate", "tenants", "t199", "paths"], json!({ SHARED: ["/carts"] }));
    platform.upgrade();
    let routes = [("api/rest", "/"), ("t000/orders", "/orders"), ("t199/carts", "/carts")];
    platform.publish(routes.into_iter().map(|(id, path)| (id.into(), SHARED.into(), path)));
    for (way, object) in beyond_the_grant("t000") {
        let answer = cluster.kubectl("create -f -", &object.to_string());
        assert!(answer.stderr.contains("ValidatingAdmissionPolicy"), "{way}: {answer:?}");
    }
    for (path, route) in [
        ("orders/1", "t000/orders"),
        ("carts", "t199/carts"),
        ("users", "api/rest"),
        ("orders-archive", "api/rest"),
    ] {
        client.expect(&format!("https://{SHARED}/{path}"), Answer::route(route));
    }
    // The live route would keep a path that is no longer its tenant's.
    platform.set(&["tenantgate", "tenants", "t199", "paths", SHARED], json!(["/wishes"]));
    platform.try_upgrade().fails(1, "path-not-granted");
    platform.set(&["tenantgate", "tenants", "t199", "paths", SHARED], json!(["/carts"]));
}

fn move_to_a_bought_certificate(platform: &Platform) {
    let stack = platform.stack;
    let domains =
        platform.teams().into_iter().chain(["api".into()]).map(|team| format!("{team}.example.org"));
    let names = Vec::from_iter(
        domains.chain(["example.org".into()]).flat_map(|domain| [format!("*.{domain}"), domain]),
    );
    let bought = stack.authority.sign(&Vec::from_iter(names.iter().map(String::as_str)));
    stack.cluster.kubectl("create -f -", &bought.secret("edge/wildcard-tls")).ok();
    platform.set(&["publishing", "certificates", "wildcardSecretName"], json!("wildcard-tls"));
    platform.upgrade();
    stack.settle();
    assert_eq!(stack.cluster.list("certificates -A").len(), 0);
    platform.expect_every_site();
}
