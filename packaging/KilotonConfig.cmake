# Provides Kiloton::driver, and Kiloton_LIBRARY_DIRECTORY to put in driver::Options::library_directory.
include(CMakeFindDependencyMacro)
find_dependency(Boost 1.81)
find_dependency(fmt)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/KilotonTargets.cmake")
get_filename_component(Kiloton_LIBRARY_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/../../kiloton" ABSOLUTE)
