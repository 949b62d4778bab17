//! What a Gateway or a route can use, and not every controller has.

macro_rules! features {
    ($($variant:ident $listed_as:literal $description:literal, $advice:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($variant,)* }

        impl Feature {
            /// Its name in a GatewayClass's `supportedFeatures`. None if Gateway API has none for it.
            pub fn listed_as(self) -> Option<&'static str> {
                Some(match self { $(Self::$variant => $listed_as,)* }).filter(|name| !name.is_empty())
            }

            /// It completes "the class does not support …".
            pub fn description(self) -> &'static str {
                match self { $(Self::$variant => $description,)* }
            }

            /// What to write in its place.
            pub fn advice(self) -> &'static str {
                match self { $(Self::$variant => $advice,)* }
            }
        }
    };
}

features! {
    Passthrough "TLSRoute" "TLS passthrough",
        "end TLS at an HTTPS listener, or publish the port with a Service of the type LoadBalancer";
    Tcp "TCPRoute" "the protocol TCP", "remove the listener, and publish the port with a Service of the type LoadBalancer";
    Udp "UDPRoute" "the protocol UDP", "remove the listener, and publish the port with a Service of the type LoadBalancer";
    TlsTermination "TLSRouteModeTerminate" "the protocol TLS in the mode Terminate",
        "write `protocol: HTTPS` if the backend speaks HTTP; otherwise pass TLS through";
    SeveralCertificates "" "several certificates on one listener",
        "give each certificate a listener of its own, with a hostname";
    ClientValidation "GatewayFrontendClientCertificateValidation" "checking clients' certificates",
        "pass TLS through, and check the certificates in the backend";
    ListenerSets "ListenerSet" "ListenerSets", "put the listeners on the Gateway itself";
    Grpc "GRPCRoute" "GRPCRoutes", "write an HTTPRoute that matches the path /SERVICE/METHOD";
    DefaultGateways "" "useDefaultGateways", "name the Gateway in the route's parentRefs";
    ExternalName "" "a Service of the type ExternalName as a backend",
        "use a Service without a selector, and give it an EndpointSlice with the addresses";
    HostHeader "" "changing the header Host with a RequestHeaderModifier",
        "use a filter of the type URLRewrite, with `urlRewrite: {hostname: NAME}`";
    RegexBeyondRe2 "" "a regular expression that is not valid RE2",
        "correct it: `.*` stands for any text, each bracket must be closed, and RE2 has neither lookarounds nor backreferences";
    QueryMatching "HTTPRouteQueryParamMatching" "matching on a query parameter", "match on the path or on a header";
    MethodMatching "HTTPRouteMethodMatching" "matching on the method", "match on the path or on a header";
    Rewrite "HTTPRoutePathRewrite" "rewriting the path", "let the backend serve the path as it is";
    ResponseHeaders "HTTPRouteResponseHeaderModification" "the filter ResponseHeaderModifier", "set the header in the backend";
    Mirror "HTTPRouteRequestMirror" "the filter RequestMirror", "remove the filter";
    Cors "HTTPRouteCORS" "the filter CORS", "set the CORS headers in the backend, or with the controller's own policy";
    ExternalAuth "HTTPRouteExternalAuth" "the filter ExternalAuth",
        "protect the route with the controller's own policy, and only then remove the filter";
    ExtensionRef "" "the filter ExtensionRef",
        "say the same with a standard filter or the controller's own policy, and only then remove the filter";
}

/// Whether Go's and Envoy's regular expressions are sure to refuse `pattern`. The parser here is Rust's, so
/// only the errors that both dialects share count.
pub fn is_beyond_re2(pattern: &str) -> bool {
    use regex_syntax::ast::ErrorKind::*;
    let Err(error) = regex_syntax::ast::parse::Parser::new().parse(pattern) else { return false };
    let rest = pattern.get(error.span().start.offset..).unwrap_or_default();
    match error.kind() {
        GroupUnclosed | GroupUnopened | UnsupportedLookAround | EscapeUnexpectedEof => {
            !pattern.contains("[[")
        }
        // In RE2, a brace with nothing to repeat is a plain character.
        RepetitionMissing => !rest.starts_with('{'),
        // There, a bracket within a class is a plain character too.
        ClassUnclosed => !rest.contains(']'),
        // A further digit makes it an octal escape.
        UnsupportedBackreference => {
            !rest.starts_with("\\0") && !rest.as_bytes().get(2).is_some_and(u8::is_ascii_digit)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_re2_refuses_is_beyond_it() {
        for refused in ["*.php", "/(a", "/a)", "/[a", "^/(?!admin)", r"/(a)\1", "/a\\"] {
            assert!(is_beyond_re2(refused), "{refused}");
        }
        for accepted in [r"/.*\.php", "/users/{id}", "{a}", r"\Q(\E", "/[[a]", r"/\123", "(?i)/a", "/[^/]+"] {
            assert!(!is_beyond_re2(accepted), "{accepted}");
        }
    }
}
