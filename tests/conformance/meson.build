# Every recorded scenario and speed trace, through the command.
foreach name : ['checks', 'churn', 'deadline', 'elastic', 'fair', 'flat', 'flavors', 'mixed', 'partial', 'podsready',
                'reports', 'snapshot', 'tree']
  test('cases/' + name, conform, args: [test_data / 'cases' / name + '.jsonl.gz', allot_exe, 'replay', '-'],
    suite: 'conformance', timeout: 600)
endforeach

foreach name : ['baseline', 'gpu', 'gpu-fair', 'large']
  test('speed/' + name, conform, args: [test_data / 'speed' / name + '.jsonl.gz', allot_exe, 'replay', '-'],
    suite: ['conformance', 'slow'], timeout: 900)
endforeach
