//! A move waits for its certificates.

use serde_json::{Value as Json, json};
use tenantgate::planned::Action;
use tenantgate::{Change, Emit, Error, Job};

use crate::release::{GATEWAY, Release, site, three_sites};
use crate::support::build::*;
use crate::support::{id, objects};
use crate::{codes, find, findings, listeners, messages, render, source};

const HTTP01: &str = "publishing.certificates.solver=http01";
const DNS01: &str = "publishing.certificates.solver=dns01";
const SECRET: &str = "publishing.certificates.wildcardSecretName=star,tenantgate.shareWildcard=copy";
const OWN_ISSUER: &str = "tenantgate.issuerRef=null";
const WILDCARD: &str = "web-gateway-tls";

/// The Secret that serves each of the three sites.
fn secrets(output: &str) -> [String; 3] {
    let gateway = find(output, &format!("Gateway {GATEWAY}"));
    let with = |hostname: &str| {
        gateway["spec"]["listeners"]
            .as_array()
            .unwrap()
            .iter()
            .find(|listener| listener["hostname"] == hostname)
    };
    ["pay.example.org", "www.pay.example.org", "shop.pay.example.org"].map(|name| {
        let listener = with(name).or(with("*.pay.example.org")).unwrap();
        listener["tls"]["certificateRefs"][0]["name"].as_str().unwrap().to_owned()
    })
}

fn waiting_for(output: &str) -> Json {
    find(output, &format!("Gateway {GATEWAY}"))["metadata"]["annotations"]["tenantgate/waiting-for"].clone()
}

fn first_render(set: &str) -> String {
    render(&Release { objects: Vec::new(), others: three_sites(), carried: json!({}) }.job(set))
}

fn ids(output: &str, kind: &str) -> Vec<String> {
    objects(output).iter().filter(|object| object["kind"] == kind).map(id).collect()
}

#[test]
fn every_move_keeps_the_old_certificates_and_then_gives_the_bytes_of_a_first_render() {
    for from in [HTTP01, DNS01, SECRET] {
        for to in [HTTP01, DNS01, SECRET].into_iter().filter(|to| *to != from) {
            let (old, new) = (first_render(from), first_render(to));
            let mut release = Release::install(from, &three_sites());
            if to == SECRET {
                release.carried["missingSecrets"] = json!(["team-pay/star"]);
            }
            let first = release.upgrade(to);
            assert_eq!(secrets(&first.manifests), secrets(&old), "{from} to {to}");
            assert_eq!(codes(&first.warnings), ["move-waits"], "{from} to {to}");
            for certificate in [&old, &new].into_iter().flat_map(|output| objects(output)) {
                if certificate["kind"] == "Certificate" {
                    assert_eq!(find(&first.manifests, &id(&certificate)), certificate);
                }
            }

            // An issuer that never answers changes nothing.
            assert_eq!(release.upgrade(to).manifests, first.manifests, "{from} to {to}");
            let back = release.clone().upgrade(from);
            assert_eq!((back.manifests, codes(&back.warnings)), (old, vec![]), "{from} to {to}");

            release.issue(|_| true);
            release.carried = json!({});
            let second = release.upgrade(to);
            assert_eq!((second.manifests, codes(&second.warnings)), (new, vec![]), "{from} to {to}");
        }
    }
}

#[test]
fn the_warning_and_the_annotation_say_what_is_awaited() {
    let rendered = Release::install(HTTP01, &three_sites()).upgrade(DNS01);
    assert_eq!(waiting_for(&rendered.manifests), WILDCARD);
    let command =
        "kubectl wait --for=condition=Ready --timeout=10m --namespace team-pay certificate web-gateway-tls";
    assert!(rendered.warnings[0].help.ends_with(command), "{:?}", rendered.warnings);
}

#[test]
fn each_name_waits_on_its_own() {
    let mut release = Release::install(DNS01, &three_sites());
    release.upgrade(HTTP01);
    release.issue(|name| !name.starts_with("web-www-"));
    let output = release.upgrade(HTTP01).manifests;
    let [apex, www, shop] = secrets(&first_render(HTTP01));
    assert_eq!(secrets(&output), [apex, WILDCARD.into(), shop]);
    assert_eq!(waiting_for(&output), www);
}

