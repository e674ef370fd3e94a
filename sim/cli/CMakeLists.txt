epsim_add_layer(cli USES calibrate project sweep SOURCES
  calibrate_command.c
  manual.c
  memory_command.c
  merge_command.c
  mpiexec.c
  platform_command.c
  platform_printer.c
  sweep_command.c
  usage.c
  project/project_command.c
  project/project_runs.c
)

add_executable(epsim main.c)
target_link_libraries(epsim PRIVATE cli library)
# A copy relocation would give the command another `stdout` or `environ` than programs are bound to.
target_compile_options(epsim PRIVATE -fPIC)
target_link_options(epsim PRIVATE -fPIC LINKER:-z,nocopyreloc)
install(TARGETS epsim RUNTIME DESTINATION bin)
