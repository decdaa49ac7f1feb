subdir('cli')
subdir('multicluster')
