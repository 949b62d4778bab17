//! The options, formats, finding codes and chart values of each release.
//!
//! A release's `options.txt`, `codes.txt` and chart values hold only what that release added.

use serde_json::{Value as Json, json};

use crate::compare::still_holds;
use crate::release::{V1, V2, V3};
use crate::support::{Folder, PROGRAM, command, each, id, objects, repository, run};

#[test]
fn every_command_still_takes_its_options() {
    for release in [V1, V2, V3] {
        for line in release.stored("options.txt").lines() {
            let (options, command): (Vec<&str>, Vec<&str>) =
                line.split(' ').skip(1).partition(|word| word.starts_with('-'));
            let help = release.run(&format!("{} -h", command.join(" ")), "").ok();
            let listed = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
            let offered: Vec<&str> = listed.flat_map(|line| line.split([' ', ',', '[']).take(3)).collect();
            for option in options {
                assert!(offered.contains(&option), "{command:?} has lost {option}");
            }
        }
    }
}

/// The format of a report, as a program that reads the report would tell it.
fn format_of(report: &str) -> &'static str {
    let is_annotation = |line: &str| {
        ["::error ", "::warning ", "::notice "].iter().any(|start| line.starts_with(start))
            && line[2..].contains("::")
    };
    match serde_json::from_str::<Json>(report) {
        Ok(json) if json["version"] == "2.1.0" && json["runs"].is_array() => "sarif",
        Ok(json) if json["version"] == 1 => "json",
        Ok(_) => "unknown JSON",
        Err(_) if report.starts_with('{') => "broken JSON",
        Err(_) if report.trim().is_empty() => "nothing",
        Err(_) if report.lines().all(is_annotation) => "github",
        Err(_) if report.starts_with("flowchart ") => "mermaid",
        Err(_) if report.starts_with('#') && report.trim_start_matches('#').starts_with(' ') => "markdown",
        Err(_) => "text",
    }
}

#[test]
fn every_format_and_variable_still_works() {
    let check = "check -f values.yaml input.yaml";
    let explain = "explain -f values.yaml input.yaml";
    let plan = "plan -f values.yaml input.yaml --to-set gateway.className=envoy";
    let report = |arguments: &str, format: &str| {
        let report = V1.run(&format!("{arguments} -o {format}"), "").ok();
        assert_eq!(format_of(&report), format, "{arguments}:\n{report}");
        report
    };

    // The layout of a format for people may change. One of its lines must still give these facts together.
    let for_people: [(&str, &str, &[&str]); 4] = [
        (check, "text markdown", &["warning", "no-hostnames", "tenant-globex"]),
        (explain, "text markdown mermaid", &["tenant-globex", "globex.example", "envoy", "http01"]),
        (plan, "text markdown", &["tenant-acme", "cilium", "envoy"]),
        ("rules", "text markdown", &["blank-class"]),
    ];
    for (arguments, formats, facts) in for_people {
        for format in formats.split(' ') {
            let report = report(arguments, format);
            let has_facts = |line: &str| facts.iter().all(|fact| line.contains(fact));
            assert!(report.lines().any(has_facts), "no line has {facts:?}:\n{report}");
        }
    }

    let location = json!({ "artifactLocation": { "uri": "input.yaml" }, "region": { "startLine": 31 } });
    let result = json!({ "ruleId": "no-hostnames", "level": "warning", "locations": [{ "physicalLocation": location }] });
    let for_programs = [
        (check, "json", json!({ "findings": [{ "code": "no-hostnames", "tenant": "tenant-globex" }] })),
        (
            check,
            "sarif",
            json!({ "runs": [{ "tool": { "driver": { "name": "tenantgate" } }, "results": [result] }] }),
        ),
        (explain, "json", json!({ "tenants": [{ "namespace": "tenant-globex", "apex": "globex.example" }] })),
        (
            plan,
            "json",
            json!({ "tenants": [{ "namespace": "tenant-acme", "after": { "gatewayClassName": "envoy" } }] }),
        ),
        ("rules", "json", json!({ "rules": [{ "code": "blank-class" }] })),
    ];
    for (arguments, format, expected) in for_programs {
        let report = report(arguments, format);
        assert!(still_holds(&expected, &objects(&report)[0]), "{expected} is not in:\n{report}");
    }

    let annotations = report(check, "github");
    let is_expected = |line: &str| {
        let Some((properties, message)) =
            line.strip_prefix("::warning ").and_then(|rest| rest.split_once("::"))
        else {
            return false;
        };
        let has = |property: &&str| properties.split(',').any(|stated| stated == *property);
        ["file=input.yaml", "line=31", "title=no-hostnames"].iter().all(has)
            && message.contains("tenant-globex")
    };
    assert!(annotations.lines().any(is_expected), "{annotations}");

    let folder = Folder::new();
    let variables = [
        ("TENANTGATE_VALUES", V1.path("values.yaml")),
        ("TENANTGATE_STATE", folder.write("state.yaml", V1.stored("input.yaml")).into()),
        ("TENANTGATE_NAMESPACE", "tenant-acme".into()),
    ];
    let request = "{apiVersion: gateway.cozystack.io/v1alpha1, kind: TenantGateway, \
        metadata: {name: cozystack}, spec: {apex: acme.example.org}}";
    assert!(run(command(PROGRAM).envs(variables), request).ok().contains("hostname: shop.acme.example.org"));
}

