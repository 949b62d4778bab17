//! Whether cert-manager runs with its support for Gateway API, by the arguments and the configuration of its
//! Deployment. That support is off by default, and cert-manager never turns it on by itself.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::object::Origin;
use super::sources::Sources;
use super::specs::CertManager;
use crate::kubernetes::{Type, variables};
use crate::yaml::Head;

const IMAGE: &str = "cert-manager-controller";

/// The kind of its configuration file.
const CONFIGURATION: &str = "ControllerConfiguration";

/// Each Deployment of cert-manager. It has no settings if some of them were not seen.
pub(super) fn all_in(sources: &Sources) -> Vec<(Origin, Option<CertManager>)> {
    let (mut deployments, mut config_maps) = (Vec::new(), HashMap::new());
    sources.visit(&[IMAGE, CONFIGURATION], &mut |object, origin| {
        let (of_type, (namespace, name)) = (Type::of(Head::of(object)), sources.place_of(object));
        if of_type == Type::DEPLOYMENT {
            deployments.push((origin, namespace, object.to_json()));
        } else if of_type == Type::CONFIG_MAP {
            config_maps.insert((origin, namespace, name), object.to_json());
        }
    });
    deployments.retain(|(.., deployment)| controller_in(deployment).is_some());
    let settings = |(origin, namespace, deployment): (Origin, _, Json)| {
        let config_map = CertManager::config_map_of(&deployment)
            .and_then(|name| config_maps.get(&(origin, namespace, name.into())));
        (origin, CertManager::of(&deployment, config_map))
    };
    deployments.into_iter().map(settings).collect()
}

fn items(list: &Json) -> impl DoubleEndedIterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn controller_in(deployment: &Json) -> Option<&Json> {
    let mut containers = items(&deployment["spec"]["template"]["spec"]["containers"]);
    containers.find(|container| container["image"].as_str().is_some_and(|image| image.contains(IMAGE)))
}

impl CertManager {
    /// The name of the ConfigMap that holds the Deployment's configuration, if it has one.
    pub fn config_map_of(deployment: &Json) -> Option<&str> {
        let mut volumes = items(&deployment["spec"]["template"]["spec"]["volumes"]);
        volumes
            .find_map(|volume| volume["configMap"]["name"].as_str())
            .or(deployment["metadata"]["name"].as_str())
    }

    /// None if the Deployment is not cert-manager's, or has settings that we cannot read.
    pub fn of(deployment: &Json, config_map: Option<&Json>) -> Option<Self> {
        let controller = controller_in(deployment)?;
        let arguments = items(&controller["command"]).chain(items(&controller["args"]));
        let arguments = Vec::from_iter(arguments.filter_map(Json::as_str));
        let mut configuration = Json::Null;
        if arguments.iter().any(|argument| argument.starts_with("--config")) {
            let mut files = config_map?["data"].as_object()?.values().filter_map(Json::as_str);
            configuration = serde_yaml::from_str(files.find(|file| file.contains(CONFIGURATION))?).ok()?;
        }
        let all = format!("{} {configuration}", arguments.join(" "));
        // Up to 1.14 a feature gate was the only switch, and the shim can be started by its name.
        let has_other_switch = all.contains("ExperimentalGatewayAPISupport") || all.contains("gateway-shim");
        if has_other_switch || variables::has_any(&all) {
            return None;
        }
        let is_on = |flag: &str, new_key: &str, old_key: &str| {
            let value = |argument: &&str| match argument.strip_prefix(flag)? {
                "" => Some(true),
                rest => Some(rest.strip_prefix('=')?.starts_with(['t', 'T', '1'])),
            };
            let in_file =
                || configuration["gatewayAPI"][new_key].as_bool().or(configuration[old_key].as_bool());
            arguments.iter().rev().find_map(value).or_else(in_file).unwrap_or(false)
        };
        let serves_gateways = is_on("--enable-gateway-api", "enabled", "enableGatewayAPI");
        let has_gate =
            all.contains("ListenerSets=true") || configuration["featureGates"]["ListenerSets"] == true;
        let has_switch =
            is_on("--enable-gateway-api-listenerset", "enableListenerSet", "enableGatewayAPIListenerSet");
        Some(Self { serves_gateways, serves_listener_sets: serves_gateways && has_gate && has_switch })
    }
}
