# The command's own headers are included as "reader/document.hpp".
cli_include = include_directories('.')

subdir('reader')
