# Defines turnstate::turnstate, the shared library, and turnstate::static.
if(TARGET turnstate::turnstate)
  return()
endif()
get_filename_component(turnstate_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(turnstate::turnstate SHARED IMPORTED)
set_target_properties(turnstate::turnstate PROPERTIES
  IMPORTED_LOCATION "${turnstate_PREFIX}/lib/libturnstate${CMAKE_SHARED_LIBRARY_SUFFIX}"
  IMPORTED_NO_SONAME TRUE)

# A program that holds the library finds ONNX Runtime by its own search path.
add_library(turnstate::static STATIC IMPORTED)
set_target_properties(turnstate::static PROPERTIES
  IMPORTED_LOCATION "${turnstate_PREFIX}/lib/libturnstate.a"
  INTERFACE_LINK_LIBRARIES "m;pthread;${CMAKE_DL_LIBS}"
  INTERFACE_LINK_OPTIONS "LINKER:-rpath,${turnstate_PREFIX}/lib/turnstate")

set_target_properties(turnstate::turnstate turnstate::static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${turnstate_PREFIX}/include")
if(CMAKE_CXX_COMPILER_LOADED)
  set_target_properties(turnstate::turnstate turnstate::static PROPERTIES
    INTERFACE_COMPILE_FEATURES cxx_std_17)
endif()
