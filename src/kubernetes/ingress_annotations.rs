//! The annotations of Ingress controllers: which of them protect a site, and what Gateway API has in their place.

use super::annotations::{INGRESS_CLASS, OF_INGRESS_NGINX};

/// What the part before the slash contains in the key of some Ingress controller's annotation.
pub const CONTROLLERS: [&str; 17] = [
    "ingress",
    "nginx",
    "traefik",
    "haproxy",
    "konghq.com",
    "projectcontour.io",
    "contour.heptio.com",
    "apisix",
    "higress.io",
    "networking.gke.io",
    "route.openshift.io",
    "zalando.org",
    "getambassador.io",
    "ngrok.com",
    "tailscale.com",
    "pomerium",
    "bunkerweb.io",
];

/// What keeps some clients away from a site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protection {
    Login,
    Addresses,
    ClientCertificate,
    /// A Traefik middleware, a Kong plugin or a firewall. It can be any of the others.
    Unknown,
}

/// Annotations that serve one purpose.
pub struct Purpose {
    /// What the part of their keys after the slash contains.
    words: &'static [&'static str],
    pub protection: Option<Protection>,
    /// A rule that has one of these as a field or as a filter is taken to do the same. So is a route of this kind.
    pub counterparts: &'static [&'static str],
    /// What to write in their place.
    pub advice: &'static str,
}

const fn protects(protection: Protection, words: &'static [&'static str], advice: &'static str) -> Purpose {
    Purpose { words, protection: Some(protection), counterparts: &[], advice }
}

const fn like(
    words: &'static [&'static str],
    counterparts: &'static [&'static str],
    advice: &'static str,
) -> Purpose {
    Purpose { words, protection: None, counterparts, advice }
}

/// The first that fits counts.
const PURPOSES: &[Purpose] = &[
    protects(
        Protection::ClientCertificate,
        &["auth-tls-", "client-ca", "mutual-auth"],
        "check the clients' certificates with `spec.tls.frontend` of the Gateway, or with a policy such as Envoy Gateway's ClientTrafficPolicy",
    ),
    protects(
        Protection::Addresses,
        &[
            "source-range",
            "inbound-cidrs",
            "allowlist",
            "allow-list",
            "whitelist",
            "denylist",
            "deny-list",
            "blocklist",
        ],
        "list the addresses in a policy for the route, such as Envoy Gateway's SecurityPolicy with `authorization`",
    ),
    protects(
        Protection::Login,
        &["auth", "jwt", "oidc"],
        "ask for the login in a policy for the route, such as Envoy Gateway's SecurityPolicy with `basicAuth`, `oidc` or `extAuth`",
    ),
    protects(
        Protection::Unknown,
        &["middlewares", "plugins", "waf", "modsecurity", "owasp", "policy"],
        "say the same in a policy for the route, or write the route yourself, with an ExtensionRef filter",
    ),
    like(
        &["snippet"],
        &[],
        "say what the snippet does with filters in a route of your own, or with a policy of the Gateway's controller",
    ),
    like(
        &["ssl-redirect", "use-regex"],
        &["HTTPRoute", "GRPCRoute", "TLSRoute"],
        "remove it; the Gateway redirects plain HTTP to HTTPS",
    ),
    like(&["rewrite"], &["urlRewrite"], "write a route of your own, with a URLRewrite filter"),
    like(
        &["upstream-vhost"],
        &["urlRewrite", "requestHeaderModifier"],
        "write a route of your own, with a URLRewrite filter that has the hostname",
    ),
    like(
        &["-redirect-from", "-redirect-to", "cookie-domain", "cookie-path"],
        &[],
        "let the backend send the right Location and cookies itself",
    ),
    like(
        &["www-redirect", "server-alias", "app-root"],
        &["HTTPRoute"],
        "give each further name a rule of its own in the Ingress",
    ),
    like(&["redirect"], &["requestRedirect"], "write a route of your own, with a RequestRedirect filter"),
    like(
        &["cors"],
        &["cors"],
        "write a route of your own with a CORS filter, or a policy such as Envoy Gateway's SecurityPolicy with `cors`",
    ),
    like(
        &["timeout"],
        &["timeouts"],
        "set it in a policy such as Envoy Gateway's BackendTrafficPolicy, since that proxy ends a request after 15 seconds by default",
    ),
    like(
        &["canary"],
        &["weight", "headers"],
        "write one route of your own for both Ingresses, with a `weight` on each backend or with a match on the header",
    ),
    like(
        &["affinity", "session-cookie", "hash-by", "load-balance"],
        &["sessionPersistence"],
        "choose the balancing in a policy such as Envoy Gateway's BackendTrafficPolicy",
    ),
    like(&["mirror"], &["requestMirror"], "write a route of your own, with a RequestMirror filter"),
    like(
        &["header", "x-forwarded-"],
        &["requestHeaderModifier", "responseHeaderModifier"],
        "write a route of your own, with a filter that sets the header",
    ),
    like(
        &["passthrough"],
        &["TLSRoute"],
        "write a TLSRoute, and state a listener with `protocol: TLS` for the name",
    ),
    like(
        &["backend-protocol", "proxy-ssl-"],
        &["GRPCRoute"],
        "write a BackendTLSPolicy for a Service that speaks TLS",
    ),
    like(&["limit-"], &[], "limit the rate in a policy such as Envoy Gateway's BackendTrafficPolicy"),
    like(
        &["body-size", "buffer"],
        &[],
        "most Gateway controllers stream a request of any size, so you may need nothing",
    ),
];

