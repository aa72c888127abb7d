apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: /etc/kubernetes/ca.crt
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
staticPodPath: /etc/kubernetes/manifests
cpuManagerPolicy: static
cpuManagerPolicyOptions:
  full-pcpus-only: "true"
  strict-cpu-reservation: "true"
cpuManagerReconcilePeriod: 5s
reservedSystemCPUs: 0-1
topologyManagerPolicy: restricted
evictionPressureTransitionPeriod: 10s
volumeStatsAggPeriod: 15s
imageMinimumGCAge: 1000h
