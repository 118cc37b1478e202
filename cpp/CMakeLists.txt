find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

# Compiled once, for the shared library, the Python module and the tests.
add_library(locusnet_kernels OBJECT
  src/covariance/glasso.cpp
  src/covariance/glasso_block.cpp
  src/covariance/glasso_path.cpp
  src/covariance/mssl.cpp
  src/covariance/mssl_steps.cpp
  src/finemap/causal_genes.cpp
  src/finemap/colocalise.cpp
  src/finemap/eqtls.cpp
  src/finemap/panel.cpp
  src/finemap/priors.cpp
  src/finemap/region.cpp
  src/finemap/regions.cpp
  src/finemap/single_effects.cpp
  src/instrumental/background.cpp
  src/instrumental/corroboration.cpp
  src/instrumental/equation.cpp
  src/instrumental/findings.cpp
  src/instrumental/groups.cpp
  src/instrumental/instruments.cpp
  src/instrumental/ivgc.cpp
  src/instrumental/own_variation.cpp
  src/instrumental/scores.cpp
  src/instrumental/select.cpp
  src/loci/hotspots.cpp
  src/loci/mediation.cpp
  src/loci/regulators.cpp
  src/loci/trait.cpp
  src/loci/trait_scan.cpp
  src/model/adjust.cpp
  src/model/components.cpp
  src/model/ebic.cpp
  src/model/error_contrasts.cpp
  src/model/folds.cpp
  src/model/kinship.cpp
  src/model/linkage.cpp
  src/model/marker_kinship.cpp
  src/model/multiple_testing.cpp
  src/model/null_model.cpp
  src/model/pedigree.cpp
  src/model/ranks.cpp
  src/model/relatives.cpp
  src/model/reml.cpp
  src/model/saddlepoint.cpp
  src/model/weights.cpp
  src/network/chain.cpp
  src/network/chain_errors.cpp
  src/network/chain_parents.cpp
  src/network/chain_reversals.cpp
  src/network/coexpression.cpp
  src/network/consensus.cpp
  src/network/prior.cpp
  src/network/probabilities.cpp
  src/regression/active_set.cpp
  src/regression/association.cpp
  src/regression/block.cpp
  src/regression/block_descent.cpp
  src/regression/bounds.cpp
  src/regression/calls.cpp
  src/regression/fold_design.cpp
  src/regression/fold_screen.cpp
  src/regression/group_lasso.cpp
  src/regression/group_path.cpp
  src/regression/interaction.cpp
  src/regression/lasso.cpp
  src/regression/least_squares.cpp
  src/regression/logistic.cpp
  src/regression/mixed_scan.cpp
  src/regression/path.cpp
  src/regression/paths.cpp
  src/regression/permute.cpp
  src/regression/regress.cpp
  src/regression/scan.cpp
  src/regression/second_stage.cpp
  src/regression/shorts.cpp
  src/regression/stepwise.cpp
  src/runtime/distributions.cpp
  src/runtime/eigendecomposition.cpp
  src/runtime/matrix.cpp
  src/runtime/parallel.cpp
  src/runtime/require.cpp
  src/runtime/simd.cpp
  src/runtime/version.cpp
  src/sampling/arrow_moves.cpp
  src/sampling/block_reversal.cpp
  src/sampling/chordal_moves.cpp
  src/sampling/entry_prior.cpp
  src/sampling/module_move.cpp
  src/sampling/network.cpp
  src/sampling/node_score.cpp
  src/sampling/own_variants.cpp
  src/sampling/packing.cpp
  src/sampling/posterior.cpp
  src/sampling/problem.cpp
  src/sampling/record.cpp
  src/sampling/sampler.cpp
  src/sampling/schedule.cpp
  src/sampling/screen.cpp
  src/sampling/shared_fit.cpp
  src/sampling/shared_variants.cpp
  src/sampling/sweep.cpp
  src/structure/adjusted_model.cpp
  src/structure/bounded_dag.cpp
  src/structure/dag.cpp
  src/structure/dag_search.cpp
  src/structure/exact_search.cpp
  src/structure/factors.cpp
  src/structure/hotspots.cpp
  src/structure/joint.cpp
  src/structure/joint_search.cpp
  src/structure/knowledge.cpp
  src/structure/order_search.cpp
  src/structure/orientation.cpp
  src/structure/parent_set.cpp
  src/structure/pc.cpp
  src/structure/peeling.cpp
  src/structure/placement.cpp
  src/structure/reindexed.cpp
  src/structure/reorder.cpp
  src/structure/scope.cpp
  src/structure/screen.cpp
  src/structure/shrunk_effects.cpp
  src/structure/variables.cpp
  src/traits/complete.cpp
  src/traits/covariances.cpp
  src/traits/direction.cpp
  src/traits/hiton.cpp
  src/traits/mixture.cpp
  src/traits/prediction.cpp
  src/traits/pruning.cpp
  src/traits/ridge.cpp
  src/traits/search.cpp
  src/traits/trial_model.cpp
  src/traits/trials.cpp
)
target_include_directories(locusnet_kernels PRIVATE include src)
target_compile_definitions(locusnet_kernels PRIVATE LOCUSNET_EXPORTS)
set_source_files_properties(src/runtime/version.cpp PROPERTIES COMPILE_DEFINITIONS LOCUSNET_VERSION="${PROJECT_VERSION}")
# Lets GCC inline exported functions, as Clang does.
target_compile_options(locusnet_kernels PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
target_link_libraries(locusnet_kernels PRIVATE Eigen3::Eigen PUBLIC Threads::Threads)
# Saves a quarter of the compile time, but would defeat a cache such as ccache.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(locusnet_kernels PRIVATE <algorithm> <array> <cmath> <functional> <map> <memory> <numeric>
                            <optional> <span> <stdexcept> <string> <vector>)
