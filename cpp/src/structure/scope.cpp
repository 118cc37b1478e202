#include "structure/scope.hpp"

#include <numeric>
#include <utility>

#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr double screened_penalty = 14;  // A variant that costs less could pay, and yet not pass a screen.

bool wants(const SearchSpace& space, std::size_t screen) {
  return screen == 0 ? space.pairs[gene_parent] > 0 : space.allows_variants();
}

}  // namespace

Effects Scope::effects() const {
  Effects found;
  for (Index q = 0; q < model.size(); ++q) {
    found.variables.push_back(variable(model.predictors()[q]));
    found.coef.push_back(model.coef(q));
  }
  return found;
}

Scopes::Scopes(const Variables& variables, Index genes) : variables_(variables) {
  if (variables.stored()) return;
  of_scopes_.resize(genes), of_candidates_.resize(genes);
  screens_.emplace_back(variables, genes, 0, genes);
  if (variables.size() > genes) screens_.emplace_back(variables, genes, genes, variables.size());
}

void Scopes::forget() {
  for (Screen& screen : screens_) screen.forget();
}

Matrix Scopes::covariances(int gene, std::span<const int> list, ProductMemo::Workspace& workspace) {
  if (variables_.stored()) return take_block(variables_.matrix(), list);
  Matrix block(std::ssize(list), std::ssize(list));
  ProductMemo& memo = of_candidates_[gene];
  memo.relist(variables_, list, workspace);
  // The newcomers go first, as their products are quicker by whole columns.
  std::vector<int> order(list.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partition(order, [&](int j) { return !memo.has_column(j); });
  for (const int j : order) memo.column(variables_, j, block.col(j), workspace);
  return block;
}

void Scopes::open(Scope& scope, int gene, const Request& request) {
  const SearchSpace& space = request.space;
  if (variables_.stored()) {
    scope.penalty_factors.resize(variables_.size());
    space.fill_penalty_factors(gene, request.penalties, scope.penalty_factors);
    scope.model.reset(variables_.matrix(), variables_.diagonal().data(), gene,
                      request.genes_only ? space.genes : variables_.size());
    return;
  }

  std::vector<int>& list = scope.list_ = request.known(gene);
  list.push_back(gene);
  for (const auto& [variant, penalty] : request.penalties.pools()) {
    if (penalty < screened_penalty) list.push_back(variant);
  }
  for (std::size_t s = 0; s < screens_.size(); ++s) {
    if (wants(space, s))
      std::ranges::transform(screens_[s].hits(gene), std::back_inserter(list), &Screen::Hit::variable);
  }
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());

  const Index width = std::ssize(list);
  ByKind penalty_factors;
  for (int kind = 0; kind < std::ssize(penalty_factors); ++kind)
    penalty_factors[kind] = request.penalties.penalty_factor(Kind(kind));
  scope.penalty_factors.clear(), scope.diagonal_.clear();
  for (const int variable : list) {
    const Kind kind = space.kind(variable, gene);
    const double penalty =
        kind == trans_parent ? request.penalties.parent(kind, variable) : request.penalties.parent(kind);
    const bool usual = penalty == request.penalties.parent(kind);
    const double factor = usual ? penalty_factors[kind] : request.penalties.factor_of(penalty);
    const bool allowed = variable < space.genes ? space.may_parent(variable, gene) : space.pairs[kind] > 0;
    scope.penalty_factors.push_back(allowed ? factor : 0);
    scope.diagonal_.push_back(variables_.diagonal()[variable]);
  }
  scope.covariance_.resize(width * width);
  scope.filled_.assign(width, false);
  of_scopes_[gene].relist(variables_, list, scope.workspace_);
  const auto fill = [this, &scope, gene](int column) {
    if (std::exchange(scope.filled_[column], true)) return;
    of_scopes_[gene].column(variables_, column, &scope.covariance_[column * scope.list_.size()], scope.workspace_);
  };
  scope.model.reset({scope.covariance_.data(), width, width}, scope.diagonal_.data(), scope.index_of(gene), width,
                    fill);
}

void Scopes::fit_all(const Request& request, const std::function<void(int, Scope&)>& fit, const Context& context) {
  const auto run = [&](std::span<const int> genes, bool watch) {
    parallel_blocks(context, "Choosing parents", std::ssize(genes), 16, [&](Index first, Index size) {
      Scope scope;
      std::vector<double> residual(variables_.samples());
      Shorts rounded(variables_.samples(), 1);
      for (const int gene : genes.subspan(first, size)) {
        open(scope, gene, request);
        fit(gene, scope);
        if (!watch) continue;
        variables_.residual(gene, scope.effects(), residual.data());
        const double square = dot(residual.data(), residual.data(), std::ssize(residual));
        if (!(square > collinear * std::ssize(residual))) continue;
        const double unit = rounded.set(0, residual.data()) / std::sqrt(square);
        for (std::size_t s = 0; s < screens_.size(); ++s) {
          if (wants(request.space, s)) screens_[s].watch(gene, rounded, unit);
        }
      }
    });
  };
  std::vector<int> genes(request.space.genes);
  std::iota(genes.begin(), genes.end(), 0);
  if (!request.settled.empty()) std::erase_if(genes, [&](int gene) { return request.settled[gene]; });
  run(genes, !screens_.empty());
  if (screens_.empty()) return;
  std::vector<char> screened(request.space.genes, false);
  for (Screen& screen : screens_) screen.refresh(request.space, request.position, screened, context);
  std::erase_if(genes, [&](int gene) { return !screened[gene]; });
  run(genes, false);
}

}  // namespace locusnet
