# What an installation has beside the programs, and the Debian package: `cpack` in the build tree.

if(NOT EPSIM_SANITIZE)
  set(share ${PROJECT_BINARY_DIR}/share)
  add_custom_command(OUTPUT ${share}/man/man1/epsim.1 COMMAND epsim --write-manual ${share}
                     DEPENDS epsim library VERBATIM)
  add_custom_target(manual ALL DEPENDS ${share}/man/man1/epsim.1)
  install(DIRECTORY ${share}/ DESTINATION share)
endif()
install(FILES cmake/epsim-cc.1 DESTINATION share/man/man1)
install(FILES cmake/epsim-cc.1 DESTINATION share/man/man1 RENAME epsim-cxx.1)
install(DIRECTORY platforms DESTINATION share/epsim)
install(DIRECTORY docs examples DESTINATION share/doc/epsim USE_SOURCE_PERMISSIONS)
install(FILES README.md LICENSE CHANGELOG.md DESTINATION share/doc/epsim)

# epsim.pc gives the flags that epsim-cc adds, so that they are written only once.
function(query_wrapper_flags query result)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=EPSIM_CC sh bin/epsim-cc ${query}
                  WORKING_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE line
                  COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(arguments UNIX_COMMAND "${line}")
  list(POP_FRONT arguments)
  file(REAL_PATH ${PROJECT_BINARY_DIR} tree)
  string(REPLACE "${tree}" "\${prefix}" arguments "${arguments}")
  # pkgconf escapes a space in a path only after a one-word option that is not -Wl.
  string(REPLACE "-include;" "--include=" arguments "${arguments}")
  string(REPLACE "-Wl,-T," "-T" arguments "${arguments}")
  set(${result} "${arguments}" PARENT_SCOPE)
endfunction()

query_wrapper_flags(-compile-info compile_flags)
query_wrapper_flags(-link-info link_flags)
list(REMOVE_ITEM link_flags ${compile_flags})
list(JOIN compile_flags " " compile_flags)
list(JOIN link_flags " " link_flags)
set(description "Simulator of MPI programs with threads, endpoints and sessions")
configure_file(cmake/epsim.pc.in lib/pkgconfig/epsim.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/epsim.pc DESTINATION lib/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${description}")
set(CPACK_PACKAGE_DESCRIPTION
    "epsim runs unmodified MPI programs on a simulated cluster, and predicts\ntheir time and each node's memory.")
set(CPACK_PACKAGE_CONTACT "The epsim maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, g++, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS pajeng)
include(CPack)
