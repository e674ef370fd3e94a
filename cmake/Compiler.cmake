# Lays out the compiler wrappers and all that they use, in the build tree as in an installation. A
# wrapper finds those files from its own location, so either can be moved.
set(support ${PROJECT_BINARY_DIR}/lib/epsim)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(TLS_DIALECT trad)
else()
  set(TLS_DIALECT gnu)
endif()

# Generates and installs bin/NAME, which runs COMPILER unless the environment variable VARIABLE names
# another. FLAGS and LIBRARIES are shell words, and may use $prefix. ALIASES are the usual MPI names,
# for those who put lib/epsim/bin on their PATH. PLUGIN is a file in lib/epsim, or empty for none.
function(epsim_add_compiler_wrapper WRAPPER_NAME)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "COMPILER;VARIABLE;PLUGIN" "FLAGS;LIBRARIES;ALIASES")
  set(COMPILER "\${${arg_VARIABLE}:-${arg_COMPILER}}")
  set(PLUGIN "${arg_PLUGIN}")
  list(JOIN arg_FLAGS " " LANGUAGE_FLAGS)
  list(JOIN arg_LIBRARIES " " LANGUAGE_LIBRARIES)
  list(GET arg_ALIASES 0 MPI_NAME)
  configure_file(${PROJECT_SOURCE_DIR}/sim/cc/epsim-cc.in ${PROJECT_BINARY_DIR}/bin/${WRAPPER_NAME}
                 @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${WRAPPER_NAME} DESTINATION bin)
  file(MAKE_DIRECTORY ${support}/bin)
  foreach(name IN LISTS arg_ALIASES)
    file(CREATE_LINK ../../../bin/${WRAPPER_NAME} ${support}/bin/${name} SYMBOLIC)
  endforeach()
endfunction()

# Without __EXCEPTIONS, pthread_cleanup_push() in C needs no unwinder.
epsim_add_compiler_wrapper(epsim-cc COMPILER gcc VARIABLE EPSIM_CC FLAGS -U__EXCEPTIONS
                           PLUGIN epsim.plugin ALIASES mpicc)
epsim_add_compiler_wrapper(epsim-cxx COMPILER g++ VARIABLE EPSIM_CXX PLUGIN epsim.plugin
                           ALIASES mpicxx mpic++ mpiCC)

execute_process(COMMAND ${CMAKE_C_COMPILER} "-###" -x c /dev/null ERROR_VARIABLE link_line)
if(NOT link_line MATCHES "-dynamic-linker\"? \"?([^ \"]+)")
  message(FATAL_ERROR "${CMAKE_C_COMPILER} does not say which dynamic linker it uses")
endif()
string(HEX "${CMAKE_MATCH_1}" interpreter)
string(REGEX REPLACE "(..)" "BYTE(0x\\1) " INTERPRETER_BYTES "${interpreter}00")
configure_file(sim/cc/image.ld.in ${support}/image.ld @ONLY)

# -lgomp and -lmpi find these first, so a call that epsim lacks fails the link by name.
foreach(name gomp mpi)
  file(CONFIGURE OUTPUT ${support}/lib${name}.so CONTENT "INPUT(-lepsim)\n")
endforeach()

configure_file(sim/cc/mpiexec ${support}/bin/mpiexec COPYONLY)
file(CREATE_LINK mpiexec ${support}/bin/mpirun SYMBOLIC)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include include/*.h)
set(copies "")
foreach(header IN LISTS headers)
  set(copy ${PROJECT_BINARY_DIR}/include/epsim/${header})
  add_custom_command(OUTPUT ${copy} DEPENDS include/${header}
                     COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/include/${header} ${copy})
  list(APPEND copies ${copy})
endforeach()
add_custom_target(compiler ALL DEPENDS ${copies})
add_dependencies(compiler library)

install(DIRECTORY ${support} DESTINATION lib USE_SOURCE_PERMISSIONS)
install(DIRECTORY include/ DESTINATION include/epsim)
