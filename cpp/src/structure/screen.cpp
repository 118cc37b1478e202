#include "structure/screen.hpp"

#include <utility>

#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr double alike_r2 = 0.8;
constexpr double chance_hits = 12;  // For each gene. The penalty of a parent lets about a thousandth as many through.
constexpr double cis_z = 2;
constexpr std::size_t most_hits = 24;  // Of each sort.
constexpr std::size_t lasting_hits = 6;
constexpr Index tile_bytes = 1 << 18;  // They stay in the cache while a block of genes passes.
constexpr Index block_genes = 192;

using Hits = std::vector<Screen::Hit>;

void keep_strongest(Hits& hits, std::size_t count) {
  if (hits.size() <= count) return;
  std::ranges::nth_element(hits, hits.begin() + count, {},
                           [](const Screen::Hit& hit) { return std::pair(-hit.strength, hit.variable); });
  hits.resize(count);
}

}  // namespace

Screen::Screen(const Variables& variables, Index genes, Index first, Index last)
    : variables_(variables),
      first_(first),
      last_(last),
      rounding_(Rounding::estimating(variables.samples())),
      residuals_(variables.samples(), genes),
      units_(genes),
      states_(genes, unseen),
      hits_(genes) {}

void Screen::watch(int gene, const Shorts& residual, double unit) {
  const std::int16_t *last = residuals_.col(gene), *now = residual.col(0);
  if (float product; states_[gene] == screened) {
    simd->products_short(&last, 1, &now, 1, residual.length(), &product);
    if (const double r = product * unit * units_[gene]; r * r >= alike_r2) return;
  }
  residuals_.copy(gene, now), units_[gene] = static_cast<float>(unit);
  states_[gene] = noted;
}

void Screen::forget() { std::ranges::fill(states_, unseen); }

void Screen::refresh(const SearchSpace& space, std::span<const int> position, std::span<char> flags,
                     const Context& context) {
  std::vector<int> genes;
  for (int gene = 0; gene < space.genes; ++gene) {
    if (states_[gene] == noted) genes.push_back(gene), states_[gene] = screened, flags[gene] = true;
  }
  if (genes.empty()) return;
  if (std::exchange(changes_, variables_.changes()) != variables_.changes())
    rounded_.emplace(rounding_, Rounded::Side::left, variables_.data().columns(first_, last_ - first_), context);
  std::vector<float> scale(last_);  // From a correlation with the data to one with what the factors leave of them.
  for (int t = static_cast<int>(first_); t < last_; ++t) {
    const double ratio = variables_.square(t) / variables_.diagonal()[t];
    scale[t] = ratio < 1e3 ? static_cast<float>(std::sqrt(ratio)) : 0;  // Of a hotspot, only rounding error is left.
  }
  parallel_blocks(context, "Screening", std::ssize(genes), block_genes, [&](Index first, Index size) {
    screen(std::span(genes).subspan(first, size), space, position, scale);
  });
}

void Screen::screen(std::span<const int> genes, const SearchSpace& space, std::span<const int> position,
                    std::span<const float> scale) {
  const auto r_of = [&](double z) { return static_cast<float>(std::sqrt(-std::expm1(-z * z / space.samples))); };
  const float least = r_of(critical_z(chance_hits / static_cast<double>(last_ - first_))), least_cis = r_of(cis_z);
  const Index count = std::ssize(genes), n = variables_.samples();
  Matrix block(n, count);
  for (Index i = 0; i < count; ++i) std::copy_n(residuals_.col(genes[i]), n, block.col(i));
  const Rounded right(rounding_, Rounded::Side::right, block);
  const Index tile = std::max<Index>(tile_bytes / n / Rounded::alignment, 1) * Rounded::alignment;

  // Kept apart, so that a hub's children cannot crowd out its parents, nor trans variants the cheaper cis ones.
  std::vector<Hits> favoured(count), others(count);
  Bounds sizes(rounding_, tile);
  std::vector<int> indices(tile);
  const bool only_cis = first_ >= space.genes && space.pairs[trans_parent] == 0;
  for (Index start = first_; !only_cis && start < last_; start += tile) {
    const Index height = std::min(tile, last_ - start);
    for (Index i = 0; i < count; ++i) {
      const Index place = i % rounding_.width();
      if (place == 0)
        sizes.compute(*rounded_, start - first_, height, right, i, std::min(rounding_.width(), count - i));
      const int gene = genes[i];
      const float* own = sizes.col(place);
      const Index found = simd->reaching_single(own, &scale[start], least, height, indices.data());
      for (const int offset : std::span(indices).first(found)) {
        const int t = static_cast<int>(start) + offset;
        if (!space.may_parent(t, gene) || space.kind(t, gene) == cis_parent) continue;
        Hits& hits = (t < std::ssize(position) && position[t] < position[gene] ? favoured : others)[i];
        hits.push_back({own[offset] * scale[t], t});
        if (hits.size() == 4 * most_hits) keep_strongest(hits, most_hits);
      }
    }
  }
  const View<float> singles = variables_.singles();
  std::vector<float> residual(singles.rows);
  std::vector<const float*> columns;
  std::vector<double> products;
  for (Index i = 0; i < count; ++i) {
    if (first_ >= space.genes && !space.cis.empty()) {
      const std::vector<int>& cis = space.cis[genes[i]];
      std::copy_n(residuals_.col(genes[i]), n, residual.begin());
      columns.resize(cis.size()), products.resize(cis.size());
      std::ranges::transform(cis, columns.begin(), [&](int t) { return singles.col(t); });
      simd->products_single(columns.data(), std::ssize(cis), residual.data(), singles.rows, products.data());
      for (std::size_t k = 0; k < cis.size(); ++k) {
        const double r = products[k] * units_[genes[i]] / std::sqrt(n * variables_.diagonal()[cis[k]]);
        if (std::abs(r) >= least_cis) favoured[i].push_back({static_cast<float>(std::abs(r)), cis[k]});
      }
    }
    for (Hits* hits : {&favoured[i], &others[i]}) keep_strongest(*hits, most_hits);
    // What was strong before may now be a parent's close rival, which leaves no trace in the residual.
    Hits& hits = hits_[genes[i]];
    keep_strongest(hits, lasting_hits);
    for (const Hits* more : {&favoured[i], &others[i]}) hits.insert(hits.end(), more->begin(), more->end());
    std::ranges::sort(hits, {}, [](const Hit& hit) { return std::pair(hit.variable, -hit.strength); });
    hits.erase(std::ranges::unique(hits, {}, &Hit::variable).begin(), hits.end());
  }
}

}  // namespace locusnet
