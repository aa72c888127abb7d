"""A real one-worker Kubernetes cluster on one machine, and the helpers that drive it. See docs/testing.md."""
