#include "unpadding.hpp"

#include <cstring>
#include <utility>
#include <vector>

#include "gil.hpp"
#include "runtime/team.hpp"

namespace ecbatch::python {

// New pages would take longer to map than the rows take to move. So a thread copies a block of rows
// aside, and waits until all earlier blocks have been copied too. It then knows where its own goes,
// and that nothing there is still to be read.
py::array_t<i64> unpad(py::array_t<u8, py::array::c_style> padded, u32 threads) {
  constexpr u64 kBlockRows = 4096;
  if (padded.ndim() != 2 || padded.shape(1) == 0 || padded.shape(1) > 0xff) {
    throw py::value_error("the rows are not padded");
  }
  const u64 rows = padded.shape(0), width = padded.shape(1);
  py::array_t<i64> offsets(py::ssize_t(rows + 1));
  u8* const bytes = padded.mutable_data();
  i64* const ends = offsets.mutable_data() + 1;
  ends[-1] = 0;

  WithoutGil no_gil;
  Team team(no_gil.poll());
  std::atomic<u64> next = 0, placed_rows = 0;
  u64 placed_bytes = 0;
  team.run(u32(std::min<u64>(threads, rows / kBlockRows / 4 + 1)), [&] {
    std::vector<u8> aside(std::min(rows, kBlockRows) * width);
    for (u64 first = 0; (first = next.fetch_add(kBlockRows)) < rows; team.checkpoint()) {
      const u64 end = std::min(rows, first + kBlockRows);
      u64 size = 0;
      for (u64 row = first; row < end; ++row) {
        const u8 last = bytes[row * width + width - 1], length = last < width ? last : 0;
        std::memcpy(aside.data() + size, bytes + row * width, length);
        ends[row] = i64(size += length);
      }
      while (placed_rows != first) std::this_thread::yield();
      const u64 start = std::exchange(placed_bytes, placed_bytes + size);
      placed_rows = end;
      std::memcpy(bytes + start, aside.data(), size);
      for (u64 row = first; row < end; ++row) ends[row] += i64(start);
    }
  });
  return offsets;
}

}  // namespace ecbatch::python
