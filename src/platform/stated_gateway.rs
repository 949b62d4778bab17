//! A Gateway that an entry of the registry lists under `gateways`.

use super::listener_values::StatedListener;
use super::metadata_values::StatedMetadata;
use super::own_values::GatewayValues;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, IssuerRef, annotations};
use crate::text::{Str, quote, shown_as};
use crate::yaml::{Loc, Located, Node};

/// The fields of a Gateway's spec that the values have keys of their own for.
const NOT_IN_SPEC: [(&str, &str); 2] = [("gatewayClassName", "gatewayClass"), ("listeners", "listeners")];

#[derive(Debug)]
pub struct StatedGateway {
    pub name: Str,
    /// Its place in the values, such as `tenantgate.tenants.team-pay.gateways.internal`.
    path: String,
    pub at: Loc,
    /// This and the next are none where a request may state them.
    pub class: Option<Located>,
    pub hostnames: Option<Vec<Located<Hostname>>>,
    pub listeners: Vec<StatedListener>,
    pub issuer: Option<IssuerRef>,
    pub metadata: StatedMetadata,
    /// Further fields of its spec. Null if there are none.
    pub spec: Node,
    /// Whether its mode derives listeners besides the stated ones.
    pub derives: bool,
    /// The Gateway whose certificates it serves with.
    pub beside: Option<Located>,
    /// The warnings that its annotation `tenantgate/allow` silences.
    pub allowed: Vec<Code>,
}

shown_as!(StatedGateway, |gateway| "{}", gateway.path);

impl StatedGateway {
    /// `entry` is the path of the entry that lists it.
    pub(super) fn read(
        name: Str,
        values: Located<GatewayValues>,
        entry: &str,
        drafts: &mut Vec<Draft>,
    ) -> Self {
        let Located { value: values, at } = values;
        let path = format!("{entry}.gateways.{name}");
        let mut gateway = Self {
            name,
            at,
            class: values.class.map(|class| class.0),
            hostnames: values.hostnames.map(|names| names.into_iter().map(|name| name.0).collect()),
            listeners: StatedListener::all_in(values.listeners, &path, drafts),
            issuer: values.issuer.and_then(|issuer| issuer.into_ref(&path, at, drafts)),
            metadata: StatedMetadata { labels: values.labels, annotations: values.annotations },
            spec: values.spec.written,
            derives: values.derives.unwrap_or(true),
            beside: values.beside.map(|name| name.0),
            allowed: Vec::new(),
            path,
        };
        gateway.read_allowed_codes(drafts);
        gateway.check_spec(drafts);
        gateway
    }

    fn read_allowed_codes(&mut self, drafts: &mut Vec<Draft>) {
        for listed in self.metadata.annotation(annotations::ALLOW).map(Located::split).unwrap_or_default() {
            match listed.value.parse() {
                Ok(code) => self.allowed.push(code),
                Err(error) => {
                    let message = format!("{self} allows {}, which is no finding", quote(&listed.value));
                    drafts.push(Draft::new(Code::InvalidValue, listed.at, message).help(format!("{error}")));
                }
            }
        }
    }

    fn check_spec(&self, drafts: &mut Vec<Draft>) {
        for (field, own_key) in NOT_IN_SPEC {
            if let Some(entry) = self.spec.entry(field) {
                let draft =
                    Draft::new(Code::InvalidValue, entry.key_at, format!("{self}.spec may not set {field}"));
                drafts.push(draft.help(format!("use {self}.{own_key}")));
            }
        }
    }
}
