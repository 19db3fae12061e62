find_package(CLI11 2.1 REQUIRED)

rbfsvm_program(compare compare/main.cpp)
rbfsvm_program(rbfsvm_cli cli/main.cpp cli/fit.cpp cli/train.cpp cli/tune.cpp cli/predict.cpp cli/inspect.cpp
               cli/open_model.cpp cli/reduce.cpp)
set_target_properties(rbfsvm_cli PROPERTIES OUTPUT_NAME rbfsvm UNITY_BUILD ${RBFSVM_UNITY} UNITY_BUILD_BATCH_SIZE 4)
target_compile_definitions(rbfsvm_cli PRIVATE RBFSVM_VERSION="${PROJECT_VERSION}")
target_link_libraries(compare PRIVATE CLI11::CLI11)
target_link_libraries(rbfsvm_cli PRIVATE CLI11::CLI11)
install(TARGETS compare rbfsvm_cli OPTIONAL)

foreach(name IN ITEMS one_call quickstart small_solver custom_kernel kernel_recipes tour load_sklearn)
  rbfsvm_program(${name} ${name}.cpp)
endforeach()

if(RBFSVM_MPI)
  rbfsvm_program(train_mpi train_mpi.cpp)
  target_link_libraries(train_mpi PRIVATE CLI11::CLI11 MPI::MPI_CXX)
endif()
