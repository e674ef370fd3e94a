epsim_add_layer(replay USES mpi_core PkgConfig::TRACE_FORMATS SOURCES
  allow_list.c
  argument_codec.c
  event_log.c
  interposer.c
  interval_codec.c
  manifest.c
  recorder.c
  recording_file.c
  recording_options.c
  replayer.c
)
