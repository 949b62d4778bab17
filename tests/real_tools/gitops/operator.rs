//! Flux Operator's objects, and the other ways in which a repository says which source is its own.

use super::repository::*;
use crate::support::build::object;

const OPERATOR: &str = "fluxcd.controlplane.io/v1";

fn with_a_site(cluster: &str) -> Repository {
    let site = format!("{GATEWAY}{}", web_route("shop/shop", "shop.example.org"));
    Repository::with(4, &[("clusters/prod/all.yaml", cluster), ("apps/all.yaml", &site)])
}

#[test]
fn the_source_of_this_repository_may_have_any_name() {
    let from = |name: &str| {
        kustomization(
            &format!("from-{name}"),
            &format!("path: apps, sourceRef: {{kind: GitRepository, name: {name}}}"),
        )
    };
    assert_eq!(with_a_site(&from("home")).verdicts("clusters/prod"), ["shop Accepted"]);

    let sync = "spec: {sync: {kind: GitRepository, name: home, url: 'https://git.example.org/home', ref: refs/heads/main, path: clusters/prod}}";
    let repo = with_a_site(&(from("home") + &from("other")));
    repo.folder.write("instance.yaml", object(OPERATOR, "FluxInstance", "flux-system/flux", sync));
    assert_eq!(repo.verdicts("instance.yaml"), ["shop Accepted"]);
    assert_eq!(
        unread(&repo.report(0, "check --expand instance.yaml")),
        ["source-elsewhere Kustomization flux-system/from-other"]
    );
}

#[test]
fn a_resource_set_is_generated_if_its_inputs_are_in_the_repository() {
    let route =
        crate::support::objects(&web_route("shop/a", "<< inputs.team | lower >>.example.org")).remove(0);
    let route = route.to_string().replace(r#""a""#, r#""<< inputs.team | slugify >>""#);
    let spec =
        format!("spec: {{inputs: [{{team: Blog}}], inputsFrom: [{{name: more}}], resources: [{route}]}}");
    let set = object(OPERATOR, "ResourceSet", "flux-system/teams", &spec);
    let provider = |kind: &str| {
        let spec = format!("spec: {{type: {kind}, defaultValues: {{team: Pay}}}}");
        format!("{GATEWAY}{set}{}", object(OPERATOR, "ResourceSetInputProvider", "flux-system/more", &spec))
    };
    let repo = Repository::with(
        4,
        &[("static.yaml", &provider("Static")), ("live.yaml", &provider("GitHubPullRequest"))],
    );
    assert_eq!(repo.verdicts("static.yaml"), ["blog Accepted", "pay Accepted"]);
    assert_eq!(
        unread(&repo.report(0, "check --expand live.yaml")),
        ["other-tool ResourceSet flux-system/teams"]
    );
}
