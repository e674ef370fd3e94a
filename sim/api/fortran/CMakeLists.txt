target_sources(api PRIVATE
  abi.c
  arguments.c
  c_conversions.c
  fortran_only.c
  removed.c
  sections.c
)
