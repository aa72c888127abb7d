apiVersion: v1
kind: Node
metadata:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  creationTimestamp: "2026-12-25T08:44:07Z"
  labels:
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: w0
    kubernetes.io/os: linux
  name: w0
  resourceVersion: "1076"
  uid: c1cda9f5-7106-4699-85d2-5b4e46719552
spec: {}
status:
  addresses:
  - address: 192.0.2.10
    type: InternalIP
  - address: w0
    type: Hostname
  allocatable:
    cpu: "6"
    ephemeral-storage: "5624178270"
    hugepages-2Mi: "0"
    memory: 3911208Ki
    pods: "110"
  capacity:
    cpu: "8"
    ephemeral-storage: 6102624Ki
    hugepages-2Mi: "0"
    memory: 4013608Ki
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T09:05:35Z"
    lastTransitionTime: "2026-12-25T08:44:07Z"
    message: kubelet has sufficient memory available
    reason: KubeletHasSufficientMemory
    status: "False"
    type: MemoryPressure
  - lastHeartbeatTime: "2026-12-25T09:05:35Z"
    lastTransitionTime: "2026-12-25T09:04:44Z"
    message: kubelet has no disk pressure
    reason: KubeletHasNoDiskPressure
    status: "False"
    type: DiskPressure
  - lastHeartbeatTime: "2026-12-25T09:05:35Z"
    lastTransitionTime: "2026-12-25T08:44:07Z"
    message: kubelet has sufficient PID available
    reason: KubeletHasSufficientPID
    status: "False"
    type: PIDPressure
  - lastHeartbeatTime: "2026-12-25T09:05:35Z"
    lastTransitionTime: "2026-12-25T08:44:08Z"
    message: kubelet is posting ready status
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 10250
  images:
  - names:
    - lab.test/busybox:1
    sizeBytes: 2130678
  nodeInfo:
    architecture: amd64
    containerRuntimeVersion: containerd://1.6.20
    kernelVersion: 6.1.0-59-amd64
    kubeProxyVersion: ""
    kubeletVersion: v1.34.3
    operatingSystem: linux
    osImage: Debian GNU/Linux 12 (bookworm)
