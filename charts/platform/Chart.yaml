apiVersion: v2
name: platform
description: A multi-tenant gateway layer for a cluster with Gateway API and cert-manager. Needs the tenantgate post-renderer.
type: application
version: 0.1.0
