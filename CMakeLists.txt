# The module is pure Python, so this needs no compiler and none of GNU Radio's development files.
# It therefore does not call find_package(Gnuradio), which needs both. Keep those words: gr_modtool knows a module by them.
cmake_minimum_required(VERSION 3.16)
project(gr-amrclassify LANGUAGES NONE)

if(NOT PYTHON_EXECUTABLE)
    execute_process(COMMAND sh "${PROJECT_SOURCE_DIR}/scripts/find-python"
                    OUTPUT_VARIABLE found_python OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT found_python)
        message(FATAL_ERROR "No Python here imports gnuradio.gr: install GNU Radio 3.10, or set -DPYTHON_EXECUTABLE")
    endif()
    set(PYTHON_EXECUTABLE "${found_python}" CACHE FILEPATH "The interpreter that imports GNU Radio" FORCE)
endif()

set(python_on_sources "${CMAKE_COMMAND}" -E env
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/python:${PROJECT_SOURCE_DIR}/training:$ENV{PYTHONPATH}" "${PYTHON_EXECUTABLE}" -B)

function(ask_python question answer)
    execute_process(COMMAND ${python_on_sources} "${PROJECT_SOURCE_DIR}/cmake/environment.py" ${question} ${ARGN}
                    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
    if(failed)
        message(FATAL_ERROR "${PYTHON_EXECUTABLE} is not Python 3.10 or later: set -DPYTHON_EXECUTABLE to GNU Radio's interpreter")
    endif()
    set(${answer} "${output}" PARENT_SCOPE)
endfunction()

if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
    ask_python(prefix default_prefix)
    set(CMAKE_INSTALL_PREFIX "${default_prefix}" CACHE PATH "Where to install" FORCE)
endif()
if(NOT GR_PYTHON_DIR)
    ask_python(packages GR_PYTHON_DIR "${CMAKE_INSTALL_PREFIX}")
endif()
get_filename_component(python_dir "${GR_PYTHON_DIR}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
message(STATUS "Installing for ${PYTHON_EXECUTABLE} into ${python_dir}")

ask_python(missing pip_command)
if(pip_command)
    message(WARNING "Python packages are missing or too old. Install them with:\n  ${pip_command}")
endif()

install(DIRECTORY python/amrclassify python/gnuradio training/amrtrain
        DESTINATION "${GR_PYTHON_DIR}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY grc/ DESTINATION share/gnuradio/grc/blocks)
install(DIRECTORY examples/ DESTINATION share/gnuradio/examples/amrclassify PATTERN __pycache__ EXCLUDE)
foreach(command amrclassify amrtrain)
    configure_file(cmake/launcher.in "${PROJECT_BINARY_DIR}/${command}" @ONLY)
    install(PROGRAMS "${PROJECT_BINARY_DIR}/${command}" DESTINATION bin)
endforeach()

# One test for each file that runs blocks.
enable_testing()
file(GLOB test_files CONFIGURE_DEPENDS tests/*/test_*.py)
foreach(test_file IN LISTS test_files)
    file(STRINGS "${test_file}" imports_blocks REGEX "^from gnuradio import .*amrclassify")
    if(imports_blocks)
        get_filename_component(test_name "${test_file}" NAME_WE)
        add_test(NAME ${test_name} COMMAND ${python_on_sources} -m pytest -p no:cacheprovider "${test_file}")
    endif()
endforeach()

add_custom_target(uninstall VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DMANIFEST=${PROJECT_BINARY_DIR}/install_manifest.txt"
            -P "${PROJECT_SOURCE_DIR}/cmake/uninstall.cmake")
