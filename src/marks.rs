//! The labels and annotations that we read or write. They are stored in clusters.

pub const MANAGED_BY: &str = "cozystack.io/managed-by";
pub const TENANT_GATEWAY: &str = "cozystack.io/tenantgateway";
pub const REPLICA: &str = "cozystack.io/wildcard-secret-copy";
pub const APPLICATION_KIND: &str = "apps.cozystack.io/application.kind";
pub const NAMESPACE_GATEWAY: &str = "namespace.cozystack.io/gateway";
pub const NAMESPACE_HOST: &str = "namespace.cozystack.io/host";
pub const NAMESPACE_INGRESS: &str = "namespace.cozystack.io/ingress";

/// Every label that a decision depends on.
pub const LABELS: [&str; 7] = [
    MANAGED_BY,
    TENANT_GATEWAY,
    REPLICA,
    APPLICATION_KIND,
    NAMESPACE_GATEWAY,
    NAMESPACE_HOST,
    NAMESPACE_INGRESS,
];

/// Our value of [`MANAGED_BY`].
pub const US: &str = "tenantgate";
/// The value of [`MANAGED_BY`] on what Cozystack's controller made.
pub const CONTROLLER: &str = "cozystack-controller";

pub const PREFIX: &str = "tenantgate/";
pub const ALLOW: &str = "tenantgate/allow";
pub const APEX: &str = "tenantgate/apex";
pub const ATTACH_BY: &str = "tenantgate/attach-by";
pub const ATTACHED: &str = "tenantgate/attached";
pub const CERT_MODE: &str = "tenantgate/cert-mode";
pub const DEFAULTED_CLASS: &str = "tenantgate/defaulted-class";
pub const HOSTNAMES: &str = "tenantgate/hostnames";
pub const PASSTHROUGH: &str = "tenantgate/passthrough";
pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// Every annotation that we read.
pub const ANNOTATIONS: [&str; 9] =
    [ALLOW, APEX, ATTACH_BY, ATTACHED, CERT_MODE, DEFAULTED_CLASS, HOSTNAMES, PASSTHROUGH, LOCAL_CONFIG];

pub const HELM_HOOK: &str = "helm.sh/hook";
/// Helm 4 names each document's template in this annotation.
pub const HELM_FILENAME: &str = "postrenderer.helm.sh/postrender-filename";
/// Holds a whole earlier copy of the object, a Secret's data included.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
