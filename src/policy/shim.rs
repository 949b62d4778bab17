//! The annotations of a Gateway or a ListenerSet that cert-manager's gateway-shim reads. The shim makes a
//! Certificate for each Secret of such an object's listeners.

/// Either one turns the shim on.
pub const ISSUER: &str = "cert-manager.io/issuer";
pub const CLUSTER_ISSUER: &str = "cert-manager.io/cluster-issuer";
/// This turns the shim for Ingresses on, and does nothing on a Gateway.
pub const TLS_ACME: &str = "kubernetes.io/tls-acme";
/// These two go with [`ISSUER`].
pub const ISSUER_KIND: &str = "cert-manager.io/issuer-kind";
pub const ISSUER_GROUP: &str = "cert-manager.io/issuer-group";
/// The listeners that get no Certificate, separated by commas.
pub const IGNORED_LISTENERS: &str = "cert-manager.io/ignore-tls-listeners";

/// Further DNS names, separated by commas.
///
/// They and the common name are held to the hostname rule whichever issuer the object names. The object alone
/// does not tell which issuer signs: a ListenerSet inherits it from its Gateway, and cert-manager's flags give
/// defaults.
pub const ALT_NAMES: &str = "cert-manager.io/alt-names";
pub const COMMON_NAME: &str = "cert-manager.io/common-name";
