// The host's part in sharing the work on keys that repeat.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "runtime/key_sharing.hpp"

namespace ecbatch::cpu {

// A comb of more teeth would wait for memory longer than its fewer additions save.
constexpr KeyLimits kKeyLimits{.fewest_rows = 64,
                               .span_rows = 1 << 20,
                               .comb_bytes = std::size_t{48} << 20,
                               .teeth_bytes = std::size_t{1} << 20,
                               .most_teeth = 12,
                               .start_cost = 2000};

class HostKeySite final : public KeySite {
 public:
  explicit HostKeySite(std::function<void(const Job&)> run) : run_(std::move(run)) {}

  void run(const Job& job) override { run_(job); }

  u8* allocate(std::size_t bytes, std::size_t zeroed) override {
    std::unique_ptr<Line[]> lines(new Line[bytes / sizeof(Line) + 1]);
    auto* const memory = reinterpret_cast<u8*>(held_.emplace_back(std::move(lines)).get());
    std::memset(memory, 0, zeroed);
    return memory;
  }

 private:
  struct alignas(64) Line {
    u8 bytes[64];
  };

  std::function<void(const Job&)> run_;
  std::vector<std::unique_ptr<Line[]>> held_;
};

}  // namespace ecbatch::cpu
