//! What differs between the controllers of Gateway API. A controller that is not here is held to the specification.
//!
//! Each fact names its source. A function's name is one in that controller's code, as of Cilium 1.20.6,
//! Envoy Gateway 1.9.1, Istio 1.30, Traefik 3.7 and 3.8, and NGINX Gateway Fabric 2.6.

use super::Feature::{self, *};

#[derive(Clone, Copy, Debug)]
pub struct Controller {
    /// As the values and the messages call it. Its GatewayClass usually has this name too.
    pub name: &'static str,
    /// What the `controllerName` of its GatewayClasses contains.
    mark: &'static str,
    /// No version has these, unless its class lists them.
    lacks: &'static [Feature],
    /// Only some versions or settings have these, and the class's `supportedFeatures` tell which. A class can
    /// leave out any other feature that it has, since the list only says which conformance tests it passes.
    lists_truly: &'static [Feature],
    /// One proxy serves its Ingresses and its Gateways, so an Ingress can answer for a Gateway's name.
    pub serves_ingresses: bool,
    /// It answers 404 when a browser reuses its connection to one listener for a name of another.
    pub fails_on_reused_connections: bool,
    /// It drops a route unless every listener that lists route kinds lists the route's.
    pub needs_same_kinds: bool,
    /// It drops a passthrough listener and an HTTPS listener of one port, if some name matches both.
    pub rejects_overlap_with_passthrough: bool,
    /// A listener that lists a kind which its protocol cannot carry still serves the other kinds.
    pub serves_despite_unfit_kinds: bool,
    /// A listener with several Secrets serves with those that it finds.
    pub serves_with_some_certificates: bool,
    /// A rule answers 500 if the backend of its mirror cannot be used. Others only leave the mirror out.
    pub fails_without_mirror: bool,
    /// It serves both an HTTPRoute and a GRPCRoute that share a hostname. The specification lets it drop one.
    pub mixes_http_and_grpc: bool,
    /// An HTTPS listener needs no `certificateRefs`.
    pub finds_certificates_itself: bool,
}

/// Whether a class has a feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    /// Or nothing says otherwise.
    Has,
    /// The class's list of features leaves it out, and we do not know how complete that list is.
    Unlisted,
    Lacks,
}

impl Controller {
    pub const SPECIFICATION: Self = Self::like_the_specification("", "");

    /// Those that the values can name.
    pub const NAMED: [Self; 6] = [
        Self {
            lacks: &[
                // `validateListener`.
                TlsTermination,
                // `httpsFilterChains` makes a chain for each Secret, all with the same match, which Envoy refuses.
                SeveralCertificates,
                // `ValidateHeaderModifier` and `ValidateMatchRegexps`.
                HostHeader,
                RegexBeyondRe2,
                // The operator reads none of these fields. It ignores such a filter, and serves clients unchecked.
                ClientValidation,
                DefaultGateways,
                ExtensionRef,
                ExternalName,
            ],
            // They came with 1.20, which lists them.
            lists_truly: &[Passthrough, Tcp, Udp, ListenerSets],
            // `CheckGatewayRouteKindAllowed`, up to 1.19.5: cilium/cilium#45559.
            needs_same_kinds: true,
            // `listenerPairConflict`. From 1.19.6 on both are marked, and from 1.19.10 on both are dropped.
            rejects_overlap_with_passthrough: true,
            // `validateListener`.
            serves_despite_unfit_kinds: true,
            // `GatewayAPI` puts the results of `toHTTPRoutes` and `toGRPCRoutes` into one list.
            mixes_http_and_grpc: true,
            ..Self::like_the_specification("cilium", "io.cilium/")
        },
        Self {
            // `validateBackendRefService`, `isModifiableHeader`, `processHTTPRouteRule` and `ValidateHTTPRouteFilter`.
            lacks: &[ExternalName, HostHeader, RegexBeyondRe2, ExternalAuth, DefaultGateways],
            // `validateTerminateModeAndGetTLSSecrets`, from 1.7 on.
            serves_with_some_certificates: true,
            // `processRequestMirrorFilter`.
            fails_without_mirror: true,
            // `processHTTPRouteParentRefListener` takes both kinds.
            mixes_http_and_grpc: true,
            ..Self::like_the_specification("envoy-gateway", "gateway.envoyproxy.io/")
        },
        Self {
            // `listenerProtocolToIstio` and `convertHTTPRoute`. Envoy refuses the regular expression.
            lacks: &[Udp, ExtensionRef, ExternalAuth, RegexBeyondRe2, DefaultGateways],
            // Istio's manual, "Kubernetes Ingress".
            serves_ingresses: true,
            // Istio's manual, "404 errors occur when multiple gateways configured with same TLS certificate".
            fails_on_reused_connections: true,
            // `buildListener`.
            serves_despite_unfit_kinds: true,
            ..Self::like_the_specification("istio", "istio.io/gateway")
        },
        Self {
            // `supportedRouteKinds`, `getBackendAddresses`, `loadMiddlewares`, and Go's own regular expressions.
            lacks: &[Udp, ExternalName, ExternalAuth, RegexBeyondRe2, DefaultGateways],
            // They came with 3.8, which lists them.
            lists_truly: &[Passthrough, ListenerSets, Mirror, Cors],
            // Traefik's manual: the providers `kubernetesIngress` and `kubernetesGateway` share its entry points.
            serves_ingresses: true,
            ..Self::like_the_specification("traefik", "traefik")
        },
        Self {
            // Envoy refuses the regular expression.
            lacks: &[RegexBeyondRe2],
            // kgateway-dev/kgateway#13862.
            fails_on_reused_connections: true,
            ..Self::like_the_specification("kgateway", "kgateway.dev/")
        },
        Self {
            // `validateHeaderName` and `validateUnsupportedGatewayFields`.
            lacks: &[HostHeader, DefaultGateways],
            // It lists them if its experimental features are on.
            lists_truly: &[Passthrough, Tcp, Udp],
            // `createExternalReferencesForTLSSecretsResolver`.
            serves_with_some_certificates: true,
            ..Self::like_the_specification("nginx", "gateway.nginx.org/")
        },
    ];

