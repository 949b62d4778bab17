//! The fields that we read, as the API server wants them. Where releases of Gateway API differ, this takes
//! whatever one of them does.

use super::rules;
use super::shape::Field::{self, Optional, Required};
use super::shape::Shape::{self, Any, Entries, List, Map, Number, OneOf, Ruled, Text};
use super::shape::Syntax;
use crate::cluster::MOST_PARENTS;
use crate::kubernetes::{Kind, syntax};

const MANY: usize = usize::MAX;

/// Unlike DNS, the API server sets no limit on the length of a part.
fn is_subdomain(text: &str) -> bool {
    let is_part = |part: &str| {
        let is_allowed = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-';
        !part.is_empty() && part.bytes().all(is_allowed) && !part.starts_with('-') && !part.ends_with('-')
    };
    text.len() <= syntax::LONGEST_NAME && text.split('.').all(is_part)
}

fn is_kind(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && syntax::is_label(&text.to_ascii_lowercase())
}

fn is_header_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}

/// A word, or a word after a domain and a slash.
fn is_protocol(text: &str) -> bool {
    let (domain, word) = text.rsplit_once('/').unwrap_or(("none", text));
    !domain.is_empty() && is_subdomain(&word.to_ascii_lowercase()) && !word.contains('.')
}

const STRING: Shape = Text(Syntax(|_| true, ""));
const NOT_EMPTY: Shape = Text(Syntax(|text| !text.is_empty(), "write a value, or leave the field out"));
const LABEL: Shape = Text(Syntax(syntax::is_label, syntax::LABEL_RULE));
const NAME: Shape = Text(Syntax(is_subdomain, syntax::NAME_RULE));
const GROUP: Shape = Text(Syntax(
    |text| text.is_empty() || is_subdomain(text),
    "write the group without a version, in lower case",
));
const KIND: Shape = Text(Syntax(is_kind, "write a kind, such as Service"));
const HOSTNAME: Shape =
    Text(Syntax(|text| is_subdomain(text.strip_prefix("*.").unwrap_or(text)), syntax::HOSTNAME_RULE));
const EXACT_HOSTNAME: Shape = Text(Syntax(is_subdomain, syntax::HOSTNAME_RULE));
const HEADER_NAME: Shape = Text(Syntax(is_header_name, "write the bare name, without a colon or a space"));
const PORT: Shape = Number(1, 65535);

const LABEL_VALUE: Shape =
    Text(Syntax(syntax::is_label_value, "use at most 63 letters, digits, dots, hyphens and underscores"));

const fn metadata(name: &'static Shape) -> [Field; 4] {
    [
        Optional("name", name),
        Optional(
            "namespace",
            &Text(Syntax(|text| text.is_empty() || syntax::is_label(text), syntax::LABEL_RULE)),
        ),
        Optional("labels", &Entries(&LABEL_VALUE)),
        Optional("annotations", &Entries(&STRING)),
    ]
}

const METADATA: Field = Required("metadata", &Map(&metadata(&NAME)));

const OBJECT_REF: Shape = Map(&[
    Optional("group", &GROUP),
    Optional("kind", &KIND),
    Optional("namespace", &LABEL),
    Required("name", &NOT_EMPTY),
]);

const TYPED_REF: Shape = Map(&[
    Required("group", &GROUP),
    Required("kind", &KIND),
    Optional("namespace", &LABEL),
    Required("name", &NOT_EMPTY),
]);

const PARENT_REF: Shape = Map(&[
    Optional("group", &GROUP),
    Optional("kind", &KIND),
    Optional("namespace", &LABEL),
    Required("name", &NOT_EMPTY),
    Optional("sectionName", &NAME),
    Optional("port", &PORT),
]);

const SELECTOR: Shape = Map(&[
    Optional("matchLabels", &Entries(&STRING)),
    Optional(
        "matchExpressions",
        &List(
            &Map(&[
                Required("key", &STRING),
                Required("operator", &STRING),
                Optional("values", &List(&STRING, 0, MANY)),
            ]),
            0,
            MANY,
        ),
    ),
]);

