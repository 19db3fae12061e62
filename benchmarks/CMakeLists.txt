find_library(LIBSVM_LIBRARY svm REQUIRED)
find_package(dlib REQUIRED)

add_library(bridge MODULE bridge.cpp dlib_peer.cpp)
target_link_libraries(bridge PRIVATE rbfsvm_flags rbfsvm::compiled ${LIBSVM_LIBRARY} dlib::dlib)
set_target_properties(bridge PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CXX_VISIBILITY_PRESET hidden)
