//! Every finding code, with the text that `rules` and `docs/findings.md` print.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::Error;
use crate::text::{nearest, quote};

/// Whether a finding refuses the render.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is rendered.
    Error,
    /// The render succeeds, and the cluster would not tell you.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

struct Rule {
    name: &'static str,
    severity: Severity,
    summary: &'static str,
    reason: &'static str,
    help: &'static str,
}

macro_rules! catalogue {
    ($($severity:ident $variant:ident $name:literal $summary:literal, $reason:literal, $help:literal;)*) => {
        /// A rule. Its name, such as `class-not-selectable`, never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $summary] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            fn rule(self) -> &'static Rule {
                match self {
                    $(Self::$variant => &Rule {
                        name: $name,
                        severity: Severity::$severity,
                        summary: $summary,
                        reason: $reason,
                        help: $help,
                    },)*
                }
            }
        }
    };
}

catalogue! {
    Error ValuesMissing "values-missing" "There is something to render, and no values",
        "Helm passes no values to a post-renderer. Assuming the defaults could move a tenant to another certificate mode.",
        "pass the platform values with -f FILE or TENANTGATE_VALUES, or let the chart carry them in a ClusterValues; an empty file means all defaults";
    Error NamespaceMissing "namespace-missing" "An object that matters has no namespace",
        "Helm does not tell a post-renderer the release namespace, and the namespace decides which tenant an object belongs to.",
        "pass -n NAMESPACE, set TENANTGATE_NAMESPACE, or state metadata.namespace";
    Error ApexMissing "apex-missing" "A tenant's domain cannot be derived",
        "The apex comes from the request, the tenant tree, the Namespace's host label, `_namespace.host` or, for tenant-root, `publishing.host`. A Tenant whose parent is missing gets this too.",
        "state spec.apex on the TenantGateway or spec.host on the Tenant, or set `_namespace.host` in the values";
    Error InvalidValue "invalid-value" "A field has the wrong type or value",
        "A field that a decision depends on cannot be read, two sources contradict each other, a stated listener clashes with another or serves another's name, or a Flux patch would have to hold key material.",
        "correct the value that the message names";
    Error InvalidName "invalid-name" "A name or hostname would be refused",
        "The API server or the certificate authority would refuse it later, after part of the release had been applied.",
        "use a lower-case DNS name";
    Error CommaInClassName "comma-in-class-name" "A class list has an entry with a comma",
        "The lists travel joined with commas, so the entry would silently become two classes.",
        "write each class as its own list entry";
    Error NonStringClass "non-string-class" "A class name is not a string",
        "Values are read as Helm reads them: bare `yes`, `no`, `on`, `off`, `y` and `n` are booleans, and digits are numbers.",
        "write the class name as a string, in quotes";
    Error BlankClass "blank-class" "A class name is only white space",
        "Falling back to the default could publish directly a tenant that was meant to be behind an edge.",
        "name a class, or leave the field out to get the default";
    Error ClassNotSelectable "class-not-selectable" "A tenant asks for a class it may not use",
        "Tenants can write their own request, and a GatewayClass is cluster-wide. They may name `gateway.className` and the entries of `gateway.tenantSelectableClasses`. This also covers Gateways written by hand in a tenant's namespace and, in the reports, Cozystack's Gateway HelmReleases.",
        "choose an allowed class, leave the class out to get the default, or have the operator add it to gateway.tenantSelectableClasses";
    Error PublishingClassMismatch "publishing-class-mismatch" "The publishing tenant ends TLS elsewhere",
        "The ClusterIssuers' HTTP-01 solver is derived from `gateway.className` alone. If the publishing tenant's class differs in where TLS ends, HTTP-01 certificates stop being issued across the cluster.",
        "change gateway.className instead, and leave the publishing tenant's class out";
    Error UnsupportedSolver "unsupported-solver" "The solver is neither http01 nor dns01",
        "It is read only for a tenant that is in neither edge nor existingSecret mode.",
        "set publishing.certificates.solver to http01 or dns01";
    Error UnsupportedDns01Provider "unsupported-dns01-provider" "The DNS provider is not supported",
        "It is read only in dns01 mode.",
        "set publishing.certificates.dns01.provider to cloudflare, route53, digitalocean or rfc2136";
    Error UnsupportedIssuer "unsupported-issuer" "The issuer is not one of Let's Encrypt's",
        "Each tenant gets its own ACME Issuer, so the name must map to a known ACME server. It is read only in http01 and dns01 mode.",
        "set publishing.certificates.issuerName to letsencrypt-prod or letsencrypt-stage, or bring your own certificate with wildcardSecretName";
    Error Dns01SettingMissing "dns01-setting-missing" "The DNS provider lacks a required setting",
        "Route 53 needs a region. RFC 2136 needs a nameserver, a TSIG key name and a Secret name.",
        "set the key that the message names";
    Error TenantNamespaceAttached "tenant-namespace-attached" "A tenant's namespace is listed as attached",
        "An attached namespace may claim any name under the Gateway's apex. Tenants attach by inheritance, which keeps each to its own.",
        "remove the entry; a tenant without its own Gateway inherits its nearest ancestor's";
    Error DuplicateObject "duplicate-object" "Two objects claim one identity",
        "The input holds one object twice, or two Tenants map to one namespace. Either choice would depend on the order of the input.",
        "remove or rename one of the two";
    Error ForeignObject "foreign-object" "Someone else's object is in the way",
        "The mode needs the name of an object that is not ours, or a foreign Certificate writes to a Secret of ours. Such objects are never changed or dropped.",
        "rename or remove the object, or hand it over with the label cozystack.io/managed-by: tenantgate";
    Error ControllerOwnsGateway "controller-owns-gateway" "Cozystack's controller runs this Gateway",
        "The live Gateway belongs to a TenantGateway. If Helm pruned that, the deletion would cascade to the Gateway and its Certificates.",
        "use --emit tenant-gateway, or hand over first: delete the TenantGateway with --cascade=orphan, then upgrade with --take-ownership";
    Error TooManyListeners "too-many-listeners" "A Gateway would have over 64 listeners",
        "Gateway API allows 64. http01 needs one for each hostname, and the other modes one for each inheriting tenant. Only what the input asks for counts towards this error.",
        "give some child tenants their own Gateway or, under http01, move to a wildcard with the dns01 solver";
    Error TooManyCertificateNames "too-many-certificate-names" "A Certificate would have over 100 names",
        "Let's Encrypt allows 100. The wildcard Certificate needs one or two for each inheriting tenant.",
        "give some child tenants their own Gateway";
    Error GatewayLeftOut "gateway-left-out" "A Gateway is left out by `init --from`",
        "The printed values hold a Gateway whole or not at all, because rendering a part of it would take the rest away. A Gateway that is left out goes on working as it is. Only `init --from` reports this.",
        "correct the Gateway and run init again, or go on writing that Gateway by hand";

    Warning ClassNotInstalled "class-not-installed" "A configured class is not installed",
        "No controller claims a Gateway of that class, so it gets no address and its tenants read GatewayNotAccepted. Needs GatewayClasses in the input or state.",
        "install the class, or correct the name";
    Warning EdgeClassUnknown "edge-class-unknown" "An edge entry matches no class",
        "A misspelt entry never engages edge mode, and the Gateway keeps terminating TLS. Without GatewayClasses to compare with, an entry that is neither the default nor selectable is reported.",
        "correct the name, or remove the entry";
    Warning EdgeClassTerminatesLocally "edge-class-terminates-locally" "A Cilium class is listed as edge",
        "Nothing stands in front of Cilium, so its Gateways would serve plain HTTP on a public address, with no redirect and no certificate.",
        "remove it from gateway.edgeTerminatedClasses, unless something else really ends TLS in front of it";
    Warning ClassLacksTlsroute "class-lacks-tlsroute" "The class cannot serve TLS passthrough",
        "Its `status.supportedFeatures` lists features, and TLSRoute is not one. Its tenants read GatewayClassUnsupported. A class that lists none is not judged.",
        "use a class that supports TLSRoute, or drop the passthrough services";
    Warning EndpointUnpublished "endpoint-unpublished" "Platform endpoints are not served at an edge",
        "The Kubernetes API, VM export and CDI upload need TLS passthrough, and an edge Gateway has none.",
        "keep gateway.className off the edge and put only child tenants there, or take these names out of publishing.exposedServices";
    Warning RouteNotAccepted "route-not-accepted" "A route attaches to no listener",
        "By Gateway API's rules it reads NoMatchingParent, NotAllowedByListeners or NoMatchingListenerHostname. Another tool may make a Gateway that the input lacks. So a missing Gateway is reported only if a snapshot or the tenants show that it does not exist, if the change under a plan removes it, or if its name looks like a slip in a repository that was read in full or in the change.",
        "correct the route's parentRefs or hostnames";
    Warning HostnameConflict "hostname-conflict" "Two namespaces claim one hostname",
        "Routes of both serve it, on one Gateway or on two. A namespace that may publish the name wins, then one of the platform's, then the lowest. This is advice: both routes attach, so they share the traffic.",
        "give one of the routes another hostname";
    Warning HostnameOutsideApex "hostname-outside-apex" "A hostname lies outside its tenant's domain",
        "A route, a listener, a gateway-shim annotation or a Certificate from the platform's issuer names what its namespace may not publish. It earns no listener, yet without isolation a route can still answer on someone else's. Under isolation this is an error for the input.",
        "use a name under the tenant's apex";
    Warning ChildApexOutside "child-apex-outside" "A child's domain is outside its Gateway's",
        "The Gateway is rendered with it, but Cozystack's admission policy refuses such a Gateway. Under isolation it earns nothing, and is an error for the input. A domain from the registry is never reported.",
        "give the child its own Gateway, or a host under its ancestor's";
    Warning HostnameNotCovered "hostname-not-covered" "The certificate does not cover a hostname",
        "Clients get a name mismatch. A listener's wildcard spans many labels, and a certificate's only one. The names of a certificate are known from the Certificate that writes its Secret, or from gateway-shim annotations. The operator's wildcard Secret, if no Certificate writes it, is assumed to hold the names that dns01 would order.",
        "add the name to the certificate, or serve a name that the certificate covers";
    Warning PlaintextRoute "plaintext-route" "A route is also served over plain HTTP",
        "A route that names neither a section nor a port attaches to the HTTP listener too, and can outrank the redirect to HTTPS there. On our Gateways every such route is reported, since on Traefik even one without hostnames wins if its path is longer. A redirect, an ACME challenge and a route that names the HTTP listener are never reported.",
        "add the HTTPS port, usually `port: 443`, to the parentRef; on our Gateways, fitRoutes does that for you";
    Warning PassthroughOverlapsWildcard "passthrough-overlaps-wildcard" "Cilium rejects passthrough under a wildcard",
        "Cilium 1.19.6 and later reject a terminating wildcard listener and a passthrough listener below it on one port.",
        "use http01 or another class for this Gateway, or drop the passthrough services";
    Warning NoHostnames "no-hostnames" "An http01 Gateway has no HTTPS listener",
        "Listeners come from the routes that can be seen, and routes of other releases are not in a chart's output.",
        "pass the routes with --state (see `tenantgate snapshot`), or list their names in the registry entry's hostnames or in the annotation tenantgate/hostnames";
    Warning ListenerDropped "listener-dropped" "A listener goes, and no change of mode explains it",
        "The Gateway in the input, the state or the output folder has a listener that the new one lacks. A listener that was written by hand is kept only if the values state it. If we derived it, usually a route or a child tenant is missing from the input.",
        "if it is still needed, pass its route or tenant with --state, or state it in the tenant's entry under `listeners`";
    Warning NamespaceNotLabelled "namespace-not-labelled" "A namespace lacks the label to attach",
        "Listeners admit routes by the label `namespace.cozystack.io/gateway`, and only Namespaces in the input are labelled for you.",
        "label the namespace, or annotate the request with tenantgate/attach-by: name";
    Warning SolverPinMismatch "solver-pin-mismatch" "A ClusterIssuer pins a missing listener",
        "Its HTTP-01 challenges attach to nothing, so its certificates stop being issued.",
        "correct or remove the sectionName, or label the ClusterIssuer cozystack.io/managed-by: tenantgate to have it derived";
    Warning WildcardSecretMissing "wildcard-secret-missing" "The wildcard Secret does not exist",
        "The HTTPS listeners that refer to it cannot serve. Needs a snapshot that listed Secrets.",
        "create a Secret of type kubernetes.io/tls with that name";
    Warning LeftoverSecret "leftover-secret" "A TLS Secret is no longer used",
        "Secrets outlive their Certificates, so a private key stays behind after a change of mode. Keeping it saves an order if the tenant moves back.",
        "delete it once you will not move back";
    Warning AcmeRateLimit "acme-rate-limit" "A first install would pass Let's Encrypt's limits",
        "Let's Encrypt issues 50 new certificates a week for a registered domain, and opens 10 accounts in 3 hours for one address. Each tenant's Issuer is an account, so a first install or a restore would stall.",
        "use the dns01 solver or a wildcard Secret, or add tenants in batches";
    Warning GatewayClassIgnored "gateway-class-ignored" "An inheriting tenant names a class",
        "A tenant without its own Gateway runs on its ancestor's class.",
        "set spec.gateway: true, or remove spec.gatewayClass";
    Warning CertModeOverridden "cert-mode-overridden" "A written certMode has no effect",
        "The mode is always derived from the class and the platform values.",
        "remove spec.certMode, and change the class or the values to change the mode";
    Warning ValuesIgnored "values-ignored" "The stream's values differ from yours",
        "With -f, TENANTGATE_VALUES or a functionConfig, values in the stream are ignored, so that a chart cannot widen the allowlist.",
        "give the chart the same values, or none";
    Warning UnknownKey "unknown-key" "A key looks like a slip for one that is read",
        "Only near misses are reported, since Cozystack has many keys that do not concern Gateways.",
        "correct the key";
    Warning NothingToRender "nothing-to-render" "Values were given, and nothing asks for a Gateway",
        "The input has no Tenant with `gateway: true`, no TenantGateway, and no owned or annotated Gateway.",
        "check that this is the right input, and each request's apiVersion and kind";
    Warning HostnameUnpublished "hostname-unpublished" "A name gets no listener of its own",
        "Under http01 a wildcard gets none, and neither does a name beyond its tenant's `maxHostnames`. What only the state asks for never refuses a Gateway. When there is no room, the input's names come first, then those that the live Gateway has, then one from each namespace in turn. On a hand-written Gateway, this is a hostname of an accepted route that none of the route's listeners matches.",
        "remove names that are not needed, give the tenant its own Gateway, or move to a wildcard with the dns01 solver; on a hand-written Gateway, add a listener for the name";
    Warning FieldIgnored "field-ignored" "A field of a request has no effect",
        "The issuer, the DNS provider and the wildcard Secret come from the platform's values, and a higher form of request outranks a lower one. A field that equals the derived value, or its CRD's default, is not reported. A stated listener that carries TLS has no effect on an edge class, and neither do a route's annotations unless it is fitted.",
        "remove the field, or change the values or the object that outranks it";
    Warning Dns01Credentials "dns01-credentials" "The DNS provider's credentials may be missing",
        "Route 53 needs both an access key ID and a Secret. With neither, a tenant's Issuer gets ambient credentials only if cert-manager runs with `--issuer-ambient-credentials`. Any provider's Secret must be in each tenant's namespace, which a snapshot can show.",
        "set both accessKeyID and secretName, and put that Secret into each tenant's namespace";
    Warning ChallengeNotAdmitted "challenge-not-admitted" "A Certificate's challenge cannot attach",
        "cert-manager makes the challenge's route in the Certificate's namespace, and our ClusterIssuers solve through the publishing tenant's Gateway, which admits challenges from few namespaces.",
        "use the Issuer of the tenant's own Gateway, or move the Certificate to the publishing tenant's namespace";
    Warning NameNotIssuable "name-not-issuable" "Let's Encrypt will not issue a name",
        "It refuses a name with over 10 labels, a label with hyphens in its third and fourth places that does not start with `xn`, and a name that is not under a public top-level domain. The reserved example domains are not reported.",
        "choose another name, or bring your own certificate";
    Warning NamespaceNotAttached "namespace-not-attached" "A namespace is labelled for a Gateway that does not attach it",
        "It is neither a tenant's namespace nor on the list of attached ones, so its routes earn nothing. A Namespace in the input loses the label; any other stays admitted by it.",
        "add it to the attached namespaces, or remove its label";
    Warning HostlessRoute "hostless-route" "A route without hostnames answers for others' names",
        "It takes the names of each listener that it attaches to, and one of those is not its namespace's to publish. Under isolation this is an error for the input.",
        "list the route's hostnames";
    Warning ApexConflict "apex-conflict" "Two unrelated tenants' domains overlap",
        "Both may publish the names that they share. The weaker claim is reported: the registry's is the strongest, then one that follows from the tree, then one that the operator's state confirms. Under isolation the weaker earns nothing, and is an error for the input.",
        "give one of them another domain, or make one the other's parent";
    Warning ApexNotGranted "apex-not-granted" "The stream gives a tenant a domain that the operator does not",
        "The operator states a namespace's domains in the registry, in `_namespace.host` of the -f values, or by a Namespace or Tenant in --state. Under isolation an apex outside them is an error for the input.",
        "use an apex within the stated domain, or have the operator change that first";
    Warning RouteShadowed "route-shadowed" "Another listener or route takes a route's requests",
        "A request goes to the listener that matches its name most closely, and only that listener's routes see it. If two routes of a listener have the same hostname and the very same match, the older one gets all of those requests. If an HTTPRoute and a GRPCRoute share a hostname on one listener, a controller may accept only the older one.",
        "give one of the two routes another hostname or path; if a listener takes the requests, attach the route to that listener";
    Warning ListenerConflict "listener-conflict" "A listener serves nothing, because another has its name or port",
        "The Gateway's own listener wins, then the oldest ListenerSet's. Of two in one object, neither does. A hostname that moves to a set stays the Gateway's until that is rendered again. A tenant's listener must also speak HTTP on its class's HTTP port, and HTTPS or TLS on the HTTPS port, or it could take the port from other tenants. Under isolation that is an error for the input.",
        "remove one of the two; to share a set between releases, annotate the later route tenantgate/listener-set: existing";
    Warning ListenerSetNotAllowed "listener-set-not-allowed" "A Gateway does not admit a ListenerSet",
        "A Gateway admits only the sets of the namespaces that its `allowedListeners` selects, and by default none.",
        "set listenerSets: true for the class, or write allowedListeners on the Gateway";
    Warning GatewayStale "gateway-stale" "The live Gateway is not what a render would give now",
        "No controller renders it again when a route or a tenant appears, or when the certificates that a move waits for are issued. Only the reports say this, and only with the Gateway in the state.",
        "upgrade the Gateway's release, or render and apply it again";
    Warning RouteDetached "route-detached" "A route that is served now would lose a name",
        "The route gets requests for one of its own names now, and would not after the render, or only over plain HTTP. The cause does not matter. One exception: after a move onto or off an edge class, a route that only has the wrong port or section is not reported, since it can only be fitted again afterwards. Needs the live Gateways and routes in the state. The charts make this an error.",
        "change or remove the route first; if the loss is meant, set the chart's protectLiveRoutes to false for this upgrade, or leave out --deny route-detached";
    Warning ReleaseNotExpanded "release-not-expanded" "A release could not be expanded",
        "The reports need a HelmRelease's chart and values to see its routes. They ask no cluster, and download only from the hosts that you allow. What the release holds is not judged. In a plan this is an error if the release was built before the change, and fails after it.",
        "allow its chart's host with --pull HOST, name a copy of the chart with --chart NAME=DIR, or leave the release out with --exclude";
    Warning MoveWaits "move-waits" "A move waits for its certificates",
        "A served name is to get another certificate, which is not issued yet. This render orders it and keeps the live listener, so the site stays up. The next render that finds it issued finishes the move. The Gateway's annotation `tenantgate/waiting-for` lists what is missing.",
        "render again with a new state once this command has ended";
    Warning CertificateNotIssued "certificate-not-issued" "A served name would move onto a certificate that is not issued",
        "The site fails its TLS handshake from the moment that the output is applied until the issuer answers. Needs the live Gateways and routes in the state.",
        "pass --wait-for-certificates, or turn the chart's protectLiveRoutes and lookup on, so that the move takes two steps";
    Warning SettingDropped "setting-dropped" "The rewrite takes a setting from a listener, a Certificate or an Issuer",
        "The object in the input or the state keeps its name, and is written afresh from the values. A Secret, a port, TLS options or a key type that someone set by hand does not survive that.",
        "if the setting is still needed, state the listener in the tenant's entry, or put the field into tenantgate.certificateSpec; otherwise remove it from the input";
    Warning CiliumKindsDiffer "cilium-kinds-differ" "A Cilium class has a name that we do not recognise",
        "Cilium 1.19 drops routes when the listeners of one port list different route kinds. We avoid that for a class named `cilium` or `cilium-*`, and go by the name alone, so that the output never depends on the state. Needs the GatewayClass in the input or the state.",
        "use a GatewayClass whose name starts with cilium-, or drop the passthrough services";
    Warning KustomizationNotExpanded "kustomization-not-expanded" "A Flux Kustomization could not be built",
        "Its source is not this repository, it needs a download, or kustomize fails on it. What it holds is not judged, and the rest of the repository is. In a plan this is an error if it was built before the change, and fails after it. Kustomizations that apply each other in a circle are always an error.",
        "mend what the message names, or name a copy of its source with --source NAME=DIR";
    Warning VariableUnresolved "variable-unresolved" "The value of a Flux variable is unknown",
        "Flux replaces `${NAME}` when it applies a Kustomization that has `postBuild`. This value is not in the repository, or is encrypted there. A verdict that rested on a guess could be false, so the object gets none, and neither does anything that depends on it.",
        "pass --var NAME=VALUE; a made-up value will do if no hostname depends on it";
    Warning RefNotPermitted "ref-not-permitted" "No ReferenceGrant allows a reference to another namespace",
        "A route's backend or a listener's Secret is in another namespace, which must consent with a ReferenceGrant. Without one the route answers 500, or the listener serves nothing. Needs a snapshot that listed ReferenceGrants, a plan that removes the grant, or an input that was read in full.",
        "create a ReferenceGrant in the namespace of the backend or the Secret";
    Warning BackendMissing "backend-missing" "A route's Service does not exist, or lacks the port",
        "The route answers 500. A Service counts as missing only if a snapshot listed Services, or if the change under a plan removes it.",
        "correct the backendRef, or create the Service";
    Warning SecretMissing "secret-missing" "A listener's Secret does not exist, and nothing will write it",
        "The listener serves nothing. A Secret counts as missing only if a snapshot listed Secrets, or if the change under a plan removes it or the Certificate that writes it. One that a Certificate, gateway-shim, an ExternalSecret or a SealedSecret will write is not reported.",
        "correct the listener's certificateRefs, or add a Certificate with that secretName";
    Warning IssuerMissing "issuer-missing" "A Certificate's issuer does not exist",
        "The certificate is neither issued nor renewed. An `issuerRef` without a kind means an Issuer in the Certificate's own namespace. An issuer counts as missing if a snapshot listed its kind, if the change under a plan removes it, or if an input that was read in full has its name only under the other kind or in another namespace. External issuers are not judged.",
        "correct the issuerRef, or create the issuer";
    Warning CertificateNotIssuable "certificate-not-issuable" "An ACME issuer has no solver that works for a name",
        "The certificate is neither issued nor renewed, for any of its names. The solver is chosen by cert-manager's own rules. The causes are: no solver's selector matches the name; the name is a wildcard, which needs DNS-01; the solver makes an Ingress while a Gateway serves the name; or the solver makes an HTTPRoute and nothing names its Gateway.",
        "give the issuer a solver for the name";
    Warning CertificateConflict "certificate-conflict" "Two Certificates write one Secret",
        "Only one of them can be in the Secret, and the other's names are not served. A Gateway with the annotation `cert-manager.io/issuer` or `cert-manager.io/cluster-issuer` counts too, since cert-manager's gateway-shim makes a Certificate for each of its Secrets. It must not do so for a Secret of ours, or for the operator's wildcard Secret.",
        "give one of them another secretName, or remove it";
    Warning RedirectLoop "redirect-loop" "A redirect leads back to the same rule",
        "A browser gives up with \"too many redirects\". Usually a redirect to HTTPS attaches to the HTTPS listener too. A redirect that depends on a header or a regular expression is not followed.",
        "make the redirect apply only to requests that it changes";
    Warning ConnectionReuse "connection-reuse" "Listeners share a certificate, and the controller answers a reused connection with 404",
        "A browser sends requests for every name of a certificate over one HTTP/2 connection. Istio and kgateway look only at the routes of the listener that the connection was opened for, and answer the other names with 404 (GEP-3567). A class that lists the feature GatewayHTTPSListenerDetectMisdirectedRequests is not reported.",
        "serve these names from one listener without a hostname, and attach their routes to it; or give each listener a certificate that covers only its own names";
}

