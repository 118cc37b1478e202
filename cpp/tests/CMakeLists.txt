# See check.hpp. A level that the CPU lacks is skipped.
function(add_test_at_each_level topic)
  foreach(level baseline avx2 avx512)
    add_test(NAME ${topic}_${level} COMMAND test_${topic})
    set_tests_properties(${topic}_${level} PROPERTIES ENVIRONMENT LOCUSNET_SIMD=${level} SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

# The widest loops, compiled for any CPU, so that their logic is tested where AVX-512 is absent.
add_library(wide_loops OBJECT ../src/runtime/simd_loops.cpp)
target_compile_definitions(wide_loops PRIVATE LOCUSNET_LEVEL=wide LOCUSNET_VECTOR_BYTES=64)
target_compile_options(wide_loops PRIVATE -Wno-psabi -include ${CMAKE_CURRENT_SOURCE_DIR}/wide_loops.hpp)

# The shared library hides its internals, so their tests link the static one. A file among a test's own sources takes
# the place of the archive's copy.
function(add_internal_test name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ../src)
  target_link_libraries(${name} PRIVATE locusnet_blas locusnet_static)
endfunction()
add_internal_test(test_runtime test_runtime.cpp $<TARGET_OBJECTS:wide_loops>)
add_test_at_each_level(runtime)

add_library(sampling_checks OBJECT test_sampling.cpp)
target_include_directories(sampling_checks PRIVATE ../include ../src)
add_internal_test(test_sampling $<TARGET_OBJECTS:sampling_checks>)
add_test_at_each_level(sampling)

# A copy of a source file with a Hastings term taken out must fail the comparison with enumeration.
function(add_mutant file term)
  set(original ${CMAKE_CURRENT_SOURCE_DIR}/../src/sampling/${file}.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} text)
  string(REPLACE "${term}" "0 * ${term}" text "${text}")
  file(CONFIGURE OUTPUT mutant_${file}.cpp CONTENT "${text}" @ONLY)
  add_internal_test(mutant_${file} ${CMAKE_CURRENT_BINARY_DIR}/mutant_${file}.cpp $<TARGET_OBJECTS:sampling_checks>)
  add_test(NAME mutant_${file} COMMAND mutant_${file} enumeration)
  set_tests_properties(mutant_${file} PROPERTIES PASS_REGULAR_EXPRESSION "error_against_enumeration")
endfunction()
add_mutant(schedule "-std::log(rate)")
add_mutant(shared_variants "std::log(static_cast<double>(rivals.size())")

foreach(topic library covariance traits threads)
  add_executable(test_${topic} test_${topic}.cpp)
  target_link_libraries(test_${topic} PRIVATE locusnet::locusnet)
  add_test_at_each_level(${topic})
endforeach()

foreach(topic arguments ebic ivgc)
  add_executable(test_${topic} test_${topic}.cpp)
  target_link_libraries(test_${topic} PRIVATE locusnet::locusnet)
  add_test(NAME ${topic} COMMAND test_${topic})
endforeach()
target_compile_options(test_arguments PRIVATE -O0) # Hundreds of lambdas, each run a few times.

# The examples, as a project of their own against the installed library.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}/cpp --prefix ${prefix})
add_test(NAME example COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${PROJECT_SOURCE_DIR}/cpp/examples ${CMAKE_CURRENT_BINARY_DIR}/example
  --build-generator ${CMAKE_GENERATOR}
  --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
  --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(example PROPERTIES FIXTURES_REQUIRED installed)
