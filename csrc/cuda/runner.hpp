// Queues the stages of an operation as kernels over a chunk of rows in GPU memory.
// core/op/runner/batch.hpp describes what a runner provides; kernels.cuh has the parts that need
// nvcc.
#pragma once

#include "cuda/resources.hpp"
#include "runtime/chunk.hpp"
#include "runtime/tables.hpp"
#include "runtime/windows.hpp"

namespace ecbatch::cuda {

constexpr u32 kBlock = 128;

// A longer cell is taken in pieces of this size, which one GPU thread hashes in about 50 ms. Only
// messages can be so long: to any other reader the first piece is as much too long as the whole.
constexpr u64 kPieceBytes = u64{1} << 20;

// The rows of a chunk's scratch: whole blocks, so that every column of it is aligned.
constexpr u32 capacity_for(u32 rows) { return (rows + kBlock - 1) / kBlock * kBlock; }

// The most that a block can have on sm_75.
constexpr u32 kMostSharedBytes = 64 << 10;

struct GpuSize {
  u32 multiprocessors;
  u32 full_blocks;  // 1 to 3: how many with kMostSharedBytes fit on one
  bool fast_doubles;
};

// In selecting.cuh.
template <class T>
class SharedWindow;
template <class T>
class ShuffledWindow;
template <class T, u32 kCount>
class SharedRowTable;
template <class T, u32 kCount>
class ScannedRowTable;

// What a runner asks of the chunk that it serves, between its kernels.
class Transfers {
 public:
  // Brings the piece of a cell that begins at byte `start`, and gives its most bytes, or zero if
  // there is no such piece; there always is a first. It either leaves both arguments as they are,
  // or gives the piece as the column and zero as the start.
  virtual u64 load_piece(Column& column, u64& start) = 0;

  virtual u32 fetch(const u32* word) = 0;

 protected:
  ~Transfers() = default;
};

class Runner : public Chunk {
 public:
  using Word = u32;
  using Windows = GpuWindows;
  static constexpr bool kInLockstep = true;

  // Building any table takes a millisecond or so, most of it in one thread's doublings.
  static constexpr u64 rows_worth_table(u32 /*entries*/) { return 32768; }

  template <class T, u32 kCount>
  using RowTable = std::conditional_t<std::size_t{kBlock} * kCount * sizeof(T) <= kMostSharedBytes,
                                      SharedRowTable<T, kCount>, ScannedRowTable<T, kCount>>;

  template <class T>
  using Window =
      std::conditional_t<sizeof(T) == kUsualPointBytes, SharedWindow<T>, ShuffledWindow<T>>;

  Runner(const Chunk& chunk, CallTables& tables, cudaStream_t stream, GpuSize size,
         Transfers* transfers = nullptr)
      : Chunk(chunk), tables_(tables), stream_(stream), size_(size), transfers_(transfers) {}

  bool has_fast_doubles() const { return size_.fast_doubles; }

  // perform() of core/op/runner/batch.hpp, for callers that nvcc does not compile.
  void perform(Operation<Runner> operation, const Batch& batch);

  // Sets the byte after the statuses if any row is bad, and fills `good` unless it is null.
  void summarize(u8* status, u8* good);

  // Copies that byte to the host, and the statuses too if it is set. Both buffers are aligned to 16
  // bytes and padded to as many.
  void send_statuses(const u8* status, u8* pinned);

  template <class Stage>
  void each(const Stage& stage);

  template <class Stage>
  void each_of(u32 count, const Stage& stage);

  template <class T, class Stage>
  void each_selecting(const Stage& stage);

  template <class Stage>
  void each_group(const Stage& stage);

  template <class Stage>
  void each_group_selecting(const Stage& stage);

  template <class Table, class Stage>
  void each_with_table(const Stage& stage);

  template <class T>
  Scratch<T> group_scratch() {
    return take<T>(std::min(most_rows(), most_groups()));
  }

  template <class F>
  void invert_groups(const F& field, Scratch<typename F::Element> values,
                     Scratch<typename F::Element> products);

  template <class Absorb>
  void stream(Column column, Absorb absorb) {
    // The stages of a pass take no scratch, so a runner that only measures can leave them out.
    for (u64 next = 0; transfers_ != nullptr; next += kPieceBytes) {
      u64 start = next;
      const u64 count = transfers_->load_piece(column, start);
      if (count == 0) return;
      absorb(column, start, count);
    }
  }

  u32 fetch(const u32* word) { return transfers_ == nullptr ? 0 : transfers_->fetch(word); }

  template <class Build>
  void* table(const TableRequest& request, Build build) {
    return tables_.get(request, [&] { return build_table(request, build); });
  }

 private:
  // Enough threads to fill the GPU. Any more rows make each group longer.
  u32 most_groups() const { return size_.multiprocessors * 6 * kBlock; }
  u32 groups() const { return std::min(rows(), most_groups()); }

  TableMemory build_table(const TableRequest& request,
                          const std::function<void(Runner&, void*, Column)>& build);

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), u32 threads, u32 block, u32 shared_bytes,
              const Arguments&... arguments);

  CallTables& tables_;
  cudaStream_t stream_;
  GpuSize size_;
  Transfers* transfers_;  // null if it only measures, or builds a table
};

// Throws unless the build has code that the current GPU can run.
void check_kernels_load();

}  // namespace ecbatch::cuda