#[test]
fn only_a_name_with_a_certificate_to_lose_waits() {
    let waits = |status: Json, more: &str| {
        let mut release = Release::install(HTTP01, &(site("team-pay/www", "www.pay.example.org") + more));
        release.set_status(|_| true, status);
        !waiting_for(&release.upgrade(DNS01).manifests).is_null()
    };
    let not_ready = json!([{ "type": "Ready", "status": "False" }]);
    assert!(!waits(json!({ "conditions": not_ready }), ""));
    assert!(waits(json!({ "conditions": not_ready, "revision": 3 }), ""));
    // A snapshot of an earlier release holds no status. There the Secret tells.
    assert!(!waits(Json::Null, ""));
    assert!(waits(Json::Null, &tls_secret("team-pay/web-www-f747903a-tls")));
}

#[test]
fn a_certificate_is_issued_only_if_it_is_ready_for_that_very_name() {
    let mut release = Release::install(HTTP01, &three_sites());
    release.upgrade(DNS01);
    release.issue(|_| true);
    let waits = |edit: fn(&mut Json)| {
        let mut release = release.clone();
        edit(release.objects.iter_mut().find(|object| object["metadata"]["name"] == WILDCARD).unwrap());
        secrets(&release.upgrade(DNS01).manifests).map(|secret| secret != WILDCARD)
    };
    assert_eq!(waits(|_| ()), [false; 3]);
    assert_eq!(waits(|live| live["spec"]["dnsNames"] = json!(["*.pay.example.org"])), [true, false, false]);
    let is_of_earlier_names = |live: &mut Json| {
        live["metadata"]["generation"] = 2.into();
        live["status"]["conditions"][0]["observedGeneration"] = 1.into();
    };
    assert_eq!(waits(is_of_earlier_names), [true; 3]);
}

#[test]
fn the_operators_secret_waits_for_the_certificate_that_writes_it() {
    let writer = |ready: &str| {
        let rest = format!(
            "spec: {{secretName: star, dnsNames: [pay.example.org, '*.pay.example.org']}}\n\
             status: {{conditions: [{{type: Ready, status: '{ready}'}}]}}"
        );
        object(CERT_MANAGER, "Certificate", "team-pay/bought", &rest)
    };
    let awaited = |more: &str| {
        waiting_for(&Release::install(HTTP01, &(three_sites() + more)).upgrade(SECRET).manifests)
    };
    assert_eq!(
        [awaited(""), awaited(&writer("True")), awaited(&writer("False"))],
        [Json::Null, Json::Null, json!("bought")]
    );
}

#[test]
fn a_kept_listener_admits_only_whom_the_new_values_allow() {
    let mut release = Release::install(HTTP01, &three_sites());
    let output = release.upgrade(&format!("{DNS01},tenantgate.isolation=true")).manifests;
    let gateway = find(&output, &format!("Gateway {GATEWAY}"));
    let kept = gateway["spec"]["listeners"]
        .as_array()
        .unwrap()
        .iter()
        .find(|one| one["hostname"] == "www.pay.example.org");
    let admitted = &kept.unwrap()["allowedRoutes"]["namespaces"]["selector"]["matchExpressions"][0]["values"];
    assert_eq!(*admitted, json!(["team-pay"]));
}

#[test]
fn a_name_that_isolation_takes_off_its_listener_waits_on_a_listener_of_its_own() {
    // The inheriting tenant's bare name is served by the owner's wildcard, which isolation closes to it.
    let mut release = Release::install(&format!("{DNS01},{NO_ISOLATION}"), &three_sites());
    let first = release.upgrade(HTTP01).manifests;
    assert_eq!(secrets(&first), [WILDCARD; 3]);
    assert_eq!(secrets(&release.upgrade(HTTP01).manifests), [WILDCARD; 3]);
    release.issue(|_| true);
    assert_eq!(release.upgrade(HTTP01).manifests, first_render(HTTP01));
}

#[test]
fn the_issuer_goes_on_renewing_the_certificates_that_still_serve() {
    let from = format!("{HTTP01},{OWN_ISSUER}");
    let issuer = |output: &str| find(output, "Issuer team-pay/web-gateway");
    let release = Release::install(&from, &three_sites());
    assert_eq!(issuer(&release.clone().upgrade(DNS01).manifests), issuer(&first_render(&from)));
    let to = format!("{DNS01},{OWN_ISSUER}");
    let solvers = |output: &str| issuer(output)["spec"]["acme"]["solvers"].clone();
    let names = [
        json!(["pay.example.org", "shop.pay.example.org", "www.pay.example.org"]),
        json!(["*.pay.example.org", "*.shop.pay.example.org", "pay.example.org"]),
    ];
    for ((from, to), names) in [(&from, &to), (&to, &from)].into_iter().zip(names) {
        let mut kept = solvers(&first_render(from))[0].clone();
        kept["selector"] = json!({ "dnsNames": names });
        let mut release = Release::install(from, &three_sites());
        for _ in 0..2 {
            assert_eq!(solvers(&release.upgrade(to).manifests), json!([solvers(&first_render(to))[0], kept]));
        }
        release.issue(|_| true);
        assert_eq!(issuer(&release.upgrade(to).manifests), issuer(&first_render(to)));
    }
}

