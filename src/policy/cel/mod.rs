//! The rules as the expressions of ValidatingAdmissionPolicies.
//!
//! The rules' data stands in the expressions. A ConfigMap as parameter would need a namespace
//! that no tenant can write to, and every request would fail while it is missing.

mod granted_paths;
mod literals;
mod neighbours;
mod registry;
mod shares;
mod size;
mod stated;
mod validation;
mod variables;

use serde_json::Value as Json;
use sha2::{Digest, Sha256};

pub use neighbours::{GatewayRow, PlainListener};
pub use size::too_large;
pub use stated::StatedListeners;

use self::literals::string;
use self::validation::Validation;
use self::variables::annotation;
use super::hostname::HostnameRule;
use super::owners::Owners;
use crate::kubernetes::{Kind, ROUTE_KINDS, annotations};
use crate::platform::Platform;

pub struct Policy {
    /// By name; all must hold for the policy to apply.
    pub conditions: Vec<(&'static str, String)>,
    pub variables: Vec<(&'static str, String)>,
    pub validations: Vec<Validation>,
    /// The namespaces in its share that have left the registry.
    pub former: Vec<String>,
}

impl Policy {
    /// Tells it from a policy that judges differently. Which Helm release holds it does not count.
    pub fn digest(&self) -> String {
        let variables = self.variables.iter().map(|(_, expression)| expression.as_str());
        digest(variables.chain(self.validations.iter().map(|validation| validation.expression)))
    }
}

/// [`Policy::digest`], from the `spec` of a live policy. A snapshot keeps only that, under `digest`.
pub fn digest_of_spec(spec: &Json) -> String {
    let expressions =
        |list: &str| spec[list].as_array().into_iter().flatten().filter_map(|one| one["expression"].as_str());
    match spec["digest"].as_str() {
        Some(kept) => kept.into(),
        None => digest(expressions("variables").chain(expressions("validations"))),
    }
}

fn digest<'e>(expressions: impl Iterator<Item = &'e str>) -> String {
    let hash = expressions.fold(Sha256::new(), |hash, one| hash.chain_update(one.trim()).chain_update([0]));
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub struct Rules<'a> {
    pub platform: &'a Platform,
    /// The domains that the registry gives its tenants. Their host labels are not read.
    pub registered: HostnameRule,
    /// The domains that it gives other namespaces, besides the one of their host label.
    pub besides_label: HostnameRule,
    pub stated: StatedListeners,
    pub owners: &'a Owners,
    pub gateways: Vec<GatewayRow>,
    /// The namespaces that have left the registry. They stay tenants, and have no domain.
    pub former: Vec<&'a str>,
    /// The name and namespace of the Helm release that holds the policies.
    pub release: Option<(&'a str, &'a str)>,
}

/// The kinds that a policy judges.
pub fn judged_kinds() -> impl Iterator<Item = Kind> {
    let routes = ROUTE_KINDS.iter().filter(|route| route.has_hostnames()).map(|route| route.kind);
    [Kind::Gateway, Kind::ListenerSet].into_iter().chain(routes).chain([
        Kind::Ingress,
        Kind::Certificate,
        Kind::TenantGateway,
        Kind::Tenant,
    ])
}

impl Rules<'_> {
    /// One policy for each share of the registry, and one for each share of the neighbours' rules.
    pub fn policies(&self) -> Vec<Policy> {
        let of_tenants = shares::share_out(self);
        let of_neighbours = neighbours::share_out(self.platform, self.owners, &self.gateways);
        let mut policies = Vec::from_iter(of_tenants.iter().map(|share| self.for_tenants(share)));
        let common = neighbours::common(self.platform);
        // Of several policies that deny a request, the API server names any. So there is just one if all fits.
        if let ([tenants], [neighbours], [policy]) = (&of_tenants[..], &of_neighbours[..], &mut policies[..])
            && tenants.bytes + neighbours.bytes <= shares::BYTES_A_SHARE
        {
            policy.variables.extend([common, neighbours.variables()].concat());
            policy.validations.extend(neighbours::VALIDATIONS);
            return policies;
        }
        policies.extend(of_neighbours.iter().map(|share| Policy {
            conditions: self.conditions(Vec::new()),
            variables: [variables::for_names(self.platform), common.clone(), share.variables()].concat(),
            validations: neighbours::VALIDATIONS.into(),
            former: Vec::new(),
        }));
        policies
    }

