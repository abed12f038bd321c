// A bounded set of reusable things, shared by all calls.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "runtime/team.hpp"

namespace ecbatch {

// Which idle item goes out next.
enum class Reuse : u8 {
  kNewest,  // so that no more of them take memory than are ever needed at once
  kOldest,  // so that work is spread over all
};

template <class T>
class Pool {
 public:
  // One item, or none.
  class Lease {
   public:
    Lease(Lease&& other) noexcept : pool_(other.pool_) { item_.swap(other.item_); }
    ~Lease() {
      if (*this) pool_.take_back(item_);
    }

    explicit operator bool() const { return !item_.empty(); }
    T* operator->() { return &item_.front(); }
    T& operator*() { return item_.front(); }

   private:
    friend Pool;
    explicit Lease(Pool& pool) : pool_(pool) {}

    Pool& pool_;
    std::list<T> item_;  // Moving a node back cannot fail.
  };

  Pool(std::size_t size, Reuse reuse) : idle_(size), reuse_(reuse) {}

  Lease lend_if_idle(std::chrono::milliseconds patience = {}) {
    Lease lease(*this);
    std::unique_lock lock(mutex_);
    if (returned_.wait_for(lock, patience, [&] { return !idle_.empty(); })) {
      lease.item_.splice(lease.item_.end(), idle_, idle_.begin());
    }
    return lease;
  }

  // A caller that has a lease from this pool must not wait for another.
  Lease lend(Team& team) {
    for (;; team.checkpoint()) {
      if (Lease lease = lend_if_idle(Team::kPollInterval)) return lease;
    }
  }

  template <class Visit>
  void each_idle(Visit visit) {
    const std::scoped_lock lock(mutex_);
    for (T& item : idle_) visit(item);
  }

 private:
  void take_back(std::list<T>& from) {
    const std::scoped_lock lock(mutex_);
    idle_.splice(reuse_ == Reuse::kNewest ? idle_.begin() : idle_.end(), from);
    returned_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable returned_;
  std::list<T> idle_;
  Reuse reuse_;
};

}  // namespace ecbatch
