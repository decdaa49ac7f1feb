foreach name : ['check', 'plan', 'reports', 'tree', 'usage', 'waves']
  test('cli-' + name, python, args: ['-B', files(name + '_test.py'), allot_exe], timeout: 300)
endforeach
