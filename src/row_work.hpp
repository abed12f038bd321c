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

// Calls work(first, end). Much of the time goes to the first touch of new pages, which threads
// share well.
template <class Work>
void each_block(u64 rows, u32 threads, Work work) {
  constexpr u64 kBlockRows = 4096;
  WithoutGil no_gil;
  Team team(no_gil.poll());
  std::atomic<u64> next = 0;
  team.run(u32(std::min<u64>(threads, rows / kBlockRows + 1)), [&] {
    for (u64 first = 0; (first = next.fetch_add(kBlockRows)) < rows; team.checkpoint()) {
      work(first, std::min(rows, first + kBlockRows));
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

}  // namespace ecbatch::python
