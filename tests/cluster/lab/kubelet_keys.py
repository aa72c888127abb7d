"""Values for every key of a KubeletConfiguration. None is labelled right or wrong: the real kubelet says which."""

SWITCHES = """cpuCFSQuota singleProcessOOMKill localStorageCapacityIsolation mergeDefaultEvictionSettings
    kernelMemcgNotification serializeImagePulls cgroupsPerQOS failCgroupV1 makeIPTablesUtilChains
    enableDebuggingHandlers enableContentionProfiling enableProfilingHandler enableDebugFlagsHandler
    enableSystemLogHandler enableSystemLogQuery""".split()
COUNTS = """maxPods podsPerCore maxOpenFiles evictionMaxPodGracePeriod maxParallelImagePulls registryPullQPS
    registryBurst containerLogMaxFiles containerLogMaxWorkers iptablesMasqueradeBit iptablesDropBit nodeStatusMaxImages
    kubeAPIQPS kubeAPIBurst eventRecordQPS eventBurst""".split()
DURATIONS = """cpuManagerReconcilePeriod cpuCFSQuotaPeriod evictionPressureTransitionPeriod imageMinimumGCAge
    imageMaximumGCAge containerLogMonitorInterval volumeStatsAggPeriod syncFrequency fileCheckFrequency
    httpCheckFrequency runtimeRequestTimeout streamingConnectionIdleTimeout shutdownGracePeriod
    shutdownGracePeriodCriticalPods nodeStatusUpdateFrequency nodeStatusReportFrequency""".split()
# What these do rests on the host, so most of them get only a value of the wrong type.
OF_THE_HOST = """podPidsLimit qosReserved failSwapOn memorySwap userNamespaces preloadedImagesVerificationAllowlist
    podLogsDir staticPodPath staticPodURL staticPodURLHeader allowedUnsafeSysctls seccompDefault runOnce cgroupDriver
    cgroupRoot kubeletCgroups systemCgroups systemReservedCgroup kubeReservedCgroup protectKernelDefaults
    containerRuntimeEndpoint imageServiceEndpoint volumePluginDir enableControllerAttachDetach clusterDomain clusterDNS
    resolvConf podCIDR enableServer address port readOnlyPort healthzBindAddress tlsCertFile tlsPrivateKeyFile
    tlsCipherSuites rotateCertificates serverTLSBootstrap authentication authorization logging tracing registerNode
    registerWithTaints providerID contentType imagePullCredentialsVerificationPolicy""".split()

VALUES = ({key: [] for key in OF_THE_HOST} | {key: [True, False] for key in SWITCHES}
          | {key: [-2, 1, 20] for key in COUNTS} | {key: ["1s", "3m", "90"] for key in DURATIONS} | {
    "kubeReserved": [{"cpu": "100m"}, {"gpu": "1"}, {"memory": "-1Gi"}, {"memory": "99Gi"}, {"pid": "100"}],
    "systemReserved": [{"memory": "300Mi"}, {"memory": "300MB"}, {"ephemeral-storage": "1Ti"}],
    "reservedSystemCPUs": ["0-3", "0,99", "3-1", ""],
    "reservedMemory": [[{"numaNode": 0, "limits": {"memory": "100Mi"}}], [{"numaNode": 0, "limits": {"memory": "0"}}]],
    "enforceNodeAllocatable": [["none"], ["none", "pods"], ["pod"], ["kube-reserved"], []],
    "cpuManagerPolicy": ["none", "Static"],
    "cpuManagerPolicyOptions": [{"full-pcpus-only": "yes"}, {"align-by-socket": "true"}, {"full-pcpus-only": "true"}],
    "memoryManagerPolicy": ["Static", "static", "None"],
    "topologyManagerPolicy": ["single-numa-node", "single-numa"],
    "topologyManagerScope": ["pod", "node"],
    "topologyManagerPolicyOptions": [{"prefer-closest-numa-nodes": "true"}, {"max-allowable-numa-nodes": "4"}],
    "featureGates": [{name: state} for name, state in [
        ("CPUManager", True), ("MemoryManager", False), ("TopologyManager", True), ("MemoryQoS", True),
        ("SidecarContainers", False), ("InPlacePodVerticalScaling", False), ("GracefulNodeShutdown", False),
        ("CPUManagerPolicyOptions", False), ("CPUManagerPolicyAlphaOptions", True), ("NodeSwap", False),
        ("DevicePlugins", True), ("KubeletPodResources", True), ("NoSuchGate", True), ("AllAlpha", True)]],
    "memoryThrottlingFactor": [0.8, 1.5],
    "oomScoreAdj": [-500, 2000],
    "evictionHard": [{"memory.available": "5%"}, {"memory.free": "1Gi"}, {"memory.available": "120%"},
                     {"nodefs.available": "-1Gi"}],
    "evictionSoft": [{"memory.available": "300Mi"}],
    "evictionSoftGracePeriod": [{"memory.available": "1m"}, {"memory.available": "-1m"}, {"memory": "1m"}],
    "evictionMinimumReclaim": [{"nodefs.available": "1Gi"}, {"nodefs.available": "0%"}],
    "imageGCHighThresholdPercent": [95, 70, 101],
    "imageGCLowThresholdPercent": [60, 90],
    "containerLogMaxSize": ["50Mi", "50MB"],
    "configMapAndSecretChangeDetectionStrategy": ["Cache", "cache"],
    "crashLoopBackOff": [{"maxContainerRestartPeriod": "10s"}],
    "shutdownGracePeriodByPodPriority": [[{"priority": 0, "shutdownGracePeriodSeconds": 10}]],
    "hairpinMode": ["none", "bridge"],
    "healthzPort": [10249, 70000],
    "tlsMinVersion": ["VersionTLS13", "1.3"],
    "showHiddenMetricsForVersion": ["1.0"],
    "nodeLeaseDurationSeconds": [-1],
    "cgroupDriver": ["cgroupfs"],
    "port": [70000],
    "memorySwap": [{"swapBehavior": "UnlimitedSwap"}],
    "authentication": [{"x509": {"clientCAFile": "/no/such/file"}}],
    "tlsCipherSuites": [["TLS_NO_SUCH_SUITE"]],
    "podLogsDir": ["logs"],
})