endif()

# The hot loops are compiled once for each instruction set and chosen at run time.
function(add_simd_level level vector_bytes)
  add_library(locusnet_${level} OBJECT src/runtime/simd_loops.cpp src/runtime/simd_loops_integer.cpp)
  target_compile_definitions(locusnet_${level} PRIVATE LOCUSNET_LEVEL=${level} LOCUSNET_VECTOR_BYTES=${vector_bytes})
  target_compile_options(locusnet_${level} PRIVATE ${ARGN})
  set(simd_objects ${simd_objects} $<TARGET_OBJECTS:locusnet_${level}> PARENT_SCOPE)
endfunction()
add_simd_level(baseline 16)
# Asks the compiler, since CMAKE_SYSTEM_PROCESSOR names the host when a Mac builds for the other kind of Mac.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" LOCUSNET_X86)
if(LOCUSNET_X86)
  add_simd_level(avx2 32 -mavx2)
  add_simd_level(avx512 64 -mavx512f -mavx512dq -mavx512vl -mavx512bw)
  target_compile_definitions(locusnet_kernels PRIVATE LOCUSNET_X86)
endif()

# With its internals in reach and its BLAS table empty, which the Python module fills from SciPy.
add_library(locusnet_static STATIC EXCLUDE_FROM_ALL src/runtime/blas.cpp ${simd_objects})
target_include_directories(locusnet_static PUBLIC include PRIVATE src)
target_link_libraries(locusnet_static PRIVATE locusnet_kernels)
if(LOCUSNET_PYTHON AND NOT LOCUSNET_TESTS)
  return()
endif()

set(LOCUSNET_BLAS_PREFIX "" CACHE STRING "Prefix of the BLAS library's symbols, such as scipy_")
if(NOT BLAS_LIBRARIES)
  find_package(LAPACK REQUIRED)
  set(BLAS_LIBRARIES ${LAPACK_LIBRARIES})
endif()
add_library(locusnet_blas OBJECT src/runtime/blas.cpp)
target_include_directories(locusnet_blas PRIVATE include src)
target_compile_definitions(locusnet_blas PRIVATE LOCUSNET_EXPORTS LOCUSNET_BLAS_PREFIX=${LOCUSNET_BLAS_PREFIX})
target_link_libraries(locusnet_blas PUBLIC ${BLAS_LIBRARIES})

add_library(locusnet SHARED ${simd_objects})
add_library(locusnet::locusnet ALIAS locusnet)
target_compile_features(locusnet PUBLIC cxx_std_20)
target_include_directories(locusnet
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(locusnet PRIVATE locusnet_kernels locusnet_blas)
set_target_properties(locusnet PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH_USE_LINK_PATH ON)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/locusnet)
write_basic_package_version_file(locusnetConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS locusnet EXPORT locusnet)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT locusnet NAMESPACE locusnet:: FILE locusnetConfig.cmake DESTINATION ${config_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/locusnetConfigVersion.cmake DESTINATION ${config_folder})
