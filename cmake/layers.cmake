# Includes are written from the project's root, yet no target has the root on its path. This gives a target, and
# those that link it, a root that holds one folder alone, so an include from a layer above does not compile.
function(export_headers target folder)
  set(root ${PROJECT_BINARY_DIR}/layers/${target})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()
