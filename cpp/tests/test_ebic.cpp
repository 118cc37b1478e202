// The extended BIC against values worked out by hand.
#include <locusnet/ebic.hpp>

#include "check.hpp"

using namespace locusnet;
using std::log;

namespace {

void a_model_pays_for_its_terms_and_its_search() {
  CHECK(close(bic_penalty(100), 4.605170185988));
  CHECK(close(search_penalty(10, 3), 2 * log(120)));
  CHECK(close(ebic_penalty(100, 10, 3), 23.390494043528));
  CHECK(ebic_penalty(100, 10, 0) == 0 && ebic_penalty(100, 0, 0) == 0);
}

void the_terms_add_up_to_the_model() {
  CHECK(close(ebic_term_penalty(100, 10, 3), log(100) + 2 * log(8.0 / 3)));
  CHECK(close(ebic_term_penalty(100, 10, 1, 0.5), log(1000)));
  CHECK(ebic_term_penalty(100, 10, 1, 0) == bic_penalty(100));
  double sum = 0;
  for (int count = 1; count <= 10; ++count) {
    sum += ebic_term_penalty(100, 10, count);
    CHECK(close(sum, ebic_penalty(100, 10, count)));
  }
}

void the_search_stays_level_past_half_of_the_pool() {
  CHECK(close(search_penalty(10, 9), 2 * log(252)));
  CHECK(search_term_penalty(10, 6) == 0 && search_term_penalty(0) == 0);
}

void corrections_matter_only_in_small_samples() {
  CHECK(close(floored_term_penalty(20, 101, 2, 3), (3 + 2 * log(50)) * 20 / 15.5));
  CHECK(floored_term_penalty(1000, 101, 2, 3) == ebic_term_penalty(1000, 101, 2));
  CHECK(close(fixed_floor_term_penalty(13, 100, 0.5), 4 * log(100)));
  CHECK(close(fixed_floor_term_penalty(13, 100, 0.25), 2 * log(100)));
  CHECK(close(fixed_floor_term_penalty(1000, 100, 0.5), log(100'000)));
  CHECK(close(crowding_penalty(20, 9, 2), log(2000) / 7));
  CHECK(crowding_penalty(1e6, 9, 2) < 1e-4);
}

void no_term_enters_without_degrees_of_freedom() {
  CHECK(std::isinf(floored_term_penalty(5, 100, 1, 4)));
  CHECK(std::isinf(fixed_floor_term_penalty(6, 100, 0.5)));
  CHECK(std::isinf(crowding_penalty(5, 9, 5)));
}

}  // namespace

int main() {
  a_model_pays_for_its_terms_and_its_search();
  the_terms_add_up_to_the_model();
  the_search_stays_level_past_half_of_the_pool();
  corrections_matter_only_in_small_samples();
  no_term_enters_without_degrees_of_freedom();
  return failures > 0;
}
