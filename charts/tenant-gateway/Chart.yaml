apiVersion: v2
name: tenant-gateway
description: One tenant's Gateway. Needs the tenantgate post-renderer.
type: application
version: 0.1.0
