//! A rendered folder and a Flux entry are live.

use super::{DNS01, stored};
use crate::support::build::*;
use crate::support::{Folder, Outcome};
use crate::{issued, listeners, tenantgate, with_values};

const NO_SHOP: [&str; 2] = ["--set", "tenantgate.tenants.shop=null"];

/// The folder that the cluster of `fixtures/harm/teams` was deployed from.
struct Rendered(Folder);

impl Rendered {
    fn new() -> Self {
        let rendered = Self(Folder::new());
        rendered.render(None, &["fixtures/harm/teams/routes.yaml"]).ok();
        rendered
    }

    fn render(&self, state: Option<&str>, options: &[&str]) -> Outcome {
        let (out, state) = (self.0.path("out"), state.map(|text| self.0.write("state.yaml", text)));
        let state = Vec::from_iter(state.iter().flat_map(|path| ["--state", path]));
        tenantgate(
            &[
                &["render", "-f", "fixtures/harm/teams/values.yaml", "--output-dir", &out],
                &state[..],
                options,
            ]
            .concat(),
            "",
        )
    }

    fn files(&self) -> String {
        ["pay", "shop"]
            .map(|name| std::fs::read_to_string(self.0.path(&format!("out/{name}.yaml"))).unwrap_or_default())
            .concat()
    }

    #[track_caller]
    fn assert_refused(&self, state: Option<&str>, options: &[&str], reason: &str) {
        let before = self.files();
        self.render(state, options).fails(1, reason);
        assert_eq!(self.files(), before);
    }

    fn hostnames(&self) -> Vec<String> {
        listeners(&self.files(), "pay/web", "hostname")
    }
}

fn snapshot() -> String {
    stored("teams/snapshot.yaml")
}

#[test]
fn a_move_waits_with_no_option_and_only_the_clusters_own_state_finishes_it() {
    let (folder, routes) = (Rendered::new(), "fixtures/harm/teams/routes.yaml");
    folder.assert_refused(None, &["--set", DNS01, routes], "error[listener-dropped]");

    folder.render(Some(&snapshot()), &["--set", DNS01]).ok();
    assert_eq!(folder.hostnames(), ["*.pay.example.org", "pay.example.org", "www.pay.example.org"]);
    folder.assert_refused(None, &["--set", DNS01, routes], "www.pay.example.org loses its listener");

    let applied = issued(&folder.files()) + &stored("teams/routes.yaml");
    folder.assert_refused(Some(&applied.replace("www.", "staging.")), &["--set", DNS01], "another cluster");
    folder.render(Some(&applied), &["--set", DNS01]).ok();
    assert_eq!(folder.hostnames(), ["*.pay.example.org", "pay.example.org"]);

    // An old snapshot would bring back the listeners whose Certificates are gone.
    folder.assert_refused(Some(&snapshot()), &["--set", DNS01], "gets another certificate");
}

#[test]
fn a_site_that_is_still_wanted_is_not_offered_for_retirement() {
    let (folder, routes) = (Rendered::new(), "fixtures/harm/teams/routes.yaml");
    for (change, loss) in
        [(DNS01, "loses its listener"), ("gateway.className=treafik", "the class changes to")]
    {
        let outcome = folder.render(None, &["--set", change, routes]);
        outcome.fails(1, loss);
        assert!(!outcome.stderr.contains("--retire"), "{outcome:#?}");
    }
}

#[test]
fn no_listener_goes_because_the_routes_were_forgotten() {
    let folder = Rendered::new();
    folder.assert_refused(None, &[], "--retire www.pay.example.org");
    let only_gateways: String = folder
        .files()
        .split("---\n")
        .filter(|one| one.contains("\nkind: Gateway"))
        .map(|one| format!("---\n{one}"))
        .collect();
    folder.assert_refused(Some(&only_gateways), &[], "error[listener-dropped]");
    folder.assert_refused(Some(&namespace("elsewhere", "")), &[], "error[listener-dropped]");

    folder.render(None, &["--retire", "www.pay.example.org,*.shop.example.org"]).ok();
    assert_eq!(folder.hostnames(), [""; 0]);
}

