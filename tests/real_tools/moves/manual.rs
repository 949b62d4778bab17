//! The commands of docs/guides/change-certificates.md, run as they stand.

use crate::manual::{follow, script};
use crate::requests::Answer;
use crate::stack::{CLASS, CaIssuer, Dataplane, Stack, echo_route};
use crate::support::docs::shell;
use crate::support::{Folder, each, repository, run};

const PAGE: &str = "docs/guides/change-certificates.md";

#[test]
fn the_two_steps_work_as_written() {
    Stack::run(Dataplane::Traefik, |stack| {
        let (cluster, issuer) = (&stack.cluster, CaIssuer::paused(stack));
        let (helm, folder) = (cluster.helm(4), Folder::new());
        let example = std::fs::read_to_string(repository("fixtures/move/values.yaml")).unwrap();
        folder.write("values.yaml", example.replace("envoy", CLASS).replace("corp-ca", CaIssuer::NAME));
        cluster.add_namespaces(&["team-pay"]);
        cluster.apply(&echo_route("team-pay/www", "name: web, port: 443", "www.pay.example.org", "/"));

        // The page starts from a platform that runs, so its `platform` function installs one first.
        let first_step = script(PAGE, "first-step");
        let (function, _) = first_step.split_once("\n}\n").unwrap();
        run(helm.configure(&mut shell(&folder, &format!("{function}\n}}\nplatform"))), "").ok();
        issuer.resume();
        stack.wait_for_certificates();
        issuer.pause();

        let sites = [("https://www.pay.example.org/", Answer::route("team-pay/www"))];
        let report = stack.requests_during(&sites, || {
            let printed = follow(&helm, &folder, PAGE, "first-step");
            // The test's own probe Gateway adds a row, and widens the columns.
            let rows = Vec::from_iter(printed.lines().map(words));
            for shown in shown_output().lines() {
                assert!(rows.contains(&words(shown)), "{shown:?} is not in {printed}");
            }
            stack.settle();
            issuer.resume();
            follow(&helm, &folder, PAGE, "second-step");
        });
        println!("{report}");
        assert_eq!(report.failed(), 0, "{report}");
        let gateway = &cluster.list("gateways -n team-pay")[0];
        assert!(gateway["metadata"]["annotations"]["tenantgate/waiting-for"].is_null());
        assert_eq!(each(&gateway["spec"]["listeners"], "name"), ["http", "https", "https-apex"]);
    });
}

/// The output that the page shows below the first step.
fn shown_output() -> String {
    let page = std::fs::read_to_string(repository(PAGE)).unwrap();
    let (_, below) = page.split_once("<!-- test: first-step -->").unwrap();
    let (_, output) = below.split_once("```text\n").unwrap();
    output.split_once("```").unwrap().0.into()
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}
