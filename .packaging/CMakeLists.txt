# The library for CMake's FetchContent (SOURCE_SUBDIR .packaging) and add_subdirectory.
cmake_minimum_required(VERSION 3.18)
project(allot LANGUAGES CXX)

# A parent that builds these itself has the targets already.
if(NOT TARGET absl::strings)
  find_package(absl REQUIRED)
endif()
if(NOT TARGET range-v3::range-v3)
  find_package(range-v3 REQUIRED)
endif()

file(STRINGS abseil.txt absl_targets)
list(TRANSFORM absl_targets PREPEND absl::)
get_filename_component(include_dir ../include ABSOLUTE)

add_library(allot_headers INTERFACE)
add_library(allot::allot ALIAS allot_headers)
target_include_directories(allot_headers SYSTEM INTERFACE "${include_dir}")
target_compile_features(allot_headers INTERFACE cxx_std_20)
target_link_libraries(allot_headers INTERFACE ${absl_targets} range-v3::range-v3)
