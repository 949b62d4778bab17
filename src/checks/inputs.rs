//! Input that had no effect.

use crate::decide::{Context, Purpose};
use crate::findings::{Code, Draft};
use crate::fleet::Kind;

pub fn check(cx: Context, has_operator_values: bool, drafts: &mut Vec<Draft>) {
    let fleet = cx.fleet;
    for withdrawal in &fleet.withdrawals {
        let class = withdrawal.tenant.spec("gatewayClass");
        if !class.is_null() && class.as_str() != Some("") {
            let message = format!(
                "{} has no Gateway of its own, so its gatewayClass, {}, is ignored",
                withdrawal.namespace,
                class.describe()
            );
            drafts.push(
                withdrawal.tenant.own(
                    Draft::new(Code::GatewayClassIgnored, class.blame(), message),
                    &withdrawal.namespace,
                ),
            );
        }
    }
    let has_work = fleet.renders_anything()
        || cx.purpose == Purpose::Report && !fleet.requests.is_empty()
        || fleet.inventory.inputs().any(|object| match object.kind {
            Kind::ClusterIssuer => object.is_ours(),
            Kind::HelmRelease => crate::decide::is_gateway_release(object),
            kind => kind != Kind::Tenant && object.is_request_form(),
        })
        || drafts.iter().any(|draft| draft.code == Code::NamespaceMissing);
    if let Some(origin) = cx.values.origin.filter(|_| has_operator_values && !has_work) {
        drafts.push(Draft::new(
            Code::NothingToRender,
            origin,
            "values were given, and nothing in the input asks for a Gateway",
        ));
    }
}
