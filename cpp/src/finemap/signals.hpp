// The check of signals that a caller hands back.
#pragma once

#include "locusnet/finemap.hpp"

namespace locusnet {

void require_signals(std::span<const Signal> signals, Index variants, Index genes);

}  // namespace locusnet
