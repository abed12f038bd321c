// Steps that feed messages to hashers, such as a Hasher or a Keccak256, and to key streams.
#pragma once

#include "core/op/runner/batch.hpp"

namespace ecbatch {

template <class R, class H>
void absorb_piece(R& run, Scratch<H> hashers, Column messages, u64 start, u64 count) {
  run.each(EC_STAGE(u32 row) {
    H hasher = hashers.get(row);
    hasher.put_bytes(messages[row].part(start, count));
    hashers.put(row, hasher);
  });
}

// Nothing, if the messages are absent.
template <class R, class H>
void absorb(R& run, Scratch<H> hashers, const Column& messages) {
  if (!messages.present) return;
  run.stream(messages, [&](const Column& piece, u64 start, u64 count) {
    absorb_piece(run, hashers, piece, start, count);
  });
}

// From a column to its target.
template <class R, class Stream>
void mask_piece(R& run, Scratch<Stream> streams, Column from, u64 start, u64 count) {
  const Column to = from.at_target();
  run.each(EC_STAGE(u32 row) {
    Stream stream = streams.get(row);
    stream.apply(from[row].part(start, count), to[row].part(start, count));
    streams.put(row, stream);
  });
}

}  // namespace ecbatch
