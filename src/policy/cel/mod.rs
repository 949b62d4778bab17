//! The rules as the expressions of ValidatingAdmissionPolicies.
//!
//! The rules' data stands in the expressions. A ConfigMap as parameter would need a namespace
//! that no tenant can write to, and every request would fail while it is missing.

mod literals;
mod registry;
mod shares;
mod size;
mod stated;
mod variables;

pub use size::too_large;
pub use stated::StatedListeners;

use self::literals::string;
use self::variables::annotation;
use super::hostname::HostnameRule;
use crate::kubernetes::{Kind, ROUTE_KINDS, annotations};
use crate::platform::Platform;

pub struct Policy {
    /// By name; all must hold for the policy to apply.
    pub conditions: Vec<(&'static str, String)>,
    pub variables: Vec<(&'static str, String)>,
    pub validations: Vec<Validation>,
}

pub struct Validation {
    pub expression: &'static str,
    pub message_expression: &'static str,
    /// For when that one's result is too long to show.
    pub message: &'static str,
}

pub struct Rules<'a> {
    pub platform: &'a Platform,
    /// The domains that the registry gives its tenants. Their host labels are not read.
    pub registered: HostnameRule,
    /// The domains that it gives other namespaces, besides the one of their host label.
    pub besides_label: HostnameRule,
    pub stated: StatedListeners,
    /// The name and namespace of the Helm release that holds the policies.
    pub release: Option<(&'a str, &'a str)>,
}

/// The kinds that a policy judges.
pub fn judged_kinds() -> impl Iterator<Item = Kind> {
    let routes = ROUTE_KINDS.iter().filter(|route| route.has_hostnames()).map(|route| route.kind);
    [Kind::Gateway, Kind::ListenerSet].into_iter().chain(routes).chain([
        Kind::Certificate,
        Kind::TenantGateway,
        Kind::Tenant,
    ])
}

impl Rules<'_> {
    /// One policy for each share of the registry.
    pub fn policies(&self) -> Vec<Policy> {
        let common = variables::common(self.platform, !self.stated.is_empty());
        let mut policies = Vec::new();
        for share in shares::share_out(self) {
            let mut conditions = vec![("not-only-on-its-way-out", NOT_ON_ITS_WAY_OUT.into())];
            conditions.extend(registry::namespace_range(&share, &variables::tenant()));
            conditions
                .extend(self.release.map(|release| ("not-its-own-release", not_its_own_release(release))));
            let mut tables = registry::tables(&share);
            tables.extend((!self.stated.is_empty()).then(|| registry::stated_listeners(&share)));
            let variables = [tables, common.clone(), registry::hostname_variables(&share)].concat();
            policies.push(Policy { conditions, variables, validations: VALIDATIONS.into() });
        }
        policies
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

const VALIDATIONS: [Validation; 6] = [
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
