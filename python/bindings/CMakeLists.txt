find_package(pybind11 3.0 CONFIG REQUIRED)
pybind11_add_module(_core NO_EXTRAS
  group_lasso.cpp
  module.cpp
  regression.cpp
  structure.cpp
  traits.cpp
)
target_link_libraries(_core PRIVATE locusnet::locusnet)
install(TARGETS _core DESTINATION locusnet)