#[test]
fn a_tenant_that_leaves_the_values_leaves_the_folder_once_it_is_retired_or_serves_nothing() {
    let folder = Rendered::new();
    folder.assert_refused(Some(&snapshot()), &NO_SHOP, "error[route-detached]");
    folder.assert_refused(
        None,
        &[&NO_SHOP[..], &["fixtures/harm/teams/routes.yaml"]].concat(),
        "error[listener-dropped]",
    );

    let without_its_route = snapshot().replace("- www.shop.example.org\n  parentRefs:\n  - group: gateway.networking.k8s.io\n    kind: Gateway\n    name: web", "- www.shop.example.org\n  parentRefs:\n  - name: other");
    assert_ne!(without_its_route, snapshot());
    for (state, retire) in [
        (snapshot(), &["--retire", "www.shop.example.org"][..]),
        (snapshot(), &["--retire", "shop/www"]),
        (without_its_route, &[]),
    ] {
        let folder = Rendered::new();
        let outcome = folder.render(Some(&state), &[&NO_SHOP, retire].concat());
        assert!(
            outcome.status == 0 && outcome.stderr.contains("shop.yaml: its tenant has no Gateway"),
            "{outcome:?}"
        );
        assert!(!folder.files().contains("namespace: shop"));
    }
}

#[test]
fn the_retirement_of_everything_is_never_advised_for_the_values() {
    let (folder, routes) = (Rendered::new(), "fixtures/harm/teams/routes.yaml");
    let ssh =
        "tenantgate.tenants.pay.listeners.ssh.protocol=TCP,tenantgate.tenants.pay.listeners.ssh.port=22";
    folder.render(None, &["--set", ssh, routes]).ok();
    let outcome = folder.render(None, &[routes]);
    outcome.fails(1, "--retire '*'");
    assert!(!outcome.stderr.contains("tenantgate.retire"), "{outcome:#?}");
    folder.render(None, &["--retire", "*", routes]).ok();
}

#[test]
fn what_only_adds_needs_no_state() {
    let (folder, routes) = (Rendered::new(), "fixtures/harm/teams/routes.yaml");
    for change in [
        "tenantgate.tenants.new.gateway=true",
        "tenantgate.tenants.pay.hostnames={api.pay.example.org}",
        "tenantgate.issuerRef.name=other",
    ] {
        Rendered::new().render(None, &["--set", change, routes]).ok();
    }
    let bought = "tenantgate.tenants.pay.listeners.a.hostname=www.pay.example.org";
    folder.assert_refused(None, &["--set", bought, routes], "gets another certificate");
}

#[test]
fn no_namespace_is_shut_out_of_a_folder_that_has_no_state() {
    let folder = Folder::new();
    let input = tenant("tenant-root/root", "gateway: true")
        + &route("tools/ci", "tenant-root, port: 443", "ci.example.org");
    let render = |attached: &str| {
        with_values(
            &["--output-dir", &folder.path("out"), "--set", DNS01, "--set", attached],
            input.replace("name: root,", "name: root, annotations: {tenantgate/attach-by: name},"),
        )
    };
    render("gateway.attachedNamespaces={tools}").ok();
    render("gateway.attachedNamespaces={tools,more}").ok();
    render("gateway.attachedNamespaces={more}").fails(1, "fewer namespaces");

    let (folder, routes) = (Rendered::new(), "fixtures/harm/teams/routes.yaml");
    folder.render(None, &["--set", "tenantgate.classes.envoy.listenerSets=true", routes]).ok();
    folder.assert_refused(None, &[routes], "ListenerSets");
}

#[test]
fn a_damaged_file_is_written_afresh_only_with_a_state() {
    let folder = Rendered::new();
    folder.0.write(
        "out/pay.yaml",
        folder.0.read("out/pay.yaml").replace("  listeners:", "<<<<<<< HEAD\n  listeners: ["),
    );
    folder.render(None, &[]).fails(2, "restore it");
    folder.render(Some(&snapshot()), &[]).ok();
    assert_eq!(folder.hostnames(), ["www.pay.example.org"]);
}

#[test]
fn a_flux_entry_loses_no_listener_either() {
    let folder = Folder::new();
    let release = folder.write(
        "hr.yaml",
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "tenant-acme/gateway", "spec:\n  interval: 1m"),
    );
    let state = folder
        .write("state.yaml", route("tenant-acme/www", "tenant-acme, port: 443", "www.acme.example.org"));
    let flux =
        |options: &[&str]| with_values(&[&["flux", "--release", &release], options].concat(), request(""));
    flux(&["--state", &state]).ok();
    flux(&[]).fails(1, "--retire www.acme.example.org");
    assert!(folder.read("hr.yaml").contains("www.acme.example.org"));
    flux(&["--retire", "www.acme.example.org"]).ok();
    assert!(!folder.read("hr.yaml").contains("www.acme.example.org"));
}
