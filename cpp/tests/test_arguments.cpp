// Every entry point refuses bad arguments with std::invalid_argument.
#include <limits>
#include <locusnet/locusnet.hpp>
#include <numeric>

#include "check.hpp"

using namespace locusnet;

#define REFUSES(...) CHECK(throws<std::invalid_argument>([&] { __VA_ARGS__; }))
#define CHECKS_MATRIX(good, flaws, ...) check_matrix(good, flaws, #__VA_ARGS__, [&](MatrixView it) { __VA_ARGS__; })

namespace {

constexpr Index n = 60, m = 6, p = 4;
constexpr double missing = std::numeric_limits<double>::quiet_NaN(), infinity = std::numeric_limits<double>::infinity();

// What is a flaw, besides a null pointer and negative sizes.
enum Flaws { missing_values = 1, infinities = 2, no_rows = 4, fewer_rows = 8, all = 15, alone = all - fewer_rows };

// `call` must take the good matrix, and refuse each flawed copy.
void check_matrix(MatrixView good, int flaws, const char* text, const std::function<void(MatrixView)>& call) {
  call(good);
  const auto refuses = [&](const char* flaw, MatrixView bad) {
    if (!throws<std::invalid_argument>([&] { call(bad); })) ++failures, std::printf("%s takes %s\n", text, flaw);
  };
  refuses("null", {nullptr, good.rows, good.cols});
  refuses("negative rows", {good.data, -1, good.cols});
  refuses("negative columns", {good.data, good.rows, -1});
  if (flaws & no_rows) refuses("no rows", {good.data, 0, good.cols});
  if (flaws & fewer_rows) refuses("fewer rows", {good.data, good.rows - 1, good.cols});
  for (const auto& [flaw, value] : {std::pair(missing_values, missing), std::pair(infinities, -infinity)}) {
    for (const Index index : {Index{1}, good.rows * good.cols - 1}) {
      std::vector<double> copy(good.data, good.data + good.rows * good.cols);
      copy[index] = value;
      if (flaws & flaw) refuses(flaw == missing_values ? "NaN" : "infinity", {copy.data(), good.rows, good.cols});
    }
  }
}

void check_vector(std::span<const double> good, const std::function<void(std::span<const double>)>& call) {
  call(good);
  REFUSES(call({}));
  REFUSES(call(good.first(good.size() - 1)));
  for (const double value : {missing, infinity}) {
    std::vector<double> copy(good.begin(), good.end());
    copy[1] = value;
    REFUSES(call(copy));
  }
}

void check_folds(const std::function<void(std::vector<int>)>& call) {
  call(deal_folds(n, 3));
  REFUSES(call(deal_folds(n - 1, 3)));
  REFUSES(call(std::vector(n, 0)));
  for (const int label : {-1, std::numeric_limits<int>::max()}) {
    std::vector<int> folds = deal_folds(n, 3);
    folds[5] = label;
    REFUSES(call(folds));
  }
}

void check_links(const std::function<void(std::vector<Link>)>& call) {
  call({{0, 1}});
  for (const Link bad :
       {Link{0, 0}, {-1, 0}, {0, m}, {0, 1, -1}, {0, 1, missing}, {0, 1, 1, missing}, {0, 1, infinity}}) {
    REFUSES(call({bad}));
  }
}

void check_candidates(const std::function<void(std::vector<Candidates>)>& call) {
  call(std::vector<Candidates>(p));
  REFUSES(call(std::vector<Candidates>(p - 1)));
  for (const Candidates& bad : {Candidates{{m}}, {{-1}}, {{2, 1}}, {{}, false, {m}}, {.screen = missing}}) {
    REFUSES(call(std::vector(p, bad)));
  }
}

// Each gene has an eQTL.
struct Data {
  Data() {
    auto calls = noise(n * m, 1), expression = noise(n * p, 2);
    for (Index at = 0; at < n * p; ++at) expression[at] += calls[at];
    variants = standardise({calls.data(), n, m}), genes = standardise({expression.data(), n, p});
    g = variants.values, x = genes.values, y = x.column(0), r = correlation(x);
  }

  void preparation() const;
  void null_models() const;
  void lassos() const;
  void fine_mapping() const;
  void loci() const;
  void effects() const;
  void networks() const;
  void covariances() const;
  void posteriors() const;
  void traits() const;

