//! Every finding code, with the text that `rules` and `docs/reference/findings.md` print.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::{Error, Level, Severity};
use crate::text::{nearest, quote};

struct Rule {
    name: &'static str,
    level: Level,
    summary: &'static str,
    reason: &'static str,
    help: &'static str,
}

macro_rules! catalogue {
    ($($level:ident $variant:ident $name:literal $summary:literal, $reason:literal, $help:literal;)*) => {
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
                        level: Level::$level,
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
    Error ValuesMissing "values-missing" "There is a Gateway to render, and no values were given",
        "Helm passes no values to a post-renderer. Assuming the defaults could move a tenant to another certificate mode.",
        "pass the platform values with -f FILE or TENANTGATE_VALUES, or let the chart carry them in a ClusterValues; an empty file means all defaults";
    Error NamespaceMissing "namespace-missing" "An object that tenantgate needs has no namespace",
        "Helm does not tell a post-renderer the release namespace, and the namespace decides which tenant an object belongs to.",
        "pass -n NAMESPACE, set TENANTGATE_NAMESPACE, or state metadata.namespace";
    Error ApexMissing "apex-missing" "A tenant's domain is not known",
        "A tenant's domain, its apex, is the `host` that it states, or else a name below its parent's domain or below `publishing.host`. With Cozystack's objects, it can also come from the Namespace's host label or from `_namespace.host`, and a Tenant whose parent is missing gets this error too.",
        "state the tenant's host, or set publishing.host; on a TenantGateway, state spec.apex";
    Error InvalidValue "invalid-value" "A field has the wrong type or value",
        "There are four causes. A field that a decision depends on cannot be read. Two sources of values contradict each other. A stated listener clashes with another one, or serves another tenant's name. Or a Flux patch would have to hold key material.",
        "correct the value that the message names";
    Error InvalidName "invalid-name" "A name or hostname would be refused",
        "The API server or the certificate authority would refuse it later, after part of the release had been applied.",
        "use a lower-case DNS name";
    Error CommaInClassName "comma-in-class-name" "A class list has an entry with a comma",
        "A class list is handed to charts as one string, joined with commas. The entry would silently become two classes.",
        "write each class as its own list entry";
    Error NonStringClass "non-string-class" "A class name is not a string",
        "Values are read as Helm reads them: bare `yes`, `no`, `on`, `off`, `y` and `n` are booleans, and digits are numbers.",
        "write the class name as a string, in quotes";
    Error BlankClass "blank-class" "A class name is only white space",
        "Falling back to the default could publish directly a tenant that was meant to be behind an edge.",
        "name a class, or leave the field out to get the default";
    Error ClassNotSelectable "class-not-selectable" "A tenant asks for a class it may not use",
        "A GatewayClass is cluster-wide, so without this rule a tenant could use a class that is meant for internal traffic. A tenant may name `gateway.className` and the entries of `gateway.tenantSelectableClasses`. The rule also covers Gateways that are written by hand in a tenant's namespace and, in the reports, Cozystack's Gateway HelmReleases.",
        "choose an allowed class, leave the class out to get the default, or have the operator add it to gateway.tenantSelectableClasses";
    Error PublishingClassMismatch "publishing-class-mismatch" "Only one of the default class and the publishing tenant's class is an edge class",
        "The publishing tenant is the one that `publishing.ingressName` names. The ClusterIssuers answer HTTP-01 challenges through its Gateway, and their solver is derived from `gateway.className` alone. If the two classes end TLS in different places, no HTTP-01 certificate is issued anywhere in the cluster.",
        "change gateway.className instead, and leave the publishing tenant's class out";
    Error UnsupportedSolver "unsupported-solver" "The solver is neither http01 nor dns01",
        "The solver is read only for a Gateway that orders certificates. A Gateway on an edge class, or with your wildcard Secret, orders none.",
        "set publishing.certificates.solver to http01 or dns01";
    Error UnsupportedDns01Provider "unsupported-dns01-provider" "The DNS provider is not supported",
        "The provider is read only in the mode dns01, and only if `tenantgate.issuerRef` is not set.",
        "set publishing.certificates.dns01.provider to cloudflare, route53, digitalocean or rfc2136; for another provider, name your own ClusterIssuer in tenantgate.issuerRef";
    Error UnsupportedIssuer "unsupported-issuer" "The issuer is not one of Let's Encrypt's",
        "Unless `tenantgate.issuerRef` is set, each tenant gets its own ACME Issuer, and `issuerName` chooses that Issuer's server. It is read only in the modes http01 and dns01.",
        "set publishing.certificates.issuerName to letsencrypt-prod or letsencrypt-stage, or name your own issuer in tenantgate.issuerRef";
    Error Dns01SettingMissing "dns01-setting-missing" "The DNS provider lacks a required setting",
        "Route 53 needs a region. RFC 2136 needs a nameserver, a TSIG key name and a Secret name.",
        "set the key that the message names";
    Error TenantNamespaceAttached "tenant-namespace-attached" "A tenant's namespace is listed as attached",
        "An attached namespace may publish any name in the Gateway's domains. A tenant must inherit the Gateway instead, which keeps it to its own names.",
        "remove the entry; a tenant without its own Gateway inherits its nearest ancestor's";
    Error DuplicateObject "duplicate-object" "Two objects claim one identity",
        "The input holds one object twice, or two Tenants map to one namespace. Either choice would depend on the order of the input.",
        "remove or rename one of the two";
    Error ForeignObject "foreign-object" "Someone else's object is in the way",
        "tenantgate needs the name of an object that it does not manage, or another Certificate writes to a Secret that tenantgate needs. tenantgate never changes or removes such an object.",
        "rename or remove the object, or hand it over as the message says";
    Error ControllerOwnsGateway "controller-owns-gateway" "Cozystack's controller runs this Gateway",
        "The live Gateway belongs to a TenantGateway. If Helm deleted that TenantGateway, Kubernetes would delete the Gateway and its Certificates with it.",
        "use --emit tenant-gateway, or hand over first: delete the TenantGateway with --cascade=orphan, then upgrade with --take-ownership";
    Error TooManyListeners "too-many-listeners" "A Gateway would have over 64 listeners",
        "Gateway API allows 64. The mode http01 needs one for each hostname. The other modes need one for each inheriting tenant, and two under isolation. On a class with `listenerSets`, the listeners of further tenants go into ListenerSets. Only what the input asks for counts towards this error.",
        "set `listenerSets: true` for the class if its controller has ListenerSets, or give some tenants a Gateway of their own";
    Error TooManyCertificateNames "too-many-certificate-names" "A Certificate would have more names than Let's Encrypt allows",
        "It allows 100, and 25 under the profiles `tlsserver` and `shortlived`. The wildcard Certificate needs one or two for each inheriting tenant. The limit holds for tenantgate's own Issuers, and for an issuer in `issuerRef` that is seen to use Let's Encrypt.",
        "give some child tenants their own Gateway";
    Error GatewayLeftOut "gateway-left-out" "A Gateway is left out by `init --from`",
        "The printed values hold a Gateway whole or not at all, because rendering a part of it would take the rest away. A Gateway that is left out goes on working as it is. Only `init --from` reports this.",
        "correct the Gateway and run init again, or go on writing that Gateway by hand";

    Harm ClassNotInstalled "class-not-installed" "A class is not installed",
        "No controller runs a Gateway of that class, so the Gateway gets no address. `explain` shows its tenants as GatewayNotAccepted. It is an error if a Gateway has that class, and the state lists the cluster's GatewayClasses. If only the input has GatewayClasses, the class may come from elsewhere, so that is a warning. The class of a hand-written Gateway is a reference like any other, and is reported if it counts as missing.",
        "install the class, or correct the name";
    Warning EdgeClassUnknown "edge-class-unknown" "An entry of `gateway.edgeTerminatedClasses` matches no class",
        "If the entry is misspelt, the class that was meant is not treated as an edge class, and its Gateways go on ending TLS themselves. If no GatewayClasses are seen, an entry is reported when it is neither the default class nor a selectable one.",
        "correct the name, or remove the entry";
    Harm EdgeClassTerminatesLocally "edge-class-terminates-locally" "A Cilium class is listed as edge",
        "Nothing stands in front of Cilium, so its Gateways would serve plain HTTP on a public address, with no redirect and no certificate. A render is refused if this takes TLS from a Gateway that has it now, or if the Gateway is a registered tenant's.",
        "remove it from gateway.edgeTerminatedClasses, unless something else really ends TLS in front of it";
    Harm ClassLacksTlsroute "class-lacks-tlsroute" "The class cannot serve TLS passthrough",
        "The class lists its features in `status.supportedFeatures`, and TLSRoute is not among them. `explain` shows its tenants as GatewayClassUnsupported. A class that lists no features is not judged.",
        "use a class that supports TLSRoute, or drop the passthrough services";
    Fault EndpointUnpublished "endpoint-unpublished" "Cozystack's own endpoints are not served on an edge class",
        "The Kubernetes API, VM export and CDI upload need TLS passthrough, and an edge Gateway has none.",
        "keep gateway.className off the edge and put only child tenants there, or take these names out of publishing.exposedServices";
    Fault RouteNotAccepted "route-not-accepted" "A route's parentRef leads to no listener",
        "The route gets no requests through that parentRef. Each parentRef is judged on its own, so the route's others may work. By Gateway API's rules, its status will say NoMatchingParent, NotAllowedByListeners or NoMatchingListenerHostname. A Gateway that is not in the input may be made by another tool. So a Gateway is reported only if it counts as missing, like any object that is referred to, or if the tenants show that it does not exist.",
        "correct the route's parentRefs or hostnames, or the listener's allowedRoutes";
    Fault HostnameConflict "hostname-conflict" "Two namespaces claim one hostname",
        "Routes of both namespaces serve the name, on one Gateway or on two. Both routes attach, so they share the traffic. The finding is at the route with the weaker claim. A namespace that may publish the name has the strongest claim, then one of `platformNamespaces`, and then the first in alphabetical order. It is not raised if two namespaces with the same claim divide the name by path on one Gateway, or for a route that only answers an ACME challenge.",
        "give one of the routes another hostname";
    Fault HostnameOutsideApex "hostname-outside-apex" "A hostname lies outside its tenant's domain",
        "A route, a listener, a gateway-shim annotation or a Certificate from the platform's issuer has a name that its namespace may not publish. The name lies outside its domains, or within a longer domain of another tenant, or it is a route's wildcard that also matches such a domain. The name gets no listener. Without isolation, a route can still answer for it on another tenant's listener. Under isolation this is an error for an object in the input.",
        "use a name within the tenant's domains, or have the operator add the domain to the tenant's extraHosts";
    Harm PathNotGranted "path-not-granted" "A route takes paths of a shared hostname that are not its tenant's",
        "A tenant's `paths` let it publish another tenant's hostname, below those prefixes only. So every match of such a route must be an exact path or a prefix within them. A regular expression, a match without a path, and a GRPCRoute could each take other paths. So could an Ingress with a defaultBackend, with `tls` for that host, or with an annotation of its controller. A route that runs already refuses the render of the Gateway, which would admit it. For an object in the input, this error cannot be allowed.",
        "give every rule of an HTTPRoute a match within those prefixes, and put the tenant's own hostnames into another route";
    Warning ChildApexOutside "child-apex-outside" "A child Tenant's domain lies outside that of the Gateway which it inherits",
        "The Gateway is rendered with the child's domain, but Cozystack's admission policy refuses such a Gateway. Under isolation the domain gets no listener, and this is an error for an object in the input. A domain from the registry is never reported.",
        "give the child its own Gateway, or a host under its ancestor's";
    Fault HostnameNotCovered "hostname-not-covered" "The certificate does not cover a hostname",
        "Clients get a TLS error. A listener for `*.example.org` matches `a.b.example.org`, but a certificate for `*.example.org` does not. tenantgate learns a certificate's names from the Certificate that writes its Secret, from gateway-shim annotations, or else from the Secret itself. If none of these shows what the operator's wildcard Secret holds, it is assumed to hold the names that dns01 would order, and the finding is only a warning.",
        "add the name to the certificate, or serve a name that the certificate covers";
    Harm PlaintextRoute "plaintext-route" "A route is also served over plain HTTP",
        "A route that names neither a listener nor a port attaches to the HTTP listener too, and can outrank the redirect to HTTPS there. On a Gateway that tenantgate writes, every such route is reported, since on Traefik even a route without hostnames wins if its path is longer. A redirect, an ACME challenge and a route that names the HTTP listener are never reported. A render is refused if it prints the route.",
        "add the HTTPS port, usually `port: 443`, to the parentRef; if tenantgate writes the Gateway, the value tenantgate.fitRoutes can do that for you";
    Harm PassthroughOverlapsWildcard "passthrough-overlaps-wildcard" "Cilium rejects passthrough for a name that an HTTPS listener matches",
        "If one name matches both a passthrough listener and an HTTPS listener of the same port, Cilium drops both. Usually the HTTPS listener is a wildcard, so all of its sites go down. Cilium marks the two listeners from 1.19.6 on, and drops them from 1.19.10 on. If you run an earlier version, pass `--warn passthrough-overlaps-wildcard`.",
        "use http01 or another class for this Gateway, or drop the passthrough services";
    Warning NoHostnames "no-hostnames" "An http01 Gateway has no HTTPS listener",
        "In the mode http01, a hostname gets its listener from a route that tenantgate can see. Either the tenant has no route yet, or its routes are in other releases.",
        "if the tenant has routes, name their files as input, pass a snapshot with --state, or list their names in the tenant's hostnames or in the annotation tenantgate/hostnames";
    Harm ListenerDropped "listener-dropped" "A listener would be removed, or would serve less than it does",
        "The Gateway in the input, the state or the earlier output has a listener that the new Gateway lacks. A listener that was written by hand is kept only if the values state it. If tenantgate derived the listener, usually a route or a child tenant is missing from the input. This is a warning where the state shows that no site is lost. It is an error for a listener in a rendered folder or a Flux entry, unless the state has that very listener and the cluster's routes.",
        "if it is still needed, pass its route or tenant with --state, or state it in the tenant's entry under `listeners`";
    Warning NamespaceNotLabelled "namespace-not-labelled" "A namespace lacks the label by which the listeners admit it",
        "These listeners admit routes from namespaces with the label `namespace.cozystack.io/gateway`. tenantgate sets that label only on Namespaces that are in its input.",
        "label the namespace, or annotate the object that asks for the Gateway with tenantgate/attach-by: name";
    Fault SolverPinMismatch "solver-pin-mismatch" "A ClusterIssuer's solver names a listener that does not exist",
        "Its HTTP-01 challenges attach to nothing, so its certificates stop being issued.",
        "correct or remove the sectionName, or label the ClusterIssuer cozystack.io/managed-by: tenantgate to have it derived";
    Fault WildcardSecretMissing "wildcard-secret-missing" "The wildcard Secret does not exist",
        "The HTTPS listeners that refer to it cannot serve. A snapshot that listed Secrets shows that the Secret or a tenant's copy of it is missing. The output of `--output-dir` and `--tenant` holds no copy, so there it is also a warning if nothing is known to make one.",
        "create a Secret of type kubernetes.io/tls with that name";
    Warning LeftoverSecret "leftover-secret" "A TLS Secret is no longer used",
        "Secrets outlive their Certificates, so a private key stays behind after a change of mode. Keeping it saves an order if the tenant moves back.",
        "delete it once you will not move back";
    Warning AcmeRateLimit "acme-rate-limit" "A first install would exceed Let's Encrypt's limits",
        "Let's Encrypt issues 50 new certificates a week for a registered domain, and opens 10 accounts in 3 hours for one address. Each tenant's Issuer is an account, so a first install or a restore would stall. The Certificates of an issuer in `issuerRef` count too, if it is seen to use Let's Encrypt.",
        "use the dns01 solver or a wildcard Secret, or add tenants in batches";
    Warning GatewayClassIgnored "gateway-class-ignored" "An inheriting tenant names a class",
        "A tenant without its own Gateway runs on its ancestor's class.",
        "set spec.gateway: true, or remove spec.gatewayClass";
    Warning CertModeOverridden "cert-mode-overridden" "A written certMode has no effect",
        "The mode is always derived from the class and the platform values.",
        "remove spec.certMode, and change the class or the values to change the mode";
    Harm ValuesIgnored "values-ignored" "The values in the input differ from yours, and are ignored",
        "With -f, TENANTGATE_VALUES or a functionConfig, the values that a chart hands over are ignored, so that a chart cannot allow itself more classes or domains. That is an error in two cases in which it is seldom meant: if the values come from TENANTGATE_VALUES, which may be left over from another command, and if the chart is charts/platform.",
        "give the chart the same values, or none; if the chart's are the right ones, leave out -f and unset TENANTGATE_VALUES";
    Warning UnknownKey "unknown-key" "A key looks like a misspelling of one that is read",
        "Only keys that nearly match a known one are reported, since the same values may hold many keys for other programs.",
        "correct the key";
    Warning NothingToRender "nothing-to-render" "Values were given, and nothing asks for a Gateway",
        "A plain render writes only the Gateways that its input asks for. The tenants of the registry are written by --output-dir, --tenant and charts/platform. Otherwise it takes a Gateway that tenantgate manages or that is annotated for it, a Tenant with `gateway: true`, or a TenantGateway.",
        "check that this is the right input, and that each object has the right apiVersion and kind";
    Harm HostnameUnpublished "hostname-unpublished" "A name gets no listener of its own",
        "Under http01, a wildcard gets no listener, and neither does a name beyond its tenant's `maxHostnames`. A name also gets none if the Gateway is full. The input's names then come first, next those that the live Gateway has, and then one from each namespace in turn. On a hand-written Gateway, this finding means that a route is accepted, and none of its listeners matches one of its hostnames. A render is refused only for what the values state: a name under `hostnames` that gets no listener, or a registered tenant that neither has nor inherits a Gateway.",
        "remove names that are not needed, set `listenerSets: true` for the class, or give the tenant its own Gateway; on a hand-written Gateway, add a listener for the name";
    Fault FieldIgnored "field-ignored" "A field or an annotation has no effect",
        "The issuer, the DNS provider and the wildcard Secret always come from the platform's values. If several objects ask for one Gateway, only one of them decides. A field that equals the derived value, or its CRD's default, is not reported. This finding is also raised for a stated listener with TLS on an edge class, for tenantgate's annotations on a route whose parentRefs it does not write, and for an Ingress's annotations on a route or a Gateway. All of those are warnings. It is an error in two cases: an Ingress's annotation for authentication or an address allowlist, which leaves the site open; and a new path with `$1`, which the backend gets as it is written.",
        "remove the field, or change the values or the object that outranks it";
    Fault Dns01Credentials "dns01-credentials" "The DNS provider's credentials may be missing",
        "Route 53 needs both an access key ID and a Secret. With neither, a tenant's Issuer gets ambient credentials only if cert-manager runs with `--issuer-ambient-credentials`. Any provider's Secret must be in each tenant's namespace, which a snapshot can show.",
        "set both accessKeyID and secretName, and put that Secret into each tenant's namespace";
    Fault ChallengeNotAdmitted "challenge-not-admitted" "A Certificate's challenge cannot attach",
        "cert-manager makes the challenge's route in the Certificate's namespace. The ClusterIssuers that tenantgate derives answer challenges through the publishing tenant's Gateway, which admits them from few namespaces.",
        "use the Issuer of the tenant's own Gateway, or move the Certificate to the publishing tenant's namespace";
    Fault NameNotIssuable "name-not-issuable" "Let's Encrypt will not issue a name",
        "It refuses a name with over 10 labels, a label with hyphens in its third and fourth places that does not start with `xn`, and a name that is not under a public top-level domain. The reserved example domains are not reported.",
        "choose another name, or bring your own certificate";
    Warning NamespaceNotAttached "namespace-not-attached" "A namespace is labelled for a Gateway that does not attach it",
        "The namespace is neither a tenant's nor on the list of attached namespaces, so its routes get no listeners. If the Namespace is in the input, it loses the label. Otherwise the listeners go on admitting it.",
        "add it to the attached namespaces, or remove its label";
    Fault HostlessRoute "hostless-route" "A route without hostnames answers for other tenants' names",
        "Such a route takes the names of each listener that it attaches to, and its namespace may not publish one of those names. Under isolation this is an error for a route in the input.",
        "list the route's hostnames";
    Warning ApexConflict "apex-conflict" "Two unrelated tenants claim the same names",
        "Either both state the same domain, or their domains overlap and one of them does not come from the registry. Both tenants may publish the names that they share. The finding is at the weaker claim. A domain in the registry is the strongest, then one that follows from a Tenant's place in the tree, and then one that the operator's state confirms. Under isolation the weaker claim gets no listener, and is an error for an object in the input. `plan` also warns when the registry newly gives a tenant a domain within that of an unrelated one, who then loses those names.",
        "give one of them another domain, or make one the other's parent";
    Warning ApexNotGranted "apex-not-granted" "The input claims a domain that the operator has not given to that tenant",
        "The operator states a namespace's domains in the registry, in `_namespace.host` of the -f values, or by a Namespace or Tenant in --state. Under isolation, a domain outside those is an error for an object in the input.",
        "use a domain within the one that the operator states, or have the operator change that first";
    Fault RouteShadowed "route-shadowed" "Another listener or route takes a route's requests",
        "A request goes to the listener that matches its name most closely, and only that listener's routes see it. If two routes of a listener have the same hostname and the very same match, the older one gets all of those requests. If an HTTPRoute and a GRPCRoute share a hostname on one listener, a controller may accept only the older one; Cilium and Envoy Gateway serve both. Of two TCPRoutes or two UDPRoutes on one listener, the older one gets every connection.",
        "give one of the two routes another hostname or path; if a listener takes the requests, attach the route to that listener; give a TCPRoute or a UDPRoute a listener of its own";
    Harm ListenerConflict "listener-conflict" "A listener serves nothing, because another has its name or port",
        "Of two such listeners, the Gateway's own wins, and then that of the oldest ListenerSet. So a hostname that moves to a ListenerSet stays on the Gateway until the Gateway is rendered again. If both are in one object, neither serves. Where one proxy serves all Gateways of a class, as with Envoy Gateway's `mergeGateways`, the listeners of different Gateways conflict too, and the oldest Gateway wins. A render is refused if its listener `http` loses that way. A route on a listener that serves nothing is still accepted, and gets no requests there. This finding is also raised if a tenant's listener could take a port from other tenants: it must speak HTTP on its class's HTTP port, and HTTPS or TLS on the HTTPS port. Under isolation that case is an error for an object in the input.",
        "remove one of the two; to share a set between releases, annotate the later route tenantgate/listener-set: existing";
    Fault ListenerSetNotAllowed "listener-set-not-allowed" "A Gateway does not admit a ListenerSet",
        "A Gateway admits only the sets of the namespaces that its `allowedListeners` selects, and by default none. This is also raised if the set's Gateway counts as missing.",
        "admit the set's namespace under `spec.allowedListeners` of the Gateway";
    Warning GatewayStale "gateway-stale" "The live Gateway is not what a render would give now",
        "Nothing renders the Gateway again by itself when a route or a tenant appears, or when the certificates that it waits for are issued. Only the reports raise this, and only if the Gateway is in the state.",
        "upgrade the Gateway's release, or render and apply it again";
    Warning PolicyStale "policy-stale" "The live admission policy is not what the values give",
        "The policy contains the tenants and their domains. An old one denies a new tenant's names, and still admits the names that a tenant has lost. A policy from another version of tenantgate differs too. Only the reports raise this, and only if a policy is in the state.",
        "upgrade charts/platform if it holds the policy; otherwise apply what `tenantgate policy` prints, and delete the policies that it no longer prints";
    Harm RouteDetached "route-detached" "A route that is served now would lose a name or a port",
        "The route gets requests for one of its own names now. After the change it would get none, or only over plain HTTP, or only on another port. A TCPRoute or a UDPRoute has no name, and must keep its port. This is reported whatever the cause, with one exception: after a move onto or off an edge class, a route that only names the wrong port or listener can be corrected only afterwards. A render needs the live Gateways and routes in the state to see this.",
        "change or remove the route first; if the loss is meant, name it with --retire or under tenantgate.retire";
    Warning ReleaseNotExpanded "release-not-expanded" "A release could not be expanded",
        "The reports need the chart and the values of a HelmRelease or an Application to see its routes. They ask no cluster, and download only from the hosts that you allow. What the release holds is not judged. In a plan this is an error if the release was built before the change, and fails after it.",
        "allow its chart's host with --pull HOST, name a copy of the chart with --chart NAME=DIR, or leave the release out with --exclude";
    Warning MoveWaits "move-waits" "A hostname stays on its old certificate until the new one is issued",
        "A served name is to get another certificate, which is not issued yet. This render orders it and keeps the live listener, so the site stays up. The next render that finds it issued finishes the move. The Gateway's annotation `tenantgate/waiting-for` lists what is missing.",
        "render again with a new state once this command has ended";
    Harm CertificateNotIssued "certificate-not-issued" "A served name would move onto a certificate that is not issued",
        "The site fails its TLS handshake from the moment that the output is applied until the issuer answers. Most moves wait for their certificates, so this is reported for one that cannot, such as a move to another Gateway. It is only a warning if you have turned the waiting off, or if the Gateway leaves an edge class.",
        "leave out --wait-for-certificates=false, or turn the chart's protectLiveRoutes on, so that the move takes two steps";
    Harm SettingDropped "setting-dropped" "The rewrite takes a setting from a listener, a Certificate or an Issuer",
        "The object in the input or the state keeps its name, and is written afresh from the values. A Secret, a port, TLS options or a key type that someone set by hand does not survive that. It is an error if a Gateway or a listener loses a field such as its addresses or its TLS options, since the site may then move or be open to more clients.",
        "if the setting is still needed, state the listener in the tenant's entry, or put the field into tenantgate.certificateSpec; otherwise remove it from the input";
    Harm CiliumKindsDiffer "cilium-kinds-differ" "The values do not show that a class is Cilium's",
        "Up to 1.19.5, Cilium drops routes when a Gateway's listeners list different route kinds. So beside a passthrough listener, tenantgate lists no kinds for a class whose `controller` in the values is `cilium`, or that is named `cilium` or `cilium-*`. It does not go by the GatewayClass, so that the output never depends on the state. This is reported only if the GatewayClass is in the input or the state.",
        "set tenantgate.classes.<class>.controller to cilium, or drop the passthrough services";
    Warning KustomizationNotExpanded "kustomization-not-expanded" "A kustomization, an Application or a set of them could not be built",
        "Its source is not this repository, it needs a download or a plugin, or kustomize fails on it. What it holds is not judged, and the rest of the repository is. In a plan this is an error if it was built before the change, and fails after it. Kustomizations that apply each other in a circle are always an error.",
        "mend what the message names, or name a copy of its source with --source NAME=DIR";
    Warning VariableUnresolved "variable-unresolved" "The value of a Flux variable is unknown, or a value is encrypted",
        "Flux replaces `${NAME}` when it applies a Kustomization that has `postBuild`. This value is not in the repository, or is encrypted there. A verdict that rested on a guess could be false, so the object gets none, and neither does anything that depends on it.",
        "pass --var NAME=VALUE; a made-up value will do if no hostname depends on it";
    Harm RefNotPermitted "ref-not-permitted" "No ReferenceGrant allows a reference to another namespace",
        "A route, a Gateway or a policy refers to a backend, a Secret or a ConfigMap in another namespace, which must consent with a ReferenceGrant. Without one the route answers 500, or the listener serves nothing. A grant counts as missing if a snapshot listed ReferenceGrants, if the change under a plan removes it, or if the whole input was read.",
        "create a ReferenceGrant in the namespace of the object that is referred to";
    Fault BackendMissing "backend-missing" "A backend or a filter does not exist, is of a wrong kind, or lacks the port",
        "The route answers 500. This covers a route's backends and mirrors, the service of its ExternalAuth filter, the objects that its `extensionRef`s name, and the backends of policies. Without its mirror, a rule fails on Envoy Gateway. Other controllers serve it, and mirror nothing.",
        "correct the reference, or create the object";
    Fault SecretMissing "secret-missing" "A Secret or a ConfigMap that is needed does not exist, and nothing will write it",
        "The listener serves nothing, or the requests under the policy fail. This covers a listener's certificates, a Gateway's client certificate and the authorities for its clients, and what policies read. A Secret that a Certificate, gateway-shim, an ExternalSecret or a SealedSecret will write is not reported. gateway-shim writes none if `cert-manager.io/cluster-issuer` has another annotation for the issuer beside it, and it does not read `kubernetes.io/tls-acme`. If the listener has further certificates and its controller serves with those, this is a warning.",
        "correct the listener's certificateRefs, or add a Certificate with that secretName";
    Harm IssuerMissing "issuer-missing" "A Certificate's issuer does not exist",
        "The certificate is neither issued nor renewed. An `issuerRef` without a kind means an Issuer in the Certificate's own namespace. External issuers are not judged. A render is refused if it writes the Certificate.",
        "correct the issuerRef, or create the issuer";
    Harm CertificateNotIssuable "certificate-not-issuable" "An issuer cannot issue a Certificate as it is written",
        "The certificate is neither issued nor renewed, for any of its names. The solver is chosen by cert-manager's own rules. The causes in the solver are: no selector matches the name; the name is a wildcard, which needs DNS-01; the solver makes an Ingress while a Gateway serves the name; or it makes an HTTPRoute that no plain HTTP listener takes. The causes in the Certificate are: its common name is not among its DNS names; or Let's Encrypt refuses it, for a name beside its wildcard or for too many names. Last, cert-manager may be seen to run without its support for Gateway API.",
        "give the issuer a solver for the name";
    Harm CertificateConflict "certificate-conflict" "Two Certificates write one Secret",
        "Only one of them can be in the Secret, and the other's names are not served. A Gateway with the annotation `cert-manager.io/issuer` or `cert-manager.io/cluster-issuer` counts too, since cert-manager's gateway-shim makes a Certificate for each of its Secrets. If two Gateways ask the shim for one Secret, it orders the names of only one of them. It must make no Certificate for a Secret that tenantgate orders, or for the operator's wildcard Secret.",
        "give one of them another secretName, or remove it";
    Fault CertificateNotReady "certificate-not-ready" "A certificate that a listener uses cannot be issued or renewed",
        "Clients get a TLS error, at the latest when the present certificate expires. The Certificate's status shows one of these: an attempt failed; its issuer is not ready; an issuance has lasted over an hour; a renewal is over an hour late; or it is not ready and nothing is being issued. An issuance that is merely under way is only a warning. So is the failure of a Certificate whose names or issuer the input changes.",
        "mend the cause that `kubectl describe` shows for the Certificate";
    Harm CertificateExpiring "certificate-expiring" "A certificate that a listener uses has expired, or is going to",
        "The certificate has expired, is not valid yet, or has less than a sixth of its life left while no renewal is on schedule. Dates are compared with the time at which the state was taken. A render is refused only if it would move a working site onto such a certificate. Two earlier signs are only warnings: nothing is known to renew the certificate, or a copy of the wildcard Secret holds another certificate than the original.",
        "renew the certificate";
    Harm RedirectLoop "redirect-loop" "A redirect leads back to the same rule",
        "A browser gives up with \"too many redirects\". Usually a redirect to HTTPS attaches to the HTTPS listener too. A redirect that depends on a header or a regular expression is not followed.",
        "make the redirect apply only to requests that it changes";
    Harm ConnectionReuse "connection-reuse" "Listeners share a certificate, and the controller answers a reused connection with 404",
        "A browser sends requests for every name of a certificate over one HTTP/2 connection. Istio and kgateway look only at the routes of the listener that the connection was opened for, and answer the other names with 404 (GEP-3567). A class that lists the feature GatewayHTTPSListenerDetectMisdirectedRequests is not reported.",
        "serve these names from one listener without a hostname, and attach their routes to it; or give each listener a certificate that covers only its own names";
    Harm PolicyDetached "policy-detached" "A site would be served without a policy that applies to it now",
        "A policy is an object that names a Gateway, a listener, a route or a Service as its target, such as Envoy Gateway's SecurityPolicy. If a move renames that listener, or a change renames that route, the policy applies to nothing and the site is open to everyone. Removing the policy counts too, unless a new one of the same kind takes its place. While a move waits, the old listener still serves, so a render only warns that the second step will be refused.",
        "make the policy name the new target as well as the old one; if the site needs it no longer, name the site with --retire";
    Harm PoliciesUnseen "policies-unseen" "A site gets another listener, and the snapshot does not show the policies",
        "A policy that names the old listener would no longer apply. It is an error if the snapshot could not list a kind of policy. It is a warning for a snapshot of version 3 or earlier, which lists no policies at all.",
        "take a new snapshot, as a user who may list the policies";
    Warning HostnameRemoved "hostname-removed" "A hostname stops working, because its route no longer asks for it",
        "The change removes the route, takes the name out of the route, or points the route at another Gateway. That is usually meant. Only `plan` reports this.",
        "if the name should keep working there, keep it in a route of that Gateway";
    Fault PolicyTargetMissing "policy-target-missing" "A policy applies to nothing",
        "Its target counts as missing, or lacks the listener, the rule or the port that `sectionName` names. The site that the policy was meant for is served without it. A policy may name both an old and a new target, so one that applies to something is reported only for a target that looks misspelt. For a policy that is only in the cluster, a target that is simply gone is a warning.",
        "correct the policy's target, or remove the policy";
    Fault InvalidObject "invalid-object" "The API server would refuse an object",
        "The object is not applied, and a GitOps tool then applies nothing beside it either. Only the fields that tenantgate reads are judged, in the objects of Gateway API, Certificates, issuers, Services and Namespaces. A misspelt `kind`, `apiVersion` or key is reported too. What only some releases of Gateway API refuse is not reported.",
        "correct the field that the message names";
    Harm InvalidListener "invalid-listener" "A listener cannot serve as it is written",
        "The API server stores it, and the controller rejects it. It is for HTTPS and names no certificate, or lists a route kind that its protocol cannot carry, or has a selector that does not parse, or has an unknown protocol. Cilium and Istio still serve the kinds that do fit, so there that case is a warning.",
        "correct the listener";
    Fault RouteWithoutParent "route-without-parent" "A route names no parent, and nothing gives it one",
        "No Gateway serves the route. It is not reported if tenantgate writes its parentRefs, if it uses a default Gateway, or if some HTTPRoute delegates to other routes, as it can with kgateway.",
        "name the Gateway in spec.parentRefs";
    Harm HttpsMissing "https-missing" "A name is meant for HTTPS, and no HTTPS listener serves it",
        "A route redirects the name to HTTPS, or a Certificate lists it, and only a plain HTTP listener takes it. It is not reported if an Ingress has the name, or if an HTTPS listener of another Gateway matches it. If the Gateway has no HTTPS listener at all, TLS may end in front of it, so a Certificate alone is only a warning.",
        "add an HTTPS listener for the name";
    Harm NotSupported "not-supported" "The class's controller lacks something that is used",
        "The controller rejects the listener or the route, answers 500, or ignores the setting. The checks of a request list what each controller lacks. For any other controller, it is a warning if the class's `supportedFeatures` leave out something that is used. A render is refused if it writes such a listener.",
        "do without it, or use another class";
    Fault PatchUnused "patch-unused" "A patch of a HelmRelease's post-renderer matches nothing",
        "kustomize silently ignores such a patch, so the chart's object is installed as it is. Usually the target names a namespace that the chart does not write. It is an error if the chart makes an object of the target's kind, and that kind is one that tenantgate reads. Only `--expand` sees this.",
        "correct the patch's target";
    Error IngressNotConvertible "ingress-not-convertible" "An Ingress says something that its routes could not",
        "tenantgate converts only what Gateway API can say exactly. A route that silently lacked an Ingress's authentication would publish the site. So any other annotation of an Ingress controller refuses the release, and so does a path, a backend or a class that cannot be carried over.",
        "say the same in another way, and then list the annotation under tenantgate.ingress.ignoreAnnotations";
    Warning IngressMoveUnchecked "ingress-move-unchecked" "An Ingress is switched or replaced, and no state shows whether its sites survive that",
        "The modes `switch` and `replace` send the clients of a running Ingress to the Gateway. Only a snapshot that lists Ingresses shows whether the Gateway is ready for them. On a platform that never ran an Ingress controller there is nothing to lose.",
        "pass a new snapshot with --state; if no Ingress controller runs, list ingress-move-unchecked under tenantgate.allow";
    Warning AddressChanges "address-changes" "A Gateway changes its class, and so loses its proxy and its address",
        "The old class's controller removes the Gateway's proxy, and the new one starts another, usually at a new address. The sites are down until that proxy runs and DNS leads to it. Only `plan` reports this.",
        "to move with no outage, add a second Gateway of the new class, with `beside` set to the present one";
    Warning Unread "unread" "A part of the input was not read, or a route was not judged",
        "A report lists such parts in any case. This finding is raised only if you deny it by name, as with `--deny unread`, so that a run fails unless it has seen everything.",
        "pass the options that the report names, or leave the part out with --exclude";
}

impl Code {
    /// Whether it says that a part of a repository could not be built.
    pub(crate) fn is_of_expansion(self) -> bool {
        matches!(self, Self::ReleaseNotExpanded | Self::KustomizationNotExpanded | Self::Unread)
    }

    /// Whether it is about a loss that `--retire` can accept.
    pub(crate) fn is_a_loss(self) -> bool {
        use Code::*;
        matches!(self, RouteDetached | PolicyDetached | ListenerDropped | CertificateNotIssued)
    }

    /// Whether it comes from following a request to its end.
    pub(crate) fn is_of_a_request(self) -> bool {
        use Code::*;
        let of_tls = [
            SecretMissing,
            HostnameNotCovered,
            IssuerMissing,
            CertificateNotIssuable,
            CertificateConflict,
            CertificateNotReady,
            CertificateExpiring,
        ];
        let of_routes = [RefNotPermitted, BackendMissing, RedirectLoop, PlaintextRoute, RouteShadowed];
        let of_listeners =
            [ConnectionReuse, InvalidListener, HttpsMissing, NotSupported, PolicyTargetMissing];
        of_tls.contains(&self) || of_routes.contains(&self) || of_listeners.contains(&self)
    }

    /// The name, such as `class-not-selectable`.
    pub fn name(self) -> &'static str {
        self.rule().name
    }

    /// The gravest severity that it has with no option. `tenantgate rules` tells in which commands it has that.
    pub fn severity(self) -> Severity {
        if self.level() == Level::Warning { Severity::Warning } else { Severity::Error }
    }

    /// The highest that a finding with this code has by default.
    pub(crate) fn level(self) -> Level {
        self.rule().level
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
