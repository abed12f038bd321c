// The rows of a job that are still to be handed out.
#pragma once

#include <algorithm>
#include <deque>

#include "core/base.hpp"

namespace ecbatch {

struct RowSpan {
  u64 first, rows;

  u64 end() const { return first + rows; }
};

class RowSpans {
 public:
  RowSpans() = default;
  RowSpans(RowSpan span) { add(span); }  // NOLINT(google-explicit-constructor)

  u64 rows() const { return rows_; }
  auto begin() const { return spans_.begin(); }
  auto end() const { return spans_.end(); }

  // It comes after all others, and joins the last if the two meet.
  void add(RowSpan span) {
    if (span.rows == 0) return;
    rows_ += span.rows;
    if (spans_.empty() || spans_.back().end() != span.first) return spans_.push_back(span);
    spans_.back().rows += span.rows;
  }

  // Up to so many of the first rows, as far as they are consecutive. Empty if there are none.
  RowSpan front(u64 most) const {
    if (spans_.empty()) return {};
    return {spans_.front().first, std::min(most, spans_.front().rows)};
  }

  // The same, and removes them.
  RowSpan take(u64 most) {
    const RowSpan taken = front(most);
    if (taken.rows == 0) return taken;
    rows_ -= taken.rows;
    spans_.front() = {taken.end(), spans_.front().rows - taken.rows};
    if (spans_.front().rows == 0) spans_.pop_front();
    return taken;
  }

 private:
  std::deque<RowSpan> spans_;
  u64 rows_ = 0;
};

}  // namespace ecbatch
