#include "sampling/module_move.hpp"

#include <bit>

#include "sampling/entry_prior.hpp"

namespace locusnet::sampling {

std::span<const int> ModuleMove::redraw(int anchor, const SparseRows& precision, MatrixView residuals, Random& random) {
  const auto& own = chain_.variants[anchor];
  if (own.empty() || precision[anchor].size() == 1) return {};
  const int variant = own[random.below(own.size())];
  grow(anchor, variant, precision, random);
  take_out(variant, precision, residuals);

  const int count = static_cast<int>(genes_.size()), set = draw_set(variant, random);
  const auto products = [&](int a, int b) { return products_[a][b]; };
  fit_.reset(count, {}, products);
  for (int k = 0; k < count; ++k) {
    if (set >> k & 1) fit_.add(k, products);
  }
  const Small effects = fit_.coefficients([&] { return random.normal(); });
  for (int index = 0; index < fit_.size(); ++index) {
    const int gene = genes_[fit_.members()[index]];
    chain_.variants[gene].push_back(variant);
    chain_.effects[gene].push_back(effects[index]);
    if (!std::ranges::count(changed_, gene)) changed_.push_back(gene);
  }
  return changed_;
}

// Along the strongest partial correlations, blurred a little. Where the variant acts must play no part in this.
void ModuleMove::grow(int anchor, int variant, const SparseRows& precision, Random& random) {
  const auto has_capacity = [&](int gene) {
    const auto& variants = chain_.variants[gene];
    return std::ssize(variants) - std::ranges::count(variants, variant) < problem_.options.max_variants;
  };
  genes_.clear();
  frontier_.assign(1, {anchor, 1});
  while (!frontier_.empty() && genes_.size() < most_genes) {
    const int gene = std::ranges::max_element(frontier_, {}, &SparseEntry::value)->gene;
    std::erase_if(frontier_, [&](const SparseEntry& entry) { return entry.gene == gene; });
    genes_.push_back(gene);
    for (const auto& [other, value] : precision[gene]) {
      if (std::ranges::count(genes_, other) || !has_capacity(other)) continue;
      const double r2 = value * value / (precision[gene][0].value * precision[other][0].value);
      frontier_.push_back({other, r2 * random.uniform()});
    }
  }
}

// Removes the variant's effects on these genes from the chain, and sets up their regression.
void ModuleMove::take_out(int variant, const SparseRows& precision, MatrixView residuals) {
  const int count = static_cast<int>(genes_.size());
  double old[most_genes] = {};
  changed_.clear();
  for (int k = 0; k < count; ++k) {
    auto& variants = chain_.variants[genes_[k]];
    auto& effects = chain_.effects[genes_[k]];
    const auto index = std::ranges::find(variants, variant) - variants.begin();
    if (index == std::ssize(variants)) continue;
    old[k] = effects[index];
    variants.erase(variants.begin() + index), effects.erase(effects.begin() + index);
    changed_.push_back(genes_[k]);
  }
  const double square = problem_.variant_products.square(variant);
  for (int a = 0; a < count; ++a) {
    std::fill_n(products_[a], count, 0.0);
    double slope = 0;
    for (const auto& [other, value] : precision[genes_[a]]) {
      slope += value * dot(problem_.variants.col(variant), residuals.col(other), residuals.rows);
      const auto b = std::ranges::find(genes_, other) - genes_.begin();
      if (b < count) slope += old[b] * (products_[a][b] = square * value);
    }
    products_[a][a] += 1 / chain_.hyperparameters.effect_scale;
    products_[a][count] = products_[count][a] = slope;
  }
  products_[count][count] = 0;
}

int ModuleMove::draw_set(int variant, Random& random) {
  const int count = static_cast<int>(genes_.size());
  double prior[1 << most_genes] = {}, own[most_genes];
  for (int k = 0; k < count; ++k) {
    own[k] = logit(entry_probability(chain_, variant, genes_[k])) - std::log(chain_.hyperparameters.effect_scale) / 2;
  }
  for (unsigned set = 1; set < 1U << count; ++set) prior[set] = prior[set & (set - 1)] + own[std::countr_zero(set)];
  for (int a = 0; a <= count; ++a) {
    for (int b = 0; b <= a; ++b) minors_(a, b) = products_[a][b];
  }
  choice_.clear(), sets_.clear();
  minors_.each(count + 1, count, true, [&](int set, double log_determinant, double left) {
    choice_.add(prior[set] - (left + log_determinant) / 2);
    sets_.push_back(set);
  });
  return sets_[choice_.draw(0, random)];
}

}  // namespace locusnet::sampling
