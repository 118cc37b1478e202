#include "structure/orientation.hpp"

#include <tuple>

#include "runtime/require.hpp"

namespace locusnet {

Orientation::Orientation(std::vector<Edge> skeleton, Index nodes, const Knowledge& knowledge)
    : edges_(std::move(skeleton)), nodes_(nodes), neighbours_(nodes), edge_indices_(nodes) {
  for (Edge& edge : edges_) {
    if (knowledge.forces(edge.target, edge.source)) std::swap(edge.source, edge.target);
    edge.reason = knowledge.forces(edge.source, edge.target) ? Reason::prior : Reason::open;
  }
  for (;;) {
    const std::vector<int> component = components();
    const auto weakest = std::ranges::min_element(edges_, {}, [&](const Edge& edge) {
      const bool on_cycle = edge.directed() && component[edge.source] == component[edge.target];
      return std::tuple(!on_cycle, knowledge.demands(edge.source, edge.target), edge.z);
    });
    if (weakest == edges_.end() || !weakest->directed() || component[weakest->source] != component[weakest->target])
      break;
    edges_.erase(weakest);
  }

  // In this order every node's neighbours come out ascending.
  std::ranges::sort(edges_, {}, [](const Edge& edge) { return Arrow(std::minmax(edge.source, edge.target)); });
  for (int e = 0; e < std::ssize(edges_); ++e) {
    for (const auto& [from, to] :
         {Arrow(edges_[e].source, edges_[e].target), Arrow(edges_[e].target, edges_[e].source)}) {
      require(neighbours_[from].empty() || neighbours_[from].back() != to, "an edge is listed twice");
      neighbours_[from].push_back(to);
      edge_indices_[from].push_back(e);
    }
  }
}

int Orientation::find(int a, int b) const {
  const auto index = std::ranges::lower_bound(neighbours_[a], b);
  return index != neighbours_[a].end() && *index == b ? edge_indices_[a][index - neighbours_[a].begin()] : -1;
}

bool Orientation::points(int source, int target) const {
  const int e = find(source, target);
  return e >= 0 && edges_[e].directed() && edges_[e].source == source;
}

bool Orientation::is_open(int a, int b) const {
  const int e = find(a, b);
  return e >= 0 && edges_[e].reason == Reason::open;
}

std::vector<int> Orientation::components() const {
  std::vector<std::vector<int>> children(nodes_);
  for (const Edge& edge : edges_) {
    if (edge.directed()) children[edge.source].push_back(edge.target);
  }
  return strong_components(children);
}

void Orientation::place(std::span<const Arrow> arrows, Reason reason) {
  std::vector<char> placed(edges_.size(), false);
  for (const auto& [source, target] : arrows) {
    const int e = find(source, target);
    Edge& edge = edges_[e];
    if (edge.reason == Reason::open) {
      edge.source = source, edge.target = target, edge.reason = reason;
      placed[e] = true;
    } else if (placed[e] && edge.source != source) {
      edge.reason = Reason::conflict;
    }
  }
  const std::vector<int> component = components();
  for (std::size_t e = 0; e < edges_.size(); ++e) {
    if (placed[e] && component[edges_[e].source] == component[edges_[e].target]) edges_[e].reason = Reason::conflict;
  }
}

bool Orientation::implied(int a, int b) const {
  std::vector<int> beside;  // The open neighbours of a that point to b.
  for (const int c : neighbours_[a]) {
    if (c == b) continue;
    if (points(c, a) && !adjacent(c, b)) return true;
    if (!points(c, b)) continue;
    if (points(a, c)) return true;
    for (const int d : neighbours_[c]) {
      if (d != b && points(d, c) && is_open(a, d) && !adjacent(d, b)) return true;
    }
    if (!is_open(a, c)) continue;
    if (std::ranges::any_of(beside, [&](int d) { return !adjacent(c, d); })) return true;
    beside.push_back(c);
  }
  return false;
}

void Orientation::propagate() {
  for (std::vector<Arrow> arrows;; arrows.clear()) {
    for (const Edge& edge : edges_) {
      if (edge.reason != Reason::open) continue;
      if (implied(edge.source, edge.target)) arrows.emplace_back(edge.source, edge.target);
      if (implied(edge.target, edge.source)) arrows.emplace_back(edge.target, edge.source);
    }
    if (arrows.empty()) return;
    place(arrows, Reason::propagation);
  }
}

std::vector<Edge> equivalence_class(const std::vector<Edge>& dag, Index nodes, const Constraints& constraints) {
  const Knowledge knowledge(constraints, nodes);
  std::vector<std::vector<int>> parents(nodes);
  std::vector<Arrow> anchored, colliding;
  for (const Edge& edge : dag) {
    require(std::min(edge.source, edge.target) >= 0 && std::max(edge.source, edge.target) < nodes,
            "an edge names an unknown node");
    parents[edge.target].push_back(edge.source);
    if (edge.reason == Reason::eqtl) anchored.emplace_back(edge.source, edge.target);
  }
  const std::vector<int> component = strong_components(parents);
  for (const Edge& edge : dag) {
    require(component[edge.source] != component[edge.target], "the graph has a cycle");
    require(!knowledge.forces(edge.target, edge.source), "the graph breaks a constraint");
  }

  Orientation graph(dag, nodes, knowledge);
  for (const Edge& edge : dag) {
    const auto apart = [&](int other) { return other != edge.source && !graph.adjacent(other, edge.source); };
    if (std::ranges::any_of(parents[edge.target], apart)) colliding.emplace_back(edge.source, edge.target);
  }
  graph.place(anchored, Reason::eqtl);
  graph.place(colliding, Reason::collider);
  graph.propagate();
  return graph.edges();
}

}  // namespace locusnet
