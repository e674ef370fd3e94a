epsim_add_layer(base USES PkgConfig::GLIB m SOURCES
  diag.c
  handle.c
  host.c
  int_list.c
  int_range.c
  output_file.c
  pool.c
  text_file.c
  units.c
  system/host_heap.c
  system/status_line.c
)
