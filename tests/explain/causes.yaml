# One waiting workload for each cause that the reports do not show. Each is named for it.
apiVersion: v1
kind: List
items:
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: plain}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {name: spot}
  spec: {nodeLabels: {tier: spot}, nodeTaints: [{key: spot, value: "true", effect: NoSchedule}]}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: AdmissionCheck
  metadata: {name: budget}
  spec: {controllerName: example.com/budget}
  status: {conditions: [{type: Active, status: "True", reason: Active, lastTransitionTime: "2026-01-01T00:00:00Z"}]}
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: Cohort, metadata: {name: egg}, spec: {parentName: hen}}
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: Cohort, metadata: {name: hen}, spec: {parentName: egg}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: open}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: open}, spec: {clusterQueue: open}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: stopped}
  spec:
    namespaceSelector: {}
    stopPolicy: Hold
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: stopped}, spec: {clusterQueue: stopped}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: closed}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: closed}, spec: {clusterQueue: closed, stopPolicy: Hold}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: flavorless}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: absent, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: flavorless}, spec: {clusterQueue: flavorless}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: cyclic}
  spec:
    namespaceSelector: {}
    cohortName: egg
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: cyclic}, spec: {clusterQueue: cyclic}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: nobodys}
  spec:
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: nobodys}, spec: {clusterQueue: nobodys}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: research}
  spec:
    namespaceSelector: {matchLabels: {team: research}}
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: research}, spec: {clusterQueue: research}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: spot}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: spot, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: spot}, spec: {clusterQueue: spot}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: checked}
  spec:
    namespaceSelector: {}
    admissionChecksStrategy: {admissionChecks: [{name: budget}]}
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: checked}, spec: {clusterQueue: checked}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: capped}
  spec:
    namespaceSelector: {}
    cohortName: limits
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 2, borrowingLimit: 1}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: capped}, spec: {clusterQueue: capped}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: thrifty}
  spec:
    namespaceSelector: {}
    cohortName: limits
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 8, lendingLimit: 2}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: thrifty}, spec: {clusterQueue: thrifty}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: ranked}
  spec:
    namespaceSelector: {}
    cohortName: ranks
    preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: LowerPriority}
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 6}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: ranked}, spec: {clusterQueue: ranked}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: borrower}
  spec:
    namespaceSelector: {}
    cohortName: ranks
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 0}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: borrower}, spec: {clusterQueue: borrower}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: modest}
  spec:
    namespaceSelector: {}
    cohortName: ranks
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 2}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: modest}, spec: {clusterQueue: modest}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: strict}
  spec:
    namespaceSelector: {}
    cohortName: held
    queueingStrategy: StrictFIFO
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 5}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: strict}, spec: {clusterQueue: strict}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: lenient}
  spec:
    namespaceSelector: {}
    cohortName: held
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 5}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: lenient}, spec: {clusterQueue: lenient}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: counted}
  spec:
    namespaceSelector: {}
    preemption: {withinClusterQueue: LowerPriority}
    resourceGroups:
    - coveredResources: [cpu, pods]
      flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 9}, {name: pods, nominalQuota: 2}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: counted}, spec: {clusterQueue: counted}}
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: dangling}, spec: {clusterQueue: gone}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: no-local-queue}
  spec:
    queueName: opne
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: no-cluster-queue}
  spec:
    queueName: dangling
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: stopped-and-too-large}
  spec:
    queueName: stopped
    podSets: [{name: main, count: 6, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: local-queue-stopped}
  spec:
    queueName: closed
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: flavor-missing}
  spec:
    queueName: flavorless
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: cohort-cycle}
  spec:
    queueName: cyclic
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: no-selector}
  spec:
    queueName: nobodys
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: wrong-namespace}
  spec:
    queueName: research
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: tainted}
  spec:
    queueName: spot
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: above-its-limit}
  spec:
    queueName: open
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: wrong-affinity}
  spec:
    queueName: spot
    podSets: [{name: main, count: 1, template: {spec: {tolerations: [{operator: Exists}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: tier, operator: In, values: [reserved]}]}]}}}, containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: uncovered}
  spec:
    queueName: open
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1, memory: 2Gi}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: deactivated}
  spec:
    queueName: open
    active: false
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: gated, annotations: {kueue.x-k8s.io/admission-gated-by: example.com/review}}
  spec:
    queueName: open
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: check-pending}
  spec:
    queueName: checked
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: check-rejected}
  spec:
    queueName: checked
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
  status:
    admissionChecks: [{name: budget, state: Rejected, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: backing-off}
  spec:
    queueName: open
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
  status:
    requeueState: {count: 1, requeueAt: "2026-01-01T00:05:00Z"}
    conditions:
    - {type: Evicted, status: "True", reason: PodsReadyTimeout, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Requeued, status: "False", reason: PodsReadyTimeout, lastTransitionTime: "2026-01-01T00:00:00Z"}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: held}
  spec:
    queueName: open
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
  status:
    conditions: [{type: Requeued, status: "False", reason: DeactivatedDueToAdmissionCheck, lastTransitionTime: "2026-01-01T00:00:00Z"}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: over-the-limits}
  spec:
    queueName: capped
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 5}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: low}
  spec:
    queueName: ranked
    priority: 1
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
  status:
    admission: {clusterQueue: ranked, podSetAssignments: [{name: main, count: 1, flavors: {cpu: plain}, resourceUsage: {cpu: 1}}]}
    conditions: &admitted
    - {type: QuotaReserved, status: "True", reason: QuotaReserved, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Admitted, status: "True", reason: Admitted, lastTransitionTime: "2026-01-01T00:00:00Z"}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: high}
  spec:
    queueName: ranked
    priority: 20
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}]
  status:
    admission: {clusterQueue: ranked, podSetAssignments: [{name: main, count: 1, flavors: {cpu: plain}, resourceUsage: {cpu: 2}}]}
    conditions: *admitted
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: guest}
  spec:
    queueName: borrower
    priority: 10
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 3}}}]}}}]
  status:
    admission: {clusterQueue: borrower, podSetAssignments: [{name: main, count: 1, flavors: {cpu: plain}, resourceUsage: {cpu: 3}}]}
    conditions: *admitted
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: at-home}
  spec:
    queueName: modest
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}]
  status:
    admission: {clusterQueue: modest, podSetAssignments: [{name: main, count: 1, flavors: {cpu: plain}, resourceUsage: {cpu: 2}}]}
    conditions: *admitted
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: outranked}
  spec:
    queueName: ranked
    priority: 10
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 3}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: wide}
  spec:
    queueName: lenient
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 7}}}]}}}]
  status:
    admission: {clusterQueue: lenient, podSetAssignments: [{name: main, count: 1, flavors: {cpu: plain}, resourceUsage: {cpu: 7}}]}
    conditions: *admitted
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: strict-head}
  spec:
    queueName: strict
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 5}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: room-held}
  spec:
    queueName: lenient
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: pod-one}
  spec:
    queueName: counted
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
  status:
    admission: {clusterQueue: counted, podSetAssignments: [{name: main, count: 1, flavors: {cpu: plain, pods: plain}, resourceUsage: {cpu: 1, pods: 1}}]}
    conditions: *admitted
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: pod-two}
  spec:
    queueName: counted
    podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
  status:
    admission: {clusterQueue: counted, podSetAssignments: [{name: main, count: 1, flavors: {cpu: plain, pods: plain}, resourceUsage: {cpu: 1, pods: 1}}]}
    conditions: *admitted
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata: {name: skipped}
  spec:
    queueName: counted
    priority: 5
    podSets: [{name: main, count: 2, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}]
