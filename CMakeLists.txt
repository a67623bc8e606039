cmake_minimum_required(VERSION 3.20)
project(exactpgm LANGUAGES CXX)

option(EXACTPGM_WERROR "Treat compiler warnings as errors" OFF)
set(EXACTPGM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
target_include_directories(Python::Module SYSTEM INTERFACE "${NB_DIR}/include")

# Each folder of cpp/ that has a bindings.cpp is one extension module, exactpgm._<folder>.
file(GLOB bindings CONFIGURE_DEPENDS cpp/*/bindings.cpp)
foreach(binding IN LISTS bindings)
  cmake_path(GET binding PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  nanobind_add_module(_${name} NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN exactpgm ${sources})
  target_include_directories(_${name} PRIVATE cpp)
  target_link_libraries(_${name} PRIVATE Threads::Threads)
  if(NOT MSVC)
    # Without fused multiply-adds, every vector kernel rounds as the portable one does.
    target_compile_options(_${name} PRIVATE -Wall -Wextra -Wshadow -ffp-contract=off)
    if(EXACTPGM_WERROR)
      target_compile_options(_${name} PRIVATE -Werror)
    endif()
    if(EXACTPGM_SANITIZE)
      target_compile_options(_${name} PRIVATE
        -fsanitize=${EXACTPGM_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
      target_link_options(_${name} PRIVATE -fsanitize=${EXACTPGM_SANITIZE})
    endif()
  endif()
  install(TARGETS _${name} LIBRARY DESTINATION exactpgm)
endforeach()
