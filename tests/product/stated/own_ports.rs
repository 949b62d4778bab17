//! Cozystack's `tlsPassthroughListeners`.

use serde_json::json;

use super::{DNS01, admitted, listener, only_error};
use crate::support::build::*;
use crate::{job, listeners, render};

const GATEWAY: &str = "tenant-acme/cozystack";
const POSTGRES: &str = "{name: pg, port: 5432, hostname: pg.acme.example.org}";

fn asking_for(entries: &str) -> String {
    request(&format!("tlsPassthroughServices: [git], tlsPassthroughListeners: [{entries}]"))
}

#[test]
fn each_gives_a_passthrough_listener_for_the_gateways_own_namespace() {
    let web = route("tenant-acme/web", "tenant-acme, port: 443", "pg.acme.example.org");
    let output = render(&job(&(asking_for(POSTGRES) + &web)));
    assert_eq!(listeners(&output, GATEWAY, "name"), ["http", "tls-git", "tls-pg"]);
    let pg = listener(&output, GATEWAY, "tls-pg");
    assert_eq!((&pg["port"], &pg["tls"]["mode"]), (&json!(5432), &json!("Passthrough")));
    assert_eq!(admitted(&pg), &json!(["tenant-acme"]));
    assert_eq!(render(&job(&output)), output);
}

#[test]
fn what_cozystack_refuses_is_refused() {
    let with = |old: &str, new: &str| POSTGRES.replace(old, new);
    let refused = [
        (with("5432", "443"), "kept for HTTP or HTTPS"),
        (with("5432", "80"), "kept for HTTP or HTTPS"),
        (format!("{POSTGRES}, {}", with("pg", "other")), "as pg does"),
        (with("pg.acme", "pg.other"), "lies outside"),
        (with("name: pg,", "name: git,"), "a passthrough service"),
        (with(", hostname: pg.acme.example.org", ""), "lacks a valid name, port or hostname"),
    ];
    for (entries, reason) in refused {
        let error = only_error(&job(&asking_for(&entries)));
        assert!(error.message.contains(reason), "{error:#?}");
    }
    assert!(only_error(&job(&asking_for(POSTGRES)).set(DNS01)).message.contains("needs the mode http01"));
}

#[test]
fn no_two_passthrough_hostnames_may_overlap() {
    let beside_postgres = |hostname: &str| {
        job(&asking_for(&format!("{POSTGRES}, {{name: b, port: 5433, hostname: '{hostname}'}}")))
    };
    for overlapping in ["pg.acme.example.org", "git.acme.example.org", "*.acme.example.org"] {
        assert_eq!(crate::refusal(&beside_postgres(overlapping)), ["invalid-value"], "{overlapping}");
    }
    render(&beside_postgres("*.pg.acme.example.org"));
}

#[test]
fn a_setting_of_cozystacks_that_would_give_another_gateway_is_refused() {
    for key in
        ["gateway.passthroughMode", "_cluster.gateway-passthrough-mode", "_cluster.gateway-unserved-classes"]
    {
        let stated = job(&request("")).set(format!("{key}=x"));
        assert_eq!(crate::refusal(&stated), ["invalid-value"], "{key}");
        render(&stated.set(format!("{key}=")));
    }
}
