//! What differs between the controllers of Gateway API. A controller that is not here is held to the specification.

#[derive(Clone, Copy, Debug)]
pub struct Controller {
    /// As the values and the messages call it. Its GatewayClass usually has this name too.
    pub name: &'static str,
    /// What the `controllerName` of its GatewayClasses contains.
    mark: &'static str,
    /// One proxy serves its Ingresses and its Gateways, so an Ingress can answer for a Gateway's name.
    pub serves_ingresses: bool,
    /// It answers 404 when a browser reuses its connection to one listener for a name of another.
    pub fails_on_reused_connections: bool,
    /// It drops routes unless all listeners of one port list the same route kinds.
    pub needs_same_kinds_on_a_port: bool,
    /// It rejects a passthrough listener for a name that a wildcard listener of that port ends TLS for.
    pub rejects_passthrough_below_wildcard: bool,
}

impl Controller {
    pub const SPECIFICATION: Self = Self::like_the_specification("", "");

    /// Those that the values can name.
    pub const NAMED: [Self; 6] = [
        Self {
            // Seen with 1.19: cilium/cilium#45559.
            needs_same_kinds_on_a_port: true,
            // From 1.19.6 on, by the statuses that its operator writes.
            rejects_passthrough_below_wildcard: true,
            ..Self::like_the_specification("cilium", "io.cilium/")
        },
        Self::like_the_specification("envoy-gateway", "gateway.envoyproxy.io/"),
        Self {
            // Istio's manual, "Kubernetes Ingress".
            serves_ingresses: true,
            // Istio's manual, "404 errors occur when multiple gateways configured with same TLS certificate".
            fails_on_reused_connections: true,
            ..Self::like_the_specification("istio", "istio.io/")
        },
        // Traefik's manual: the providers `kubernetesIngress` and `kubernetesGateway` share its entry points.
        Self { serves_ingresses: true, ..Self::like_the_specification("traefik", "traefik") },
        // kgateway-dev/kgateway#13862.
        Self {
            fails_on_reused_connections: true,
            ..Self::like_the_specification("kgateway", "kgateway.dev/")
        },
        Self::like_the_specification("nginx", "gateway.nginx.org/"),
    ];

    /// Ingress controllers whose manuals add Gateway API to the same proxy. Nothing else is known of them.
    const FURTHER: [Self; 4] = [
        Self { serves_ingresses: true, ..Self::like_the_specification("apisix", "apisix") },
        Self { serves_ingresses: true, ..Self::like_the_specification("contour", "contour") },
        Self { serves_ingresses: true, ..Self::like_the_specification("haproxy", "haproxy") },
        Self { serves_ingresses: true, ..Self::like_the_specification("kong", "kong") },
    ];

    const fn like_the_specification(name: &'static str, mark: &'static str) -> Self {
        Self {
            name,
            mark,
            serves_ingresses: false,
            fails_on_reused_connections: false,
            needs_same_kinds_on_a_port: false,
            rejects_passthrough_below_wildcard: false,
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

    pub fn is_cilium(self) -> bool {
        self.name == "cilium"
    }
}
