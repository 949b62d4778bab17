//! Finds the listeners that would take the HTTP or HTTPS port from other tenants.
//!
//! A ListenerSet shares the ports of its Gateway. A tenant's own Gateway shares them too where one proxy
//! serves a whole class: with `mergeGateways`, Envoy Gateway turns off every listener of a disputed port.

use crate::cluster::Object;
use crate::cluster::specs::WrittenListener;
use crate::decide::refusals::unmanaged_classes::is_tenants_own_gateway;
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, Protocol};
use crate::policy::PortRule;
use crate::text::quote;

pub struct SharedPorts<'a> {
    cx: Context<'a>,
    decision: &'a Decision<'a>,
    of_any_class: PortRule,
}

impl<'a> SharedPorts<'a> {
    pub fn new(cx: Context<'a>, decision: &'a Decision<'a>) -> Self {
        Self { cx, decision, of_any_class: PortRule::of_any_class(cx.platform) }
    }

    /// A finding for each listener of `object` whose protocol cannot share its port.
    pub fn offences(&self, object: &Object) -> Vec<Draft> {
        if object.body.listeners().is_empty() || self.is_operators_gateway(object) {
            return Vec::new();
        }
        let classes = &self.cx.platform.classes;
        let of_class = self.class_of(object).map(|class| PortRule::of_class(classes.settings(class).ports));
        let rule = of_class.as_ref().unwrap_or(&self.of_any_class);
        object.body.listeners().iter().filter_map(|listener| self.offence(object, listener, rule)).collect()
    }

    fn offence(&self, object: &Object, listener: &WrittenListener, rule: &PortRule) -> Option<Draft> {
        let (name, protocol, port) = (listener.name.as_ref()?, listener.protocol.get()?, port_of(listener)?);
        let allowed = rule.kept_from(Protocol::named(&protocol.value), port)?;
        let is_refused =
            self.cx.cluster.tree.is_isolated(self.cx.platform, &object.namespace) && object.is_input();
        if !is_refused && self.has_its_warning(object, &name.value) {
            return None;
        }
        let allowed = allowed.iter().map(|protocol| protocol.name()).collect::<Vec<_>>().join(" or ");
        let message = format!(
            "the listener {} of {object} speaks {} on port {port}, which tenants share for {allowed}",
            quote(&name.value),
            quote(&protocol.value)
        );
        Some(
            Draft::new(Code::ListenerConflict, protocol.at, message)
                .help(format!("use {allowed}, or another port")),
        )
    }

    /// Whether the listener loses a conflict, and so is reported anyway.
    fn has_its_warning(&self, object: &Object, listener: &str) -> bool {
        let parent = object.parent_id().and_then(|id| self.decision.after.parent(id));
        parent.is_some_and(|parent| {
            parent.conflicts.iter().any(|lost| parent.listeners()[lost.listener].name == listener)
        })
    }

    /// As under the class rule, only a tenant's Gateway is judged, and the publishing tenant may write any by hand.
    fn is_operators_gateway(&self, object: &Object) -> bool {
        object.kind == Kind::Gateway
            && !object.is_request_form()
            && !is_tenants_own_gateway(object, self.cx.platform)
    }

    /// The class of this Gateway, or of this ListenerSet's Gateway. None if it is unknown.
    fn class_of<'o>(&'o self, object: &'o Object) -> Option<&'o str> {
        let Some(id) = object.gateway_of_set() else { return written_class(object) };
        match self.decision.gateway(id) {
            Some(ours) => Some(&ours.class.as_ref()?.name),
            None => written_class(self.cx.cluster.inventory.get(Kind::Gateway, id.namespace, id.name)?),
        }
    }
}

fn written_class(gateway: &Object) -> Option<&str> {
    gateway.body.class()?.1.as_str()
}

/// Helm and kubectl send `443.0` as 443, so a number in any form counts.
fn port_of(listener: &WrittenListener) -> Option<u16> {
    Some(listener.written.get("port").to_json().as_f64()? as u16)
}
