cmake_minimum_required(VERSION 4.4)
project(rbfsvm VERSION 0.2.0 DESCRIPTION "RBF kernels, their approximations, and an SVM solver" LANGUAGES CXX)

option(RBFSVM_OPENMP "Use OpenMP if the compiler has it" ON)
option(RBFSVM_EXAMPLES "Build the programs in examples/" ${PROJECT_IS_TOP_LEVEL})
option(RBFSVM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RBFSVM_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(RBFSVM_BENCHMARKS "Build the benchmark's library; needs LIBSVM" OFF)
option(RBFSVM_MPI "Build the MPI example and tests" OFF)
option(RBFSVM_FUZZERS "Build the libFuzzer targets; needs Clang" OFF)
option(RBFSVM_UNITY "Compile the tests and programs in units, and not file by file" ON)

# Cross-compilers, which come out later, need only have the C++23 that the headers use.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "rbfsvm needs GCC 16, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Name another in CXX.")
endif()

include(GNUInstallDirs)

# No version is asked for, because Eigen 5 rejects a request for 3.4.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()

add_library(rbfsvm INTERFACE)
add_library(rbfsvm::rbfsvm ALIAS rbfsvm)
target_include_directories(rbfsvm INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(rbfsvm INTERFACE cxx_std_23)
target_link_libraries(rbfsvm INTERFACE Eigen3::Eigen)
if(RBFSVM_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    # An installed copy looks for OpenMP again, with the consumer's compiler.
    target_link_libraries(rbfsvm INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
  endif()
endif()

include(cmake/compiled.cmake)

if(RBFSVM_INSTALL)
  include(cmake/install.cmake)
endif()

if(RBFSVM_EXAMPLES OR RBFSVM_TESTS OR RBFSVM_BENCHMARKS OR RBFSVM_FUZZERS)
  include(cmake/programs.cmake)
endif()
if(RBFSVM_EXAMPLES)
  add_subdirectory(examples)
endif()
if(RBFSVM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RBFSVM_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(RBFSVM_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
