// The threads of one call. They last only as long as it does, so a fork inherits no pool.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "core/base.hpp"

namespace ecbatch {

class Team {
 public:
  static constexpr std::chrono::milliseconds kPollInterval{50};

  explicit Team(std::function<void(u64)> poll) : poll_(std::move(poll)) {}

  // Runs `work` on up to that many threads, the caller's among them. If one throws, the others stop
  // at their next checkpoint, and the first exception is thrown when all have ended. Each wipes the
  // stack that it has used.
  void run(u32 threads, const std::function<void()>& work);

  // Every member calls this well within a second of the last time.
  void checkpoint();

  void count(u64 rows) { done_ += rows; }

 private:
  using Clock = std::chrono::steady_clock;

  std::function<void(u64)> poll_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
  std::atomic<u64> done_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace ecbatch
