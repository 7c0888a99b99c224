# What `cmake --install` and CPack give. Nothing installed holds the prefix, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(generated "${PROJECT_BINARY_DIR}/generated")

# MPI and HDF5 often come from modules, which a job on another node may not have loaded.
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set_target_properties(bwsurvey reader PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS bwsurvey)
install(TARGETS reader LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

set_target_properties(libbwsurvey PROPERTIES EXPORT_NAME bwsurvey)
install(TARGETS libbwsurvey EXPORT bwsurvey INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/bwsurvey TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bwsurvey)
install(EXPORT bwsurvey NAMESPACE bwsurvey:: FILE bwsurvey-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file("${generated}/bwsurvey-config-version.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/bwsurvey-config.cmake "${generated}/bwsurvey-config-version.cmake"
  DESTINATION ${package_folder})

file(RELATIVE_PATH BWS_INCLUDE_FROM_LIB "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/bwsurvey.pc.in generated/bwsurvey.pc @ONLY)
install(FILES "${generated}/bwsurvey.pc" DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT "${generated}/bwsurvey.1"
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:bwsurvey> -DVERSION=${PROJECT_VERSION}
      -DOUTPUT=${generated}/bwsurvey.1 -P "${PROJECT_SOURCE_DIR}/cmake/ManPage.cmake"
    DEPENDS bwsurvey cmake/ManPage.cmake cmake/bwsurvey.1.in
    VERBATIM)
  add_custom_target(man ALL DEPENDS "${generated}/bwsurvey.1")
  install(FILES "${generated}/bwsurvey.1" DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
endif()
install(FILES scripts/completion.bash RENAME bwsurvey
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(DIRECTORY slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/bwsurvey USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/bwsurvey USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC OPTIONAL)
install(FILES LICENSE TYPE DOC RENAME copyright)

# The Python package's source, for pip. As an archive, since pip writes into a folder that it builds.
file(GLOB_RECURSE python_files RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS
  analysis/src/bwsurvey/*.py analysis/src/bwsurvey/*.css analysis/src/bwsurvey/*.js
  analysis/src/bwsurvey/py.typed)
list(APPEND python_files analysis/pyproject.toml analysis/README.md analysis/LICENSE)
add_custom_command(OUTPUT "${generated}/bwsurvey-python.tar.gz"
  COMMAND ${CMAKE_COMMAND} -E tar czf "${generated}/bwsurvey-python.tar.gz" ${python_files}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" DEPENDS ${python_files} VERBATIM)
add_custom_target(python_source ALL DEPENDS "${generated}/bwsurvey-python.tar.gz")
install(FILES "${generated}/bwsurvey-python.tar.gz" DESTINATION ${CMAKE_INSTALL_DATADIR}/bwsurvey)

set(BWS_MODULE_LOADS "" CACHE STRING "Modules that the module file loads, such as that of MPI")
set(module_folder bwsurvey/modulefiles/bwsurvey)
file(RELATIVE_PATH BWS_PREFIX_FROM_MODULE "${CMAKE_INSTALL_FULL_DATADIR}/${module_folder}"
  "${CMAKE_INSTALL_PREFIX}")
string(REPLACE ";" " " BWS_MODULE_NAMES "${BWS_MODULE_LOADS}")
configure_file(packaging/modules/bwsurvey.tcl.in generated/modulefile @ONLY)
install(FILES "${generated}/modulefile" RENAME ${PROJECT_VERSION}
  DESTINATION ${CMAKE_INSTALL_DATADIR}/${module_folder})

include(packaging/Packages.cmake)
