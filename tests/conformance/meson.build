# Every recorded scenario and speed trace, through the command.
foreach name : ['checks', 'churn', 'deadline', 'elastic', 'fair', 'flat', 'flavors', 'memory', 'mixed', 'partial',
                'podsready', 'reports', 'snapshot', 'tables', 'topology', 'topology-churn', 'topology-preempt',
                'topology-rules', 'tree', 'usage']
  test('cases/' + name, conform, args: [test_data / 'cases' / name + '.jsonl.gz', allot_exe, 'replay', '-'],
    suite: 'conformance', timeout: 600)
endforeach

foreach name : ['baseline', 'gpu', 'gpu-fair', 'large', 'tas']
  test('speed/' + name, conform, args: [test_data / 'speed' / name + '.jsonl.gz', allot_exe, 'replay', '-'],
    suite: ['conformance', 'slow'], timeout: 900)
endforeach
