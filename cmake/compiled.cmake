# rbfsvm_add_core(NAME): the library's type-erased core as a static library, which is built only if something links
# it. It is compiled in the consumer's own tree, so it has the consumer's compiler and flags.
function(rbfsvm_add_core name)
  # An object file for each list in rbfsvm/compiled.hpp, so that a program links only the parts that it uses.
  foreach(part IN ITEMS TRAINING RIDGE KERNELS FEATURES MODEL_FILES READERS TUNING REDUCTION EXPORT)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}-sources/${part}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "#include <rbfsvm/rbfsvm.hpp>\nRBFSVM_CORE(template, ${part})\n")
    list(APPEND sources ${source})
  endforeach()
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PUBLIC rbfsvm::rbfsvm)
  target_compile_definitions(${name} PUBLIC RBFSVM_COMPILED)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
  if(NOT CMAKE_CXX_FLAGS MATCHES "-O")
    target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2>)
  endif()
endfunction()

if(NOT TARGET rbfsvm::compiled)
  rbfsvm_add_core(rbfsvm_compiled)
  add_library(rbfsvm::compiled ALIAS rbfsvm_compiled)
endif()
