#include "convert.hpp"

void bind_group_lasso(py::module_& m);
void bind_bed(py::module_& m);
void bind_calls(py::module_& m);
void bind_covariance(py::module_& m);
void bind_dag(py::module_& m);
void bind_ebic(py::module_& m);
void bind_finemap(py::module_& m);
void bind_instrumental(py::module_& m);
void bind_loci(py::module_& m);
void bind_model(py::module_& m);
void bind_mssl(py::module_& m);
void bind_prediction(py::module_& m);
void bind_regression(py::module_& m);
void bind_lasso(py::module_& m);
void bind_sampling(py::module_& m);
void bind_structure(py::module_& m);
void bind_traits(py::module_& m);

namespace {

// SciPy exports its BLAS as capsules, each named by its C signature.
template <class Routine>
void take_from_scipy(const char* name, Routine& routine, const char* module = "scipy.linalg.cython_blas") {
  const py::capsule capsule = py::module_::import(module).attr("__pyx_capi__")[name];
  if (std::string_view(capsule.name()).find("char *, int *,") == std::string_view::npos) {
    throw py::import_error("locusnet needs a SciPy whose BLAS uses 32-bit integers");
  }
  routine = reinterpret_cast<Routine>(capsule.get_pointer());
}

}  // namespace

PYBIND11_MODULE(_core, m) {
  locusnet::Blas blas;
  take_from_scipy("sgemm", blas.single.gemm);
  take_from_scipy("ssyrk", blas.single.syrk);
  take_from_scipy("dgemm", blas.full.gemm);
  take_from_scipy("dsyrk", blas.full.syrk);
  take_from_scipy("dpotrf", blas.potrf, "scipy.linalg.cython_lapack");
  take_from_scipy("dpotri", blas.potri, "scipy.linalg.cython_lapack");
  take_from_scipy("dsyevd", blas.syevd, "scipy.linalg.cython_lapack");
  locusnet::set_blas(blas);

  m.def("simd_level", &locusnet::simd_level);
  m.def("set_simd_level", &locusnet::set_simd_level, "level"_a);
  m.def("keep_released", &locusnet::keep_released, "bytes"_a);
  m.attr("missing_call") = int{locusnet::missing_call};
  py::class_<Run>(m, "Run")
      .def(py::init<int, py::object>(), "threads"_a, "progress"_a)
      .def_readonly("threads", &Run::threads);
  bind_bed(m);
  bind_calls(m);
  bind_covariance(m);
  bind_model(m);
  bind_regression(m);
  bind_loci(m);
  bind_lasso(m);
  bind_group_lasso(m);
  bind_instrumental(m);
  bind_sampling(m);
  bind_mssl(m);
  bind_structure(m);
  bind_traits(m);
  bind_prediction(m);
  bind_dag(m);
  bind_ebic(m);
  bind_finemap(m);
}
