//! Which layers count: the operator's, or else the stream's.

use super::channel::Channel;
use super::{Key, Layer, Settings};
use crate::findings::{Code, Draft};
use crate::text::quote;

/// The layers of one run, by where they came from.
pub struct Provided<'a> {
    /// `-f`, the environment or a KRM `functionConfig`.
    pub operator: &'a [Layer],
    /// The carriers in the input.
    pub stream: &'a [Layer],
    /// `--set`, then what `plan` lays on top.
    pub overlays: Vec<&'a Layer>,
}

pub fn select(provided: &Provided, drafts: &mut Vec<Draft>) -> Settings {
    let (base, mut channel) = if provided.operator.is_empty() {
        (provided.stream, agreed(provided.stream, drafts))
    } else {
        let channel = Channel::of(provided.operator);
        drafts.extend(ignored(provided.stream, &channel));
        (provided.operator, channel)
    };
    provided.overlays.iter().for_each(|layer| channel.overlay(layer));
    let origin = base.first().or(provided.overlays.first().copied()).map(|layer| layer.at);
    Settings::resolve(&channel, origin, drafts)
}

/// Whether `layer` holds nothing but keys that we read, none of which is secret.
pub fn holds_only_read_keys(layer: &Layer) -> bool {
    !Channel::of([layer]).has_other_keys
}

/// `channel` resolved, with its errors.
fn alone(channel: &Channel) -> (Settings, Vec<Draft>) {
    let mut errors = Vec::new();
    (Settings::resolve(channel, None, &mut errors), errors.into_iter().filter(Draft::is_error).collect())
}

/// The carriers' one channel. They do not overlay each other, since their order is arbitrary.
fn agreed(carriers: &[Layer], drafts: &mut Vec<Draft>) -> Channel {
    let Some((first, rest)) = carriers.split_first() else { return Channel::default() };
    let mut channel = Channel::of([first]);
    let (agreed, first_faults) = alone(&channel);
    for carrier in rest {
        let own = Channel::of([carrier]);
        let (values, errors) = alone(&own);
        if let Some(key) =
            values.differences(&agreed).next().filter(|_| errors.is_empty() && first_faults.is_empty())
        {
            drafts.push(disagreement(key, &values, &agreed, carrier));
        }
        if own.own.to_json() != channel.own.to_json() {
            let message = "carriers disagree on the tenantgate values";
            drafts.push(Draft::new(Code::InvalidValue, own.own.blame().or(carrier.at), message).help(AGREE));
        }
        drafts.extend(errors);
        channel.drafts.extend(own.drafts);
        // An empty name withdraws the replicas, which one carrier must not do over another's silence.
        if !values.get(Key::WildcardSecret).is_stated {
            channel.stated.remove(&Key::WildcardSecret);
        }
        for (namespace, host) in own.hosts.into_iter().filter(|(_, host)| host.stated().is_some()) {
            let earlier =
                channel.hosts.insert(namespace, host.clone()).filter(|earlier| earlier.stated().is_some());
            if let Some(earlier) = earlier.filter(|earlier| earlier.as_str() != host.as_str()) {
                let message = format!(
                    "carriers disagree on _namespace.host: {} and {}",
                    earlier.describe(),
                    host.describe()
                );
                drafts.push(Draft::new(Code::InvalidValue, host.at, message).help(AGREE));
            }
        }
    }
    channel
}

const AGREE: &str =
    "render all carriers from the same values, or pass the values with -f, which outranks them";

fn disagreement(key: Key, values: &Settings, agreed: &Settings, carrier: &Layer) -> Draft {
    let (path, here, there) = (values.get(key).path, quote(values.text(key)), quote(agreed.text(key)));
    let message = format!("carriers disagree: {path} is {here} here and {there} in an earlier one");
    Draft::new(Code::InvalidValue, values.get(key).text.at.or(carrier.at), message).help(AGREE)
}

fn ignored(carriers: &[Layer], operator: &Channel) -> Vec<Draft> {
    let (ours, _) = alone(operator);
    let differing = |carrier| {
        let (theirs, _) = alone(&Channel::of([carrier]));
        if !theirs.own.is_null() && theirs.own.to_json() != ours.own.to_json() {
            let message =
                "the `tenantgate:` values in the input are ignored: those given to tenantgate differ";
            return Some(Draft::new(Code::ValuesIgnored, theirs.own.blame(), message));
        }
        let key = theirs.differences(&ours).find(|&key| theirs.get(key).is_stated)?;
        let message = format!(
            "the input sets {} to {}, which is ignored: the values given to tenantgate say {}",
            theirs.get(key).path,
            quote(theirs.text(key)),
            quote(ours.text(key))
        );
        Some(Draft::new(Code::ValuesIgnored, theirs.get(key).text.at, message))
    };
    carriers.iter().filter_map(differing).collect()
}
