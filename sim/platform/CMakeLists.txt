epsim_add_layer(platform USES engine PkgConfig::PLATFORM_PARSERS SOURCES
  connectivity.c
  import.c
  platform.c
  platform_writer.c
  simgrid_export.c
  smpi_config.c
  node/hwloc_input.c
  node/hwloc_nics.c
  node/hwloc_text.c
  node/library_profiles.c
  node/memory_defaults.c
  node/node_topology.c
  node/node_type.c
  node/node_type_assignment.c
  node/property.c
  node/property_table.c
  node/settings.c
  xml/cluster.c
  xml/host_group.c
  xml/platform_graph.c
  xml/routes.c
  xml/schema.c
  xml/xml.c
)
target_compile_options(platform PRIVATE --embed-dir=${PROJECT_SOURCE_DIR}/platforms)
