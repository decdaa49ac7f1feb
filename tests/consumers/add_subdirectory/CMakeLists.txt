cmake_minimum_required(VERSION 3.18)
project(consumer CXX)

add_subdirectory(allot/.packaging)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE allot::allot)