const ALLOWED_ROUTES: Shape = Map(&[
    Optional(
        "namespaces",
        &Map(&[Optional("from", &OneOf(&["All", "Same", "Selector"])), Optional("selector", &SELECTOR)]),
    ),
    Optional("kinds", &List(&Map(&[Optional("group", &GROUP), Required("kind", &KIND)]), 0, 8)),
]);

const LISTENER: Shape = Map(&[
    Required("name", &NAME),
    Required("port", &PORT),
    Required("protocol", &Text(Syntax(is_protocol, "write HTTP, HTTPS, TLS, TCP or UDP"))),
    Optional("hostname", &HOSTNAME),
    Optional("allowedRoutes", &ALLOWED_ROUTES),
    Optional(
        "tls",
        &Map(&[
            Optional("mode", &OneOf(&["Terminate", "Passthrough"])),
            Optional("certificateRefs", &List(&OBJECT_REF, 0, 64)),
            Optional("options", &Entries(&STRING)),
        ]),
    ),
]);

const LISTENERS: Field =
    Required("listeners", &Ruled(&List(&Ruled(&LISTENER, rules::of_listener), 1, 64), rules::of_listeners));

const CLIENT_VALIDATION: Shape =
    Map(&[Optional("validation", &Map(&[Required("caCertificateRefs", &List(&TYPED_REF, 1, 16))]))]);

const GATEWAY: Shape = Map(&[
    Required("gatewayClassName", &NOT_EMPTY),
    LISTENERS,
    Optional("defaultScope", &OneOf(&["All", "None"])),
    Optional(
        "allowedListeners",
        &Map(&[Optional(
            "namespaces",
            &Map(&[
                Optional("from", &OneOf(&["All", "Same", "Selector", "None"])),
                Optional("selector", &SELECTOR),
            ]),
        )]),
    ),
    Optional(
        "tls",
        &Map(&[
            Optional("frontend", &Map(&[Required("default", &CLIENT_VALIDATION), Optional("perPort", &Any)])),
            Optional("backend", &Map(&[Optional("clientCertificateRef", &OBJECT_REF)])),
        ]),
    ),
]);

const BACKEND: Shape = Ruled(
    &Map(&[
        Optional("group", &GROUP),
        Optional("kind", &KIND),
        Optional("namespace", &LABEL),
        Required("name", &NOT_EMPTY),
        Optional("port", &PORT),
        Optional("weight", &Number(0, 1_000_000)),
    ]),
    rules::of_backend,
);

const NEW_PATH: Field = Optional(
    "path",
    &Ruled(
        &Map(&[
            Required("type", &OneOf(rules::NEW_PATH_TYPES)),
            Optional("replaceFullPath", &STRING),
            Optional("replacePrefixMatch", &STRING),
        ]),
        rules::of_new_path,
    ),
);

const HEADERS: Shape = Ruled(
    &List(&Map(&[Required("name", &HEADER_NAME), Required("value", &NOT_EMPTY)]), 0, 16),
    rules::names_are_distinct,
);
const HEADER_CHANGES: Shape = Map(&[
    Optional("set", &HEADERS),
    Optional("add", &HEADERS),
    Optional("remove", &Ruled(&List(&STRING, 0, 16), rules::names_are_distinct)),
]);

const FILTER: Shape = Map(&[
    Required("type", &OneOf(rules::FILTER_TYPES)),
    Optional("requestHeaderModifier", &HEADER_CHANGES),
    Optional("responseHeaderModifier", &HEADER_CHANGES),
    Optional("requestMirror", &Map(&[Required("backendRef", &BACKEND)])),
    Optional(
        "requestRedirect",
        &Map(&[
            Optional("scheme", &OneOf(&["http", "https"])),
            Optional("hostname", &EXACT_HOSTNAME),
            Optional("port", &PORT),
            Optional("statusCode", &Ruled(&Number(301, 308), rules::of_status_code)),
            NEW_PATH,
        ]),
    ),
    Optional("urlRewrite", &Map(&[Optional("hostname", &EXACT_HOSTNAME), NEW_PATH])),
    Optional("cors", &Any),
    Optional("externalAuth", &Any),
    Optional(
        "extensionRef",
        &Map(&[Required("group", &GROUP), Required("kind", &KIND), Required("name", &NOT_EMPTY)]),
    ),
]);

