#include "cuda/staging.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "cuda/device.hpp"
#include "runtime/memory.hpp"
#include "runtime/partial_sums.hpp"

namespace ecbatch::cuda {
namespace {

constexpr u64 kAlignment = 256;
// For alignment, and the offset that ends each column of varying length.
constexpr u64 kSlack = 16 * kAlignment;
static_assert(Batch::kMostOperands * kPieceBytes + kSlack < kStagingBytes,
              "one row must always fit");
// Below this a chunk's launches and its inversions' latency cost more than its copies.
constexpr u64 kFewestRows = 8192;
// On a core, as for a pairing. Such rows hide their copies, and a short chunk takes as long as a
// wave.
constexpr double kHeavyRowSeconds = 400e-6;
// The status of a long row on the GPU. No cause has this value.
constexpr u8 kLeftToHost = 0xff;

// Less than this is copied sooner than a thread is started.
constexpr u64 kBytesWorthAThread = u64{1} << 20;

bool travels(const Column& column) { return column.present && !column.on_gpu; }

u64 result_width(const Batch& batch) { return travels(batch.out) ? batch.out.width : 0; }

// Rounded up.
u64 parts_of(u64 whole, u64 part) { return (whole + part - 1) / part; }

u64 aligned(u64 bytes) { return parts_of(bytes, kAlignment) * kAlignment; }

bool is_single(const Column& column) { return column.offsets == nullptr && column.row_step == 0; }

// Of a column with offsets, from the start of its first row to the end of so many, at least one.
u64 bytes_spanned(const Column& column, u64 rows) {
  return u64(column.offsets[(rows - 1) * column.offset_step + 1] - column.offsets[0]);
}

// The part of a column that travels with `rows` rows. One row is always a column of fixed width.
struct Part {
  Column column;
  u64 rows;

  Part(const Column& whole, u64 chunk_rows)
      : column(whole), rows(is_single(whole) ? 1 : chunk_rows) {
    if (rows != 1) return;
    const Cell cell = whole[0];
    column.data = cell.data;
    column.offsets = nullptr;
    column.row_step = 0;
    column.width = std::min(cell.size, kPieceBytes);
  }

  u64 offsets_bytes() const {
    return column.offsets == nullptr ? 0 : ((rows - 1) * column.offset_step + 2) * sizeof(i64);
  }

