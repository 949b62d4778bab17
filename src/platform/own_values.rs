//! The `tenantgate:` values. They are ours alone, so an unknown key is an error.
//! The comment on each field is its description in `tenantgate schema`.

use super::certificate_values::CertificateValues;
use super::forms::{
    AnnotationKey, AnyHostname, Domain, Email, GatewayName, Glob, Label, Name, Sharing, Waivable,
};
use super::ingresses::{IngressMode, IngressValues};
use super::issuer_values::IssuerValues;
use super::listener_values::ListenerValues;
use super::metadata_values::{Annotations, Labels, RedirectValues};
use super::path_grants::{Prefix, SharedHostname};
use super::retirement::Retirement;
use crate::fields::{Keyed, Map, Port, SAME_MAP, Stated, Text, fields};
use crate::findings::{Denial, Leniency};
use crate::kubernetes::Controller;
use crate::yaml::{Located, Node};

fields! {
    pub struct OwnValues: Refuse {
        /// The name of each tenant's Gateway.
        gateway_name: Option<Text<Label>> = "gatewayName",
        /// Globs for the tenants' namespaces, besides the registered ones.
        tenant_namespaces: Option<Vec<Text<Glob>>> = "tenantNamespaces",
        /// Globs for the namespaces that win a contested hostname.
        platform_namespaces: Option<Vec<Text<Glob>>> = "platformNamespaces",
        /// The namespaces that the `http` listener admits, besides the Gateway's own.
        challenge_namespaces: Option<Vec<Text<Label>>> = "challengeNamespaces",
        /// The issuer of all Certificates, in place of an ACME Issuer for each tenant.
        issuer: Option<IssuerValues> = "issuerRef",
        /// The contact address of the Issuers that tenantgate writes.
        acme_email: Option<Text<Email>> = "acmeEmail",
        /// Whether each tenant gets a copy of the wildcard Secret, or a ReferenceGrant for it. By default a registered tenant gets a grant.
        share_wildcard: Option<Text<Sharing>> = "shareWildcard",
        /// Warnings that are errors, or `warnings` for all.
        deny: Vec<Text<Denial>> = "deny",
        /// Errors that are only warnings, or `all` for all that can be.
        warn: Vec<Text<Leniency>> = "warn",
        /// Findings to silence.
        allow: Vec<Text<Waivable>> = "allow",
        /// What may stop being served: a hostname, `*.domain`, a route as `namespace/name`, or `*`.
        retire: Vec<Text<Retirement>> = "retire",
        /// Each listener admits only the namespaces that own its names, and the input may claim no other's. By default it is on for registered tenants.
        isolation: Option<bool> = "isolation",
        /// Each route of the input gets the parentRef for its tenant's Gateway and mode.
        fits_routes: bool = "fitRoutes",
        /// Whether and how the tenants' Ingresses become routes.
        ingresses: IngressValues = "ingress",
        /// Further fields for the spec of each Certificate that tenantgate writes.
        certificate_spec: CertificateValues = "certificateSpec",
        /// Labels and annotations for each redirect to HTTPS that tenantgate writes, or false to write none.
        redirect: RedirectValues = "redirect",
        /// Settings for each GatewayClass.
        classes: Keyed<Name, ClassValues> = "classes",
        /// The registry: an entry for each tenant's namespace.
        tenants: Keyed<Label, EntryValues> = "tenants",
    }

    pub struct ClassValues: Refuse {
        /// The controller that runs the class. By default its GatewayClass tells, or else its name.
        controller: Option<Text<Controller>> = "controller",
        /// The listeners' ports. Clients still reach them on 80 and 443.
        ports: PortValues = "ports",
        /// Outranks the platform's issuer.
        issuer: Option<IssuerValues> = "issuerRef",
        /// Annotations for the Gateway.
        annotations: Keyed<AnnotationKey, Located> = "annotations",
        /// The Gateway's `spec.infrastructure`.
        infrastructure: Option<Map> = "infrastructure",
        /// The class supports ListenerSets, so they hold the listeners that a Gateway has no room for, and under http01 a fitted release brings its own.
        has_listener_sets: bool = "listenerSets",
        /// One proxy serves all Gateways of the class, as with Envoy Gateway's mergeGateways.
        merges_gateways: bool = "mergeGateways",
    }

    pub struct PortValues: Refuse {
        /// 80 by default.
        http: Option<Port> = "http",
        /// 443 by default.
        https: Option<Port> = "https",
    }

    pub struct EntryValues: Refuse {
        /// Its apex; by default its namespace, a dot, and the parent's apex or `publishing.host`.
        host: Option<Text<Domain>> = "host",
        /// The namespace of the tenant above it.
        parent: Option<Text<Label>> = "parent",
        /// Whether it has its own Gateway. If not, it inherits that of its nearest ancestor with one.
        gateway: Option<bool> = "gateway",
        /// Its Gateway's class. If left out, a request may name one.
        class: Option<Text<Name>> = "gatewayClass",
        /// Names to publish under http01 although no route for them is seen.
        hostnames: Option<Vec<Text<AnyHostname>>> = "hostnames",
        /// Further domains that it owns.
        extra_hosts: Vec<Text<Domain>> = "extraHosts",
        /// Classes that it may name besides the platform's.
        selectable: Vec<Text<Name>> = "selectableClasses",
        /// How many http01 listeners its routes may earn.
        most_hostnames: Option<usize> = "maxHostnames",
        /// For each hostname of another tenant, the path prefixes that it may serve.
        paths: Keyed<SharedHostname, Vec<Text<Prefix>>> = "paths",
        /// Its listeners go into a ListenerSet even if the Gateway that it inherits has room.
        asks_for_set: bool = "listenerSet",
        /// The mode of its Ingresses. It outranks `ingress.mode`.
        ingress_mode: Option<Text<IngressMode>> = "ingressMode",
        /// Listeners for the Gateway that it owns or inherits, by their names.
        listeners: Keyed<Name, ListenerValues> = "listeners",
        /// Gateways in its namespace, by their names. The one named as `gatewayName` is its main Gateway.
        gateways: Keyed<GatewayName, GatewayValues> = "gateways",
    }

    pub struct GatewayValues: Refuse {
        /// Its class, which must be an allowed one.
        class: Option<Text<Name>> = "gatewayClass",
        /// Names to publish under http01 although no route for them is seen.
        hostnames: Option<Vec<Text<AnyHostname>>> = "hostnames",
        /// Listeners, by their names.
        listeners: Keyed<Name, ListenerValues> = "listeners",
        /// Outranks the class's issuer.
        issuer: Option<IssuerValues> = "issuerRef",
        /// Labels for the Gateway.
        labels: Labels = "labels",
        /// Annotations for the Gateway. They outrank the class's.
        annotations: Annotations = "annotations",
        /// Any field of the Gateway's spec but the class and the listeners. It outranks the class's.
        spec: GatewaySpecValues = "spec",
        /// With false, only the stated listeners and their Certificates are written.
        derives: Option<bool> = "derive",
        /// Another Gateway of this tenant, to which DNS still leads. Under http01 this one serves with that one's certificates, and orders none.
        beside: Option<Text<GatewayName>> = "beside",
    }

    pub struct GatewaySpecValues: WarnOfSlips {
        written: Node = SAME_MAP,
        /// The addresses that the Gateway asks for.
        _addresses: Vec<AddressValues> = "addresses",
        /// Labels, annotations and parameters for what the controller creates.
        _infrastructure: Option<Map> = "infrastructure",
        /// The namespaces whose ListenerSets it admits.
        _allowed_listeners: Option<Map> = "allowedListeners",
    }

    pub struct AddressValues: Refuse {
        /// IPAddress by default.
        _of_type: Stated = "type",
        /// The address.
        _value: Stated = "value",
    }
}
