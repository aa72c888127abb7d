# Rendered from packaging/helm/headroom by `tools/package manifest`. Edit the chart, not this file.
---
# Source: headroom/templates/priority.yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
value: 1000000000
preemptionPolicy: Never
description: Headroom's agents are evicted last, and take no pod's place.
---
# Source: headroom/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: "headroom"
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
# Source: headroom/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
  namespace: "headroom"
---
# Source: headroom/templates/configmap.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
  namespace: "headroom"
data:
  headroomd.yaml: |
    dryRun: false
    extendedResource: false
    formatVersion: 1
    horizon: 15m
    hostRoot: /host
    httpAddress: 0.0.0.0:9477
    interval: 15s
    podNamespace: headroom
    probesOnly: true
    reportAddress: 127.0.0.1:9479
    silences: []
    taint: false
---
# Source: headroom/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
# Source: headroom/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: headroom
subjects:
  - kind: ServiceAccount
    name: headroom
    namespace: "headroom"
---
# Source: headroom/templates/reader.yaml
# Bind it to those who may run `kubectl headroom report NODE`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-reader
  namespace: "headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
rules:
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
---
# Source: headroom/templates/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
  namespace: "headroom"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: headroom
      app.kubernetes.io/instance: "headroom"
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: headroom
        app.kubernetes.io/instance: "headroom"
        app.kubernetes.io/version: "0.4.0"
      annotations:
        checksum/config: 327926c488bf63e7a938ebfb19d79054d96fe297be4bd16958307e2100c00be4
    spec:
      serviceAccountName: headroom
      priorityClassName: "headroom"
      # To find the kubelet's command line, and pods' threads and open files.
      hostPID: true
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: headroomd
          image: localhost/headroom:0.4.0
          imagePullPolicy: IfNotPresent
          args: [--config, /etc/headroom/headroomd.yaml, --pod-name, $(POD_NAME)]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - name: http
              containerPort: 9477
          # Neither endpoint depends on the API server, so an outage restarts nothing.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            limits:
              memory: 128Mi
            requests:
              ephemeral-storage: 64Mi
              memory: 128Mi
          securityContext:
            # The runtime's and the kubelet's sockets admit only root.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [DAC_READ_SEARCH, SYS_PTRACE]
            seccompProfile:
              type: RuntimeDefault
            # The runtimes' default profiles hide the host's files and other pods' descriptors.
            appArmorProfile:
              type: Unconfined
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            # readOnly does not reach the mounts below a mount, so the ones that matter are named.
            - {name: proc, mountPath: /host/proc, readOnly: true}
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: cgroup, mountPath: /host/sys/fs/cgroup, readOnly: true}
            - {name: run, mountPath: /host/run, readOnly: true, mountPropagation: HostToContainer}
            - {name: config, mountPath: /etc/headroom, readOnly: true}
            - {name: socket, mountPath: /run/headroom}
            - {name: state, mountPath: /var/lib/headroom}
      volumes:
        - {name: host, hostPath: {path: /}}
        - {name: proc, hostPath: {path: /proc}}
        - {name: sys, hostPath: {path: /sys}}
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup}}
        - {name: run, hostPath: {path: /run}}
        - {name: config, configMap: {name: headroom}}
        - {name: socket, hostPath: {path: /run/headroom, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /var/lib/headroom, type: DirectoryOrCreate}}
---
# Source: headroom/templates/admission-policy.yaml
# RBAC cannot say "its own Node". A pod's token names its node, and this policy holds the agent to it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [nodes, nodes/status]
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:headroom:headroom'
  variables:
    - name: both
      expression: "[dyn(object), dyn(oldObject)]"
    - name: conditions
      expression: >-
        variables.both.map(n, n.status.?conditions.orValue([])
        .filter(c, !(c.type in ['CpuRequestsMisaccounted', 'DiskPressureForecast', 'MemoryPressureForecast'])))
    - name: taints
      expression: >-
        variables.both.map(n, n.spec.?taints.orValue([])
        .filter(t, t.key != 'headroom.internal/disk-pressure-forecast' || t.effect != 'NoSchedule'))
    - name: annotations
      expression: variables.both.map(n, n.metadata.?annotations.orValue({}))
    - name: capacity
      expression: variables.both.map(n, n.status.?capacity.orValue({}))
    - name: allocatable
      expression: variables.both.map(n, n.status.?allocatable.orValue({}))
  validations:
    - expression: >-
        has(request.userInfo.extra) && 'authentication.kubernetes.io/node-name' in request.userInfo.extra &&
        request.userInfo.extra['authentication.kubernetes.io/node-name'][0] == object.metadata.name
      message: a Headroom agent may change only its own Node
      reason: Forbidden
    - expression: >-
        [variables.conditions, variables.taints].all(pair,
        pair[0].all(item, item in pair[1]) && pair[1].all(item, item in pair[0]))
      message: a Headroom agent may change only its own conditions and taint
      reason: Forbidden
    - expression: >-
        [variables.annotations, variables.capacity, variables.allocatable].all(pair, pair.all(side, side.all(key,
        key.startsWith('headroom.internal/') || (key in pair[0] && key in pair[1] && pair[0][key] == pair[1][key]))))
      message: a Headroom agent may change only annotations and resources under headroom.internal/
      reason: Forbidden
    - expression: >-
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.spec.?unschedulable == oldObject.spec.?unschedulable &&
        object.spec.?podCIDRs == oldObject.spec.?podCIDRs &&
        object.spec.?providerID == oldObject.spec.?providerID &&
        object.status.?addresses == oldObject.status.?addresses &&
        object.status.?daemonEndpoints == oldObject.status.?daemonEndpoints &&
        object.status.?nodeInfo == oldObject.status.?nodeInfo
      message: a Headroom agent may not change its Node's labels, owners, addresses or schedulability
      reason: Forbidden
---
# Source: headroom/templates/admission-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/instance: "headroom"
    app.kubernetes.io/version: "0.4.0"
spec:
  policyName: headroom
  validationActions: [Deny]
