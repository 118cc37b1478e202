#include "structure/screen.hpp"

#include "runtime/blas.hpp"
#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr double alike_r2 = 0.8;
constexpr double chance_hits = 12;  // For each gene. The penalty of a parent lets about a thousandth as many through.
constexpr double cis_z = 2;
constexpr std::size_t most_hits = 24;  // Of each sort.
constexpr std::size_t lasting_hits = 6;
constexpr Index tile_width = 1024;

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
      residuals_(variables.single().rows, genes),
      states_(genes, unseen),
      hits_(genes) {}

void Screen::watch(int gene, const double* residual) {
  float* last = residuals_.col(gene);
  if (states_[gene] == screened) {
    const double r = std::transform_reduce(last, last + residuals_.rows(), residual, 0.0);
    if (r * r >= alike_r2) return;
  }
  std::copy_n(residual, residuals_.rows(), last);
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
  std::vector<float> scale;  // Turns a product into a correlation.
  for (const double variance : variables_.diagonal()) {
    scale.push_back(static_cast<float>(1 / std::sqrt(variance * residuals_.rows())));
  }
  // Wide blocks are faster, and many are shared more evenly.
  const Index count = std::ssize(genes), blocks = std::max(std::min<Index>(count / 64, 15), count / 384) | 1;
  parallel_blocks(context, "Screening", count, count / (blocks + 1) + 1, [&](Index first, Index size) {
    screen(std::span(genes).subspan(first, size), space, position, scale);
  });
}

void Screen::screen(std::span<const int> genes, const SearchSpace& space, std::span<const int> position,
                    std::span<const float> scale) {
  const auto r_of = [&](double z) { return static_cast<float>(std::sqrt(-std::expm1(-z * z / space.samples))); };
  const float least = r_of(critical_z(chance_hits / static_cast<double>(last_ - first_))), least_cis = r_of(cis_z);
  const Index count = std::ssize(genes);
  Dense<float> block(residuals_.rows(), count), products(tile_width, count);
  for (Index i = 0; i < count; ++i) std::copy_n(residuals_.col(genes[i]), block.rows(), block.col(i));

  // Kept apart, so that a hub's children cannot crowd out its parents, nor trans variants the cheaper cis ones.
  std::vector<Hits> favoured(count), others(count);
  std::vector<int> indices(tile_width);
  for (Index start = first_; start < last_; start += tile_width) {
    const Index width = std::min(tile_width, last_ - start);
    cross_product(variables_.single().columns(start, width), block.view(), products.col(0), tile_width);
    for (Index i = 0; i < count; ++i) {
      const int gene = genes[i];
      const auto hit = [&](int t) { return Hit{std::abs(products(t - start, i)) * scale[t], t}; };
      const Index found = simd->reaching_single(products.col(i), &scale[start], least, width, indices.data());
      for (const int offset : std::span(indices).first(found)) {
        const int t = static_cast<int>(start) + offset;
        if (!space.may_parent(t, gene) || space.kind(t, gene) == cis_parent) continue;
        (t < std::ssize(position) && position[t] < position[gene] ? favoured : others)[i].push_back(hit(t));
      }
      if (!space.cis.empty()) {
        const std::vector<int>& cis = space.cis[gene];
        for (auto t = std::ranges::lower_bound(cis, start); t != cis.end() && *t < start + width; ++t) {
          if (hit(*t).strength >= least_cis) favoured[i].push_back(hit(*t));
        }
      }
      for (Hits* hits : {&favoured[i], &others[i]}) keep_strongest(*hits, most_hits);
    }
  }
  for (Index i = 0; i < count; ++i) {
    // What was strong before may now be a parent's close rival, which leaves no trace in the residual.
    Hits& hits = hits_[genes[i]];
    keep_strongest(hits, lasting_hits);
    for (const Hits* more : {&favoured[i], &others[i]}) hits.insert(hits.end(), more->begin(), more->end());
    std::ranges::sort(hits, {}, [](const Hit& hit) { return std::pair(hit.variable, -hit.strength); });
    hits.erase(std::ranges::unique(hits, {}, &Hit::variable).begin(), hits.end());
  }
}

}  // namespace locusnet
