# Defines reader_dep.
