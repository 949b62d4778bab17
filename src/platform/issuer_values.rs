//! An `issuerRef` of the values.

use super::forms::{KindName, Name};
use crate::fields::{Text, fields};
use crate::findings::{Code, Draft};
use crate::kubernetes::{IssuerRef, Kind};
use crate::yaml::Loc;

fields! {
    pub struct IssuerValues: Refuse {
        /// The issuer's name. Required.
        name: Option<Text<Name>> = "name",
        /// ClusterIssuer by default.
        kind: Option<Text<KindName>> = "kind",
        /// cert-manager.io by default.
        group: Option<Text<Name>> = "group",
    }
}

impl IssuerValues {
    /// `path` and `at` are those of the map that holds it.
    pub(super) fn into_ref(self, path: &str, at: Loc, drafts: &mut Vec<Draft>) -> Option<IssuerRef> {
        let Some(name) = self.name else {
            let message = format!("{path}.issuerRef has no valid name");
            drafts.push(Draft::new(Code::InvalidValue, at, message).help("name the issuer"));
            return None;
        };
        Some(IssuerRef {
            group: self.group.map_or(Kind::ClusterIssuer.group().into(), |group| group.0.value),
            kind: self.kind.map_or(Kind::ClusterIssuer.name().into(), |kind| kind.0.value),
            name: name.0.value,
            at: name.0.at,
        })
    }
}
