# Sets `version` from the header, which is its one source.
set(header ${CMAKE_CURRENT_LIST_DIR}/../include/mirrored/version.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} version REGEX "^#define MIRRORED_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
