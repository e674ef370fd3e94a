epsim_add_layer(calibrate USES estimate SOURCES
  calibration.c
  collective_properties.c
  memory_properties.c
  network_properties.c
  shm_properties.c
  thread_properties.c
  triad_properties.c
  collectives/inference.c
  readers/csv_reader.c
  readers/input.c
  readers/repetitions.c
  readers/run_set.c
  readers/stream_reader.c
  readers/table_reader.c
  readers/table_title.c
)