#[test]
fn the_exit_statuses_keep_their_meaning() {
    let refusals = [
        (V1, "gateway.tenantSelectableClasses=null"),
        (V2, "tenantgate.tenants.team-web.selectableClasses=null"),
        (V3, "tenantgate.tenants.team-pay.selectableClasses=null"),
    ];
    for (release, refusal) in refusals {
        let status = |arguments| release.run(arguments, &release.stored("input.yaml")).status;
        let refused = format!("-f values.yaml --set {refusal}");
        assert_eq!(["-f values.yaml", &refused, "-f absent.yaml"].map(status), [0, 1, 2]);
    }
}

#[test]
fn the_values_still_deny_and_allow_a_warning() {
    let severities = |set: &str| -> Vec<Json> {
        let check =
            format!("check -f values.yaml --state snapshot.yaml late-routes.yaml -o json --set {set}");
        let report = objects(&V2.run(&check, "").stdout).remove(0);
        let findings = report["findings"].as_array().unwrap().iter();
        findings
            .filter(|found| found["code"] == "gateway-stale")
            .map(|found| found["severity"].clone())
            .collect()
    };
    assert_eq!(severities("tenantgate.deny={gateway-stale}"), ["error"]);
    assert_eq!(severities("tenantgate.allow={gateway-stale}"), [""; 0]);
}

#[test]
fn max_hostnames_still_limits_the_listeners_that_routes_earn() {
    let render =
        "render -f values.yaml input.yaml late-routes.yaml --set tenantgate.tenants.team-pay.maxHostnames=1";
    let gateway = V2.printed(render).into_iter().find(|object| id(object) == "Gateway team-pay/web").unwrap();
    let published = each(&gateway["spec"]["listeners"], "hostname");
    let asked_for = ["api.brand.example", "late.pay.example.org"];
    assert_eq!(asked_for.iter().filter(|name| published.contains(name)).count(), 1, "{published:?}");
}

#[test]
fn exclude_still_leaves_a_file_out() {
    let folder = Folder::new();
    folder.write("input.yaml", V2.stored("input.yaml"));
    folder.write("late-routes.yaml", V2.stored("late-routes.yaml"));
    let output = V2.run(&format!("render -f values.yaml {} --exclude late-*", folder.path("")), "").ok();
    assert_eq!(output, V2.stored("streams/http01.yaml"));
}

#[test]
fn a_plan_against_a_base_still_shows_a_removal() {
    let base = Folder::new();
    base.write("values.yaml", V2.stored("values.yaml"));
    base.write("input.yaml", format!("{}---\n{}", V2.stored("input.yaml"), V2.stored("late-routes.yaml")));
    let plan = &V2.printed(&format!("plan -f values.yaml input.yaml --base {} -o json", base.path("")))[0];
    let removal = json!({ "action": "delete", "kind": "Certificate", "name": "web-late-3e6956d2-tls" });
    assert!(still_holds(&json!({ "changes": [removal] }), plan), "{plan:#}");
}

#[test]
fn var_still_sets_a_flux_variable() {
    let input = V3.stored("input.yaml").replace("www.pay.example.org", "www.${DOMAIN}");
    let explain = "explain -f values.yaml --var DOMAIN=pay.example.org --host www.pay.example.org -o json";
    let report = &objects(&V3.run(explain, &input).ok())[0];
    let served = json!({ "host": { "paths": [{ "routes": [{ "name": "www", "accepted": true }] }] } });
    assert!(still_holds(&served, report), "{report:#}");
}

#[test]
fn every_error_stays_one_and_every_warning_can_be_made_one_again() {
    for release in [V1, V2, V3] {
        for line in release.stored("codes.txt").lines() {
            let (severity, code) = line.split_once(' ').unwrap();
            let input = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
            let outcome = release.run(&format!("check --warn {code} -"), input);
            assert_eq!(outcome.status, if severity == "error" { 2 } else { 0 }, "{code}: {outcome:?}");
            assert_eq!(release.printed(&format!("rules {code} -o json"))[0]["rules"][0]["code"], code);
        }
    }
}

#[track_caller]
fn assert_declares(schema: &Json, values: &Json, owner: &str) {
    for key in values.as_object().unwrap().keys() {
        assert!(schema["properties"][key].is_object(), "{owner} has lost {key}");
    }
}

#[test]
fn the_schema_still_declares_the_values() {
    let schema = &V2.printed("schema")[0];
    for release in [V1, V2, V3] {
        for (section, values) in objects(&release.stored("values.yaml"))[0].as_object().unwrap() {
            assert_declares(&schema["properties"][section], values, section);
        }
    }
}

/// The real-tool tests also render the charts with these values.
#[test]
fn the_charts_still_declare_their_values() {
    for chart in ["platform", "tenant-gateway"] {
        let path = repository(&format!("charts/{chart}/values.schema.json"));
        let schema = &objects(&std::fs::read_to_string(path).unwrap())[0];
        for release in [V1, V2, V3] {
            for file in ["values.yaml", &format!("{chart}-chart-values.yaml")] {
                assert_declares(schema, &objects(&release.stored(file))[0], chart);
            }
        }
    }
}
