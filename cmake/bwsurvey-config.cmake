# find_package(bwsurvey) gives the target bwsurvey::bwsurvey, which depends on no other package.
include("${CMAKE_CURRENT_LIST_DIR}/bwsurvey-targets.cmake")
