#!/bin/sh
# On two nodes, compares one process of 16 threads with 1, 2, 4 and 16 endpoints against 2 processes
# of 8 threads and 16 of one. It needs epsim on the PATH, and writes into the current directory.
examples=$(dirname "$0")
set -ex
epsim-cc -O2 -fopenmp "$examples/message_rate.c" -o message_rate
epsim sweep -N 2 --split 1x16x1/2/4/16,2x8,16x1 --rank-by region \
    --report sweep.html --trace trace.paje ./message_rate '{endpoints}'
