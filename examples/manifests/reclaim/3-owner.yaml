# Research needs 6 of its GPUs, and only 2 are free.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels: {kueue.x-k8s.io/queue-name: vision}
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