#[test]
fn the_copy_of_the_wildcard_secret_stays_until_the_move_is_finished() {
    let mut release = Release::install(SECRET, &(three_sites() + &tls_secret("certs/star")));
    release.others = three_sites();
    assert_eq!(find(&release.upgrade(DNS01).manifests, "Secret team-pay/star")["data"]["tls.key"], KEY);
    release.issue(|_| true);
    assert_eq!(ids(&release.upgrade(DNS01).manifests, "Secret"), [""; 0]);
}

#[test]
fn a_copy_in_the_input_is_not_withdrawn_while_a_listener_needs_it() {
    let release = Release::install(SECRET, &(three_sites() + &tls_secret("certs/star")));
    let copy = release.objects.iter().find(|object| object["kind"] == "Secret").unwrap();
    let job = release
        .job("publishing.certificates.wildcardSecretName=")
        .input(source("copy.yaml", &copy.to_string()));
    assert_eq!(ids(&render(&job), "Secret"), ["Secret team-pay/star"]);
}

#[test]
fn a_grant_stays_for_the_secret_that_it_allowed_and_for_no_other() {
    let granted = format!("{SECRET},tenantgate.shareWildcard=grant");
    let allowed = |release: &mut Release, set: &str| -> Vec<Json> {
        let grants = objects(&release.upgrade(set).manifests)
            .into_iter()
            .filter(|one| one["kind"] == "ReferenceGrant");
        grants
            .flat_map(|grant| grant["spec"]["to"].as_array().unwrap().clone())
            .map(|to| to["name"].clone())
            .collect()
    };
    let mut release = Release::install(&granted, &three_sites());
    assert_eq!(allowed(&mut release.clone(), DNS01), ["star"]);

    let mut renamed = release.clone();
    renamed.carried["missingSecrets"] = json!(["certs/next"]);
    assert_eq!(allowed(&mut renamed, &granted.replace("star", "next")), ["next", "star"]);

    release.gateway()["spec"]["listeners"][1]["tls"]["certificateRefs"][0]["name"] = "someone-elses".into();
    assert_eq!(allowed(&mut release, DNS01), ["star"]);
}

#[test]
fn a_name_waits_until_its_grant_is_live() {
    let granted = format!("{SECRET},tenantgate.shareWildcard=grant");
    let mut release = Release::install(SECRET, &(three_sites() + &tls_secret("certs/star")));
    // The chart looks up the data of the original, and so not that of the copy.
    release.objects.iter_mut().for_each(|object| object["data"] = Json::Null);
    release.carried["missingGrants"] = json!(["certs/web-team-pay"]);
    for set in [granted.clone(), granted.replace("star", "next")] {
        let first = release.upgrade(&set).manifests;
        assert_eq!(waiting_for(&first), "certs/web-team-pay", "{set}");
        assert_eq!(ids(&first, "Secret").len(), usize::from(set == granted), "the copy stays");
        assert_eq!(release.upgrade(&set).manifests, first_render(&set));
    }
}

#[test]
fn a_chart_writes_the_copy_before_the_gateway_that_needs_it() {
    let mut release = Release::install(HTTP01, &(three_sites() + &tls_secret("certs/star")));
    release.carried["missingSecrets"] = json!(["team-pay/star"]);
    let output = release.upgrade(SECRET).manifests;
    assert_eq!(
        objects(&output).iter().map(id).take(2).collect::<Vec<_>>(),
        ["Secret team-pay/star", "Gateway team-pay/web"]
    );
    assert!(waiting_for(&output).is_null());
}

#[test]
fn a_full_gateway_makes_room_by_leaving_out_the_listeners_that_cannot_serve_yet() {
    let sites: String =
        (0..63).map(|n| site(&format!("team-pay/r{n}"), &format!("h{n}.pay.example.org"))).collect();
    let output = Release::install(HTTP01, &sites).upgrade(DNS01).manifests;
    let hostnames = listeners(&output, GATEWAY, "hostname");
    assert!(hostnames.len() == 63 && hostnames.iter().all(|name| name.starts_with('h')));
    assert_eq!(ids(&output, "Certificate").len(), 64);
}

