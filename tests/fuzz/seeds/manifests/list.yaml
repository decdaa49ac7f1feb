apiVersion: v1
items:
- apiVersion: batch/v1
  kind: "Job"
  metadata:
    creationTimestamp: "2026-01-01T00:00:01Z"
    generation: 1
    namespace: team-0
    resourceVersion: "1"
    labels:
      kueue.x-k8s.io/queue-name: main
    name: run-1
    uid: a62332553fc1ea36f17fd374c6a53877
  spec:
    completions: 3
    parallelism: 3
    suspend: true
    template:
      spec:
        containers:
        - args:
          - train
          - "--seed=1"
          env:
          - name: "RUN"
            value: run-1
          image: example.com/train:1.4
          name: main
          resources:
            requests:
              cpu: "1"
              memory: "4Gi"
        restartPolicy: "Never"
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: "Workload"
  metadata:
    creationTimestamp: "2026-01-01T00:00:01Z"
    generation: 1
    namespace: team-0
    resourceVersion: "1"
    name: job-run-1-a6233
    ownerReferences:
    - apiVersion: batch/v1
      controller: true
      kind: "Job"
      name: run-1
      uid: a62332553fc1ea36f17fd374c6a53877
    uid: "77835a6c473df71f63ae1cf35523326a"
  spec:
    active: true
    podSets:
    - count: 3
      name: main
      template:
        spec:
          containers:
          - args:
            - train
            - "--seed=1"
            env:
            - name: "RUN"
              value: run-1
            image: example.com/train:1.4
            name: main
            resources:
              requests:
                cpu: "1"
                memory: "4Gi"
          restartPolicy: "Never"
    priority: 0
    queueName: main
  status:
    conditions:
    - lastTransitionTime: "2026-01-01T00:00:01Z"
      message: "WaitingForQuota in ClusterQueue team-0"
      observedGeneration: 1
      reason: "WaitingForQuota"
      status: "False"
      type: "QuotaReserved"
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: "ResourceFlavor"
  metadata:
    name: standard
  spec:
    nodeLabels:
      pool: standard
kind: List
