# The installed tree holds no absolute path, so it can be moved.

install(TARGETS kiloton DESTINATION bin)
install(DIRECTORY ${KILOTON_LIBRARY_DIR}/ DESTINATION lib/kiloton PATTERN *mlton EXCLUDE)

set(libraries machine ssa codegen_c native codegen_amd64 driver)
foreach(library IN LISTS libraries)
  set_target_properties(kiloton_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS kiloton_${library} EXPORT KilotonTargets DESTINATION lib INCLUDES DESTINATION include/kiloton)
endforeach()
foreach(folder abi machine ssa codegen-c codegen-amd64 driver)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION include/kiloton FILES_MATCHING PATTERN *.h)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(KilotonConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT KilotonTargets NAMESPACE Kiloton:: DESTINATION lib/cmake/Kiloton)
install(FILES KilotonConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/KilotonConfigVersion.cmake DESTINATION lib/cmake/Kiloton)

# The manual page and the completion both take their flags from `kiloton -help`.
add_custom_command(OUTPUT kiloton.1 DEPENDS kiloton kiloton.h2m VERBATIM
  COMMAND help2man --no-info --include ${CMAKE_CURRENT_SOURCE_DIR}/kiloton.h2m --output kiloton.1 $<TARGET_FILE:kiloton>)
add_custom_target(manual DEPENDS kiloton.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kiloton.1 DESTINATION share/man/man1)
install(FILES kiloton.bash DESTINATION share/bash-completion/completions RENAME kiloton)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION share/doc/kiloton)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/kiloton)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Kiloton project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "optimising back end, runtime and collector for MLton")
set(CPACK_PACKAGE_DESCRIPTION "Kiloton compiles Standard ML, through MLton's front end, or Machine IR to amd64 or C.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/drop-targets.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, binutils, libc6-dev, libgmp-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mlton (>= 20241230)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libboost1.81-dev, libfmt-dev")
include(CPack)
