// The whole library: eQTLs, gene networks and causal genes.
//
// What holds in every header:
// - Matrices are column-major, with samples in rows. Variants, genes and rows are indexed from 0.
// - Arguments go data first (variants before genes, x before y), then options, and a Context last.
// - "Standardised" columns have mean 0 and mean square 1, as `standardise` and `adjust` leave them.
// - An option named `covariates` counts the degrees of freedom that covariates have taken, besides the intercept.
// - Bad arguments throw std::invalid_argument: shapes that disagree, no rows, indices out of range, and values that
//   are not finite, unless NaN is said to mark a missing value. Functions name only their particular causes.
// - Costs are in n samples, m variants (or columns of x) and p genes (or columns of y).
#pragma once

#include "locusnet/adjust.hpp"
#include "locusnet/calls.hpp"
#include "locusnet/chain.hpp"
#include "locusnet/coexpression.hpp"
#include "locusnet/dag.hpp"
#include "locusnet/ebic.hpp"
#include "locusnet/expression.hpp"
#include "locusnet/finemap.hpp"
#include "locusnet/glasso.hpp"
#include "locusnet/graph.hpp"
#include "locusnet/group_lasso.hpp"
#include "locusnet/gwas.hpp"
#include "locusnet/hotspots.hpp"
#include "locusnet/ivgc.hpp"
#include "locusnet/joint.hpp"
#include "locusnet/kinship.hpp"
#include "locusnet/lasso.hpp"
#include "locusnet/loci.hpp"
#include "locusnet/logistic.hpp"
#include "locusnet/matrix.hpp"
#include "locusnet/mssl.hpp"
#include "locusnet/null_model.hpp"
#include "locusnet/pc.hpp"
#include "locusnet/pedigree.hpp"
#include "locusnet/peeling.hpp"
#include "locusnet/posterior.hpp"
#include "locusnet/prediction.hpp"
#include "locusnet/pruning.hpp"
#include "locusnet/regress.hpp"
#include "locusnet/relatives.hpp"
#include "locusnet/reml.hpp"
#include "locusnet/runtime.hpp"
#include "locusnet/scan.hpp"
#include "locusnet/stepwise.hpp"
#include "locusnet/traits.hpp"
#include "locusnet/trials.hpp"
#include "locusnet/version.hpp"
