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
  class Lease {
   public:
    Lease(Pool& pool, Team& team) : pool_(pool) { pool.lend(item_, team); }
    ~Lease() { pool_.take_back(item_); }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    T* operator->() { return &item_.front(); }
    T& operator*() { return item_.front(); }

   private:
    Pool& pool_;
    std::list<T> item_;  // Moving a node back cannot fail.
  };

  Pool(std::size_t size, Reuse reuse) : idle_(size), reuse_(reuse) {}

 private:
  void lend(std::list<T>& to, Team& team) {
    for (;; team.checkpoint()) {
      std::unique_lock lock(mutex_);
      if (returned_.wait_for(lock, Team::kPollInterval, [&] { return !idle_.empty(); })) {
        to.splice(to.end(), idle_, idle_.begin());
        return;
      }
    }
  }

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
