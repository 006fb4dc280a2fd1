file(GLOB sources CONFIGURE_DEPENDS mir/*.cpp)
add_executable(random_mir EXCLUDE_FROM_ALL ${sources})
set_target_properties(random_mir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
target_compile_options(random_mir PRIVATE -frounding-math)
target_link_libraries(random_mir PRIVATE kiloton_machine)
add_dependencies(unit_tests random_mir)

# Needs clang: `make fuzz-readers` builds it in a folder of its own.
add_executable(fuzz_readers EXCLUDE_FROM_ALL readers.cpp)
target_link_libraries(fuzz_readers PRIVATE kiloton_codegen_amd64 kiloton_codegen_c)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
