# A project of its own, which tests/suites/install.py builds against an installed Kiloton.
cmake_minimum_required(VERSION 3.25)
project(Client LANGUAGES CXX)
find_package(Kiloton 0.1 REQUIRED)
add_executable(client client.cpp)
target_link_libraries(client PRIVATE Kiloton::driver)
target_compile_definitions(client PRIVATE KILOTON_LIBRARY_DIRECTORY="${Kiloton_LIBRARY_DIRECTORY}")
