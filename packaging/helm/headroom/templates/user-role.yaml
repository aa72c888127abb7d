{{- if (.Values.userRole).enabled }}
# Bind it to those who use `kubectl headroom`. It only reads, and leaves out what `cleanup` needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "headroom.name" . }}-user
  labels:
    {{- include "headroom.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces, events, limitranges, resourcequotas, persistentvolumeclaims, persistentvolumes]
    verbs: [list]
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets, deployments, daemonsets]
    verbs: [get, list]
  - apiGroups: [metrics.k8s.io]
    resources: [nodes]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, volumeattachments]
    verbs: [list]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses]
    verbs: [list]
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines, virtualmachineinstances]
    verbs: [get, list]
  - apiGroups: [kubevirt.io]
    resources: [kubevirts]
    verbs: [list]
  - apiGroups: [instancetype.kubevirt.io]
    resources:
      - virtualmachineinstancetypes
      - virtualmachineclusterinstancetypes
      - virtualmachinepreferences
      - virtualmachineclusterpreferences
    verbs: [list]
  - apiGroups: [migrations.kubevirt.io]
    resources: [migrationpolicies]
    verbs: [list]
  - apiGroups: [aaq.kubevirt.io]
    resources: [applicationawareresourcequotas]
    verbs: [list]
  - apiGroups: [nodemaintenance.medik8s.io, nodemaintenance.kubevirt.io]
    resources: [nodemaintenances]
    verbs: [list]
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [list]
  - apiGroups: [quota.openshift.io]
    resources: [clusterresourcequotas]
    verbs: [list]
  - apiGroups: [longhorn.io]
    resources: [settings, replicas]
    verbs: [list]
{{- end }}
