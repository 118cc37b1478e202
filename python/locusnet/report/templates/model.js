// A network as linked objects, and the views of it. A view maps each node that it shows to a place.

function readNetwork(data) {
  const nodes = data.nodes.map(([name, kind, chr, at, status]) => (
    { name, kind, position: chr && at && `chr ${chr}: ${at} ${data.unit}`, status, links: [], effects: [], sign: 0 }
  ));
  const whole = new Map(data.places.map(([x, y, island], number) => [nodes[number], { x, y, island }]));
  const edges = data.edges.map(([a, b, directed, negative, width, cells], number) => (
    { source: nodes[a], target: nodes[b], directed, negative, width, cells, step: data.steps[number] }
  ));
  const anchors = data.anchors.map(([a, b, [locality, effect]]) => (
    { source: nodes[a], target: nodes[b], isAnchor: true, locality, effect }
  ));
  for (const link of [...edges, ...anchors]) {
    link.source.links.push(link);
    link.target.links.push(link);
  }
  for (const edge of edges) edge.isBridge = whole.get(edge.source).island !== whole.get(edge.target).island;
  for (const node of nodes) node.degree = node.links.filter((link) => !link.isAnchor).length;
  for (const { name: trait, genes } of data.traits) {
    for (const [number, sign, [joint, own, low, high, q, status]] of genes) {
      nodes[number].effects.push({ trait, sign, joint, own, low, high, q, status });
      nodes[number].sign ||= sign;
    }
  }
  return { ...data, nodes, edges, anchors, whole };
}

const otherEnd = (link, node) => (link.source === node ? link.target : link.source);

function roleOf(link, node) {
  if (link.isAnchor) return link.target === node ? "anchor" : "anchored";
  if (!link.directed) return "open";
  return link.target === node ? "parent" : "child";
}

// The nodes within some steps of one, in rings: what acts on it lies to its left, and what it acts on to its right.
// Each place says `via` which link its node was reached.
function neighbourhood(centre, steps) {
  const order = ["anchor", "parent", "open", "child", "anchored"];
  const top = { node: centre, children: [] };
  const seen = new Set([centre]);
  let ring = [top];
  for (let step = 0; step < steps; step++) {
    for (const { node, children } of ring) {
      for (const link of node.links) {
        const next = otherEnd(link, node);
        if (link.isHidden || seen.has(next) || (step > 0 && link.isAnchor)) continue;
        seen.add(next);
        children.push({ node: next, via: link, rank: order.indexOf(roleOf(link, node)), children: [] });
      }
      children.sort((a, b) => a.rank - b.rank);
    }
    ring = ring.flatMap(({ children }) => children);
  }

  const root = d3.partition().size([2 * Math.PI, 1])(d3.hierarchy(top).sum(({ children }) => +!children.length));
  const angleOf = (branch) => (branch.x0 + branch.x1) / 2;
  const upstream = (root.children ?? []).filter(({ data }) => data.rank < 2);
  const turn = Math.PI - (upstream.length ? upstream.at(-1).x1 / 2 : (root.children?.[0].x1 ?? 0) / 2 + Math.PI);
  const outermost = Math.max(2.2 * root.height, (0.55 * root.value) / (2 * Math.PI));
  return new Map(root.descendants().map((branch) => {
    const radius = (outermost * branch.depth) / (root.height || 1);
    const angle = angleOf(branch) + turn;
    const { node, via } = branch.data;
    return [node, { x: 1.15 * radius * Math.cos(angle), y: radius * Math.sin(angle), via }];
  }));
}
