# What compiled programs link, and the headers that their C files include. All of it lands in lib/kiloton.
# This folder also configures alone, which is how the runtime is built for another target.
if(NOT PROJECT_NAME)
  cmake_minimum_required(VERSION 3.25)
  project(KilotonRuntime LANGUAGES CXX)
  set(CMAKE_CXX_FLAGS "-O2 -Wall -Wextra -Werror")
endif()

get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
set(KILOTON_LIBRARY_DIR ${PROJECT_BINARY_DIR}/lib/kiloton CACHE PATH "Where the runtime's archives and headers go")

# The archives need nothing of libstdc++, so the C compiler can link them.
function(kiloton_runtime_archive target file)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC ${root})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics
                                           -ffunction-sections -fdata-sections)
  # A library's copy of the runtime is made local to it, which cannot be done to a "unique" symbol.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} ARCHIVE_OUTPUT_DIRECTORY ${KILOTON_LIBRARY_DIR}
                        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/gc/*.cpp ${root}/runtime/*.cpp)
list(REMOVE_ITEM sources ${root}/runtime/main.cpp)
kiloton_runtime_archive(kiloton_runtime kiloton-runtime ${sources})
find_package(dragonbox REQUIRED)
find_package(FastFloat REQUIRED)
target_link_libraries(kiloton_runtime PRIVATE dragonbox::dragonbox FastFloat::fast_float INTERFACE gmp m)
kiloton_runtime_archive(kiloton_main kiloton-main main.cpp)
target_compile_options(kiloton_main PRIVATE -fno-optimize-sibling-calls)  # Backtraces end at main.

file(GLOB abi_headers CONFIGURE_DEPENDS RELATIVE ${root} ${root}/abi/*.h)
foreach(header ${abi_headers})
  configure_file(${root}/${header} ${KILOTON_LIBRARY_DIR}/include/${header} COPYONLY)
endforeach()
file(GLOB user_headers CONFIGURE_DEPENDS ${root}/runtime/include/*.h)
foreach(header ${user_headers})
  configure_file(${header} ${KILOTON_LIBRARY_DIR}/include/ COPYONLY)
endforeach()
