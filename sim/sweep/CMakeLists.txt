epsim_add_layer(sweep USES launch report SOURCES
  fingerprint.c
  grid.c
  journal.c
  preconnected_run.c
  replay_batch.c
  replay_policy.c
  run_collection.c
  split.c
  sweep_scheduler.c
  trial.c
  workers/child_process.c
  workers/output_metric.c
  workers/progress_bar.c
  workers/shared_stdin.c
  workers/worker_pool.c
)
