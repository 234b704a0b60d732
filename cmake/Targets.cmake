# Turns on the warnings that the project's own code is free of.
function(mirrored_warn target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wconversion>
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>)
endfunction()

# Has nvcc compile these .cpp files, if CUDA is on, so that their skeletons can run on a GPU.
function(mirrored_compile_for_gpu)
  if(MIRRORED_ENABLE_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
  endif()
endfunction()

# With MIRRORED_JOIN_SOURCES, replaces a target's files by one for each compiler that includes them.
# CMake's own unity builds leave CUDA out before version 3.31.
function(mirrored_join_sources target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(NOT MIRRORED_JOIN_SOURCES OR count LESS 2 OR sources MATCHES TARGET_OBJECTS)
    return()
  endif()
  set_property(TARGET ${target} PROPERTY SOURCES)
  # g++ would take the included files for headers.
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-Wno-subobject-linkage>)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    get_source_file_property(language ${source} LANGUAGE)
    if(language STREQUAL CUDA OR source MATCHES "\\.cu$")
      string(APPEND includes_cu "#include \"${source}\"\n")
    else()
      string(APPEND includes_cpp "#include \"${source}\"\n")
    endif()
  endforeach()
  foreach(extension cpp cu)
    if(includes_${extension})
      file(CONFIGURE OUTPUT all_${target}.${extension} CONTENT "${includes_${extension}}")
      target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/all_${target}.${extension})
    endif()
  endforeach()
endfunction()

# Adds a library that users link as mirrored::NAME. It is installed with the others.
function(mirrored_add_library target name)
  add_library(${target} ${ARGN})
  add_library(mirrored::${name} ALIAS ${target})
  set_property(GLOBAL APPEND PROPERTY MIRRORED_LIBRARIES ${target})
  # Templates in the headers reach into the library, so each minor version has its own ABI.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # Or position-independent code could not inline the library's own functions.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
  mirrored_warn(${target})
endfunction()

# Adds a program that uses the library.
function(mirrored_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE mirrored::mirrored)
  mirrored_warn(${target})
  mirrored_join_sources(${target})
endfunction()
