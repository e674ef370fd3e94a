# Sets `gfortran` and `gfortran_version` to the gfortran on the PATH that is closest to the C compiler:
# of its release, else of its major version, else any that is recent enough. Only the first kind is
# cached, so that a later configuration finds a closer one.
set(MIN_GFORTRAN_VERSION 12)

function(get_gfortran_version result path)
  execute_process(COMMAND ${path} -dumpfullversion OUTPUT_VARIABLE version ERROR_QUIET
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${result} "${version}" PARENT_SCOPE)
endfunction()

function(validate_gfortran result path)
  get_gfortran_version(version ${path})
  if(NOT version MATCHES "${version_pattern}" OR version VERSION_LESS MIN_GFORTRAN_VERSION)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

string(REGEX MATCH "^[0-9]+" gcc_major_version ${CMAKE_C_COMPILER_VERSION})
set(gfortran_names gfortran gfortran-${gcc_major_version}
                   ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-gfortran)
set(version_pattern "^${CMAKE_C_COMPILER_VERSION}$")
find_program(EPSIM_GFORTRAN NAMES ${gfortran_names} VALIDATOR validate_gfortran
             DOC "The compiler that epsim-fc runs")
set(gfortran ${EPSIM_GFORTRAN})
foreach(version_pattern "^${gcc_major_version}\\." "^[0-9]")
  find_program(gfortran NAMES ${gfortran_names} VALIDATOR validate_gfortran NO_CACHE)
endforeach()
if(gfortran)
  get_gfortran_version(gfortran_version ${gfortran})
endif()
