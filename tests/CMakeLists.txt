pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

set(unit_tests
  allocation
  axis_scale
  binding
  cartesian
  compute_models
  cost_factors
  datatypes
  dependences
  event_queue
  match
  memory
  option_lists
  placeholder
  planners
  platform_routes
  property
  ranking
  scaling
  storage
  time_model
  units
  wireup
)
foreach(name IN LISTS unit_tests)
  add_executable(unit_${name} unit/${name}.c)
  set_target_properties(unit_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(unit_${name} PRIVATE cli PkgConfig::CUNIT)
  # The closing line shows that every test ran; the shell adds the exit status to the output.
  add_test(NAME unit_${name} COMMAND sh -c "\"$0\" && echo exit status 0" $<TARGET_FILE:unit_${name}>)
  set_tests_properties(unit_${name} PROPERTIES
                       PASS_REGULAR_EXPRESSION "[1-9][0-9]* passed, 0 failed\nexit status 0")
endforeach()

add_executable(estimate_collective unit/estimate_collective.c)
set_target_properties(estimate_collective PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(estimate_collective PRIVATE estimate)
