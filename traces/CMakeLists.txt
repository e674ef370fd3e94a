epsim_add_layer(traces USES config PkgConfig::JANSSON PkgConfig::TRACE_FORMATS SOURCES
  analysis/axis.c
  analysis/summary.c
  page/matrix_chart.c
  page/page.c
  page/profile_table.c
  page/timeline_data.c
  recorder/reorder_buffer.c
  recorder/sequencer.c
  recorder/state.c
  recorder/trace.c
  writers/gzip_stream.c
  writers/otf2.c
  writers/otf2_archive.c
  writers/paje.c
  writers/perfetto.c
)
