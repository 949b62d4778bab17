//! Text, Markdown, SARIF, GitHub annotations, Mermaid and users' templates.

use serde_json::Value as Json;

use crate::support::build::*;
use crate::support::{Folder, repository};
use crate::{PLATFORM, assert_golden, tenantgate, with_values};

#[test]
fn the_example_platforms_reports_are_as_recorded() {
    let reports: [(&str, &[&str]); 6] = [
        ("explain.mmd", &["explain", "-o", "mermaid"]),
        ("explain-tenant.txt", &["explain", "--tenant", "tenant-root"]),
        ("explain-tenant.md", &["explain", "--tenant", "tenant-globex", "-o", "markdown"]),
        (
            "plan.txt",
            &["plan", "--to", "fixtures/platform/changes/wildcards.yaml", "--tenant", "tenant-labs"],
        ),
        ("plan.md", &["plan", "--move", "tenant-initech=edge-tunnel", "-o", "markdown"]),
        ("plan.json", &["plan", "--move", "tenant-labs-demo=envoy", "-o", "json"]),
    ];
    for (name, arguments) in reports {
        let outcome = tenantgate(&[arguments, &PLATFORM[..]].concat(), "");
        // Each of the two moves leaves a route on the wrong port.
        assert_eq!(outcome.status, i32::from(arguments.contains(&"--move")), "{outcome:?}");
        let text = outcome.stdout;
        assert_golden(&repository("fixtures/platform/reports").join(name), Some(&text));
        assert!(
            !name.ends_with(".txt") || text.lines().all(|line| line.len() <= 80 || line.contains("kubectl")),
            "{text}"
        );
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let name = "\"x`<img>|[a](b)\\n::error::%0A\\e[2J\\\"]@me\"";
    let input = request("")
        + &route("tenant-acme/NAME", "tenant-acme, sectionName: http", "").replace("NAME", name)
        + &tenant("tenant-root/NAME", "").replace("NAME", name);
    let print = |arguments: &[&str]| {
        let text = with_values(arguments, &input).stdout;
        assert!(
            text.contains("img") && !text.contains('\x1b') && !text.contains("\n::error::"),
            "{arguments:?}: {text}"
        );
        text
    };
    for command in [&["check"][..], &["explain"], &["plan", "--to-set", MODES[1].1]] {
        let markdown = print(&[command, &["-o", "markdown"]].concat());
        print(command);
        assert!(
            markdown.contains("&lt;img&gt;\\|\\[a\\](b)")
                && !markdown.contains("<img")
                && !markdown.contains("@me"),
            "{markdown}"
        );
    }
    assert!(
        print(&["check", "-o", "github"])
            .lines()
            .all(|line| line.starts_with("::") && line.matches("%0A").count() == 1)
    );
    let diagram = print(&["explain", "-o", "mermaid"]).replace("<br/>", "");
    assert!(
        !diagram.contains(['`', '<', '|'])
            && diagram.lines().all(|line| [0, 2].contains(&line.matches('"').count())),
        "{diagram}"
    );
}

#[test]
fn no_format_carries_a_command_or_a_hidden_character() {
    let name = format!("\"{} ##[error]{{0}}\\u009b\\u202e\"", "a ::notice::b ".repeat(12));
    let input = request("") + &route("tenant-acme/NAME", "tenant-acme, port: 1", "").replace("NAME", &name);
    for arguments in
        [&["render"][..], &["check"], &["explain"], &["explain", "-o", "json"], &["check", "-o", "sarif"]]
    {
        let outcome = with_values(arguments, &input);
        let text = if arguments == ["render"] { outcome.stderr } else { outcome.stdout };
        assert!(
            text.contains("notice") && !text.contains(['\u{9b}', '\u{202e}']) && !text.contains("##["),
            "{text}"
        );
        assert!(text.lines().all(|line| !line.trim_start().starts_with("::")), "{text}");
    }
    let report: Json = serde_json::from_str(&with_values(&["explain", "-o", "json"], &input).stdout).unwrap();
    assert!(report["routes"][0]["name"].as_str().unwrap().ends_with("##[error]{0}\u{9b}\u{202e}"));
    let sarif: Json =
        serde_json::from_str(&with_values(&["check", "-o", "sarif", "--warn", "all"], &input).ok()).unwrap();
    let result = &sarif["runs"][0]["results"][1];
    assert!(result["message"]["text"].as_str().unwrap().contains("]{{0}}"), "{result}");
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"],
        serde_json::json!({ "description": { "text": "<stdin>" } })
    );
}

#[test]
fn sarif_and_annotations_point_at_the_true_line() {
    let folder = Folder::new();
    let path = folder.write(
        "my, tenants.yaml",
        "# é\r\n".to_owned() + &tenant("tenant-root/é", "") + &request("gatewayClassName: internal"),
    );
    let sarif: Json =
        serde_json::from_str(&with_values(&["check", "-o", "sarif", &path], "").stdout).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][1]);
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (&sarif["version"], &result["level"], &result["ruleId"]),
        (&"2.1.0".into(), &"error".into(), &"class-not-selectable".into())
    );
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        result["ruleId"]
    );
    assert_eq!(location["region"], serde_json::json!({ "startLine": 11, "startColumn": 50 }));
    assert!(location["artifactLocation"]["uri"].as_str().unwrap().ends_with("/my%2C%20tenants.yaml"));
    assert!(
        with_values(&["check", "-o", "github", &path], "")
            .stdout
            .contains("my%2C tenants.yaml,line=11,col=50,title=class-not-selectable::")
    );
}

#[test]
fn a_plan_for_a_thousand_tenants_fits_a_pull_request_comment() {
    let input: String = (0..1000)
        .map(|n| {
            tenant(
                &format!("tenant-root/t{n}"),
                if n % 10 == 0 { "gateway: true, gatewayClass: cilium" } else { "gateway: true" },
            )
        })
        .collect();
    let markdown =
        with_values(&["plan", "--set", MODES[3].1, "--to-set", MODES[1].1, "-o", "markdown"], input).stdout;
    assert!(
        markdown.contains("2700 to delete, 900 kept; 100 tenants fail") && markdown.contains("and 975 more"),
        "{markdown}"
    );
    assert!(markdown.len() < 20_000 && markdown.lines().count() < 200, "{}", markdown.len());
}

#[test]
fn a_users_template_sees_the_json_form() {
    let folder = Folder::new();
    let render = |name, template| {
        with_values(
            &["explain", "--template", &folder.write(name, template)],
            request("gatewayClassName: edge-tunnel"),
        )
    };
    let template = "{% for t in tenants %}{{ t.certMode }} {{ t.listeners[0].hostname }}{% endfor %}";
    assert_eq!(render("t.j2", template).ok(), "edge *.acme.example.org");
    assert_eq!(render("t.md.j2", template).ok(), "edge \\*.acme.example.org");
    render("t.j2", "{{ tenats }}").fails(2, "the template fails");
}
