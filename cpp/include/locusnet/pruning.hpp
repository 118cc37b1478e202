// Finding the variants in strong LD with a new one, without comparing it with all.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// Locality-sensitive hashing by the signs of random projections (Charikar 2002). Variants are numbered as they come.
/// A kept variant at `min_r2` is proposed about 99 times in 100, and a closer one more surely. It takes about 1 kB a
/// variant, however many samples there are, O(n log n) time, and a look at
/// the signs of those that share a bucket with it: about one in 250 of the unlinked, at a `min_r2` of 0.9.
class LOCUSNET_API LinkageIndex {
 public:
  static constexpr Index most_proposed = 4;

  LinkageIndex(Index samples, double min_r2);

  /// Takes the next variants, centred. Column j of the result lists the kept variants from `earliest[j]` on that seem
  /// closest to variant j, whichever allele they count; -1 fills it. They are proposals: check their r2.
  Dense<int> add(MatrixView centred, std::span<const int> earliest, const Context& context = {});
  /// Lets these variants be proposed from now on. They must ascend, also from call to call.
  void keep(std::span<const int> variants);

 private:
  static constexpr Index bits = 2048, bands = 128;
  using Sketch = std::array<std::uint64_t, bits / 64>;

  Sketch sketch(const double* column) const;
  Index bucket(const Sketch& sketch, Index band) const;

  Index samples_, band_bits_, most_differences_;
  Matrix signs_;
  std::vector<Sketch> sketches_;
  std::vector<std::vector<int>> buckets_;
  int last_kept_ = -1;
};

}  // namespace locusnet
