//! `redirect-loop` and `plaintext-route`.

use super::*;

const TO_HTTPS: &str = "{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}";
const SERVE: &str = "{backendRefs: [{name: shop, port: 80}]}";

fn redirect(matches: &str, to: &str) -> String {
    format!("{{matches: [{matches}], filters: [{{type: RequestRedirect, requestRedirect: {{{to}}}}}]}}")
}

/// [`HEALTHY`], with these rules in front of the shop's.
fn shop_with(rules: &str) -> Job {
    repository(&edit(HEALTHY, SERVE, &format!("{rules}, {SERVE}")))
}

/// A route on our Gateway of team-pay.
fn on_ours(name: &str, pin: &str, rules: &str) -> String {
    let route = front_route(&format!("team-pay/{name}"), pin, "www.pay.corp.example", rules);
    edit(&route, "name: front, namespace: net", "name: web")
}

#[test]
fn a_redirect_to_https_loops_on_the_https_listener() {
    let bad = edit(HEALTHY, "{name: front, sectionName: http}", "{name: front}");
    let finding = only(&repository(&bad), "redirect-loop", &["*.corp.example"]);
    assert_clean(&repository(&edit(
        &bad,
        "{name: front}",
        &format!("{{name: front, {}}}", advised(&finding)[0]),
    )));
}

#[test]
fn a_route_that_redirects_and_serves_is_split_as_the_help_says() {
    let mixed = |pin: &str, rules: &str| front_route("shop/blog", pin, "blog.corp.example", rules);
    let bad = HEALTHY.to_owned() + &mixed("", &format!("{TO_HTTPS}, {SERVE}"));
    let finding = only(&repository(&bad), "redirect-loop", &["blog.corp.example"]);
    let [plain, secure] = advised(&finding)[..] else { panic!("{finding}") };
    let redirect = edit(&mixed(plain, TO_HTTPS), "name: blog", "name: blog-redirect");
    assert_clean(&repository(&format!("{HEALTHY}{redirect}{}", mixed(secure, SERVE))));
}

#[test]
fn a_redirect_to_a_path_or_a_name_that_it_matches_itself_loops() {
    let to_app = "path: {type: ReplaceFullPath, replaceFullPath: /app}";
    let finding =
        only(&shop_with(&redirect("{path: {value: /}}", to_app)), "redirect-loop", &["shop.corp.example"]);
    assert_clean(&shop_with(&redirect(&format!("{{path: {{value: /, {}}}}}", advised(&finding)[0]), to_app)));

    let growing =
        redirect("{path: {value: /a}}", "path: {type: ReplacePrefixMatch, replacePrefixMatch: /a/b}");
    only(&shop_with(&growing), "redirect-loop", &["shop.corp.example"]);
    assert_clean(&shop_with(&growing.replace("/a/b", "/ab")));

    let to_shop = redirect("", "hostname: shop.corp.example");
    let moved = |names: &str| {
        repository(&format!("{HEALTHY}{}", front_route("net/moved", "port: 443", names, &to_shop)))
    };
    assert_clean(&moved("store.corp.example"));
    only(&shop_with(&to_shop), "redirect-loop", &["shop.corp.example"]);
}

#[test]
fn a_loop_can_lead_through_other_rules() {
    let back_to_http = shop_with(&redirect("", "scheme: http"));
    only(&back_to_http, "redirect-loop", &["shop.corp.example"]);
    only(
        &platform(&on_ours("a", "port: 8443", &redirect("", "scheme: http"))),
        "redirect-loop",
        &["www.pay.corp.example"],
    );
}

#[test]
fn a_redirect_that_cannot_be_followed_is_no_loop() {
    assert_clean(&shop_with(&redirect(
        "{headers: [{name: X-Forwarded-Proto, value: http}]}",
        "scheme: https",
    )));
    assert_clean(&shop_with(&redirect("{path: {type: RegularExpression, value: '.*'}}", "scheme: https")));
    assert_clean(&shop_with(&redirect("", "scheme: https, port: 8443")));
    assert_clean(&shop_with(&redirect("", "hostname: shop.elsewhere.example")));
}

#[test]
fn on_our_gateway_a_redirect_is_a_loop_and_never_plain_text() {
    let name = ["www.pay.corp.example"];
    let serving = on_ours("shop", "port: 8443", SERVE);
    let finding = only(&platform(&(on_ours("force-tls", "", TO_HTTPS) + &serving)), "redirect-loop", &name);
    assert!(finding.help.starts_with("delete this route;"), "{finding}");
    assert_clean(&platform(&serving));

    let finding =
        only(&platform(&on_ours("shop", "", &format!("{TO_HTTPS}, {SERVE}"))), "redirect-loop", &name);
    assert!(finding.help.starts_with("remove this rule"), "{finding}");
    assert_clean(&platform(&on_ours("shop", advised(&finding)[0], SERVE)));

    assert_clean(&platform(&on_ours(
        "moved",
        "",
        &redirect("", "scheme: https, hostname: elsewhere.example"),
    )));
}

#[test]
fn behind_an_edge_every_redirect_to_https_loops() {
    let job =
        platform(&on_ours("shop", "", &format!("{TO_HTTPS}, {SERVE}"))).set("gateway.className=edge-tunnel");
    assert!(only(&job, "redirect-loop", &["www.pay.corp.example"]).help.contains("redirect at the edge"));
}

#[test]
fn a_route_that_outranks_the_redirect_is_served_in_plain_text() {
    let bad = edit(HEALTHY, ", sectionName: https}", "}");
    let finding = only(&repository(&bad), "plaintext-route", &[]);
    assert_clean(&repository(&edit(&bad, "net}]", &format!("net, {}}}]", advised(&finding)[0]))));

    let not_admitted = edit(&bad, "allowedRoutes: {namespaces: {from: All}}, hostname", "hostname");
    assert!(
        only(&repository(&not_admitted), "plaintext-route", &[]).help.starts_with("let the route attach")
    );

    // With no redirect, plain HTTP is what the Gateway is for.
    assert_clean(&repository(&edit(&bad, TO_HTTPS, "{}")));
    // A route that names the plain listener has asked for it.
    assert_clean(&repository(&edit(
        &bad,
        "net}]",
        "net, sectionName: http}, {name: front, namespace: net, sectionName: https}]",
    )));
    let challenge = "{matches: [{path: {value: /.well-known/acme-challenge/x}}]}";
    assert_clean(&repository(&format!(
        "{HEALTHY}{}",
        front_route("shop/acme", "", "shop.corp.example", challenge)
    )));
}

#[test]
fn the_advice_for_plain_text_names_the_classs_own_port() {
    let finding = only(&platform(&on_ours("shop", "", SERVE)), "plaintext-route", &[]);
    assert_clean(&platform(&on_ours("shop", advised(&finding)[0], SERVE)));
}
