add_executable(pico pico/main.cpp pico/parse.cpp pico/translate.cpp)
target_link_libraries(pico PRIVATE kiloton_driver)
add_dependencies(pico kiloton_runtime kiloton_main)
