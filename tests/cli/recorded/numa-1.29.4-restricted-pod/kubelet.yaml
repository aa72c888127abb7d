apiVersion: kubelet.config.k8s.io/v1beta1
authentication:
  x509:
    clientCAFile: /etc/kubernetes/ca.crt
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cpuManagerPolicy: static
cpuManagerPolicyOptions:
  full-pcpus-only: 'true'
cpuManagerReconcilePeriod: 2s
evictionPressureTransitionPeriod: 10s
featureGates:
  CPUManagerPolicyAlphaOptions: true
imageMinimumGCAge: 1000h
kind: KubeletConfiguration
kubeReserved:
  memory: 400Mi
memoryManagerPolicy: Static
reservedMemory:
- limits:
    memory: 500Mi
  numaNode: 0
reservedSystemCPUs: 0-1
staticPodPath: /etc/kubernetes/manifests
topologyManagerPolicy: restricted
topologyManagerScope: pod
volumeStatsAggPeriod: 15s