const FILTERS: Field =
    Optional("filters", &Ruled(&List(&Ruled(&FILTER, rules::of_filter), 0, 16), rules::of_filters));

const CONDITIONS: Shape = Ruled(
    &List(
        &Map(&[
            Optional("type", &OneOf(&["Exact", "RegularExpression"])),
            Required("name", &HEADER_NAME),
            Required("value", &NOT_EMPTY),
        ]),
        0,
        16,
    ),
    rules::names_are_distinct,
);

const HTTP_MATCH: Shape = Map(&[
    Optional(
        "path",
        &Ruled(
            &Map(&[
                Optional("type", &OneOf(&["Exact", "PathPrefix", "RegularExpression"])),
                Optional("value", &STRING),
            ]),
            rules::of_path,
        ),
    ),
    Optional("headers", &CONDITIONS),
    Optional("queryParams", &CONDITIONS),
    Optional(
        "method",
        &OneOf(&["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"]),
    ),
]);

const GRPC_MATCH: Shape = Map(&[Optional("method", &Map(&[])), Optional("headers", &CONDITIONS)]);

const fn web_rule(matches: &'static Shape) -> [Field; 4] {
    [
        Optional("name", &NAME),
        Optional("matches", matches),
        FILTERS,
        Optional("backendRefs", &List(&BACKEND, 0, 16)),
    ]
}

const HTTP_RULE: Shape = Ruled(&Map(&web_rule(&List(&HTTP_MATCH, 0, 64))), rules::of_http_rule);
const GRPC_RULE: Shape = Map(&web_rule(&List(&GRPC_MATCH, 0, 64)));
const CONNECTION_RULE: Shape =
    Map(&[Optional("name", &NAME), Required("backendRefs", &List(&BACKEND, 1, 16))]);
const ONE_RULE: Field = Required("rules", &List(&CONNECTION_RULE, 1, 1));
const ALPHA_RULES: Field = Required("rules", &List(&CONNECTION_RULE, 1, 16));

const fn route(hostnames: Field, rules: Field) -> [Field; 4] {
    [
        Optional("parentRefs", &Ruled(&List(&PARENT_REF, 0, MOST_PARENTS), rules::of_parents)),
        Optional("useDefaultGateways", &OneOf(&["All", "None"])),
        hostnames,
        rules,
    ]
}

const WEB_HOSTNAMES: Field = Optional("hostnames", &List(&HOSTNAME, 0, 16));
const NO_HOSTNAMES: Field = Optional("hostnames", &Ruled(&Any, rules::has_no_hostnames));
const HTTP_ROUTE: Shape = Map(&route(WEB_HOSTNAMES, Optional("rules", &List(&HTTP_RULE, 0, 16))));
const GRPC_ROUTE: Shape = Map(&route(WEB_HOSTNAMES, Optional("rules", &List(&GRPC_RULE, 0, 16))));
const TLS_ROUTE: Shape = Map(&route(Required("hostnames", &List(&HOSTNAME, 1, 1024)), ONE_RULE));
const ALPHA_TLS_ROUTE: Shape = Map(&route(Optional("hostnames", &List(&HOSTNAME, 0, 1024)), ALPHA_RULES));
const PORT_ROUTE: Shape = Map(&route(NO_HOSTNAMES, ONE_RULE));
const ALPHA_PORT_ROUTE: Shape = Map(&route(NO_HOSTNAMES, ALPHA_RULES));

const GRANT: Shape = Map(&[
    Required(
        "from",
        &List(
            &Map(&[Required("group", &GROUP), Required("kind", &KIND), Required("namespace", &LABEL)]),
            1,
            16,
        ),
    ),
    Required(
        "to",
        &List(
            &Map(&[Required("group", &GROUP), Required("kind", &KIND), Optional("name", &NOT_EMPTY)]),
            1,
            16,
        ),
    ),
]);

