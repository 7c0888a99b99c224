# Writes the man page from the program's own --help:
#   cmake -DPROGRAM=build/bwsurvey -DVERSION=0.3.0 -DOUTPUT=bwsurvey.1 -P ManPage.cmake
# Help is handled as whole strings, since CMake's lists would split it at each semicolon.
cmake_minimum_required(VERSION 3.18)

# Sets `help` to what the program prints, with roff's special characters escaped.
function(read_help)
  execute_process(COMMAND "${PROGRAM}" ${ARGN} --help OUTPUT_VARIABLE text ERROR_VARIABLE complaint)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REGEX REPLACE "([\n ])\\." "\\1\\\\&." text "${text}")
  set(help "${text}" PARENT_SCOPE)
  set(complaint "${complaint}" PARENT_SCOPE)
endfunction()

# A login node may lack a library that the compute nodes have. That should not cost the build.
read_help()
if(NOT help MATCHES "^Usage: ")
  file(REMOVE "${OUTPUT}")
  message(WARNING "${PROGRAM} does not start here, so there is no man page.\n${complaint}")
  return()
endif()

string(REGEX MATCH "\n  (srun [^\n]*)" found "${help}")
set(SRUN_LINE "${CMAKE_MATCH_1}")
string(REGEX MATCH "Exit codes: (.*)\\." found "${help}")
string(REGEX REPLACE "(^|;[ \n]+)([0-9]+) " "\n.TP\n.B \\2\n" EXIT_CODES "${CMAKE_MATCH_1}")
string(STRIP "${EXIT_CODES}" EXIT_CODES)

string(REGEX MATCH "\n(\n  [^\n]+)+" command_table "${help}")
string(REGEX MATCHALL "\n  [a-z\\-]+" names "${command_table}")
set(COMMANDS "")
foreach(name ${names})
  string(REGEX REPLACE "[\n \\]" "" name "${name}")
  read_help(${name})
  string(REGEX REPLACE "^Usage: ([^\n]*)" ".SS \\1" help "${help}")
  # An option's line has its names, its value's name in capitals if it takes one, and its help.
  set(option "\n  (\\\\-., \\\\-\\\\-[^ ]+|\\\\-\\\\-[^ ]+)")
  string(REGEX REPLACE "${option} ([[A-Z][^ ]*) +" "\n.TP\n\\\\fB\\1\\\\fR \\\\fI\\2\\\\fR\n" help "${help}")
  string(REGEX REPLACE "${option} +" "\n.TP\n\\\\fB\\1\\\\fR\n" help "${help}")
  string(REGEX REPLACE "\n[ \n]+" "\n" help "${help}")
  string(APPEND COMMANDS "${help}")
endforeach()
string(STRIP "${COMMANDS}" COMMANDS)

configure_file("${CMAKE_CURRENT_LIST_DIR}/bwsurvey.1.in" "${OUTPUT}" @ONLY)
file(TOUCH "${OUTPUT}")