const OTHER: Purpose =
    like(&[], &[], "look for the same setting among the policies of the Gateway's controller");

/// Those of ingress-nginx that a conversion reads, less their common beginning.
pub const CONVERTED: [&str; 15] = [
    "app-root",
    "backend-protocol",
    "force-ssl-redirect",
    "from-to-www-redirect",
    "permanent-redirect",
    "permanent-redirect-code",
    "preserve-trailing-slash",
    "rewrite-target",
    "ssl-passthrough",
    "ssl-redirect",
    "temporal-redirect",
    "temporal-redirect-code",
    "upstream-vhost",
    "use-regex",
    "x-forwarded-prefix",
];

pub fn is_converted(key: &str) -> bool {
    key.strip_prefix(OF_INGRESS_NGINX).is_some_and(|name| CONVERTED.contains(&name))
}

/// Whether its value matters to us, and not only its key.
pub fn is_read(key: &str) -> bool {
    is_converted(key) || [INGRESS_CLASS, super::annotations::SERVER_ALIAS].contains(&key)
}

/// None unless the annotation tells an Ingress controller how to serve the site.
pub fn purpose_of(key: &str) -> Option<&'static Purpose> {
    let (domain, name) = key.split_once('/')?;
    let is_of_a_controller = CONTROLLERS.iter().any(|word| domain.contains(word))
        || domain == "kubernetes.io" && name.starts_with("ingress.") && key != INGRESS_CLASS;
    let fits = |purpose: &&Purpose| purpose.words.iter().any(|word| name.contains(word));
    is_of_a_controller.then(|| PURPOSES.iter().find(fits).unwrap_or(&OTHER))
}

impl Protection {
    /// What a policy gives by its kind, or by having this field in its spec.
    pub fn given_by(kind_or_field: &str) -> &'static [Self] {
        match kind_or_field {
            "basicAuth" | "oidc" | "jwt" | "jwtAuth" | "oauth2" | "apiKeyAuth" | "extAuth" | "AuthPolicy" => {
                &[Self::Login]
            }
            "authorization" | "rbac" | "acl" => &[Self::Addresses],
            "AuthorizationPolicy" | "AccessPolicy" | "SnippetsPolicy" => &[Self::Login, Self::Addresses],
            "ClientTrafficPolicy" => &[Self::ClientCertificate],
            "EnvoyExtensionPolicy" | "WAFPolicy" | "securityPolicy" => &[Self::Unknown],
            _ => &[],
        }
    }

    /// It completes "the site would be served without …".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Login => "its authentication",
            Self::Addresses => "its list of addresses",
            Self::ClientCertificate => "its check of clients' certificates",
            Self::Unknown => "what may be its protection",
        }
    }
}
