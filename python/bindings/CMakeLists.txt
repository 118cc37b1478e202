find_package(pybind11 3.0 CONFIG REQUIRED)
pybind11_add_module(_core NO_EXTRAS
  bed.cpp
  calls.cpp
  covariance.cpp
  dag.cpp
  ebic.cpp
  finemap.cpp
  group_lasso.cpp
  instrumental.cpp
  lasso.cpp
  loci.cpp
  model.cpp
  module.cpp
  mssl.cpp
  prediction.cpp
  regression.cpp
  sampling.cpp
  structure.cpp
  traits.cpp
)
target_link_libraries(_core PRIVATE locusnet_static)
# The steps of select_genes are no part of the library's interface, but effects that vary are built from them.
target_include_directories(_core PRIVATE ../../cpp/src)
install(TARGETS _core DESTINATION locusnet COMPONENT python)

# The bindings only convert. Optimising them harder doubles the build time and speeds up nothing.
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)

# Most of a binding file's compile time is pybind11's own code, so a whole build takes them as one file.
if(SKBUILD)
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# The module keeps its copy of the library to itself.
if(APPLE)
  target_link_options(_core PRIVATE LINKER:-exported_symbol,_PyInit__core)
else()
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()
