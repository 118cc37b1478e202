// The genotypes of a PLINK bed file, as calls. Scattered variants take a read each, which is too slow from Python.
#include <unistd.h>

#include <array>
#include <cstring>

#include "convert.hpp"

using namespace locusnet;

namespace {

constexpr Index header_bytes = 3;
constexpr Index cheap_gap = 4096;  // Reading so many bytes in vain costs less than another read.
constexpr Index longest_read = 1 << 18;

// The four calls that each byte stands for.
constexpr auto calls_of_byte = [] {
  constexpr std::int8_t codes[] = {2, missing_call, 1, 0};
  std::array<std::array<std::int8_t, 4>, 256> table;
  for (int byte = 0; byte < 256; ++byte) {
    for (int k = 0; k < 4; ++k) table[byte][k] = codes[byte >> 2 * k & 3];
  }
  return table;
}();

void unpack(const std::uint8_t* bytes, Index samples, std::int8_t* calls) {
  const Index whole = samples / 4;
#pragma GCC unroll 8
  for (Index k = 0; k < whole; ++k) std::memcpy(calls + 4 * k, &calls_of_byte[bytes[k]], 4);
  if (samples % 4) std::memcpy(calls + 4 * whole, &calls_of_byte[bytes[whole]], samples % 4);
}

void read_calls(int file, std::span<const int> variants, Index samples, std::int8_t* calls) {
  const Index width = (samples + 3) / 4;
  const auto offset = [&](std::size_t k) { return header_bytes + variants[k] * width; };
  std::vector<std::uint8_t> bytes(longest_read + width);
  for (std::size_t first = 0, end = 1; first < variants.size(); first = end++) {
    while (end < variants.size() && offset(end) >= offset(end - 1) &&
           offset(end) - offset(end - 1) <= width + cheap_gap && offset(end) - offset(first) <= longest_read)
      ++end;
    const Index size = offset(end - 1) + width - offset(first);
    if (pread(file, bytes.data(), size, offset(first)) != size) throw std::runtime_error("it ends too soon");
    for (std::size_t k = first; k < end; ++k) unpack(&bytes[offset(k) - offset(first)], samples, calls + k * samples);
  }
}

}  // namespace

void bind_bed(py::module_& m) {
  m.def(
      "read_bed",
      [](int file, const Integers& variants, Index samples) {
        Calls calls({samples, variants.size()});
        without_gil({1, py::none()}, [&, values = calls.mutable_data()](const Context&) {
          read_calls(file, as_span(variants), samples, values);
        });
        return calls;
      },
      "file"_a, "variants"_a, "samples"_a);
}
