# Two teams of 16 GPUs each. Vision has borrowed 8 from speech, and wants more.
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec:
  cohortName: lab
  namespaceSelector: {}
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu]
    flavors:
    - name: h100
      resources:
      - {name: nvidia.com/gpu, nominalQuota: 16}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: speech}
spec:
  cohortName: lab
  namespaceSelector: {}
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu]
    flavors:
    - name: h100
      resources:
      - {name: nvidia.com/gpu, nominalQuota: 16}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: vision}
spec: {clusterQueue: vision}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: speech}
spec: {clusterQueue: speech}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: train, creationTimestamp: '2026-03-02T01:00:00Z'}
spec:
  queueName: vision
  maximumExecutionTimeSeconds: 36000
  podSets:
  - name: main
    count: 2
    template:
      spec:
        containers:
        - {name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}
status:
  admission:
    clusterQueue: vision
    podSetAssignments:
    - {name: main, count: 2, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 16}}
  conditions:
  - {type: QuotaReserved, status: 'True', reason: QuotaReserved, message: '', lastTransitionTime: '2026-03-02T01:00:00Z'}
  - {type: Admitted, status: 'True', reason: Admitted, message: '', lastTransitionTime: '2026-03-02T01:00:00Z'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: sweep, creationTimestamp: '2026-03-02T02:00:00Z'}
spec:
  queueName: vision
  maximumExecutionTimeSeconds: 14400
  podSets:
  - name: main
    count: 1
    template:
      spec:
        containers:
        - {name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}
status:
  admission:
    clusterQueue: vision
    podSetAssignments:
    - {name: main, count: 1, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 8}}
  conditions:
  - {type: QuotaReserved, status: 'True', reason: QuotaReserved, message: '', lastTransitionTime: '2026-03-02T02:00:00Z'}
  - {type: Admitted, status: 'True', reason: Admitted, message: '', lastTransitionTime: '2026-03-02T02:00:00Z'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: asr, creationTimestamp: '2026-03-02T01:30:00Z'}
spec:
  queueName: speech
  maximumExecutionTimeSeconds: 28800
  podSets:
  - name: main
    count: 1
    template:
      spec:
        containers:
        - {name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}
status:
  admission:
    clusterQueue: speech
    podSetAssignments:
    - {name: main, count: 1, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 8}}
  conditions:
  - {type: QuotaReserved, status: 'True', reason: QuotaReserved, message: '', lastTransitionTime: '2026-03-02T01:30:00Z'}
  - {type: Admitted, status: 'True', reason: Admitted, message: '', lastTransitionTime: '2026-03-02T01:30:00Z'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: finetune, creationTimestamp: '2026-03-02T04:00:00Z'}
spec:
  queueName: vision
  maximumExecutionTimeSeconds: 7200
  podSets:
  - name: main
    count: 2
    template:
      spec:
        containers:
        - {name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}
status:
  conditions:
  - {type: QuotaReserved, status: 'False', reason: WaitingForQuota, message: '', lastTransitionTime: '2026-03-02T04:00:00Z'}
