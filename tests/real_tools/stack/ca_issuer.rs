//! An issuer that is as slow as the test wants: a CA ClusterIssuer that has its key only when told.

use super::Stack;
use super::cert_manager::{NAMESPACE, is_ready};
use crate::cluster::eventually;
use crate::support::build::{CERT_MANAGER, object};

const NAME: &str = "test-ca";

/// It asks for no challenge, so it signs any Certificate at once, also one of the `dns01` mode.
pub struct CaIssuer<'a>(&'a Stack);

impl<'a> CaIssuer<'a> {
    pub const NAME: &'static str = NAME;

    /// The `--set` that makes our Certificates name this issuer.
    pub const SET: &'static str = "tenantgate.issuerRef.name=test-ca";

    /// Creates the ClusterIssuer. It issues nothing until [`Self::resume`] is called.
    pub fn paused(stack: &'a Stack) -> Self {
        let spec = format!("spec: {{ca: {{secretName: {NAME}}}}}");
        stack.cluster.apply(&object(CERT_MANAGER, "ClusterIssuer", NAME, &spec));
        Self(stack)
    }

    /// Lets it issue the Certificates that are waiting, and later ones.
    pub fn resume(&self) {
        self.0.cluster.apply(&self.0.authority.root.secret(&format!("{NAMESPACE}/{NAME}")));
        self.wait_until_ready_is(true);
    }

    /// Makes later orders wait. The certificates that it has issued stay valid.
    pub fn pause(&self) {
        self.0.cluster.kubectl(&format!("delete secret {NAME} -n {NAMESPACE}"), "").ok();
        self.wait_until_ready_is(false);
    }

    fn wait_until_ready_is(&self, wanted: bool) {
        eventually(|| {
            let issuer =
                &self.0.cluster.list(&format!("clusterissuers --field-selector metadata.name={NAME}"))[0];
            (is_ready(issuer) == wanted).then_some(()).ok_or(format!("{NAME} has {}", issuer["status"]))
        });
    }
}
