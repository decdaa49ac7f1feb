cmake_minimum_required(VERSION 3.18)
project(consumer CXX)

include(FetchContent)
FetchContent_Declare(allot GIT_REPOSITORY URL_OF_THIS_REPOSITORY GIT_TAG COMMIT SOURCE_SUBDIR .packaging)
FetchContent_MakeAvailable(allot)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE allot::allot)
