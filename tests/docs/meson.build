test('docs', python, args: [files('docs_test.py'), allot_exe], timeout: 120)
