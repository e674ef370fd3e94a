epsim_add_layer(models USES config PkgConfig::GSL SOURCES
  calibration/benchmark.c
  calibration/fit.c
  calibration/fit_contention.c
  calibration/measurements.c
  calibration/solver.c
  compute/reuse_stack.c
  compute/sample_set.c
  cost/curve.c
  cost/lock.c
  cost/memory_system.c
  cost/message_costs.c
  cost/nic.c
  cost/packing.c
  memory/account.c
  memory/profiles.c
  memory/usage.c
)
