apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: spot}
spec:
  nodeLabels: {pool: spot}
  nodeTaints: [{key: spot, value: "true", effect: NoSchedule}]
  tolerations: [{key: spot, operator: Exists}]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: team-a
spec:
  cohort: all
  namespaceSelector:
    matchExpressions: [{key: team, operator: In, values: [a]}]
  preemption: {reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority}}
  flavorFungibility: {whenCanBorrow: Borrow}
  admissionChecks: [budget]
  fairSharing: {weight: 750m}
  resourceGroups:
  - coveredResources: [cpu, memory]
    flavors:
    - name: spot
      resources:
      - &cpu {name: cpu, nominalQuota: 0x10, lendingLimit: "1.5"}
      - {<<: *cpu, name: memory, nominalQuota: 64Gi}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kueue-manager-config}
data:
  controller_manager_config.yaml: |
    apiVersion: config.kueue.x-k8s.io/v1beta1
    kind: Configuration
    fairSharing: {enable: true}
    waitForPodsReady: {enable: true, timeout: 5m}
    resources:
      transformations: [{input: cpu, outputs: {credits: 1}}]
