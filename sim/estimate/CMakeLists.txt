epsim_add_layer(estimate USES mpi_core SOURCES
  collective_time.c
  estimator.c
  pattern.c
)
