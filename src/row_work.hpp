// Work on each row of a column, on several threads and without the GIL.
#pragma once

#include <cstring>
#include <numeric>
#include <span>

#include "columns.hpp"
#include "gil.hpp"
#include "runtime/team.hpp"

namespace ecbatch::python {

// Of a column from view_adjacent().
inline std::span<const u8> bytes_of(const Cell& cell) { return {cell.data, cell.size}; }

// A value for each row, which is not set. A vector would clear its pages on one thread, and NumPy
// also asks for huge ones.
template <class T>
class RowValues {
 public:
  static_assert(std::is_trivially_copyable_v<T>);

  explicit RowValues(u64 rows)
      : memory_(py::ssize_t(rows * sizeof(T))),
        values_(reinterpret_cast<T*>(memory_.mutable_data())) {}

  T& operator[](u64 row) const { return values_[row]; }

 private:
  py::array_t<u8> memory_;
  T* values_;
};

// Calls work(first, end). Much of the time goes to the first touch of new pages. So a thread takes
// a run of blocks, and seldom waits for another's fault on the same huge page.
template <class Work>
void each_block(u64 rows, u32 threads, Work work) {
  constexpr u64 kBlockRows = 4096;
  const u64 used = std::min<u64>(threads, rows / kBlockRows + 1);
  const u64 run = std::max<u64>(rows / kBlockRows / 2 / std::max<u64>(used, 1), 1) * kBlockRows;
  WithoutGil no_gil;
  Team team(no_gil.poll());
  std::atomic<u64> next = 0;
  team.run(u32(used), [&] {
    for (u64 start = 0; (start = next.fetch_add(run)) < rows;) {
      for (u64 first = start; first < std::min(rows, start + run); first += kBlockRows) {
        work(first, std::min(rows, first + kBlockRows));
        team.checkpoint();
      }
    }
  });
}

template <class Work>
void each_row(u64 rows, u32 threads, Work work) {
  each_block(rows, threads, [&](u64 first, u64 end) {
    for (u64 row = first; row < end; ++row) work(row);
  });
}

// (bytes, offsets), from length(row) for all rows and then write(row, to) for those not empty.
template <class Length, class Write>
py::tuple ragged_rows(u64 rows, u32 threads, Length length, Write write) {
  py::array_t<i64> offsets(py::ssize_t(rows + 1));
  i64* const offset = offsets.mutable_data();
  offset[0] = 0;
  each_row(rows, threads, [&](u64 row) { offset[row + 1] = i64(length(row)); });
  std::partial_sum(offset, offset + rows + 1, offset);
  py::array_t<u8> bytes(offset[rows]);
  u8* const first = bytes.mutable_data();
  each_row(rows, threads, [&](u64 row) {
    if (offset[row] != offset[row + 1]) write(row, first + offset[row]);
  });
  return py::make_tuple(bytes, offsets);
}

// The same, from the bytes or characters that part(row) views.
template <class Part>
py::tuple copied_rows(u64 rows, u32 threads, Part part) {
  return ragged_rows(
      rows, threads, [&](u64 row) { return part(row).size(); },
      [&](u64 row, u8* to) { std::memcpy(to, part(row).data(), part(row).size()); });
}

// A part of each row of a column, which is empty or lies within that row.
class Excerpts {
 public:
  explicit Excerpts(const Storage& source)
      : data_(source.first),
        column_(view_adjacent(source)),
        rows_(row_count(source)),
        spans_({rows_, u64{2}}),
        span_(spans_.mutable_data()) {}

  // Needs no GIL.
  void set(u64 row, const auto& part) const {
    const u8* start = part.empty() ? column_[row].data : reinterpret_cast<const u8*>(part.data());
    span_[2 * row] = start - column_.data;
    span_[2 * row + 1] = span_[2 * row] + i64(part.size());
  }

  // (the column's bytes, the start and end of each part). The parts are copied only if its rows are
  // not in one run of bytes.
  py::tuple finish(u32 threads) {
    if (rows_ != 0 && (data_.flags() & py::array::c_style) != 0) {
      return py::make_tuple(data_.reshape({data_.size()}), spans_);
    }
    return copied_rows(rows_, threads, [&](u64 row) {
      return std::span(column_.data + span_[2 * row], column_.data + span_[2 * row + 1]);
    });
  }

 private:
  py::array data_;
  Column column_;
  u64 rows_;
  py::array_t<i64> spans_;
  i64* span_;
};

}  // namespace ecbatch::python
