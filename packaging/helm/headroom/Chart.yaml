apiVersion: v2
name: headroom
description: A node agent that works out what each Kubernetes node can really still take
type: application
version: 0.4.0
appVersion: 0.4.0
