#include "runtime/team.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <vector>

#include "runtime/memory.hpp"

namespace ecbatch {
namespace {

struct Stopped : std::exception {};

}  // namespace

void Team::checkpoint() {
  if (stopping_) throw Stopped{};
  if (poll_ && std::this_thread::get_id() == caller_ && Clock::now() >= next_poll_) {
    poll_(done_);
    next_poll_ = Clock::now() + kPollInterval;
  }
}

void Team::run(u32 threads, const std::function<void()>& work) {
  std::exception_ptr failure;
  const auto guarded = [&](const std::function<void()>& task) {
    try {
      task();
    } catch (...) {
      if (!stopping_.exchange(true)) failure = std::current_exception();
    }
    wipe_stack();
  };

  std::mutex mutex;
  std::condition_variable one_ended;
  std::size_t ended = 0;
  std::vector<std::thread> helpers;
  helpers.reserve(threads);
  while (helpers.size() + 1 < threads) {
    try {
      helpers.emplace_back([&] {
        guarded(work);
        const std::scoped_lock lock(mutex);
        ++ended;
        one_ended.notify_one();
      });
    } catch (const std::system_error&) {
      break;  // The system has no more threads to give; the others will do the work.
    }
  }

  guarded(work);
  const auto all_end_soon = [&] {
    std::unique_lock lock(mutex);
    return one_ended.wait_for(lock, kPollInterval, [&] { return ended == helpers.size(); });
  };
  while (!all_end_soon()) guarded([&] { checkpoint(); });
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ecbatch
