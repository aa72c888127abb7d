{{- if and .Values.admissionPolicy.enabled (include "headroom.from130" .) }}
# RBAC cannot say "its own Node". A pod's token names its node, and this policy holds the agent to it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "headroom.clusterMetadata" . | nindent 2 }}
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
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "headroom.name" . }}'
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
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "headroom.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "headroom.name" . }}
  validationActions: [Deny]
{{- if .Values.config.resourceTopology }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "headroom.name" . }}-topology
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [topology.node.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [noderesourcetopologies]
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "headroom.name" . }}'
  validations:
    - expression: >-
        has(request.userInfo.extra) && 'authentication.kubernetes.io/node-name' in request.userInfo.extra &&
        request.userInfo.extra['authentication.kubernetes.io/node-name'][0] == object.metadata.name
      message: a Headroom agent may write only its own node's NodeResourceTopology
      reason: Forbidden
    - expression: >-
        oldObject == null || oldObject.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'headroom'
      message: a Headroom agent may not take over another exporter's NodeResourceTopology
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "headroom.name" . }}-topology
spec:
  policyName: {{ include "headroom.name" . }}-topology
  validationActions: [Deny]
{{- end }}
{{- end }}
