# The C side of the Fortran bindings, which libepsim always has.
add_subdirectory(sim/api/fortran)

include(cmake/FindGfortran.cmake)
find_package(Python3 3.11 QUIET)
if(NOT gfortran OR NOT Python3_FOUND)
  message(NOTICE "epsim-fc is not built: it needs gfortran ${MIN_GFORTRAN_VERSION} or later and "
                 "Python 3.11 on the PATH")
  return()
endif()

# A plugin works only in the release whose headers it was built with, and GCC's internal interface
# changes between major versions.
if(gfortran_version VERSION_EQUAL CMAKE_C_COMPILER_VERSION)
  set(plugin_target gcc_plugin)
  set(plugin_file epsim.plugin)
elseif(gfortran_version MATCHES "^${gcc_major_version}\\.")
  enable_language(CXX)
  epsim_add_gcc_plugin(gfortran_plugin epsim-fortran ${gfortran})
endif()
if(TARGET gfortran_plugin)
  set(plugin_target gfortran_plugin)
  set(plugin_file epsim-fortran.plugin)
elseif(NOT plugin_target)
  message(NOTICE "epsim-fc uses ${gfortran} (${gfortran_version}), so Fortran code is timed on the "
                 "host; counting its work needs gfortran ${gcc_major_version} with plugin headers")
endif()

# A relocatable gfortran has a C library of its own, but programs must link to libepsim's.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-sysroot OUTPUT_VARIABLE sysroot
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "/$" "" sysroot "${sysroot}")
set(libc_flags --sysroot=${sysroot}/)

# Some builds of gfortran do not search Debian's multiarch directory for the C library.
execute_process(COMMAND ${gfortran} ${libc_flags} -print-file-name=crti.o OUTPUT_VARIABLE start_file
                COMMAND_ERROR_IS_FATAL ANY)
if(NOT IS_ABSOLUTE ${start_file})
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=crti.o OUTPUT_VARIABLE start_file
                  COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET start_file PARENT_PATH libc_directory)
  list(APPEND libc_flags -B${libc_directory})
endif()

# With mpif.h, one procedure takes buffers of several types. libgfortran's backtrace would replace
# epsim's report of a crash.
epsim_add_compiler_wrapper(epsim-fc COMPILER ${gfortran} VARIABLE EPSIM_FC PLUGIN ${plugin_file}
  FLAGS ${libc_flags} -fallow-argument-mismatch -fno-backtrace
  LIBRARIES -lepsim_fortran
  ALIASES mpifort mpif90 mpif77 mpif08)
install(FILES cmake/epsim-cc.1 DESTINATION share/man/man1 RENAME epsim-fc.1)

set(generated ${PROJECT_BINARY_DIR}/fortran)
set(fortran_include ${PROJECT_BINARY_DIR}/include/epsim)
file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS include/*.h sim/api/fortran/generator/*.py
     sim/api/fortran/modules/*)
add_custom_command(OUTPUT ${generated}/stubs.c ${generated}/mpif.h ${generated}/modules.f90
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/sim/api/fortran/generator/generate.py
          ${PROJECT_SOURCE_DIR}/include ${generated}
  DEPENDS ${generator_inputs} VERBATIM)

# The stubs only forward their arguments, so optimizing them further would only lengthen the build.
epsim_add_layer(fortran_stubs SOURCES ${generated}/stubs.c)
set_target_properties(fortran_stubs PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
target_compile_options(fortran_stubs PRIVATE -O1 -g0)
target_link_libraries(library PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,fortran_stubs>)

set(module_files epsim_mpi_base.mod mpi.mod mpi_f08.mod)
list(TRANSFORM module_files PREPEND ${fortran_include}/)
add_custom_command(OUTPUT ${support}/libepsim_fortran.a
  BYPRODUCTS ${module_files} ${fortran_include}/mpif.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${fortran_include}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different mpif.h ${fortran_include}
  COMMAND ${CMAKE_COMMAND} -E env --unset=EPSIM_FC ${PROJECT_BINARY_DIR}/bin/epsim-fc -O2 -c
          -ffree-line-length-none -J${fortran_include} modules.f90
  COMMAND ${CMAKE_AR} rcs ${support}/libepsim_fortran.a modules.o
  DEPENDS ${generated}/modules.f90 ${generated}/mpif.h ${PROJECT_BINARY_DIR}/bin/epsim-fc
          ${plugin_target}
  WORKING_DIRECTORY ${generated} VERBATIM)
add_custom_target(fortran_modules ALL DEPENDS ${support}/libepsim_fortran.a)
add_dependencies(fortran_modules fortran_stubs)
install(FILES ${module_files} ${fortran_include}/mpif.h DESTINATION include/epsim)
