cmake_minimum_required(VERSION 3.22)
project(epsim VERSION 0.1.0 LANGUAGES C)

option(EPSIM_WERROR "Treat compiler warnings as errors" OFF)
option(EPSIM_LTO "Optimise across files when linking" ON)
option(EPSIM_SANITIZE "Build with ASan and UBSan, for the unit tests" OFF)
option(EPSIM_TESTS "Build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

find_package(PkgConfig REQUIRED)
pkg_check_modules(DEPS REQUIRED IMPORTED_TARGET
                  simgrid hwloc glib-2.0 libxml-2.0 libdw libelf jansson gsl)

add_compile_definitions(_GNU_SOURCE EPSIM_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -fno-plt
                    $<$<BOOL:${EPSIM_WERROR}>:-Werror>)
if(EPSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(EPSIM_LTO)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

# Everything is in one library, which both the command and simulated programs link.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS sim/*.c models/*.c traces/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(core STATIC ${sources})
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
                                       ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(core PUBLIC PkgConfig::DEPS m)

add_library(library SHARED $<TARGET_OBJECTS:core>)
set_target_properties(library PROPERTIES OUTPUT_NAME epsim LINKER_LANGUAGE C)
target_link_libraries(library PRIVATE PkgConfig::DEPS m)
target_link_options(library PRIVATE -Wl,--as-needed -Wl,-Bsymbolic -Wl,-z,defs)

add_executable(epsim sim/cli/main.c)
target_include_directories(epsim PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(epsim PRIVATE library)
install(TARGETS epsim library RUNTIME DESTINATION bin LIBRARY DESTINATION lib)

include(cmake/Embed.cmake)
include(cmake/Compiler.cmake)
include(cmake/Package.cmake)
if(EPSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
