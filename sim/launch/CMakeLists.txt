epsim_add_layer(launch USES results replay mpi_core SOURCES
  launch.c
  outputs.c
  point_inputs.c
  scaling_record.c
  summary.c
  wrapper.c
)

# The library that programs link: the entry points, and what a single run needs.
add_library(library SHARED single_run.c)
set_target_properties(library PROPERTIES OUTPUT_NAME epsim)
target_link_libraries(library PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,api> launch)
target_link_options(library PRIVATE LINKER:-Bsymbolic LINKER:-z,defs)
install(TARGETS library LIBRARY DESTINATION lib)