#[test]
fn a_kept_listener_gives_its_name_to_a_new_one_for_another_hostname() {
    let moved = "tenantgate.tenants.team-pay.host=pay.example.net,tenantgate.tenants.team-pay.extraHosts={pay.example.org}";
    let mut release = Release::install(SECRET, &three_sites());
    let first = release.upgrade(&format!("{DNS01},{moved}")).manifests;
    assert_eq!(secrets(&first), ["star"; 3]);
    assert!(listeners(&first, GATEWAY, "name").contains(&"https-kept".into()));
    assert_eq!(release.upgrade(&format!("{DNS01},{moved}")).manifests, first);
}

#[test]
fn a_name_waits_for_the_certificate_of_the_set_that_it_moves_to() {
    let sets = "tenantgate.classes.traefik.listenerSets=true,tenantgate.fitRoutes=true";
    let route =
        site("team-shop/shop, annotations: {tenantgate/listener-set: moving}", "shop.pay.example.org");
    let mut release = Release::install(sets, &route);
    let application = Job::new().values(source("values.yaml", crate::release::VALUES)).set(sets);
    release.others = render(&application.input(source("route.yaml", &route)));
    assert_eq!(waiting_for(&release.upgrade(sets).manifests), "team-shop/web-shop-45b97531-tls");
    release.others = crate::issued(&release.others);
    assert_eq!(listeners(&release.upgrade(sets).manifests, GATEWAY, "hostname"), [""; 0]);
}

#[test]
fn a_name_on_a_set_waits_there_if_a_new_listener_would_outrank_the_set() {
    let sets = "tenantgate.classes.traefik.listenerSets=true";
    let listener = "{name: a, port: 443, protocol: HTTPS, hostname: pay.example.org, tls: {certificateRefs: [{name: s}]}}";
    let set = object(
        GATEWAY_API,
        "ListenerSet",
        "team-pay/s",
        &format!("spec: {{parentRef: {{name: web}}, listeners: [{listener}]}}"),
    );
    let route = site("team-pay/home", "pay.example.org")
        .replace("parentRefs: [", "parentRefs: [{kind: ListenerSet, name: s}, ");
    let output = Release::install(sets, &(set + &route)).upgrade(&format!("{sets},{DNS01}")).manifests;
    assert_eq!(waiting_for(&output), WILDCARD);
    assert!(!listeners(&output, GATEWAY, "name").contains(&"https-apex".into()));
}

#[test]
fn an_inheriting_tenants_apex_waits_however_deep_it_lies() {
    let deep = "tenantgate.tenants.team-shop.host=shop.eu.pay.example.org";
    let mut release =
        Release::install(&format!("{SECRET},{deep}"), &site("team-shop/shop", "shop.eu.pay.example.org"));
    assert_eq!(codes(&release.upgrade(deep).warnings), ["move-waits"]);
}

#[test]
fn a_listener_that_never_got_its_certificate_does_not_stop_the_way_back() {
    for to in [DNS01, SECRET] {
        let mut release = Release::install(HTTP01, &(three_sites() + &site("team-pay/rest", "")));
        release.carried["missingSecrets"] = json!(["team-pay/star"]);
        release.upgrade(to);
        release.carried = json!({});
        assert_eq!(release.detached(HTTP01), [""; 0], "{to}");
    }
}

#[test]
fn a_waiting_output_is_valid_input() {
    let release = Release::install(HTTP01, &three_sites());
    let again = |input: &str| {
        tenantgate::render(
            &release.without_carrier(DNS01).wait_for_certificates().input(source("input.yaml", input)),
        )
        .unwrap()
    };
    let first = render(&release.job(DNS01));
    let second = again(&first);
    assert_eq!((second.manifests, codes(&second.warnings)), (first, vec!["move-waits"]));
}

#[test]
fn without_waiting_the_outage_is_a_warning() {
    let job =
        Release::install(HTTP01, &three_sites()).without_carrier(DNS01).tenant("team-pay").without_waiting();
    let rendered = tenantgate::render(&job).unwrap();
    assert_eq!(codes(&rendered.warnings), ["certificate-not-issued"]);
    assert_eq!(secrets(&rendered.manifests), [WILDCARD; 3]);

    let by_controller =
        Release::install(OWN_ISSUER, &three_sites()).without_carrier(&format!("{OWN_ISSUER},{DNS01}"));
    let found = codes(&findings(&by_controller.emit(Emit::TenantGateway).wait_for_certificates()));
    assert!(found.contains(&"certificate-not-issued") && !found.contains(&"move-waits"), "{found:?}");

    let error = tenantgate::render(&crate::job("").wait_for_certificates()).unwrap_err();
    assert!(matches!(&error, Error::Usage(text) if text.contains("needs --state")), "{error}");
}

