module allot

go 1.19
