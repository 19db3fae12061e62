#pragma once

#include <list>
#include <mutex>
#include <utility>

#include "memory.hpp"

namespace rbfsvm::detail {

/// Large blocks of memory that pass from one use to the next, because touching fresh memory can cost as much
/// as filling it with kernel values. Several threads may share one.
class page_pool {
  struct block {
    buffer<std::byte> memory;
    Index bytes;
  };

 public:
  /// Hands out uninitialised memory, and returns it to the pool, if it has one, when it goes.
  class loan {
   public:
    explicit loan(page_pool* pool = nullptr) : pool_(pool) {}
    loan(loan&&) = default;
    loan& operator=(loan&&) = default;

    ~loan() {
      if (pool_ == nullptr || blocks_.empty()) return;
      const std::lock_guard lock(pool_->guard_);
      pool_->spare_.splice(pool_->spare_.end(), blocks_);
    }

    /// `ahead` says that many more such requests will follow.
    template <class T>
    T* take(Index count, bool ahead = false) {
      const Index bytes = (count * Index{sizeof(T)} + 63) / 64 * 64;
      if (blocks_.empty() || used_ + bytes > blocks_.back().bytes) {
        add_block(ahead ? std::max(bytes, std::min(largest_block, std::max(64 * bytes, 4 * used_))) : bytes);
      }
      return reinterpret_cast<T*>(&blocks_.back().memory[std::exchange(used_, used_ + bytes)]);
    }

   private:
    static constexpr Index largest_block = Index{32} << 20;

    void add_block(Index bytes) {
      used_ = 0;
      if (pool_ != nullptr && pool_->lend(bytes, blocks_)) return;
      const Index size = pool_ != nullptr ? bytes + bytes / 8 : bytes;  // the next use may be a little larger
      blocks_.push_back({buffer<std::byte>(size), size});
    }

    page_pool* pool_;
    std::list<block> blocks_;
    Index used_ = 0;
  };

 private:
  /// Moves a spare block of about this size to `to`. If there is none, one is freed, so spares never pile up.
  bool lend(Index bytes, std::list<block>& to) {
    const std::lock_guard lock(guard_);
    const auto fit = std::find_if(spare_.begin(), spare_.end(),
                                  [&](const block& b) { return b.bytes >= bytes && b.bytes <= 3 * bytes; });
    const bool found = fit != spare_.end();
    if (found) to.splice(to.end(), spare_, fit);
    if (!found && spare_.size() > 4) spare_.pop_front();
    return found;
  }

  std::mutex guard_;
  std::list<block> spare_;
};

}  // namespace rbfsvm::detail