#[test]
fn a_move_off_an_edge_cannot_wait_and_says_so() {
    let route = team_route("team-shop/shop", "shop.pay.example.org");
    let warnings = Release::install("gateway.className=tunnel", &route).upgrade(DNS01).warnings;
    assert_eq!(codes(&warnings), ["certificate-not-issued"]);
    assert!(warnings[0].help.starts_with("a move off an edge cannot wait"));
}

#[test]
fn the_live_gateway_is_stale_once_the_second_render_is_due() {
    let mut release = Release::install(HTTP01, &three_sites());
    release.upgrade(DNS01);
    let stale = |release: &Release| {
        let job = release.without_carrier(DNS01);
        [messages(&job, "gateway-stale"), messages(&job.wait_for_certificates(), "gateway-stale")].concat()
    };
    assert_eq!(stale(&release), [""; 0]);
    release.issue(|_| true);
    let due = stale(&release);
    assert!(
        due.len() == 2
            && due.iter().all(|message| message.ends_with("the next render that succeeds finishes the move")),
        "{due:?}"
    );
}

#[test]
fn a_plan_shows_both_steps() {
    let job = Release::install(HTTP01, &site("team-pay/www", "www.pay.example.org")).without_carrier(HTTP01);
    let plan = tenantgate::plan(&job.wait_for_certificates(), &Change::new().set(DNS01)).unwrap();
    let rows = |changes: &[tenantgate::planned::ObjectChange]| -> Vec<_> {
        changes.iter().map(|change| (change.action, change.name.clone(), change.listeners.len())).collect()
    };
    assert_eq!(
        rows(&plan.changes),
        [(Action::Update, "web".into(), 4), (Action::Create, WILDCARD.into(), 0)]
    );
    let old = "web-www-f747903a-tls".into();
    assert_eq!(rows(&plan.second_step), [(Action::Update, "web".into(), 1), (Action::Delete, old, 0)]);
    assert!(
        plan.notes.len() == 1 && plan.notes[0].commands[0].starts_with("kubectl wait"),
        "{:?}",
        plan.notes
    );
}

#[test]
fn a_plan_says_which_moves_cannot_wait() {
    let job = Release::install(HTTP01, &three_sites()).without_carrier(HTTP01).wait_for_certificates();
    let note = |change: &str| {
        let notes = tenantgate::plan(&job, &Change::new().set(change)).unwrap().notes;
        notes.into_iter().find(|note| note.topic == "cannot-wait").map(|note| note.text)
    };
    assert!(
        note("gateway.className=tunnel").unwrap().starts_with("The move of team-pay, team-shop cannot wait")
    );
    assert!(
        note("tenantgate.tenants.team-shop.gateway=true")
            .unwrap()
            .starts_with("The move of team-shop cannot")
    );
    assert_eq!(note(DNS01), None);
}

#[test]
fn a_tenants_certificate_does_not_refuse_the_platform() {
    let rival = object(CERT_MANAGER, "Certificate", "team-pay/rival", "spec: {secretName: web-gateway-tls}");
    assert_eq!(
        waiting_for(&Release::install(HTTP01, &(three_sites() + &rival)).upgrade(DNS01).manifests),
        WILDCARD
    );
}

#[test]
fn a_move_cannot_wait_on_a_snapshot_that_could_not_list_certificates() {
    let mut release = Release::install(HTTP01, &three_sites());
    release.objects.retain(|object| object["kind"] != "Certificate");
    release.others +=
        &object("tenantgate/v1alpha1", "Snapshot", "cluster", "spec: {unreadable: [Certificate]}");
    render(&release.job(HTTP01));
    let error = tenantgate::render(&release.job(DNS01)).unwrap_err();
    assert!(error.to_string().contains("could not list Certificates"), "{error}");
}

#[test]
fn a_certificate_whose_spec_is_only_partly_known_is_not_written_back() {
    let mut release = Release::install(HTTP01, &three_sites());
    for object in release.objects.iter_mut().filter(|object| object["kind"] == "Certificate") {
        object["spec"].as_object_mut().unwrap().remove("issuerRef");
    }
    let output = release.upgrade(DNS01).manifests;
    assert_eq!((ids(&output, "Certificate").len(), secrets(&output)), (1, secrets(&first_render(HTTP01))));
}