  Adjusted variants, genes;
  MatrixView g, x;
  std::span<const double> y;
  Matrix r, basis = covariate_basis({nullptr, n, 0});
  std::vector<int> folds = deal_folds(n, 3), ones = std::vector(m, 1);
};

void Data::preparation() const {
  REFUSES(Matrix(-1, 1));
  CHECK(throws<std::bad_alloc>([] { Matrix(Index{1} << 40, Index{1} << 40); }));
  REFUSES(set_blas({}));
  REFUSES(correlation(x, {.threads = 0}));
  REFUSES(deal_folds(5, 6));
  REFUSES(deal_folds(5, 1));
  CHECKS_MATRIX(x, alone - missing_values, standardise(it));
  CHECKS_MATRIX(g, all, standardise(x, it));
  CHECKS_MATRIX(x, alone, covariate_basis(it));
  CHECKS_MATRIX(basis, all, adjust({x.data, n, p}, it));
  REFUSES(adjust({x.data, n, p}, basis, {}, std::vector{4}));
  CHECKS_MATRIX(x, alone, first_copies(it, 1e-9));
  REFUSES(first_copies(x, missing));
  CHECKS_MATRIX(x, alone, correlation(it));
  CHECKS_MATRIX(g, 0, summarise_calls(it));
  CHECKS_MATRIX(g, 0, digest_columns(it));

  const std::vector<Equation> equations = {{0, {1, 2}}}, outside = {{0, {p}}};
  CHECKS_MATRIX(x, alone - missing_values, regress(it, equations, 1));
  CHECKS_MATRIX(x, alone, partial_correlations(it, equations));
  REFUSES(regress(x, outside, 1));
  REFUSES(regress(x, equations, -1));
  REFUSES(partial_correlations(x, outside));

  CHECKS_MATRIX(basis, all, scan(variants, genes, it, 2, 100));
  CHECKS_MATRIX(basis, all, permute_best(variants, genes, it, {}, 5, 0));
  REFUSES(scan(variants, genes, basis, missing, 100));
  REFUSES(scan(variants, genes, basis, 2, 100, std::vector(p, std::vector<int>{m})));
  REFUSES(permute_best(variants, genes, basis, {}, -1, 0));
  for (int flaw = 0; flaw < 3; ++flaw) {
    Adjusted bad = standardise(x);
    if (flaw == 0) bad.scale.pop_back();
    if (flaw == 1) bad.missing[0] = {n};
    if (flaw == 2) bad.values(1, 1) = missing;
    REFUSES(scan(bad, genes, basis, 2, 100));
    REFUSES(permute_best(variants, bad, basis, {}, 5, 0));
  }
}

void Data::lassos() const {
  CHECKS_MATRIX(g, all, cross_validate_lasso(it, x, folds));
  CHECKS_MATRIX(x, all, cross_validate_lasso(g, it, folds));
  check_folds([&](auto it) { cross_validate_lasso(g, x, it); });
  check_links([&](auto it) { cross_validate_lasso(g, x, folds, {{.l1_ratio = 0.5, .links = it}}); });
  check_candidates([&](auto it) { cross_validate_lasso(g, x, folds, {}, it); });
  for (const LassoOptions& bad : {LassoOptions{{.concavity = missing}},
                                  {{.l1_ratio = 0}},
                                  {.path_length = 0},
                                  {.smallest_ratio = missing},
                                  {.basis = {x.col(0), n - 1, 1}},
                                  {.basis = x}}) {
    REFUSES(cross_validate_lasso(g, x, folds, bad));
  }
  CHECKS_MATRIX(g, all, screen_columns(it, x, folds, 0.3));
  CHECKS_MATRIX(x, all, screen_columns(g, it, folds, 0.3));
  check_folds([&](auto it) { screen_columns(g, x, it, 0.3); });
  REFUSES(screen_columns(g, x, folds, missing));
  CHECKS_MATRIX(g, all, fit_stepwise(it, x));
  CHECKS_MATRIX(x, all, fit_stepwise(g, it));
  check_candidates([&](auto it) { fit_stepwise(g, x, 0, it); });

  CHECKS_MATRIX(g, all, group_lasso_path(it, y, ones));
  CHECKS_MATRIX(g, all, cross_validate_group_lasso(it, y, ones, folds));
  check_vector(y, [&](auto it) { group_lasso_path(g, it, ones); });
  check_folds([&](auto it) { cross_validate_group_lasso(g, y, ones, it); });
  check_links([&](auto it) { group_lasso_path(g, y, ones, {{{.l1_ratio = 0.5, .links = it}}}); });
  REFUSES(group_lasso_path(g, y, std::vector{7, -1}));
  REFUSES(group_lasso_path(g, y, ones, {.penalties = {1, missing}}));

  std::vector<double> cases(n);
  std::ranges::transform(y, cases.begin(), [](double value) { return value > 0; });
  const MatrixView binary = {cases.data(), n, 1};
  const std::vector<int> own = {-1};
  CHECKS_MATRIX(g, all, select_logistic(it, basis, binary, own));
  CHECKS_MATRIX(basis, all, select_logistic(g, it, binary, own));
  CHECKS_MATRIX(binary, all, select_logistic(g, basis, it, own));
  check_folds([&](auto it) { select_logistic(g, basis, binary, own, {it}); });
  REFUSES(select_logistic(g, basis, binary, std::vector<int>{m}));
}

void Data::effects() const {
  for (const IvgcOptions options : {IvgcOptions{}, {.published = true}}) {
    CHECKS_MATRIX(g, all - missing_values, fit_ivgc({it, x, y}, {}, folds, options));
    CHECKS_MATRIX(x, all, fit_ivgc({g, it, y}, {}, folds, options));
    CHECKS_MATRIX(g.columns(4, 2), all, fit_ivgc({g, x, y, it}, {}, folds, options));
    check_vector(y, [&](auto it) { fit_ivgc({g, x, it}, {}, folds, options); });
    check_folds([&](auto it) { fit_ivgc({g, x, y}, {}, it, options); });
    check_links([&](auto it) { fit_ivgc({g, x, y}, it, folds, options); });
    check_candidates([&](auto it) { fit_ivgc({g, x, y}, {}, folds, options, it); });
  }
  REFUSES(fit_ivgc({{}, x, y}, {}, folds));
  REFUSES(fit_ivgc({g, x, y, x}, {}, folds));
  CHECKS_MATRIX(g, all, fit_second_stage(it, y, {}, folds));
  check_vector(y, [&](auto it) { fit_second_stage(g, it, {}, folds); });
  check_links([&](auto it) { fit_second_stage(g, y, it, folds, {}, {.threads = 2}); });
  CHECKS_MATRIX(g, all, refit_effects(it, y, {}, folds, ones));
  check_vector(y, [&](auto it) { refit_effects(g, it, {}, folds, ones); });
  check_links([&](auto it) { refit_effects(g, y, it, folds, ones); });
  check_folds([&](auto it) { refit_effects(g, y, {}, it, ones); });
  REFUSES(refit_effects(g, y, {}, folds, {}));
}

void Data::networks() const {
  CHECKS_MATRIX(r, all, pc(it, n));
  const std::vector<double> covariance = {4, 1, 1, 4};
  REFUSES(pc({covariance.data(), 2, 2}, n));
  REFUSES(pc({}, n));
  REFUSES(pc(r, 4));
  for (const PcOptions& bad : {PcOptions{.alpha = missing}, {.fdr = 0}, {.max_sets = missing}}) REFUSES(pc(r, n, bad));
  for (const Constraints& bad : {Constraints{{{0, p}}}, {{}, {{-1, 0}}}, {{{0, 0}}}, {.tiers = {0}}}) {
    REFUSES(pc(r, n, {.constraints = bad}));
    REFUSES(joint_network(g, x, {.constraints = bad}));
    REFUSES(best_dag({r, p, n, bad}, {}));
    REFUSES(equivalence_class({}, p, bad));
  }
  REFUSES(equivalence_class({}, -1));
  REFUSES(equivalence_class({{0, p}}, p));
  REFUSES(equivalence_class({{0, 1}, {1, 0}}, p));
  REFUSES(equivalence_class({{0, 2}, {1, 2}, {2, 3}, {2, 3}}, p));

  CHECKS_MATRIX(g, all, joint_network(it, x));
  CHECKS_MATRIX(x, all, joint_network(g, it));
  REFUSES(joint_network(g, x.columns(0, 0)));
  for (const JointOptions& bad : {JointOptions{.factors = p},
                                  {.covariates = -1},
                                  {.covariates = n},
                                  {.cis = {{0}}},
                                  {.cis = {{m}, {}, {}, {}}},
                                  {.cis_pairs = missing},
                                  {.nearest = {0}},
                                  {.nearest = {0, -1, -1, -1}}}) {
    REFUSES(joint_network(g, x, bad));
  }

  CHECKS_MATRIX(x, all, correlation_spread(it));
  REFUSES(target_scores(x, correlation_spread(x), p));
  REFUSES(target_scores(x, {}, 0));
  REFUSES(find_modules({{0, p}}, p));
  REFUSES(find_modules({{.source = 0, .target = 1, .probability = 2}}, p));

  CHECKS_MATRIX(r, all, best_dag({it, p, n}, {}));
  CHECKS_MATRIX(r, all, contrast_dags({it, p, n}, {{0, 1}}, {}));
  CHECKS_MATRIX(r, all, bounded_dags({it, p, n}, 2, {}));
  for (const DagProblem& bad : {DagProblem{r, -1, n},
                                {r, p + 1, n},
                                {r, p, missing},
                                {r, p, infinity},
                                {r, 2, n, {}, {{1}, {}}},
                                {r, 2, n, {}, {}, missing},
                                {r, 2, n, {}, {}, 9, 9, {{3, 2}, {}}}}) {
    REFUSES(contrast_dags(bad, {}, {}));
  }
  for (const DagOptions& bad :
       {DagOptions{missing}, {.unpenalised = {{0, p}}}, {.variance = missing}, {.starts = 0}, {.order = {0}}}) {
    REFUSES(best_dag({r, p, n}, bad));
  }
  REFUSES(bounded_dags({r, p, n}, -1, {}));

  std::vector<int> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  CHECKS_MATRIX(r, all, peel(it, 2, n, 9));
  REFUSES(peel(r, 2, n, missing));
  CHECKS_MATRIX(x, all, peeling_test(it, basis, rows, 2, 9, {{0, 1}}, 5, 0));
  CHECKS_MATRIX(basis, all, peeling_test(x, it, rows, 2, 9, {{0, 1}}, 5, 0));
  REFUSES(peeling_test(x, basis, folds, 2, 9, {{0, 1}}, 5, 0));
  REFUSES(peeling_test(x, basis, rows, -1, 9, {}, 5, 0));
  REFUSES(peeling_test(x, basis, rows, 2, 9, {{0, 2}}, 5, 0));
}

void Data::covariances() const {
  CHECKS_MATRIX(r, all, graphical_lasso(it, {0.1}));
  CHECKS_MATRIX(r, all, refit_support(it, {{0, 1}}));
  CHECKS_MATRIX(r, all, choose_by_ebic(it, n));
  CHECKS_MATRIX(x, alone, choose_by_stars(it, 0));
  const Matrix penalties(p, p, 0.1);
  CHECKS_MATRIX(penalties, all, graphical_lasso(r, {.matrix = it}));
  const GlassoFit half = {Matrix(p, p, 1), {}};
  REFUSES(graphical_lasso(r, {0.1}, {}, &half));
  REFUSES(graphical_lasso(r, {missing}));
  REFUSES(refit_support(r, {{1, p}}));

  const std::vector<double> eigenvalues(n, 0.5);
  for (const bool nodewise : {false, true}) {
    const auto fit = [&](const MixedModel& model, MatrixView responses, int threads = 1) {
      nodewise ? void(nodewise_reml(model, responses, {threads})) : void(reml(model, responses, true, {threads}));
    };
    CHECKS_MATRIX(x, all, fit({eigenvalues, basis, n}, it));
    CHECKS_MATRIX(basis, all, fit({eigenvalues, it, n}, x));
    check_vector(eigenvalues, [&](auto it) { fit({it, basis, n}, x); });
    REFUSES(fit({eigenvalues, basis, 0}, x));
    REFUSES(fit({std::vector(n, 0.0), basis, n}, x, -1));
  }
  REFUSES(nodewise_reml({eigenvalues, basis, n}, Matrix(n, 2, 0)));

  const std::vector<int> founders = {-1, -1}, later = {1, -1};
  REFUSES(inbreeding({founders, later}));
  REFUSES(inbreeding({founders, {}}));
  REFUSES(relationships({founders, founders}, std::vector{2}));

  CHECKS_MATRIX(g, all, fit_mssl(it, x));
  CHECKS_MATRIX(x, all, fit_mssl(g, it));
  for (const MsslOptions& bad :
       {MsslOptions{.effects = {1, {2, missing, 3}}}, {.tolerance = missing}, {.covariates = n}}) {
    REFUSES(fit_mssl(g, x, bad));
  }
}

void Data::posteriors() const {
  CHECKS_MATRIX(g, all, sample_posterior(it, x, {.burn_in = 5}, 1, 5));
  CHECKS_MATRIX(x, all, sample_posterior(g, it, {.burn_in = 5}, 1, 5));
  REFUSES(sample_posterior(g, Matrix(n, 2, 3)));
  REFUSES(sample_posterior(g, x, {}, 0));
  for (const PosteriorOptions& bad : {PosteriorOptions{.covariates = n},
                                      {.ranks = {0}},
                                      {.fixed = {missing}},
                                      {.fixed = {.noise_scale = infinity}},
                                      {.max_parents = 64},
                                      {.burn_in = -1},
                                      {.visits = missing},
                                      {.hotspots = {{m}}}}) {
    REFUSES(PosteriorSampler(g, x, bad));
  }
  const PosteriorSampler sampler(g, x);
  Chain chain = sampler.start(0);
  REFUSES(sampler.start(-1));
  REFUSES(sampler.advance(std::array{&chain, &chain}, 1));
  REFUSES(sampler.advance(std::array<Chain*, 1>{}, 1));
  REFUSES(sampler.summarise(std::array{&chain}));
  std::vector<Chain> bad(7, chain);
  bad[0] = {};
  bad[1].parents = {{1}, {0}, {}, {}};
  bad[2].parents = {{1, 1}, {}, {}, {}};
  bad[3].variants[0] = {0};
  bad[4].hyperparameters.noise_scale = missing;
  bad[5].gene_proposals[2] = {{1, 0.5}};
  bad[6].record.presence_stride = 0;
  for (Chain& own : bad) REFUSES(sampler.advance(std::array{&own}, 1));
  REFUSES(unpack_chain({}));
}

void Data::traits() const {
  const std::vector<int> selected = {p, p + 1, p + 2, p + 3, p + 4, p + 5};
  const std::vector<std::vector<int>> parents = {{p}, {0, p + 1}, {}, {}}, beyond = {{p + m}, {}, {}, {}};
  const std::function<void(TraitData)> kernels[] = {
      [&](TraitData data) { select_neighbours(data); }, [&](TraitData data) { search_parents(data, selected); },
      [&](TraitData data) { unoriented_parents(data, parents); }, [&](TraitData data) { complete_traits(data); }};
  for (const auto& kernel : kernels) {
    CHECKS_MATRIX(g, all, kernel({it, x}));
    CHECKS_MATRIX(x, all - missing_values, kernel({g, it}));
    CHECKS_MATRIX(g.columns(5, 1), no_rows | fewer_rows, kernel({g, x, it}));
  }
  REFUSES(search_parents({g, x}, selected, {.gamma = missing}));
  REFUSES(unoriented_parents({g, x}, beyond));
  REFUSES(unoriented_parents({g, x}, parents, {}, g));
  REFUSES(marker_penalty(n, -1, 0.5));
  CHECKS_MATRIX(g, all, ridge(it, y, basis));
  CHECKS_MATRIX(basis, all, ridge(g, y, it));
  check_vector(y, [&](auto it) { ridge(g, it, basis); });
  const std::vector<double> eigenvalues(n, 0.5);
  CHECKS_MATRIX(x, all, trait_covariances(it, eigenvalues, 2));
  check_vector(eigenvalues, [&](auto it) { trait_covariances(x, it, 2); });

  const MixedModel mixed{eigenvalues, basis, n};
  check_vector(y, [&](auto it) { reml_with_many_effects(mixed, it); });
  CHECKS_MATRIX(basis, all, reml_with_many_effects({eigenvalues, it, n}, y));
  CHECKS_MATRIX(g, all, sparse_mixed_model(mixed, it, y, {.burn_in = 0, .sweeps = 2}));
  const MatrixView variances = {eigenvalues.data(), n, 1};
  const std::vector<double> average(basis.cols(), 1);
  CHECKS_MATRIX(variances, all, PredictionErrors(it, basis, average));
  CHECKS_MATRIX(x, all, PredictionErrors(variances, basis, average).of(it));
  const std::vector<int> one_site(n, 0), earliest(m, 0);
  CHECKS_MATRIX(x, all - missing_values, line_values({folds, one_site}, it));
  REFUSES(line_values({folds, folds}, x));
  REFUSES(line_values({folds, earliest}, x));
  CHECKS_MATRIX(g, all, LinkageIndex(n, 0.9).add(it, earliest));
  REFUSES(LinkageIndex(n, 2));
  REFUSES(LinkageIndex(n, 0.9).keep(earliest));
}

void Data::null_models() const {
  const std::vector<int> alone_each = [] {
    std::vector<int> labels(n);
    std::iota(labels.begin(), labels.end(), 0);
    return labels;
  }();
  const std::vector<int> first = {0}, observed(p, n);
  const std::vector<double> weights(n, 2), h2(p, 0.5), z = {3};
  const Matrix kinship = genomic_kinship(g);
  const Spectrum spectrum = Spectrum::of_matrix(kinship);
  CHECKS_MATRIX(g, alone, genomic_kinship(it));
  CHECKS_MATRIX(kinship, all, Spectrum::of_matrix(it));
  CHECKS_MATRIX(g, alone, Spectrum::of_markers(it));
  CHECKS_MATRIX(x, all, spectrum.whiten(it, 0.5));
  CHECKS_MATRIX(x, all, spectrum.reml(it, basis));
  REFUSES(spectrum.whiten(x, 1));
  REFUSES(spectrum.reordered(folds));

  CHECKS_MATRIX(g, all, NullModel(n, {.fixed = it}));
  REFUSES(NullModel(n, {.rows = first}));
  REFUSES(NullModel(n - 1, {.kinship = spectrum}));
  REFUSES(NullModel(n, {.kinship = spectrum, .h2 = 1}));
  REFUSES(NullModel(n, {.weights = std::vector(n, 0.0)}));
  REFUSES(NullModel(n, {.weights = h2}));
  const NullModel null(n, {.kinship = spectrum, .weights = weights});
  CHECKS_MATRIX(x, all - missing_values, null.transform({it.data, it.rows, it.cols}));
  CHECKS_MATRIX(x, all, null.whiten(it));
  CHECKS_MATRIX(x, all, null.heritabilities(it));
  REFUSES(null.transform({x.data, n, p}, {}, std::vector<int>{p}));
  check_vector(h2, [&](auto it) { scan(null, variants, genes, it, 2, 100); });
  REFUSES(associate(variants, genes, basis, std::vector<int>{m}, first));

  CHECKS_MATRIX(g, all, find_relatives(it, {}, basis));
  REFUSES(find_relatives(g, first, basis));
  CHECKS_MATRIX(g, all, MarkerKinship(it, ones, alone_each, alone_each));
  REFUSES(MarkerKinship(g, first, alone_each, alone_each));
  REFUSES(MarkerKinship(g, ones, alone_each, alone_each).matrix(2));

  CHECKS_MATRIX(x, alone, normality(it, observed));
  REFUSES(normality(x, first));
  CHECKS_MATRIX(x, all - missing_values, sample_weights(it, basis));
  CHECKS_MATRIX(x, all, saddlepoint_log_p(g, it, first, first, z));
  REFUSES(saddlepoint_log_p(g, x, first, std::vector<int>{p}, z));
  REFUSES(saddlepoint_log_p(g, x, first, first, {}));
  REFUSES(normal_scores({x.data, n, p}, {}, {}, 1.5));
}

void Data::fine_mapping() const {
  const std::vector<Signal> signals = fine_map(variants, genes).signals;
  REFUSES(fine_map(variants, standardise({x.data, n - 1, p})));
  REFUSES(fine_map(variants, genes, std::vector(p, std::vector<int>{m})));
  REFUSES(fine_map(variants, genes, std::vector(p - 1, std::vector{0})));
  for (const FineMapOptions bad :
       {FineMapOptions{.covariates = n}, {.max_signals = 0}, {.coverage = 1}, {.min_purity = missing}}) {
    REFUSES(fine_map(variants, genes, {}, bad));
  }
  REFUSES(scan_interactions(variants, genes, genes, basis, 0, n));
  REFUSES(scan_interactions(variants, variants, genes, basis, -1, n));

  const std::vector<int> chromosomes(m);
  const std::vector<double> positions = {1, 2, 3, 4, 5, 6}, z = {9, 0, 1, 0, 1, 0}, reversed = {6, 5, 4, 3, 2, 1};
  const auto read = [&](std::span<const int> wanted) {
    Matrix some(n, std::ssize(wanted));
    for (Index k = 0; k < some.cols(); ++k) std::ranges::copy(g.column(wanted[k]), some.col(k));
    return some;
  };
  const Gwas gwas = {chromosomes, positions, z};
  const LdPanel ld = {read, n};
  check_vector(z,
               [&](std::span<const double> it) { select_genes({chromosomes, positions, it}, ld, {&signals, 1}, p); });
  REFUSES(select_genes({chromosomes, reversed, z}, ld, {}, 0));
  REFUSES(select_genes(gwas, {{}, n}, {}, 0));
  REFUSES(select_genes(gwas, {[](std::span<const int>) { return Matrix(n, 1); }, n}, {}, 0));
  REFUSES(select_genes(gwas, ld, {&signals, 1}, p - 1));
  const std::array<int, 2> edge = {0, p};
  REFUSES(select_genes(gwas, ld, {&signals, 1}, p, {.graph = {&edge, 1}}));
  std::vector<Signal> flawed = signals;
  flawed[0].alpha.clear();
  REFUSES(colocalise(signals, flawed));
}

void Data::loci() const {
  const NullModel null(n);
  CHECKS_MATRIX(g, all - missing_values, scan_trait(null, it, y, 10));
  CHECKS_MATRIX(g, all - missing_values, find_peaks(null, it, y, 3));
  check_vector(y, [&](std::span<const double> it) { scan_trait(null, g, it, 10); });
  REFUSES(scan_trait(null, g, std::vector(n, 1.0)));
  REFUSES(scan_trait(null, g, y, -1));
  REFUSES(scan_trait(null, g, y, 10, 0, {}, std::vector(9, 1.0)));
  REFUSES(find_peaks(null, g, y, missing));
  REFUSES(lod_threshold(y, 0));
  CHECKS_MATRIX(g, alone, proxy_distance(it, y.first(m)));
  REFUSES(proxy_distance(g, y));
  CHECKS_MATRIX(g, all - missing_values, mediate(null, {it}, y, x));
  CHECKS_MATRIX(g, all - missing_values, mediate(null, {.calls = g, .elsewhere = it}, y, x));
  CHECKS_MATRIX(x, all, mediate(null, {g}, y, it));
  REFUSES(mediate(null, {g, m}, y, x));
  REFUSES(mediate(null, {g, 0, ones}, y, x));

  CHECKS_MATRIX(g, all, permuted_counts(it, genes, basis, 3, 5, 2, 0));
  REFUSES(permuted_counts(g, genes, basis, 3, 5, 0, 0));
  const std::vector<ScanHit> hits = {{0, 0, 6}}, beyond = {{0, m, 6}};
  CHECKS_MATRIX(g, alone - no_rows, find_hotspots(it, ones, hits, n, 1));
  REFUSES(find_hotspots(g, ones, beyond, n, 1));
  const std::vector<int> members = {0, 1};
  const std::vector<PlacedGene> placed = {{2}}, absent = {{p}};
  CHECKS_MATRIX(g, all, rank_regulators({it}, x, members, placed));
  CHECKS_MATRIX(x, all, rank_regulators({g}, it, members, placed));
  REFUSES(rank_regulators({g}, x, members, absent));
  REFUSES(rank_regulators({g}, x, {}, placed));
  REFUSES(rank_regulators({g, 0, y, 1}, x, members, placed));
}

void penalties() {
  REFUSES(bic_penalty(0));
  REFUSES(search_term_penalty(m, 0));
  for (const double bad : {-1.0, missing, infinity}) {
    REFUSES(bic_penalty(bad));
    REFUSES(search_penalty(bad, 1));
    REFUSES(search_term_penalty(bad));
    REFUSES(ebic_penalty(n, m, bad));
    REFUSES(ebic_term_penalty(n, m, 1, bad));
    REFUSES(floored_term_penalty(n, m, 1, bad));
    REFUSES(fixed_floor_term_penalty(n, m, bad));
    REFUSES(crowding_penalty(n, bad, 1));
  }
}

}  // namespace

int main() {
  const Data data;
  data.preparation(), data.null_models(), data.lassos(), data.effects(), data.networks();
  data.loci(), data.fine_mapping(), data.covariances(), data.posteriors(), data.traits(), penalties();
  CHECK(std::ranges::count(version(), '.') == 2);
  return failures > 0;
}
