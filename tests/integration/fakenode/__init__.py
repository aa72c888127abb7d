"""A generated Kubernetes node, with fake servers on real sockets, for the real headroomd to run on."""

import os

# gRPC's fork handlers would pause the fake servers whenever a test starts a program.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