    /// One thing is known of each, from its manual: that it adds Gateway API to the proxy of its Ingresses, or
    /// that it takes certificates from its cloud.
    const FURTHER: [Self; 6] = [
        Self { serves_ingresses: true, ..Self::like_the_specification("apisix", "apisix") },
        Self { serves_ingresses: true, ..Self::like_the_specification("contour", "contour") },
        Self { serves_ingresses: true, ..Self::like_the_specification("haproxy", "haproxy") },
        Self { serves_ingresses: true, ..Self::like_the_specification("kong", "kong") },
        Self { finds_certificates_itself: true, ..Self::like_the_specification("aws", "gateway.k8s.aws/") },
        Self { finds_certificates_itself: true, ..Self::like_the_specification("gke", "networking.gke.io/") },
    ];

    const fn like_the_specification(name: &'static str, mark: &'static str) -> Self {
        Self {
            name,
            mark,
            lacks: &[],
            lists_truly: &[Passthrough],
            serves_ingresses: false,
            fails_on_reused_connections: false,
            needs_same_kinds: false,
            rejects_overlap_with_passthrough: false,
            serves_despite_unfit_kinds: false,
            serves_with_some_certificates: false,
            fails_without_mirror: false,
            mixes_http_and_grpc: false,
            finds_certificates_itself: false,
        }
    }

    fn find(is_it: impl Fn(&Self) -> bool) -> Self {
        Self::NAMED.into_iter().chain(Self::FURTHER).find(is_it).unwrap_or(Self::SPECIFICATION)
    }

    /// By the `controllerName` of a GatewayClass.
    pub fn by_controller_name(controller_name: &str) -> Self {
        Self::find(|controller| controller_name.contains(controller.mark))
    }

    /// By the name of a class, such as `cilium` or `cilium-internal`.
    pub fn by_class_name(class: &str) -> Self {
        Self::find(|controller| {
            class.strip_prefix(controller.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        })
    }

    /// `is_listed` is none unless the class lists its features, and Gateway API has a name for this one.
    pub fn support_for(self, feature: Feature, is_listed: Option<bool>) -> Support {
        let is_in_the_table = Self::NAMED.iter().any(|named| named.name == self.name);
        match is_listed {
            Some(true) => Support::Has,
            _ if self.lacks.contains(&feature) => Support::Lacks,
            Some(false) if self.lists_truly.contains(&feature) => Support::Lacks,
            Some(false) if !is_in_the_table => Support::Unlisted,
            _ => Support::Has,
        }
    }

    pub fn is_cilium(self) -> bool {
        self.name == "cilium"
    }
}
