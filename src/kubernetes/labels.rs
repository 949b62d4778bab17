//! The labels that we read or write. They are stored in clusters, so they never change.

pub const MANAGED_BY: &str = "cozystack.io/managed-by";
/// Our value of [`MANAGED_BY`].
pub const US: &str = "tenantgate";
/// The value of [`MANAGED_BY`] on what Cozystack's controller made.
pub const CONTROLLER: &str = "cozystack-controller";

pub const TENANT_GATEWAY: &str = "cozystack.io/tenantgateway";
/// `true` on a ListenerSet of ours, its Certificate and its redirect, which belong to a route and not to the
/// Gateway.
pub const FOR_ROUTE: &str = "tenantgate/for-route";
pub const REPLICA: &str = "cozystack.io/wildcard-secret-copy";
/// `true` on the route by which cert-manager answers an HTTP-01 challenge.
pub const SOLVER: &str = "acme.cert-manager.io/http01-solver";
pub const APPLICATION_KIND: &str = "apps.cozystack.io/application.kind";
pub const NAMESPACE_GATEWAY: &str = "namespace.cozystack.io/gateway";
pub const NAMESPACE_HOST: &str = "namespace.cozystack.io/host";
pub const NAMESPACE_INGRESS: &str = "namespace.cozystack.io/ingress";
/// The API server sets it on every Namespace.
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