  u64 bytes() const {
    if (column.offsets == nullptr) return rows * column.width;
    return offsets_bytes() + bytes_spanned(column, rows);
  }
};

// The same values at `data`: bytes row by row, and limbs column-major, so that loads coalesce.
Column packed_at(u8* data, Column column, u64 rows) {
  column.data = data;
  column.step = column.limbs ? i64(4 * rows) : 1;
  if (column.row_step != 0) column.row_step = column.limbs ? 4 : i64(column.width);
  return column;
}

template <std::size_t kItemBytes>
void copy_items(const Column& to, const Column& from, i64 rows) {
  const auto items = i64(from.width / kItemBytes);
  for (i64 row = 0; row < rows; ++row) {
    for (i64 i = 0; i < items; ++i) {
      std::memcpy(to.data + row * to.row_step + i * to.step,
                  from.data + row * from.row_step + i * from.step, kItemBytes);
    }
  }
}

// Between columns of the same form and fixed width, in the longest runs that both have.
void copy_rows(const Column& to, const Column& from, i64 rows) {
  const auto width = i64(from.width);
  if (width == 0) return;
  if (from.limbs) {
    if (from.row_step != 4 || to.row_step != 4) return copy_items<4>(to, from, rows);
    for (i64 i = 0; i < width / 4; ++i) {
      std::memcpy(to.data + i * to.step, from.data + i * from.step, 4 * rows);
    }
  } else if (from.step != 1) {
    copy_items<1>(to, from, rows);
  } else if (from.row_step == width && to.row_step == width) {
    std::memcpy(to.data, from.data, rows * width);
  } else {
    for (i64 row = 0; row < rows; ++row) {
      std::memcpy(to.data + row * to.row_step, from.data + row * from.row_step, width);
    }
  }
}

}  // namespace

ChunkPlan::ChunkPlan(const Job& job, RowSpans spans, u64 most_rows, u64 wave)
    : job_(job), left_(std::move(spans)), room_(kStagingBytes - kSlack) {
  for (const Column& column : job.batch.in) {
    if (!travels(column)) continue;
    if (is_single(column)) {
      room_ -= std::min(column.width, kPieceBytes);
    } else if (column.offsets != nullptr) {
      fixed_row_bytes_ += column.offset_step * sizeof(i64);
    } else {
      fixed_row_bytes_ += column.width;
      if (column.width > kPieceBytes) most_rows = 1;
    }
  }
  const u64 row_bytes = std::max(fixed_row_bytes_, result_width(job.batch) + 1);
  // A rewritten operand shares the staging buffer with the results too.
  if (job.batch.in[Batch::kRewritten].target != nullptr) fixed_row_bytes_ = row_bytes;
  u64 limit = std::max<u64>(1, std::min(most_rows, room_ / row_bytes));
  // Each chunk of a sum, or of a batch verification, ends in steps whose time does not depend on
  // its rows, and its threads are not its rows.
  const bool is_sum = job.partials != nullptr || job.batch.options.set_rows != 0;
  const u64 unit = is_sum ? std::max<u64>(kFewestRows, job.batch.options.set_rows) : wave;
  if (limit > unit) limit -= limit % unit;
  if (row_bytes == 1 || is_sum) {
    // Such chunks are long, and have only to fill each other's gaps. So the engines get equal
    // numbers of them, and end together.
    const u64 chunks = parts_of(left_.rows(), limit * kEngines) * kEngines;
    rows_a_chunk_ = std::min(limit, parts_of(parts_of(left_.rows(), chunks), unit) * unit);
  } else {
    const u64 chunks = job.row_seconds > kHeavyRowSeconds ? kEngines : kStagingBuffers;
    rows_a_chunk_ = std::min(limit, std::max(kFewestRows, parts_of(left_.rows(), chunks)));
    if (rows_a_chunk_ > wave) rows_a_chunk_ -= rows_a_chunk_ % wave;
  }
}

u64 ChunkPlan::copied_bytes() const {
  u64 bytes = left_.rows() * result_width(job_.batch);
  for (const Column& column : job_.batch.in) {
    if (!travels(column)) continue;
    for (const RowSpan span : left_) bytes += Part(column.from_row(span.first), span.rows).bytes();
  }
  return bytes;
}

u32 ChunkPlan::useful_threads() const {
  const u64 bytes = copied_bytes();
  const u64 chunks = std::max(parts_of(left_.rows(), rows_a_chunk_), bytes / kStagingBytes);
  return u32(
      std::min<u64>({chunks, bytes / kBytesWorthAThread + 1, job_.threads, kStagingBuffers}));
}

// The other threads wait for this, so it searches by halves where it can.
u64 ChunkPlan::rows_that_fit(u64 first, u64 most) const {
  const auto overflows = [&](u64 rows) {
    u64 bytes = rows * fixed_row_bytes_;
    for (const Column& column : job_.batch.in) {
      if (column.offsets != nullptr) bytes += bytes_spanned(column.from_row(first), rows);
    }
    return bytes > room_;
  };
  u64 rows = 0;
  for (u64 step = std::bit_floor(most); step != 0; step /= 2) {
    if (rows + step <= most && !overflows(rows + step)) rows += step;
  }
  for (const Column& column : job_.batch.in) {
    if (column.offsets == nullptr) continue;
    u64 short_rows = 0;
    while (short_rows < rows && column[first + short_rows].size <= kPieceBytes) ++short_rows;
    rows = short_rows;
  }
  return rows;
}

RowRange ChunkPlan::next() {
  const std::scoped_lock lock(mutex_);
  auto [first, count] = left_.front(rows_a_chunk_);
  if (count > 1) count = std::max<u64>(rows_that_fit(first, count), 1);
  return {first, u32(left_.take(count).rows)};
}

StagedChunk::StagedChunk(const Job& job, RowRange range, const LongRows& long_rows)
    : host_(job.batch.from_row(range.first)),
      partials_(job.partials),
      statuses_preset_(job.statuses_preset),
      long_rows_(long_rows),
      first_(range.first),
      rows_(range.count),
      result_bytes_(partials_ != nullptr ? partials_->chunk_bytes() : rows_ * result_width(host_)),
      // The padding follows the statuses, so that every byte that comes down has been written.
      status_bytes_(aligned(result_bytes_ + rows_ + 1) - result_bytes_),
      up_bytes_(status_bytes_) {
  for (const Column& column : host_.in) {
    if (!travels(column)) continue;
    starts_[column.position] = up_bytes_;
    const Part part(column, rows_);
    up_bytes_ += aligned(part.bytes());
    if (column.target != nullptr) rewritten_bytes_ = part.bytes() - part.offsets_bytes();
  }
}

void StagedChunk::pack(u8* pinned) const {
  if (sends_statuses()) std::memset(pinned, 0, rows_ + 1);
  if (statuses_preset_) std::memcpy(pinned, host_.out.status, rows_);
  for (const u64 row : long_rows_.rows) {
    if (pinned[row - first_] == 0) pinned[row - first_] = kLeftToHost;
  }
  for (const Column& column : host_.in) {
    if (!travels(column)) continue;
    const Part part(column, rows_);
    u8* const start = pinned + starts_[column.position];
    if (const i64* offsets = part.column.offsets) {
      const u64 head = part.offsets_bytes();
      std::memcpy(start, offsets, head);
      std::memcpy(start + head, column.data + offsets[0], part.bytes() - head);
    } else {
      copy_rows(packed_at(start, part.column, part.rows), part.column, i64(part.rows));
    }
  }
}

Batch StagedChunk::batch_at(u8* gpu) const {
  u8* const up = gpu + result_bytes_;
  Batch batch = host_;
  if (travels(batch.out)) batch.out = packed_at(gpu, host_.out, rows_);
  if (partials_ != nullptr) batch.out = partials_->at(gpu, batch.out);
  batch.out.status = up;
  for (Column& column : batch.in) {
    column.status = up;
    if (!travels(column)) continue;
    const Part part(column, rows_);
    u8* const start = up + starts_[column.position];
    if (const i64* offsets = part.column.offsets) {
      column.offsets = reinterpret_cast<const i64*>(start);
      column.data = start + part.offsets_bytes() - offsets[0];
    } else {
      column = packed_at(start, part.column, part.rows);
    }
    if (column.target != nullptr) column.target = column.data;
  }
  return batch;
}

void StagedChunk::unpack(u8* pinned, Statuses& statuses) const {
  if (travels(host_.out)) copy_rows(host_.out, packed_at(pinned, host_.out, rows_), rows_);
  if (partials_ != nullptr) std::memcpy(partials_->add(), pinned, result_bytes_);
  if (pinned[result_bytes_ + rows_] == 0) return;
  statuses.note_bad_row();
  u8* const status = host_.out.status;
  std::memcpy(status, pinned + result_bytes_, rows_);
  for (const u64 row : long_rows_.rows) {
    if (status[row - first_] == kLeftToHost) status[row - first_] = 0;
  }
}

const u8* StagedChunk::first_rewritten_byte(const Column& column) const {
  return column.data + (column.offsets == nullptr ? 0 : host_.in[Batch::kRewritten].offsets[0]);
}

void StagedChunk::unpack_rewritten(u8* pinned, u64 start) const {
  if (rewritten_bytes_ == 0) return;
  const Column& column = host_.in[Batch::kRewritten];
  const u64 left = u64(column.offsets[rows_] - column.offsets[0]) - start;
  std::memcpy(column.target + column.offsets[0] + start, room_for_rewritten(pinned).data(),
              std::min<u64>(rewritten_bytes_, left));
}

void Statuses::note_bad_row() {
  const std::scoped_lock lock(mutex_);
  if (!any_bad_ && !job_.statuses_preset) std::memset(job_.batch.out.status, 0, job_.rows);
  any_bad_ = true;
}

std::span<const u8> StagedChunk::pack_piece(u8 position, u64 start, u8* pinned) const {
  const Cell piece = host_.in[position][0].part(start, kPieceBytes);
  u8* const to = pinned + starts_[position];
  for (u64 i = 0; i < piece.size; ++i) to[i] = piece.byte(i);
  return {to, piece.size};
}

void StagedChunk::wipe_values(u8* pinned) const {
  const std::size_t rest = std::max(result_bytes_, status_bytes_);
  wipe(pinned, result_bytes_);
  if (up_bytes_ > rest) wipe(pinned + rest, up_bytes_ - rest);
  wipe(room_for_rewritten(pinned).data(), rewritten_bytes_);
}

}  // namespace ecbatch::cuda