    fn for_tenants(&self, share: &shares::Share) -> Policy {
        let mut tables = registry::tables(share);
        tables.extend((!self.stated.is_empty()).then(|| registry::stated_listeners(share)));
        let common = variables::common(self.platform, !self.stated.is_empty());
        let of_paths = granted_paths::variables(share);
        let has_paths = !of_paths.is_empty();
        let former = share.rows.iter().filter(|(_, row)| row.is_former);
        Policy {
            conditions: self.conditions(registry::namespace_range(share, &variables::tenant())),
            validations: VALIDATIONS
                .into_iter()
                .chain(has_paths.then_some(granted_paths::VALIDATION))
                .collect(),
            variables: [tables, common, of_paths, registry::hostname_variables(share, has_paths)].concat(),
            former: former.map(|(namespace, _)| (*namespace).to_owned()).collect(),
        }
    }

    fn conditions(&self, range: Vec<(&'static str, String)>) -> Vec<(&'static str, String)> {
        let mut conditions = vec![("not-only-on-its-way-out", NOT_ON_ITS_WAY_OUT.into())];
        conditions.extend(range);
        conditions.extend(self.release.map(|release| ("not-its-own-release", not_its_own_release(release))));
        conditions
    }
}

/// An object from before the policy must be able to lose its finalizers, and nothing more. Annotations
/// can order names, so they must stay as they are too, until the object is being deleted.
const NOT_ON_ITS_WAY_OUT: &str = "\
oldObject == null || dyn(object).?spec.orValue({}) != dyn(oldObject).?spec.orValue({})
|| !has(dyn(object).metadata.deletionTimestamp)
&& (dyn(object).metadata.?finalizers.orValue([]) == dyn(oldObject).metadata.?finalizers.orValue([])
|| dyn(object).metadata.?annotations.orValue({}) != dyn(oldObject).metadata.?annotations.orValue({}))
";

/// The API server takes a moment to learn of a changed policy, so the upgrade that adds a tenant
/// would be judged by the old one. Only a user who could change the policy anyway is let through.
fn not_its_own_release((name, namespace): (&str, &str)) -> String {
    let is_annotated = |key, value| format!("{} == {}", annotation(key), string(value));
    format!(
        "!({}\n&& {}\n&& dyn(request).?options.?fieldManager.orValue('') in ['helm', 'helm-controller']\n\
         && authorizer.group('admissionregistration.k8s.io').resource('validatingadmissionpolicies').check('update').allowed())\n",
        is_annotated(annotations::HELM_RELEASE_NAME, name),
        is_annotated(annotations::HELM_RELEASE_NAMESPACE, namespace)
    )
}

const VALIDATIONS: [Validation; 7] = [
    Validation {
        expression: "!variables.isTenants || variables.class == '' || variables.class.trim() in variables.classes",
        message_expression: "variables.tenant + ' may not use the class ' + variables.class + '; allowed: ' + variables.classes.join(', ')",
        message: "this tenant may not use that class",
    },
    Validation {
        expression: "!variables.isTenants || size(variables.refusedNames) == 0",
        message_expression: "variables.tenant + ' may not publish ' + string(variables.refusedNames[0]) + '; allowed: ' + variables.allowedNames",
        message: "this tenant may not publish one of these names",
    },
    Validation {
        expression: "!variables.isTenants || !variables.isRoute || size(variables.names) > 0",
        message_expression: "'a route in ' + variables.tenant + ' must list its hostnames; allowed: ' + variables.allowedNames",
        message: "a tenant's route must list its hostnames",
    },
    Validation {
        expression: "!variables.isTenants || variables.kind != 'Ingress' || size(variables.spec.?rules.orValue([])) > 0 && variables.spec.rules.all(r, r.?host.orValue('') != '')",
        message_expression: "'each rule of an Ingress in ' + variables.tenant + ' must have a host; allowed: ' + variables.allowedNames",
        message: "each rule of a tenant's Ingress must have a host",
    },
    Validation {
        expression: "!variables.isTenants || size(variables.refusedListeners) == 0",
        message_expression: "'the listener ' + string(variables.refusedListeners[0].name) + ' may not speak ' + \
            string(variables.refusedListeners[0].protocol) + ' on the shared port ' + string(variables.refusedListeners[0].port) + \
            '; allowed: ' + variables.sharedPorts[variables.refusedListeners[0].port].join(', ')",
        message: "a tenant's listener may not speak another protocol on the shared HTTP or HTTPS port",
    },
    Validation {
        expression: "!variables.isTenants || variables.listeners.all(l, has(l.hostname) || l.protocol == 'HTTP')",
        message_expression: "'the listener ' + string(variables.listeners.filter(l, !has(l.hostname) && l.protocol != 'HTTP')[0].name) + \
            ' needs a hostname; allowed: ' + variables.allowedNames",
        message: "a tenant's listener needs a hostname, unless it is plain HTTP",
    },
    Validation {
        expression: "!variables.isTenants || !variables.namesOurIssuer || !variables.spec.?isCA.orValue(false)",
        message_expression: "variables.tenant + ' may not get a CA from the issuer ' + string(variables.spec.issuerRef.name)",
        message: "a tenant may not get a CA from the platform's issuer",
    },
];
