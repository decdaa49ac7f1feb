name: by-hand
steps:
- {op: apply, objects: [{kind: Namespace, metadata: {name: lab, labels: {team: a}}}]}
- {op: tick, at: 60}
