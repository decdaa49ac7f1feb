apiVersion: v1
kind: List
items:
- apiVersion: batch/v1
  kind: Job
  metadata:
    generateName: train-
    labels: {kueue.x-k8s.io/queue-name: main}
    annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}
  spec:
    parallelism: 4
    template: &pod
      spec:
        containers:
        - {name: main, image: train, env: [{name: A, value: b}], resources: {limits: {cpu: 0.5}}}
- apiVersion: jobset.x-k8s.io/v1alpha2
  kind: JobSet
  metadata: {name: set}
  spec:
    replicatedJobs: [{name: workers, replicas: 2, template: {spec: {template: *pod}}}]
- {apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: [{type: Container, max: {cpu: 2}}]}}
- apiVersion: apps/v1
  kind: Deployment
  spec: {template: {spec: {containers: [{image: kueue, args: [--feature-gates=PartialAdmission=false]}]}}}