const CERTIFICATE: Shape = Map(&[
    Required("secretName", &STRING),
    Required(
        "issuerRef",
        &Map(&[Required("name", &STRING), Optional("kind", &STRING), Optional("group", &STRING)]),
    ),
    Optional("dnsNames", &List(&STRING, 0, MANY)),
    Optional("commonName", &STRING),
]);

const SOLVER: Shape = Map(&[
    Optional("dns01", &Any),
    Optional(
        "http01",
        &Map(&[
            Optional("ingress", &Any),
            Optional("gatewayHTTPRoute", &Map(&[Optional("parentRefs", &List(&PARENT_REF, 0, MANY))])),
        ]),
    ),
    Optional(
        "selector",
        &Map(&[
            Optional("dnsNames", &List(&STRING, 0, MANY)),
            Optional("dnsZones", &List(&STRING, 0, MANY)),
            Optional("matchLabels", &Entries(&STRING)),
        ]),
    ),
]);

const ISSUER: Shape = Map(&[Optional(
    "acme",
    &Map(&[Required("server", &STRING), Optional("solvers", &List(&SOLVER, 0, MANY))]),
)]);

const SERVICE_PORT: Shape = Map(&[
    Optional("name", &Text(Syntax(|text| text.is_empty() || syntax::is_label(text), syntax::LABEL_RULE))),
    Required("port", &PORT),
    Optional("protocol", &OneOf(&["TCP", "UDP", "SCTP", ""])),
]);

const SERVICE: Shape = Map(&[
    Optional("type", &OneOf(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName", ""])),
    Optional("ports", &Ruled(&List(&SERVICE_PORT, 0, MANY), rules::of_service_ports)),
]);

const CLASS: Shape = Map(&[Required(
    "controllerName",
    &Text(Syntax(
        |text| text.split_once('/').is_some_and(|(domain, path)| is_subdomain(domain) && !path.is_empty()),
        "write a domain and a path, such as example.org/gateway-controller",
    )),
)]);

const LISTENER_SET: Shape = Map(&[Required("parentRef", &OBJECT_REF), LISTENERS]);

/// None for a kind that we hold to nothing.
pub fn of_object(kind: Kind, version: &str) -> Option<&'static Shape> {
    macro_rules! with_spec {
        ($spec:ident) => {
            const { &Map(&[METADATA, Required("spec", &$spec)]) }
        };
    }
    const LABEL_NAMED: Field = Required("metadata", &Map(&metadata(&LABEL)));
    Some(match kind {
        Kind::GatewayClass => with_spec!(CLASS),
        Kind::Gateway => with_spec!(GATEWAY),
        Kind::ListenerSet => with_spec!(LISTENER_SET),
        Kind::HttpRoute => with_spec!(HTTP_ROUTE),
        Kind::GrpcRoute => with_spec!(GRPC_ROUTE),
        Kind::TlsRoute if version == "v1alpha2" => with_spec!(ALPHA_TLS_ROUTE),
        Kind::TcpRoute | Kind::UdpRoute if version == "v1alpha2" => with_spec!(ALPHA_PORT_ROUTE),
        Kind::TlsRoute => with_spec!(TLS_ROUTE),
        Kind::TcpRoute | Kind::UdpRoute => with_spec!(PORT_ROUTE),
        Kind::ReferenceGrant => with_spec!(GRANT),
        Kind::Certificate => const { &Map(&[METADATA, Optional("spec", &CERTIFICATE)]) },
        Kind::Issuer | Kind::ClusterIssuer => with_spec!(ISSUER),
        Kind::Service => {
            const { &Map(&[LABEL_NAMED, Required("spec", &Ruled(&SERVICE, rules::of_service))]) }
        }
        Kind::Namespace => const { &Map(&[LABEL_NAMED]) },
        _ => return None,
    })
}
