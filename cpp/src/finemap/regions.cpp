#include "finemap/regions.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "finemap/panel.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"

namespace locusnet::finemap {
namespace {

constexpr double widest_gap = 1e6, longest = 3e6, reach = 5e5, spacing = 1e4;
constexpr Index tile = 200;

// The places at which a piece may be cut: before each of its thinned variants.
struct Piece {
  int first = 0, last = 0;
  std::vector<int> grid;
  std::vector<int> strongest;  // The variant with the largest |z| from each place to the next.
  std::vector<double> cost;
};

Piece thinned(const Gwas& gwas, int first, int last) {
  Piece piece = {first, last, {}, {}, {}};
  if (gwas.positions[last - 1] - gwas.positions[first] <= longest) return piece;
  for (int j = first; j < last; ++j) {
    if (piece.grid.empty() || gwas.positions[j] >= gwas.positions[piece.grid.back()] + spacing) {
      piece.grid.push_back(j), piece.strongest.push_back(j);
    } else if (std::abs(gwas.z[j]) > std::abs(gwas.z[piece.strongest.back()])) {
      piece.strongest.back() = j;
    }
  }
  piece.cost.resize(piece.grid.size());
  return piece;
}

// The mean r^2 across each of these places. A pair counts for more if LD would carry a signal of the GWAS across.
void measure(const Gwas& gwas, const LdPanel& ld, Piece& piece, Index first, Index size) {
  const auto margin = static_cast<Index>(reach / spacing);
  const Index from = std::max<Index>(first - margin, 0), to = std::min(first + size + margin, std::ssize(piece.grid));
  const Panel panel(ld, std::span(piece.strongest).subspan(from, to - from));
  Dense<float> r(to - from, to - from);
  cross_product(panel.view(), panel.view(), r.col(0), r.rows());
  const auto squared_z = [&](Index at) { return gwas.z[piece.strongest[at]] * gwas.z[piece.strongest[at]]; };
  for (Index cut = first; cut < first + size; ++cut) {
    const double here = gwas.positions[piece.grid[cut]];
    double sum = 0, pairs = 0;
    for (Index i = cut - 1; i >= from && gwas.positions[piece.grid[i]] >= here - reach; --i) {
      for (Index j = cut; j < to && gwas.positions[piece.grid[j]] <= here + reach; ++j, ++pairs) {
        sum += r(j - from, i - from) * r(j - from, i - from) * (1 + std::max(squared_z(i), squared_z(j)) / 30);
      }
    }
    piece.cost[cut] = sum / std::max(pairs, 1.0);
  }
}

// Within the middle half or, if no place lies there, at the nearest.
void cut(const Gwas& gwas, const Piece& piece, Index from, Index to, std::vector<int>& starts) {
  const int last = to < std::ssize(piece.grid) ? piece.grid[to] : piece.last;
  const double left = gwas.positions[piece.grid[from]], length = gwas.positions[last - 1] - left;
  if (length <= longest || to - from < 2) return starts.push_back(piece.grid[from]);
  const auto merit = [&](Index at) {
    const double off_centre = std::abs(gwas.positions[piece.grid[at]] - left - length / 2);
    return std::pair(std::max(off_centre - length / 4, 0.0), piece.cost[at]);
  };
  Index best = from + 1;
  for (Index at = best; at < to; ++at) best = merit(at) < merit(best) ? at : best;
  cut(gwas, piece, from, best, starts), cut(gwas, piece, best, to, starts);
}

}  // namespace

std::vector<int> cut_regions(const Gwas& gwas, const LdPanel& ld, std::span<const std::array<int, 2>> spans,
                             const Context& context) {
  const int m = static_cast<int>(gwas.z.size());
  std::vector<Piece> pieces;
  for (int first = 0, j = 1; j <= m; ++j) {
    if (j == m || gwas.chromosomes[j] != gwas.chromosomes[j - 1] ||
        gwas.positions[j] - gwas.positions[j - 1] > widest_gap) {
      pieces.push_back(thinned(gwas, std::exchange(first, j), j));
    }
  }
  std::vector<std::pair<Piece*, Index>> tiles;
  for (Piece& piece : pieces) {
    for (Index first = 0; first < std::ssize(piece.grid); first += tile) tiles.emplace_back(&piece, first);
  }
  parallel_for(context, "Cutting regions", std::ssize(tiles), [&](Index at) {
    const auto [piece, first] = tiles[at];
    measure(gwas, ld, *piece, first, std::min(tile, std::ssize(piece->grid) - first));
  });

  std::vector<int> spanning(m + 1), starts;
  for (const auto& [first, last] : spans) ++spanning[first + 1], --spanning[last + 1];
  std::partial_sum(spanning.begin(), spanning.end(), spanning.begin());
  for (Piece& piece : pieces) {
    for (std::size_t at = 0; at < piece.grid.size(); ++at) piece.cost[at] += spanning[piece.grid[at]];
    piece.grid.empty() ? starts.push_back(piece.first) : cut(gwas, piece, 0, std::ssize(piece.grid), starts);
  }
  starts.push_back(m);
  return starts;
}

}  // namespace locusnet::finemap
