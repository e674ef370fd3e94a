epsim_add_layer(threads USES runtime SOURCES
  keys.c
  mutex.c
  pthread.c
  sync.c
  wait_queue.c
  omp/affinity.c
  omp/allocator.c
  omp/dependences.c
  omp/places.c
  omp/reduction.c
  omp/region.c
  omp/settings.c
  omp/task.c
  omp/team.c
  omp/workshare.c
)
