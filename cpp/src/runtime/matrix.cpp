#include "locusnet/matrix.hpp"

#include <map>
#include <mutex>
#include <new>

#ifdef __linux__
#include <malloc.h>
#include <sys/mman.h>
#endif

#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr std::size_t huge_page = 2 << 20;

void* aligned(std::size_t alignment, std::size_t size) {
  void* memory = std::aligned_alloc(alignment, size);
  if (!memory) throw std::bad_alloc();
  return memory;
}

// The blocks of whole huge pages. Faulting in a large matrix 4 kB at a time costs as much as the product that fills it.
class LargeBlocks {
 public:
  void* take(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    if (const auto fitting = idle_.lower_bound(size); fitting != idle_.end() && fitting->first <= 2 * size) {
      idle_bytes_ -= fitting->first;
      return idle_.extract(fitting).mapped();
    }
    // Kept blocks make way, so that they hardly raise the peak. A few stay, for work that takes two sizes in turn.
    shrink_to(std::max(idle_bytes_ - std::min(size, idle_bytes_), limit_ / 3));
    size = (size + size / 8) / huge_page * huge_page;  // The next of about this size will fit too.
    void* memory = aligned(huge_page, size);
#ifdef __linux__
    madvise(memory, size, MADV_HUGEPAGE);
#endif
    sizes_[memory] = size;
    return memory;
  }

  bool give_back(void* memory) {
    const std::scoped_lock lock(mutex_);
    const auto known = sizes_.find(memory);
    if (known == sizes_.end()) return false;
    idle_.emplace(known->second, memory), idle_bytes_ += known->second;
    shrink_to(limit_);
    return true;
  }

  void keep(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    shrink_to(limit_ = bytes);
  }

 private:
  void shrink_to(std::size_t bytes) {
    while (idle_bytes_ > bytes) {
      auto enough = idle_.lower_bound(idle_bytes_ - bytes);
      const auto block = idle_.extract(enough == idle_.end() ? --enough : enough);
      idle_bytes_ -= block.key(), sizes_.erase(block.mapped());
      std::free(block.mapped());
    }
  }

  std::mutex mutex_;
  std::map<void*, std::size_t> sizes_;
  std::multimap<std::size_t, void*> idle_;
  std::size_t idle_bytes_ = 0, limit_ = 0;
};

// Never destroyed, since a static matrix may outlive it.
LargeBlocks& large_blocks() {
  static auto* blocks = new LargeBlocks;
  return *blocks;
}

}  // namespace

void* allocate(Index rows, Index cols, std::size_t entry_bytes) {
  require(rows >= 0 && cols >= 0, "a matrix cannot have a negative size");
  if (1.0 * rows * cols * entry_bytes > 0x1p62) throw std::bad_alloc();
  const std::size_t bytes = entry_bytes * rows * cols;
  if (bytes < huge_page / 2) return aligned(64, (bytes / 64 + 1) * 64);
  return large_blocks().take((bytes / huge_page + 1) * huge_page);
}

void release(void* memory) noexcept {
  if (reinterpret_cast<std::uintptr_t>(memory) % huge_page != 0 || !large_blocks().give_back(memory)) std::free(memory);
}

void keep_released(std::size_t bytes) {
  large_blocks().keep(bytes);
#ifdef __GLIBC__
  if (bytes == 0) malloc_trim(0);  // What lies free between other allocations would count towards the next peak.
#endif
}

}  // namespace locusnet
