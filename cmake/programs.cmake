# How the project's own programs are built. None of this reaches a consumer.

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and a file that is scanned stays out of a unit
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
option(RBFSVM_WERROR "Treat warnings as errors" OFF)

add_library(rbfsvm_flags INTERFACE)
target_link_libraries(rbfsvm_flags INTERFACE rbfsvm::rbfsvm)
target_compile_options(rbfsvm_flags INTERFACE -Wall -Wextra -Wpedantic -Wconversion -Wshadow
                                              $<$<BOOL:${RBFSVM_WERROR}>:-Werror>)
# Without a build type, programs get the plain -O2 at which the library is measured, unless they name another level.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
  set(own_level $<TARGET_PROPERTY:RBFSVM_OPTIMISATION>)
  target_compile_options(rbfsvm_flags INTERFACE $<IF:$<BOOL:${own_level}>,${own_level},-O2>)
endif()

if(MINGW) # unoptimised objects have more sections than the usual format holds
  target_compile_options(rbfsvm_flags INTERFACE -Wa,-mbig-obj)
endif()

if(RBFSVM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

target_link_libraries(rbfsvm_compiled PRIVATE rbfsvm_flags)

function(rbfsvm_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE rbfsvm_flags rbfsvm::compiled)
endfunction()