impl Code {
    /// Whether it says that a part of a repository could not be built.
    pub(crate) fn is_of_expansion(self) -> bool {
        matches!(self, Self::ReleaseNotExpanded | Self::KustomizationNotExpanded)
    }

    /// Whether it comes from following a request to its end.
    pub(crate) fn is_of_a_request(self) -> bool {
        use Code::*;
        matches!(
            self,
            RefNotPermitted
                | BackendMissing
                | SecretMissing
                | HostnameNotCovered
                | IssuerMissing
                | CertificateNotIssuable
                | CertificateConflict
                | RedirectLoop
                | PlaintextRoute
                | RouteShadowed
                | ConnectionReuse
        )
    }

    /// The name, such as `class-not-selectable`.
    pub fn name(self) -> &'static str {
        self.rule().name
    }

    /// The severity when the code is neither denied nor allowed.
    pub fn severity(self) -> Severity {
        self.rule().severity
    }

    /// What the code means, in one line.
    pub fn summary(self) -> &'static str {
        self.rule().summary
    }

    pub(crate) fn reason(self) -> &'static str {
        self.rule().reason
    }

    pub(crate) fn help(self) -> &'static str {
        self.rule().help
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl FromStr for Code {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|code| code.name() == name).ok_or_else(|| {
            let hint = match nearest(name, Self::ALL.iter().map(|code| code.name())) {
                Some(near) => format!("did you mean {near}?"),
                None => "`tenantgate rules` lists them".into(),
            };
            Error::Usage(format!("{} is not a finding code; {hint}", quote(name)))
        })
    }
}
