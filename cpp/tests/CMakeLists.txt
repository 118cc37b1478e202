find_package(Threads REQUIRED)
set(runtime ../src/runtime)

# See check.hpp. A level that the CPU lacks is skipped.
function(add_test_at_each_level topic)
  foreach(level baseline avx2 avx512)
    add_test(NAME ${topic}_${level} COMMAND test_${topic})
    set_tests_properties(${topic}_${level} PROPERTIES ENVIRONMENT LOCUSNET_SIMD=${level} SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

# The widest loops, compiled for any CPU, so that their logic is tested where AVX-512 is absent.
add_library(wide_loops OBJECT ${runtime}/simd_loops.cpp)
target_compile_definitions(wide_loops PRIVATE LOCUSNET_LEVEL=wide LOCUSNET_VECTOR_BYTES=64)
target_compile_options(wide_loops PRIVATE -Wno-psabi -include ${CMAKE_CURRENT_SOURCE_DIR}/wide_loops.hpp)

# The library hides its internals, so their test is linked from the library's own objects.
add_executable(test_runtime test_runtime.cpp $<TARGET_OBJECTS:wide_loops> $<TARGET_OBJECTS:locusnet>
                            $<FILTER:$<TARGET_PROPERTY:locusnet,SOURCES>,INCLUDE,simd_loops>)
target_include_directories(test_runtime PRIVATE ../include ../src)
target_link_libraries(test_runtime PRIVATE ${BLAS_LIBRARIES} Threads::Threads)
add_test_at_each_level(runtime)

add_library(sampling_checks OBJECT test_sampling.cpp)
target_include_directories(sampling_checks PRIVATE ../include ../src)

# Links the samplers' test, from the library's objects but the one that is `left_out` and from any further sources.
function(add_sampling_test name left_out)
  add_executable(${name} ${ARGN} $<FILTER:$<TARGET_OBJECTS:locusnet>,EXCLUDE,sampling/${left_out}>
                         $<FILTER:$<TARGET_PROPERTY:locusnet,SOURCES>,INCLUDE,simd_loops>)
  target_include_directories(${name} PRIVATE ../include ../src)
  target_link_libraries(${name} PRIVATE sampling_checks ${BLAS_LIBRARIES} Threads::Threads)
endfunction()
add_sampling_test(test_sampling nothing)
add_test_at_each_level(sampling)

# A copy of a source file with a Hastings term taken out must fail the comparison with enumeration.
function(add_mutant file term)
  set(original ${CMAKE_CURRENT_SOURCE_DIR}/../src/sampling/${file}.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} text)
  string(REPLACE "${term}" "0 * ${term}" text "${text}")
  file(CONFIGURE OUTPUT mutant_${file}.cpp CONTENT "${text}" @ONLY)
  add_sampling_test(mutant_${file} ${file} ${CMAKE_CURRENT_BINARY_DIR}/mutant_${file}.cpp)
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

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_test(NAME example COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${PROJECT_SOURCE_DIR}/cpp/examples ${CMAKE_CURRENT_BINARY_DIR}/example
  --build-generator ${CMAKE_GENERATOR}
  --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
  --test-command chain)
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(example PROPERTIES FIXTURES_REQUIRED installed PASS_REGULAR_EXPRESSION "0 -> 1\n1 -> 2\n")
