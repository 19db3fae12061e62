# Someone else's project. It fetches the library if it is given a REPOSITORY, and otherwise finds it installed.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(rbfsvm GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(rbfsvm)
else()
  find_package(rbfsvm 0.2 REQUIRED)
endif()

set(LIBRARY rbfsvm CACHE STRING "rbfsvm or compiled")
add_executable(consumer ${SOURCE})
target_link_libraries(consumer PRIVATE rbfsvm::${LIBRARY})
