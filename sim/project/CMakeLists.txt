epsim_add_layer(project USES estimate launch PkgConfig::GSL SOURCES
  baseline_runs.c
  grid_values.c
  memory_projection.c
  projection.c
  projection_verdict.c
  run_series.c
  size_levels.c
  subject.c
  sweep_advice.c
  time_parts.c
  cost/collective_cost.c
  cost/network_probe.c
  cost/target_machine.c
  cost/traffic_cost.c
  growth/compute_growth.c
  growth/memory_growth.c
)
