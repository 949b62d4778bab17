//! The back end of a sign-up form: a team asks for a namespace, a domain and a Gateway.
//!
//! Before anyone opens a pull request, this asks tenantgate whether the platform can take the team. It prints
//! the manifests to commit, or the reasons to show to the person who filled in the form.
//!
//! ```sh
//! tenantgate snapshot > snapshot.yaml
//! cargo run --example signup -- values.yaml snapshot.yaml team-data data.example.org envoy
//! ```

use std::process::ExitCode;

use serde_json::json;
use tenantgate::{Change, Code, Error, Finding, Job, Source};

/// What the person typed into the form.
struct Form<'a> {
    namespace: &'a str,
    domain: &'a str,
    class: &'a str,
}

#[derive(Debug)]
enum Answer {
    /// The new team's Gateway, Certificates and redirect.
    Manifests(String),
    /// The namespace belongs to a team already, and the form must not change that team.
    Taken,
    Refused(Vec<Finding>),
}

fn sign_up(values: Source, snapshot: Source, form: &Form) -> Result<Answer, Error> {
    // A domain within another team's is only a warning by default. Here it must stop the sign-up.
    let platform = Job::new().values(values).state(snapshot).deny(Code::ApexConflict);
    if tenantgate::explain(&platform)?.tenants.iter().any(|tenant| tenant.namespace == form.namespace) {
        return Ok(Answer::Taken);
    }

    // JSON is valid YAML, and keeps whatever was typed inside its own string.
    let entry = json!({ "host": form.domain, "gateway": true, "gatewayClass": form.class });
    let entry = json!({ "tenantgate": { "tenants": { form.namespace: entry } } });
    let entry = Source::new("the form", entry.to_string())?;

    // A plan lists only the findings that the change brings, so another team's old mistake stops nobody.
    let plan = tenantgate::plan(&platform, &Change::new().values(entry.clone()))?;
    let errors: Vec<Finding> = plan.findings.into_iter().filter(Finding::is_error).collect();
    if !errors.is_empty() {
        return Ok(Answer::Refused(errors));
    }
    let rendered = tenantgate::render(&platform.values(entry).tenant(form.namespace))?;
    Ok(Answer::Manifests(rendered.manifests))
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [values, snapshot, namespace, domain, class] = &arguments[..] else {
        return Err("usage: signup VALUES SNAPSHOT NAMESPACE DOMAIN CLASS".into());
    };
    let values = Source::new(values, std::fs::read(values)?)?;
    let snapshot = Source::new(snapshot, std::fs::read(snapshot)?)?;
    match sign_up(values, snapshot, &Form { namespace, domain, class })? {
        Answer::Manifests(manifests) => {
            print!("{manifests}");
            return Ok(ExitCode::SUCCESS);
        }
        Answer::Taken => eprintln!("{namespace} belongs to a team already"),
        Answer::Refused(errors) => errors.iter().for_each(|error| eprintln!("{}", error.message)),
    }
    Ok(ExitCode::FAILURE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(namespace: &str, domain: &str, class: &str) -> Answer {
        let values = "
gateway: {className: envoy}
publishing: {host: example.org, certificates: {solver: dns01}}
tenantgate:
  issuerRef: {name: corp-ca}
  tenants: {team-pay: {host: pay.example.org, gateway: true}}";
        let snapshot = "{apiVersion: v1, kind: Namespace, metadata: {name: team-pay}}";
        let [values, snapshot] = [values, snapshot].map(|text| Source::new("a file", text).unwrap());
        sign_up(values, snapshot, &Form { namespace, domain, class }).unwrap()
    }

    #[test]
    fn a_new_team_gets_its_own_manifests_and_no_others() {
        let Answer::Manifests(manifests) = answer("team-data", "data.example.org", "envoy") else { panic!() };
        assert!(manifests.contains("*.data.example.org") && !manifests.contains("team-pay"), "{manifests}");
    }

    #[test]
    fn another_teams_namespace_or_domain_and_a_forbidden_class_are_refused() {
        assert!(matches!(answer("team-pay", "other.example.org", "envoy"), Answer::Taken));
        for (domain, class, code) in [
            ("api.pay.example.org", "envoy", Code::ApexConflict),
            ("data.example.org", "internal", Code::ClassNotSelectable),
        ] {
            let Answer::Refused(errors) = answer("team-data", domain, class) else { panic!("{domain}") };
            assert_eq!(errors[0].code, code);
        }
    }
}
