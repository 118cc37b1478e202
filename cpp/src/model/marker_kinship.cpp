#include <numeric>

#include "locusnet/relatives.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr Index most_dense_samples = 3000;
// In deviance. A gene with a strong eQTL speaks for the genomic component, and must not outvote the others.
constexpr double loudest_vote = 4;

bool has_repeats(std::vector<int> labels) {
  std::ranges::sort(labels);
  return std::ranges::adjacent_find(labels) != labels.end();
}

}  // namespace

MarkerKinship::MarkerKinship(MatrixView markers, std::vector<int> groups, std::vector<int> families,
                             std::vector<int> copies, const Context& context)
    : markers_(markers),
      groups_(std::move(groups)),
      families_(std::move(families)),
      copies_(std::move(copies)),
      has_families_(has_repeats(families_)),
      has_copies_(has_repeats(copies_)) {
  require_rows(markers, std::ssize(families_), "the markers"), require_finite(markers, "the markers");
  require(std::ssize(groups_) == markers.cols && copies_.size() == families_.size(),
          "give a group for every marker, and a family and a set of copies for every sample");
  if (markers.rows <= markers.cols) whole_ = genomic_kinship(markers, {}, context);
}

std::vector<int> MarkerKinship::markers_of(int group, bool inside) const {
  std::vector<int> found;
  for (int marker = 0; marker < markers_.cols; ++marker) {
    if ((groups_[marker] == group) == inside) found.push_back(marker);
  }
  return found;
}

Matrix MarkerKinship::within_families(std::span<const int> rows) const {
  Matrix shared(std::ssize(rows), std::ssize(rows));
  for (Index j = 0; j < shared.cols(); ++j) {
    std::ranges::transform(rows, shared.col(j), [&, other = rows[j]](int row) {
      const double family = families_[row] == families_[other];
      return has_copies_ ? (family + (copies_[row] == copies_[other])) / 2 : family;
    });
  }
  return shared;
}

Matrix MarkerKinship::matrix(double genomic, int without, const Context& context) const {
  require(genomic >= 0 && genomic <= 1, "the genomic share must be from 0 to 1");
  const Index n = markers_.rows, m = markers_.cols;
  const std::vector<int> gone = markers_of(without, true);
  const Index left = m - std::ssize(gone);
  if (left == 0) genomic = 0;
  std::vector<int> everyone(n);
  std::iota(everyone.begin(), everyone.end(), 0);
  Matrix kinship = within_families(everyone);
  scale(kinship.col(0), n * n, 1 - genomic);
  const auto add = [&](double factor, const Matrix& part) { axpy(factor, part.col(0), kinship.col(0), n * n); };
  if (genomic > 0 && whole_.cols() > 0) {
    add(genomic * m / left, whole_);
    add(-genomic * std::ssize(gone) / left, genomic_kinship(take_columns(markers_, gone), {}, context));
  } else if (genomic > 0) {
    add(genomic, genomic_kinship(take_columns(markers_, markers_of(without, false)), {}, context));
  }
  return kinship;
}

Spectrum MarkerKinship::spectrum(double genomic, int without, const Context& context) const {
  const std::vector<int> kept = markers_of(without, false);
  if (genomic == 1 && !kept.empty() && whole_.cols() == 0) {
    return Spectrum::of_markers(take_columns(markers_, kept), context);
  }
  if (genomic != 0 && !kept.empty()) return Spectrum::of_matrix(matrix(genomic, without, context));

  std::vector<int> rows(families_.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](int row) { return families_[row]; });
  std::vector<Matrix> blocks;
  for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
    last = std::find_if(first, rows.end(), [&](int row) { return families_[row] != families_[*first]; });
    blocks.push_back(within_families({first, last}));
  }
  return Spectrum::of_families(std::vector<MatrixView>(blocks.begin(), blocks.end()), rows);
}

double MarkerKinship::genomic_share(MatrixView responses, MatrixView fixed, const Context& context) const {
  if (!has_families_) return 1;
  if (markers_.rows > most_dense_samples) return 0;
  constexpr int steps = 4;
  std::vector<std::vector<Heritability>> fits(steps + 1);
  parallel_for(context, "Kinship", steps + 1,
               [&](Index step) { fits[step] = spectrum(static_cast<double>(step) / steps).reml(responses, fixed); });
  std::vector<double> losses(steps + 1);
  for (Index j = 0; j < responses.cols; ++j) {
    double least = fits[0][j].deviance;
    for (const auto& fit : fits) least = std::min(least, fit[j].deviance);
    for (int step = 0; step <= steps; ++step) losses[step] += std::min(fits[step][j].deviance - least, loudest_vote);
  }
  // Where the responses cannot tell, the components are equal.
  for (int step = 0; step <= steps; ++step) losses[step] += 1e-3 * std::abs(2 * step - steps);
  return static_cast<double>(std::ranges::min_element(losses) - losses.begin()) / steps;
}

}  // namespace locusnet
