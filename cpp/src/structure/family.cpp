#include "structure/family.hpp"

namespace locusnet {

Family::Family(MatrixView covariance, int gene, std::vector<int> candidates, std::vector<double> costs, Index required,
               Index current, const Prices& prices, Workspace& workspace)
    : candidates_(std::move(candidates)),
      covariance_(std::ssize(candidates_) + 1, std::ssize(candidates_) + 1),
      costs_(std::move(costs)),
      required_(required),
      prices_(&prices) {
  const Index count = std::ssize(candidates_);
  const auto variable = [&](Index i) { return i < count ? candidates_[i] : gene; };
  for (Index j = 0; j <= count; ++j) {
    for (Index i = 0; i <= j; ++i) covariance_(i, j) = covariance_(j, i) = covariance(variable(i), variable(j));
  }
  diagonal_ = diagonal_of(covariance_);
  for (const double cost : costs_) discounts_.push_back(std::exp(-cost / prices.samples()));
  discounts_.push_back(0);
  start(workspace.model, current);
  current_ = choice_of(workspace.model);
}

void Family::start(PartialCovariance& model, Index parents) const {
  model.reset(covariance_, diagonal_.data(), static_cast<int>(candidates_.size()));
  for (int i = 0; i < parents; ++i) model.add(i);
}

Family::Choice Family::choice_of(const PartialCovariance& model) const {
  Choice choice = {(Mask{1} << required_) - 1, prices_->misfit(model.residual(), model.size())};
  for (const int i : model.predictors()) choice.parents |= Mask{1} << i, choice.score += costs_[i];
  return choice;
}

Family::Choice Family::choose(Mask allowed, Workspace& workspace) {
  auto memory =
      std::ranges::find_if(memories_, [&](const Memory& m) { return (allowed & m.choice.relevant) == m.allowed; });
  if (memory == memories_.end()) {
    Mask relevant = 0;
    start(workspace.model, required_);
    workspace.stepwise.run(
        workspace.model, workspace.model.size(), discounts_.data(), *prices_, [&](int i) { return allowed >> i & 1; },
        [&](int i) { relevant |= Mask{1} << i; });
    if (memories_.size() == most_memories) memories_.resize(most_memories / 2);
    memories_.push_back({allowed & relevant, choice_of(workspace.model)});
    memories_.back().choice.relevant = relevant;
    memory = memories_.end() - 1;
  }
  const Choice found = memory->choice;
  std::iter_swap(memory, memories_.begin() + (memory - memories_.begin()) / 2);  // What is used often drifts forward.
  const Choice& best = (current_.parents & ~allowed) == 0 && current_.score <= found.score + 1e-7 ? current_ : found;
  return {best.parents, best.score, found.relevant | current_.parents};
}

}  // namespace locusnet
