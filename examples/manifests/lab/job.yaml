apiVersion: batch/v1
kind: Job
metadata:
  name: tts
  labels: {kueue.x-k8s.io/queue-name: speech}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}
