apiVersion: v1
kind: Node
metadata:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  creationTimestamp: "2026-12-26T04:57:33Z"
  labels:
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: w0
    kubernetes.io/os: linux
  name: w0
  resourceVersion: "281"
  uid: 74a641bc-4d23-4e93-a488-332f1024fd40
spec: {}
status:
  addresses:
  - address: 192.0.2.10
    type: InternalIP
  - address: w0
    type: Hostname
  allocatable:
    cpu: "10"
    ephemeral-storage: 6102624Ki
    example.com/gpu: "1"
    example.com/key: "3"
    example.com/nic: "5"
    hugepages-2Mi: 512Mi
    memory: 2964048Ki
    pods: "110"
  capacity:
    cpu: "12"
    ephemeral-storage: 6102624Ki
    example.com/gpu: "1"
    example.com/key: "3"
    example.com/nic: "5"
    hugepages-2Mi: 512Mi
    memory: 4012624Ki
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-26T04:58:41Z"
    lastTransitionTime: "2026-12-26T04:57:32Z"
    message: kubelet has sufficient memory available
    reason: KubeletHasSufficientMemory
    status: "False"
    type: MemoryPressure
  - lastHeartbeatTime: "2026-12-26T04:58:41Z"
    lastTransitionTime: "2026-12-26T04:57:32Z"
    message: kubelet has no disk pressure
    reason: KubeletHasNoDiskPressure
    status: "False"
    type: DiskPressure
  - lastHeartbeatTime: "2026-12-26T04:58:41Z"
    lastTransitionTime: "2026-12-26T04:57:32Z"
    message: kubelet has sufficient PID available
    reason: KubeletHasSufficientPID
    status: "False"
    type: PIDPressure
  - lastHeartbeatTime: "2026-12-26T04:58:41Z"
    lastTransitionTime: "2026-12-26T04:57:34Z"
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
