//! The text of the values that describe existing Gateways, with the comments that say what to do next.

use serde_json::json;

use super::layout::{Layout, UNKNOWN_DOMAIN};
use super::lines::{ATTACHED, OTHER_NAMESPACES, REDIRECT, issuer_line, scalar};
use crate::kubernetes::syntax;
use crate::text::count;
use crate::yaml::to_compact;

/// `of_ingresses` is the section for Ingresses, and is empty if there are none.
pub fn values_file(layout: &Layout, of_ingresses: &str) -> String {
    let steps = steps(layout, !of_ingresses.is_empty());
    let (class, publisher) = (scalar(layout.default_class), scalar(layout.publisher));
    let host = match &layout.host {
        Some(host) => scalar(host.as_str()),
        None => format!("{UNKNOWN_DOMAIN}  # no hostname was found, so put your own domain here"),
    };
    let gateway_name = match syntax::is_label(layout.gateway_name) {
        true => format!(
            "  gatewayName: {}  # the Gateway that a new tenant inherits\n",
            scalar(layout.gateway_name)
        ),
        false => String::new(),
    };
    let issuer = issuer_line(layout.choices.issuer.as_deref(), layout.present_issuer.as_deref());
    let (classes, entries) = (classes(layout), to_compact(&layout.entries, 4));
    format!(
        "\
{steps}gateway:
  className: {class}  # for each Gateway that states no gatewayClass
{ATTACHED}
publishing:
  host: {host}
  ingressName: {publisher}  # the platform's own namespace, whose domains may overlap any tenant's
clusterIssuers: false  # charts/platform leaves your ClusterIssuers alone
tenantgate:
{gateway_name}  tenantNamespaces: []  # only the namespaces under `tenants` count as tenants
{OTHER_NAMESPACES}
{REDIRECT}
{issuer}
{classes}{of_ingresses}  tenants:
{entries}"
    )
}

fn steps(layout: &Layout, has_ingresses: bool) -> String {
    let (gateways, mut steps) = (count(layout.gateway_count, "Gateway"), String::new());
    if layout.gateway_count > 0 {
        steps += &format!(
            "\
# These values describe {gateways}. Rendering them only adds tenantgate's labels and annotations.
# Go on one step at a time, and run `tenantgate plan` before each step:
#   1. Hand the Gateways to charts/platform, or to a folder from `tenantgate render --output-dir`.
#   2. Remove `derive: false` from a Gateway, so that new hostnames get listeners and certificates.
#   3. Add each team under `tenants`, with its `host`, and the Gateway's namespace as `parent`.
#   4. Delete the listeners below that tenantgate can now work out by itself.
#   5. Apply `tenantgate policy`, unless charts/platform holds the Gateways and so does that for you.
"
        );
    }
    if layout.adds_gateway {
        steps += &format!(
            "# These values ask for a new Gateway in {}, which the namespaces with Ingresses share.\n",
            layout.publisher
        );
    }
    if has_ingresses {
        steps += "\
# To move the Ingresses to the Gateway, deploy the platform, and then raise tenantgate.ingress.mode one step at a time.
# Each application must go through tenantgate. `tenantgate plan` tells what to do at each step.
";
    }
    steps
}

/// Empty if every class has the standard ports.
fn classes(layout: &Layout) -> String {
    if layout.ports.is_empty() {
        return String::new();
    }
    let settings = layout.ports.iter().map(|(class, ports)| {
        ((*class).to_owned(), json!({ "ports": { "http": ports.http, "https": ports.https } }))
    });
    format!("  classes:\n{}", to_compact(&settings.collect(), 4))
}
