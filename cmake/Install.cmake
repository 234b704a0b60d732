include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mirrored)
configure_package_config_file(cmake/mirroredConfig.cmake.in mirroredConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(mirroredConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

get_property(libraries GLOBAL PROPERTY MIRRORED_LIBRARIES)
# Wherever they are moved, shared libraries find each other, and CUDA where it was at build time.
set_property(TARGET ${libraries} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
set_property(TARGET ${libraries} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)

# Each has its own file, so that the core loads where MPI is missing.
foreach(library IN LISTS libraries)
  install(TARGETS ${library} EXPORT ${library}Targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${library}Targets NAMESPACE mirrored:: DESTINATION ${package_dir})
endforeach()
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES
  cmake/Cuda20.cmake
  ${PROJECT_BINARY_DIR}/mirroredConfig.cmake
  ${PROJECT_BINARY_DIR}/mirroredConfigVersion.cmake
  DESTINATION ${package_dir})

# A build has one CPack configuration, which belongs to the top-level project.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  include(CPack)
endif()
