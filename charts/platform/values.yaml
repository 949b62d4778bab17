# The platform's values. `tenantgate values` prints their defaults.
gateway: {}
#   enabled: true
#   className: cilium
#   tenantSelectableClasses: []
#   edgeTerminatedClasses: []
#   attachedNamespaces: []
publishing: {}
#   host: example.org
#   certificates:
#     solver: http01

# tenantgate's own values, such as those that `tenantgate init` prints. Every
# tenant of their registry, `tenantgate.tenants`, is rendered.
# tenantgate: {}

# Render the registered tenants' Namespaces. If one exists already, Helm needs --take-ownership.
createNamespaces: false

# What the admission policies of `tenantgate policy` do: Deny, Warn or Audit. None leaves them
# out. Left empty, they deny if a Gateway derives listeners under isolation, and the cluster
# serves ValidatingAdmissionPolicies.
admissionPolicy: ""

# Render two ClusterIssuers for Let's Encrypt. Left out, they are rendered unless
# `tenantgate.issuerRef` is stated.
# clusterIssuers: true

# Only for Cozystack's layout: tenants whose namespaces are named tenant-<name>.
# If `tenantgate.tenants` is set, this default does not apply.
# Each tenant gets a Namespace. One without `gateway: true` inherits the
# Gateway of its nearest ancestor that has one.
tenants:
  - name: root
    gateway: true
# - name: acme            # the namespace tenant-acme, at acme.example.org
#   gateway: true
#   gatewayClass: envoy
#   host: acme.example    # instead of <name>.<parent's apex>
#   ingress: false        # it owns an ingress controller
#   hostnames: []         # names to publish under http01 without a route
#   tlsPassthroughServices: []
# - name: shop            # the namespace tenant-acme-shop
#   parent: tenant-acme

# Which namespaces' routes the listeners admit. `label` selects a label that the
# tenants' Namespaces get, and that attached namespaces need from you. `name`
# lists the namespaces instead.
attachBy: label

# The contact address of the ClusterIssuers' ACME accounts.
acmeEmail: ""

# Read the cluster's routes, Namespaces, GatewayClasses and Gateways on install and
# upgrade, so that other releases' routes keep their listeners. The wildcard Secret
# is read too, and copied to the tenants.
lookup: true

# Refuse an upgrade that would take a name or a policy from a route which is served now,
# and keep each served name on its present certificate until a new one is issued. It needs
# `lookup`. To give up one name on purpose, leave this on, and use `tenantgate.retire`.
protectLiveRoutes: true
