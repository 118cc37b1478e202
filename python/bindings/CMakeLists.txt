find_package(pybind11 3.0 CONFIG REQUIRED)
pybind11_add_module(_core NO_EXTRAS
  group_lasso.cpp
  calls.cpp
  covariance.cpp
  dag.cpp
  module.cpp
  mssl.cpp
  regression.cpp
  stepwise.cpp
  sampling.cpp
  structure.cpp
  traits.cpp
)
target_link_libraries(_core PRIVATE locusnet::locusnet)
install(TARGETS _core DESTINATION locusnet)

# The bindings only convert. Optimising them harder doubles the build time and speeds up nothing.
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
