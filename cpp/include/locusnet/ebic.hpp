// The extended BIC (Chen and Chen 2008). A model with k of m possible terms, on n samples, scores
//   -2 log likelihood + k log n + 2 log C(m, k).
// The first penalty is the BIC's; the second pays for the search. Terms of different kinds, such as cis and trans
// variants, each have their own pool m and count k.
//
// `samples` counts the degrees of freedom that covariates leave, and is above 0. No other argument is negative, and
// none need be whole. Each function is O(1).
#pragma once

#include "locusnet/api.hpp"

namespace locusnet {

/// log n: of one term that took no search.
LOCUSNET_API double bic_penalty(double samples);

/// 2 log C(pool, count). It stays level past half of the pool, so that a fuller model is never penalised less.
LOCUSNET_API double search_penalty(double pool, double count);

/// What the last of `count` terms adds to that: 2 log((pool - count + 1) / count), or 0 past half. `count` is above 0.
LOCUSNET_API double search_term_penalty(double pool, double count = 1);

/// Of a whole model, with `count` of `pool` terms.
LOCUSNET_API double ebic_penalty(double samples, double pool, double count);

/// Of the last of `count` terms. `gamma` weighs the search: the first term has log n + 2 gamma log m.
LOCUSNET_API double ebic_term_penalty(double samples, double pool, double count = 1, double gamma = 1);

// Small samples. With df residual degrees of freedom, noise gains about n / df times what the criterion expects. Each
// correction is infinite where none are left. There are three because no one of them serves every search:
// - The floor holds its error rate best, but mixes a term's kind with the model's size. Equivalent graphs would differ
//   in score, and a term's penalty cannot be tabled in advance.
// - The other two avoid that, and would do worse in its place. With 300 variants and 12 samples, forward selection
//   on noise takes one in 4% of runs with the floor, and in 10% with crowding. The fixed floor finds a true variant in
//   14% of runs where the floor finds it in 50%.

/// The floor, for one regression, as of eQTLs: `ebic_term_penalty`, but no less than about the critical value of a 5%
/// test over the pool. `size` counts the model's terms of all kinds, with this one.
LOCUSNET_API double floored_term_penalty(double samples, double pool, double count, double size);

/// The fixed floor, for searches that need one penalty for a term whatever else is in the model, as of trait networks:
/// the first term's penalty, but no less than the best chance gain in a model of five terms. That matters where the
/// pool outnumbers the samples. Below a `gamma` of 0.5 the floor fades out.
LOCUSNET_API double fixed_floor_term_penalty(double samples, double pool, double gamma);

/// Crowding, for graphs: what to add for a node's `size`-th predictor, hidden factors included. It depends on that
/// count alone, which keeps Markov equivalent graphs at equal scores.
LOCUSNET_API double crowding_penalty(double samples, double nodes, double size);

}  // namespace locusnet
