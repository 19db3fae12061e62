find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)

add_library(test_flags INTERFACE)
target_link_libraries(test_flags INTERFACE rbfsvm_flags Threads::Threads)
target_compile_definitions(test_flags INTERFACE RBFSVM_CATCH_MAJOR=${Catch2_VERSION_MAJOR} RBFSVM_CHECK_BOUNDS
                                                RBFSVM_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_include_directories(test_flags INTERFACE .)
if(Catch2_VERSION_MAJOR GREATER_EQUAL 3)
  add_library(test_main INTERFACE)
  target_link_libraries(test_main INTERFACE Catch2::Catch2WithMain)
else()
  add_library(test_main STATIC main.cpp)
  target_link_libraries(test_main PUBLIC Catch2::Catch2)
  target_compile_features(test_main PRIVATE cxx_std_23)
endif()

# The tests have a core of their own, which checks its subscripts. It is optimised as they are, so that both round alike.
rbfsvm_add_core(checked_core)
target_link_libraries(checked_core PRIVATE test_flags)
set_target_properties(checked_core PROPERTIES RBFSVM_OPTIMISATION -O1 UNITY_BUILD ${RBFSVM_UNITY} UNITY_BUILD_BATCH_SIZE 5)

function(rbfsvm_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_flags test_main checked_core)
  set_target_properties(${name} PROPERTIES RBFSVM_OPTIMISATION -O1) # compiles faster
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# The tests mirror the library's folders. Most are compiled in two units, so that the headers are not parsed for each.
set(width_files base/vector_math.cpp tiles/tile.cpp solver/smo.cpp)
set(first_unit base/sizes.cpp base/threads.cpp solver/exact.cpp solver/linear.cpp svm/inputs.cpp svm/maps.cpp
               svm/properties.cpp svm/stopping.cpp svm/training.cpp tuning/tune.cpp io/tables.cpp)
set(second_unit data/input.cpp data/ranges.cpp data/scaler.cpp matrix/precision.cpp kernels/kernels.cpp kernels/radial.cpp
                svm/ridge.cpp features/features.cpp
                model/model.cpp tuning/tuning.cpp io/model_files.cpp reduce/reduce.cpp)
rbfsvm_test(library_tests ${first_unit} ${second_unit} io/readers.cpp io/atomic_file.cpp ${width_files})
if(UNIX AND NOT EMSCRIPTEN)
  target_sources(library_tests PRIVATE base/process.cpp)
  list(APPEND first_unit base/process.cpp)
endif()
set_source_files_properties(${first_unit} PROPERTIES UNITY_GROUP first)
set_source_files_properties(${second_unit} PROPERTIES UNITY_GROUP second)
set_target_properties(library_tests PROPERTIES UNITY_BUILD ${RBFSVM_UNITY} UNITY_BUILD_MODE GROUP)

find_library(LIBSVM_LIBRARY svm)
find_path(LIBSVM_INCLUDE libsvm/svm.h)
if(LIBSVM_LIBRARY AND LIBSVM_INCLUDE)
  rbfsvm_test(peer_tests svm/libsvm_peer.cpp)
  target_link_libraries(peer_tests PRIVATE ${LIBSVM_LIBRARY})
  target_include_directories(peer_tests SYSTEM PRIVATE ${LIBSVM_INCLUDE})
else()
  message(STATUS "Skipping the comparisons with LIBSVM, which is not installed (Debian: libsvm-dev)")
endif()

# This one is header-only.
add_executable(allocation_test model/allocation.cpp)
target_link_libraries(allocation_test PRIVATE rbfsvm_flags)
add_test(NAME allocation COMMAND allocation_test)
rbfsvm_program(math_flags_test base/math_flags.cpp)
add_test(NAME math_flags COMMAND math_flags_test)

if(RBFSVM_EXAMPLES)
  foreach(part IN ITEMS usage tables compare export files libsvm memory)
    add_test(NAME programs_${part} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/programs/${part}.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    set_tests_properties(programs_${part} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  add_test(NAME links_no_solver COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/programs/links.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_test(NAME quickstart COMMAND quickstart)
  add_test(NAME one_call COMMAND one_call)
  set_tests_properties(one_call PROPERTIES PASS_REGULAR_EXPRESSION "(0.9[7-9][0-9]*|1) inside")
  add_test(NAME small_solver COMMAND small_solver)
  set_tests_properties(small_solver PROPERTIES PASS_REGULAR_EXPRESSION
                       "exact: accuracy 0.9[7-9].*Taylor: accuracy 0.9[7-9].*Fourier: accuracy 0.9[7-9]")
  add_test(NAME custom_kernel COMMAND custom_kernel)
  add_test(NAME kernel_recipes COMMAND kernel_recipes)
  add_test(NAME tour COMMAND tour ${CMAKE_CURRENT_BINARY_DIR})
  set_tests_properties(quickstart PROPERTIES PASS_REGULAR_EXPRESSION "accuracy 0.99.*centre 1")
  set_tests_properties(custom_kernel PROPERTIES
                       PASS_REGULAR_EXPRESSION "Laplacian: accuracy (1|0.99).*Cauchy: accuracy 0.99.*Vovk: accuracy 0.9[89].*squares: accuracy 0.99.*loaded: accuracy 0.9")
endif()

if(RBFSVM_MPI)
  rbfsvm_program(mpi_test mpi/mpi.cpp)
  target_link_libraries(mpi_test PRIVATE MPI::MPI_CXX)
  foreach(ranks IN ITEMS 1 2 3)
    add_test(NAME mpi_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:mpi_test>)
    set_tests_properties(mpi_${ranks} PROPERTIES TIMEOUT 120 RUN_SERIAL ON ENVIRONMENT OMP_NUM_THREADS=1)
  endforeach()
endif()

# Not part of `all`: the tile tests at each fixed vector width, and unoptimised at the processor's own.
add_custom_target(width_tests)
foreach(variant IN ITEMS 16 32 64 unoptimised)
  add_executable(tile_${variant} EXCLUDE_FROM_ALL ${width_files})
  target_link_libraries(tile_${variant} PRIVATE test_flags test_main)
  if(variant STREQUAL unoptimised)
    set_target_properties(tile_${variant} PROPERTIES RBFSVM_OPTIMISATION -O0)
  else()
    target_compile_definitions(tile_${variant} PRIVATE RBFSVM_VECTOR_BYTES=${variant})
  endif()
  add_dependencies(width_tests tile_${variant})
endforeach()
