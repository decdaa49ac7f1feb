# Research is idle, so analytics runs on 8 GPUs, 6 of them borrowed.
apiVersion: batch/v1
kind: Job
metadata:
  name: report
  labels: {kueue.x-k8s.io/queue-name: analytics}
spec:
  parallelism: 1
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: work
        image: busybox
        resources:
          limits: {nvidia.com/gpu: 2}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: backfill
  labels: {kueue.x-k8s.io/queue-name: analytics}
spec:
  parallelism: 3
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: work
        image: busybox
        resources:
          limits: {nvidia.com/gpu: 2}
