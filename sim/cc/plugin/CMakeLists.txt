# GCC's plugin interface is C++, and is compiled without RTTI.
enable_language(CXX)

# Builds lib/epsim/`name`.plugin for the release of `compiler`. Defines no `target` if that compiler
# has no plugin headers.
function(epsim_add_gcc_plugin target name compiler)
  execute_process(COMMAND ${compiler} -print-file-name=plugin OUTPUT_VARIABLE gcc_plugin_dir
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  if(NOT EXISTS ${gcc_plugin_dir}/include/gcc-plugin.h)
    return()
  endif()
  set(sources
    builder.cc
    callees.cc
    plugin.cc
    polling/atomic_calls.cc
    polling/counters.cc
    polling/deadlines.cc
    polling/poll_functions.cc
    polling/polling_pass.cc
    polling/polling_plan.cc
    polling/statement_effects.cc
    rematerializer.cc
    streams.cc
    strip_mining.cc
    work_pass.cc
  )
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  add_library(${target} MODULE ${sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${gcc_plugin_dir}/include)
  # The compiler that loads the plugin has neither the sanitizers' nor libstdc++'s shared library.
  set_target_properties(${target} PROPERTIES
    COMPILE_OPTIONS "-Wall;-Wextra;-Wshadow;-fno-rtti;-fno-exceptions" LINK_OPTIONS -static-libstdc++
    CXX_STANDARD 23 CXX_SCAN_FOR_MODULES OFF CXX_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION OFF
    # FindMPI would link programs with a file that ends in .so.
    PREFIX "" OUTPUT_NAME ${name} SUFFIX .plugin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/epsim)
endfunction()

epsim_add_gcc_plugin(gcc_plugin epsim ${CMAKE_C_COMPILER})
if(NOT TARGET gcc_plugin)
  message(FATAL_ERROR "${CMAKE_C_COMPILER} has no plugin headers; install gcc-16-plugin-dev or the "
                      "equivalent package")
endif()
