// Ancestry, relatives and repeated genotypes, as the markers show them; and the kinship that allows for them.
//
// Samples of one cross differ in how much of each chromosome they share, and yet need no kinship: their chromosomes
// are independent. What makes a test wrong is resemblance that recurs between linkage groups, so that is what is
// sought.
#pragma once

#include "locusnet/kinship.hpp"

namespace locusnet {

struct Relatives {
  /// Each marker's linkage group, from 0. Small ones are pooled, so that there are at most 24.
  std::vector<int> groups;
  /// The leading genotype PCs that a gap sets off from the rest, and that both halves of the genome show. Length 1.
  Matrix genotype_pcs;
  /// The median chi-squared between unlinked markers, given those PCs, over its value in unrelated samples.
  /// NaN if there is one linkage group.
  double inflation = 1;
  /// Whether `inflation`, or the resemblance of some pair of samples, is beyond chance.
  bool related = false;
  /// Each sample's family of close relatives, and its set of identical genotypes: labels from 0.
  /// Unless `related`, every sample is alone.
  std::vector<int> families, copies;
};

/// `markers` are a few thousand standardised variants with a minor allele frequency of about 0.05 or more, none
/// repeated. Under 50 are no evidence of anything. `chromosomes` is empty or has each one's label from 0, or -1 if it
/// is unknown; those are grouped by their linkage. What the covariates in `basis` explain is not found again.
/// O(n m (n + m)).
LOCUSNET_API Relatives find_relatives(MatrixView markers, std::span<const int> chromosomes, MatrixView basis,
                                      const Context& context = {});

/// A kinship of two components: a genomic one that can leave out a linkage group, and one for what close relatives
/// share beyond their genes, which is 1 within a family. If families hold repeated genotypes, half of it is theirs.
class LOCUSNET_API MarkerKinship {
 public:
  /// It keeps a view of `markers`, which have mean 0 and variance 1. The other arguments are those of `Relatives`.
  MarkerKinship(MatrixView markers, std::vector<int> groups, std::vector<int> families, std::vector<int> copies,
                const Context& context = {});

  /// `genomic` is the first component's share. Where no marker is left `without` a group, the second stands alone.
  Matrix matrix(double genomic, int without = -1, const Context& context = {}) const;
  /// O(n^3), or less if the markers are fewer than the samples or one component stands alone.
  Spectrum spectrum(double genomic, int without = -1, const Context& context = {}) const;

  /// The share of the genomic component, in quarters, under which the responses are likeliest, each with its own
  /// heritability. Above 3,000 samples with families it is 0, since only that kinship is sparse.
  double genomic_share(MatrixView responses, MatrixView fixed, const Context& context = {}) const;

 private:
  std::vector<int> markers_of(int group, bool inside) const;
  Matrix within_families(std::span<const int> rows) const;

  MatrixView markers_;
  std::vector<int> groups_, families_, copies_;
  bool has_families_, has_copies_;
  Matrix whole_;  // The genomic kinship, if the samples are no more than the markers.
};

}  // namespace locusnet
