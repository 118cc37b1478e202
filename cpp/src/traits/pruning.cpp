#include "locusnet/pruning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

// The Walsh-Hadamard transform. Two of them, each after random signs, serve as a random rotation.
void hadamard(std::vector<double>& values) {
  const Index size = std::ssize(values);
  for (Index half = 1; half < size; half *= 2) {
    for (double* first = values.data(); first < values.data() + size; first += 2 * half) {
      for (Index i = 0; i < half; ++i) {
        const double a = first[i], b = first[i + half];
        first[i] = a + b, first[i + half] = a - b;
      }
    }
  }
}

}  // namespace

LinkageIndex::LinkageIndex(Index samples, double min_r2) : samples_(samples) {
  require(samples > 0 && min_r2 >= 0 && min_r2 <= 1, "there must be a sample, and min_r2 must lie between 0 and 1");
  // Each sign differs with this chance. Bands are as long as still leaves five of them to agree, on average.
  const double differ = std::acos(std::sqrt(min_r2)) / std::numbers::pi;
  band_bits_ = static_cast<Index>(std::clamp(std::log(5.0 / bands) / std::log1p(-differ - 1e-9), 4.0, 16.0));
  most_differences_ = static_cast<Index>(bits * differ + 4 * std::sqrt(bits * differ * (1 - differ))) + 1;
  Random random(0, 0);
  signs_ = Matrix(static_cast<Index>(std::bit_ceil<std::size_t>(std::max(samples, bits))), 2);
  std::generate_n(signs_.col(0), 2 * signs_.rows(), [&] { return random.bits() & 1 ? 1.0 : -1.0; });
  buckets_.resize(bands << (band_bits_ - 1));
}

LinkageIndex::Sketch LinkageIndex::sketch(const double* column) const {
  std::vector<double> values(signs_.rows());
  std::copy_n(column, samples_, values.begin());
  for (Index round = 0; round < signs_.cols(); ++round) {
    std::transform(values.begin(), values.end(), signs_.col(round), values.begin(), std::multiplies());
    hadamard(values);
  }
  // Calls are whole numbers, so a projection may be 0 but for rounding. The first that is not sets all the signs.
  const double zero = 1e-9 * std::sqrt(dot(values.data(), values.data(), bits) / bits);
  const auto first = std::ranges::find_if(values, [&](double value) { return std::abs(value) > zero; });
  const double sign = first == values.end() ? 0 : std::copysign(1.0, *first);
  Sketch signs = {};
  for (Index k = 0; k < bits; ++k) signs[k / 64] |= std::uint64_t{sign * values[k] > zero} << k % 64;
  return signs;
}

// A band is 16 bits, of which the first `band_bits_` count. It and its complement share a bucket.
Index LinkageIndex::bucket(const Sketch& sketch, Index band) const {
  const std::uint64_t word = sketch[band / 4] >> band % 4 * 16, key = (word & 1 ? ~word : word) >> 1;
  return band << (band_bits_ - 1) | static_cast<Index>(key & ((std::uint64_t{1} << (band_bits_ - 1)) - 1));
}

Dense<int> LinkageIndex::add(MatrixView centred, std::span<const int> earliest, const Context& context) {
  require_rows(centred, samples_, "the variants"), require_finite(centred, "the variants");
  require(std::ssize(earliest) == centred.cols, "give the earliest rival of each variant");
  const Index before = std::ssize(sketches_);
  sketches_.resize(before + centred.cols);
  Dense<int> proposed(most_proposed, centred.cols, -1);
  parallel_for(context, "", centred.cols, [&](Index j) {
    const Sketch& own = sketches_[before + j] = sketch(centred.col(j));
    std::vector<std::pair<Index, int>> close;
    for (Index band = 0; band < bands && own != Sketch(); ++band) {
      const std::vector<int>& members = buckets_[bucket(own, band)];
      for (auto rival = members.rbegin(); rival != members.rend() && *rival >= earliest[j]; ++rival) {
        Index differences = 0;
        for (Index k = 0; k < bits / 64; ++k) differences += std::popcount(own[k] ^ sketches_[*rival][k]);
        differences = std::min(differences, bits - differences);
        if (differences <= most_differences_) close.emplace_back(differences, *rival);
      }
    }
    std::ranges::sort(close);
    close.erase(std::unique(close.begin(), close.end()), close.end());
    for (Index k = 0; k < std::min(most_proposed, std::ssize(close)); ++k) proposed(k, j) = close[k].second;
  });
  return proposed;
}

void LinkageIndex::keep(std::span<const int> variants) {
  for (const int variant : variants) {
    require(variant > last_kept_ && variant < std::ssize(sketches_), "kept variants must ascend, and have been added");
    last_kept_ = variant;
    for (Index band = 0; band < bands; ++band) buckets_[bucket(sketches_[variant], band)].push_back(variant);
  }
}

}  // namespace locusnet
