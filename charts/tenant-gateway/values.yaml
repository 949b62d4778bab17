# The class that this tenant asks for. Empty takes the platform's default.
gatewayClassName: ""

# The tenant's domain. Empty takes `_namespace.host`, or what tenantgate derives.
apex: ""

# Names to publish under http01 although no route for them can be seen.
hostnames: []

# Which namespaces' routes the listeners admit: `name` lists the namespaces,
# `label` selects namespace.cozystack.io/gateway. This chart labels none.
attachBy: name

# Read the cluster's routes, Namespaces, GatewayClasses and Gateways on install and
# upgrade, so that other releases' routes keep their listeners. It needs the
# right to list them.
lookup: true

# Refuse an upgrade that would take a name or a policy from a route which is served now,
# and keep each served name on its present certificate until a new one is issued. It needs
# `lookup`. To give up one name on purpose, leave this on, and use `tenantgate.retire`.
protectLiveRoutes: true

# Services that get a TLS passthrough listener at <service>.<apex>.
# Left out, they are the platform's own; [] is none.
# tlsPassthroughServices: [db]

# Services whose TLS is passed through on a port of their own. They need the mode http01.
# tlsPassthroughListeners: [{name: pg, port: 5432, hostname: pg.acme.example.org}]

# Further namespaces whose routes attach. Left out, the platform's list applies.
# attachedNamespaces: [shared-tools]

# The platform's values go here too, and are handed to tenantgate unread:
# `gateway` and `publishing`, or `_cluster` and `_namespace`; and `tenantgate`.
