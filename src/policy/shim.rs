//! The annotations by which a Gateway or a ListenerSet asks cert-manager's gateway-shim for names
//! that none of its listeners has.
//!
//! They are held to the hostname rule whichever issuer the object names. The object alone does not tell
//! which issuer signs: a ListenerSet inherits it from its Gateway, and cert-manager's flags give defaults.

/// Further DNS names, separated by commas.
pub const ALT_NAMES: &str = "cert-manager.io/alt-names";
pub const COMMON_NAME: &str = "cert-manager.io/common-name";
