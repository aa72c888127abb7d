# Configuration of headroomd; see headroomd.yaml(5). Each key is also a flag, and flags win: nodeName is --node-name.
# An unknown key or a value of the wrong type stops the agent. After an edit: systemctl restart headroomd
formatVersion: 1

# Credentials for the API server. Without them nothing is published on the Node, and the pods are an estimate.
# The kubelet's own need no further RBAC, but they can also read the Secrets of this node's pods.
#kubeconfig: /etc/kubernetes/kubelet.conf

# Default: $NODE_NAME, the kubelet's --hostname-override, or the host name.
#nodeName: worker-1

# Time between full samples (1s to 5m), and how far ahead forecasts warn.
#interval: 15s
#horizon: 15m

# Write nothing to the API server.
#dryRun: false

# Taint the Node NoSchedule while disk pressure is forecast. The kubelet's credentials may not do this.
#taint: false

# Advertise the extended resource headroom.internal/exclusive-cpus.
#extendedResource: false

# Export a NodeResourceTopology, for the topology-aware scheduler. The kubelet's credentials may not do this.
#resourceTopology: false

# Findings to keep quiet about. Leave out id or pod to match all; a final * in pod matches any rest.
#silences:
#  - {id: PhantomCpuRequest, pod: infra/coredns-*}

# /metrics, /livez and /readyz, without authentication. Use 0.0.0.0:9477 for a Prometheus on another machine.
httpAddress: 127.0.0.1:9477

# The gRPC socket is for root, and for one group if named here.
#socket: /run/headroom/headroom.sock
#socketGroup: adm

# gRPC over TCP, only with mutual TLS. The three files are read again when they change.
#grpcAddress: 0.0.0.0:9478
#tlsCert: /etc/headroom/tls.crt
#tlsKey: /etc/headroom/tls.key
#tlsClientCa: /etc/headroom/client-ca.crt

# For an agent in a pod: serves `headroom report NODE`, by the API server's port-forward to this loopback port.
#reportAddress: 127.0.0.1:9479
#podNamespace: NAMESPACE
#podName: NAME

# Serve only /livez and /readyz at httpAddress, and not /metrics.
#probesOnly: false

# Where history is kept across restarts. The unit can write nowhere else; add ReadWritePaths= to move it.
#stateDir: /var/lib/headroom

# Where the host's filesystem is mounted.
#hostRoot: /

# These are found unasked on usual nodes. Paths are the host's.
#criSocket: /run/containerd/containerd.sock
#kubeletRoot: /var/lib/kubelet
#kubeletConfig: /var/lib/kubelet/config.yaml

# Take the kubelet's configuration from its /configz. Its certificate must verify against kubeletCa.
#kubeletUrl: https://127.0.0.1:10250
#kubeletCa: /var/lib/kubelet/pki/kubelet.crt
