include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mirrored)
configure_package_config_file(cmake/mirroredConfig.cmake.in mirroredConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(mirroredConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS mirrored EXPORT mirroredTargets)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT mirroredTargets NAMESPACE mirrored:: DESTINATION ${package_dir})
install(FILES
  ${PROJECT_BINARY_DIR}/mirroredConfig.cmake
  ${PROJECT_BINARY_DIR}/mirroredConfigVersion.cmake
  DESTINATION ${package_dir})
