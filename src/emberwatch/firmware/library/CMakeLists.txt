cmake_minimum_required(VERSION 3.13)
project(emberwatch C)

# An archive, so that each core links only the sensor that it calls.
file(GLOB_RECURSE sources src/*.c)
add_library(emberwatch STATIC ${sources})
target_include_directories(emberwatch PUBLIC src)
target_compile_options(emberwatch PRIVATE -O2 -ffunction-sections -fdata-sections)
target_link_options(emberwatch INTERFACE -Wl,--gc-sections)
