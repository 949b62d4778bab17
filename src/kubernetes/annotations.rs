//! The annotations that we read or write. They are stored in clusters, so they never change.

pub const PREFIX: &str = "tenantgate/";
pub const ALLOW: &str = "tenantgate/allow";
pub const APEX: &str = "tenantgate/apex";
pub const ATTACH_BY: &str = "tenantgate/attach-by";
pub const ATTACHED: &str = "tenantgate/attached";
pub const CERT_MODE: &str = "tenantgate/cert-mode";
pub const DEFAULTED_CLASS: &str = "tenantgate/defaulted-class";
/// The annotations and the fields of the spec that a class's settings put on a Gateway.
pub const FROM_CLASS: &str = "tenantgate/from-class";
/// The same for what the values state for one Gateway, or for the redirects. Every Gateway that an entry
/// lists under `gateways` has it, even if it is empty.
pub const STATED: &str = "tenantgate/stated";
/// In [`FROM_CLASS`] and [`STATED`], these set a field of the spec and a label apart from an annotation.
pub const IN_SPEC: &str = "spec:";
pub const IN_LABELS: &str = "label:";
/// The names of a Gateway's listeners that the values state.
pub const STATED_LISTENERS: &str = "tenantgate/stated-listeners";
/// A TenantGateway's `tlsPassthroughListeners`, each as `name:port:hostname`.
pub const PASSTHROUGH_LISTENERS: &str = "tenantgate/passthrough-listeners";
/// On a route: the Gateways to fit it to.
pub const GATEWAY: &str = "tenantgate/gateway";
/// On a route: the Secret for its ListenerSets.
pub const TLS_SECRET: &str = "tenantgate/tls-secret";
pub const FIT: &str = "tenantgate/fit";
pub const LISTENER_SET: &str = "tenantgate/listener-set";
/// On a route: fitting also attaches it to the listener for plain HTTP.
pub const PLAIN_HTTP: &str = "tenantgate/plain-http";
/// On an Ingress: its mode. On a route that is converted from one: that mode, as long as the Ingress stays.
pub const INGRESS_MODE: &str = "tenantgate/ingress-mode";
/// On a route or a ReferenceGrant: the name of the Ingress that it is converted from.
pub const FROM_INGRESS: &str = "tenantgate/from-ingress";
/// On such a route: the Secret with which that Ingress serves its hostname.
pub const INGRESS_SECRET: &str = "tenantgate/ingress-secret";
pub const HOSTNAMES: &str = "tenantgate/hostnames";
pub const PASSTHROUGH: &str = "tenantgate/passthrough";
/// The Certificates that a move of this Gateway still waits for.
pub const WAITING_FOR: &str = "tenantgate/waiting-for";
/// On an admission policy: the namespaces that have left the registry, and that it still holds to the rules.
pub const FORMER_TENANTS: &str = "tenantgate/former-tenants";
pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

pub const SOLVER_PARENT_NAME: &str = "acme.cert-manager.io/http01-parentrefname";
pub const SOLVER_PARENT_KIND: &str = "acme.cert-manager.io/http01-parentrefkind";
pub const SOLVER_PARENT_NAMESPACE: &str = "acme.cert-manager.io/http01-parentrefnamespace";
/// On a ListenerSet: gateway-shim sends its challenges to the set's Gateway.
pub const SOLVER_PARENT_FALLBACK: &str = "acme.cert-manager.io/http01-parentreffallback";
pub const TEMPORARY_CERTIFICATE: &str = "cert-manager.io/issue-temporary-certificate";

pub const HELM_RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const HELM_RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
pub const HELM_HOOK: &str = "helm.sh/hook";
pub const HELM_RESOURCE_POLICY: &str = "helm.sh/resource-policy";
/// Helm 4 names each document's template in this annotation.
pub const HELM_FILENAME: &str = "postrenderer.helm.sh/postrender-filename";
/// Holds a whole earlier copy of the object, a Secret's data included.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// On a Namespace that only `--expand` knows of, because a tool creates it. It is never written.
pub const IMPLIED: &str = "tenantgate/implied";

/// What `spec.ingressClassName` has replaced.
pub const INGRESS_CLASS: &str = "kubernetes.io/ingress.class";
/// How the annotations of ingress-nginx begin.
pub const OF_INGRESS_NGINX: &str = "nginx.ingress.kubernetes.io/";
/// Further hostnames of an Ingress, separated by commas.
pub const SERVER_ALIAS: &str = "nginx.ingress.kubernetes.io/server-alias";

/// How the annotations of external-dns begin, in its older releases and in its newer ones.
pub const OF_EXTERNAL_DNS: [&str; 2] = ["external-dns.alpha.kubernetes.io/", "external-dns.kubernetes.io/"];
/// external-dns passes an object by if one of these names another controller.
pub const DNS_CONTROLLER: [&str; 2] =
    ["external-dns.alpha.kubernetes.io/controller", "external-dns.kubernetes.io/controller"];
/// Our value for those. It tells what we wrote from what the object's author did.
pub const HIDDEN_BY_US: &str = "hidden-by-tenantgate";
