#include "formats.hpp"

#include <pybind11/stl.h>

#include <list>
#include <map>
#include <mutex>

#include "armour.hpp"
#include "core/format/signed_object.hpp"
#include "core/format/transaction.hpp"
#include "decoding.hpp"
#include "matching.hpp"
#include "row_work.hpp"
#include "token.hpp"

// Each row is parsed once, and what was found is kept until it has been copied. So a row that
// another thread writes to meanwhile can be wrong, but cannot lead outside any buffer.
namespace ecbatch::python {
namespace {

std::string_view text_of(elements::Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

u8 cause_of(transaction::Verdict verdict) {
  switch (verdict) {
    case transaction::Verdict::kRead: return 0;
    case transaction::Verdict::kUnknownType: return u8(Fault::kUnsupported);
    case transaction::Verdict::kBadV: return u8(Cause::kRange);
    case transaction::Verdict::kMalformed: break;
  }
  return u8(Cause::kEncoding);
}

// `chain` is 32 bytes, or none for any. Returns (messages, signatures, causes).
py::tuple split_transactions(const Storage& rows, const std::string& chain, u32 threads) {
  using transaction::kSignatureBytes;
  const Column column = view_adjacent(rows);
  const u64 count = row_count(rows);
  py::array_t<u8> signatures({count, u64{kSignatureBytes}}), causes{py::ssize_t(count)};
  u8 *const signature = signatures.mutable_data(), *const cause = causes.mutable_data();
  const RowValues<transaction::Signed> found(count);
  each_row(count, threads, [&](u64 row) {
    const std::span<u8, kSignatureBytes> slot(signature + row * kSignatureBytes, kSignatureBytes);
    cause[row] = cause_of(transaction::read(bytes_of(column[row]), found[row], slot));
    const bool is_compared = cause[row] == 0 && found[row].has_chain && !chain.empty();
    if (is_compared && text_of(found[row].chain) != chain) cause[row] = u8(Fault::kOtherChain);
    if (cause[row] != 0) std::ranges::fill(slot, 0);
  });
  const auto size = [&](u64 row) { return cause[row] != 0 ? 0 : message_size(found[row]); };
  const auto write = [&](u64 row, u8* to) { write_message(to, found[row]); };
  return py::make_tuple(ragged_rows(count, threads, size, write), signatures, causes);
}

// Each after the prefix of EIP-191's version 0x45, which ends in its length in decimal.
py::tuple personal_messages(const Storage& rows, u32 threads) {
  constexpr std::string_view kPrefix = "\031Ethereum Signed Message:\n";
  const Column column = view_adjacent(rows);
  const auto size = [&](u64 row) {
    return kPrefix.size() + std::to_string(column[row].size).size() + column[row].size;
  };
  const auto write = [&](u64 row, u8* to) {
    to =
        std::ranges::copy(std::to_string(column[row].size), std::ranges::copy(kPrefix, to).out).out;
    elements::write(to, bytes_of(column[row]));
  };
  return ragged_rows(row_count(rows), threads, size, write);
}

// Returns (messages, signatures, keys, codes). The keys are the objects' own SubjectPublicKeyInfos,
// or None unless they are wanted. A code is the place of the row's algorithm among `algorithms`,
// or their number for any other, then one for a row that is not well formed, and one for a row that
// has several.
py::tuple split_signed_objects(const Storage& rows, const std::vector<std::string>& algorithms,
                               bool with_keys, u32 threads) {
  using signed_object::Parts;
  const Column column = view_adjacent(rows);
  const u64 count = row_count(rows);
  py::array_t<u8> codes{py::ssize_t(count)};
  u8* const code = codes.mutable_data();
  const RowValues<Parts> found(count);
  std::mutex mutex;
  std::list<std::vector<u8>> decoded;  // of the rows that are text
  each_block(count, threads, [&](u64 first, u64 end) {
    armour::Reader reader(armour::Wanted::kSignedObject);
    std::list<std::vector<u8>> of_block;
    for (u64 row = first; row < end; ++row) {
      const elements::Bytes given = bytes_of(column[row]);
      auto parts = signed_object::read(given);
      bool has_rival = false;
      if (!parts) {
        const auto der = reader.read(text_of(given));
        has_rival = reader.had_rival();
        if (!has_rival && !der.empty()) {
          parts = signed_object::read(of_block.emplace_back(der.begin(), der.end()));
        }
      }
      found[row] = parts.value_or(Parts{});
      const auto known = std::ranges::find(algorithms, text_of(found[row].algorithm));
      code[row] = u8(parts ? known - algorithms.begin() : algorithms.size() + (has_rival ? 2 : 1));
    }
    const std::scoped_lock lock(mutex);
    decoded.splice(decoded.end(), of_block);
  });
  const auto all = [&](elements::Bytes Parts::* part) {
    return copied_rows(count, threads, [&](u64 row) { return found[row].*part; });
  };
  const auto messages_in_place = [&] {
    Excerpts messages(rows);
    each_row(count, threads, [&](u64 row) { messages.set(row, found[row].message); });
    return messages.finish(threads);
  };
  return py::make_tuple(decoded.empty() ? messages_in_place() : all(&Parts::message),
                        all(&Parts::signature),
                        with_keys ? py::object(all(&Parts::key_info)) : py::none(), codes);
}

// Numbers the distinct headers from 1. A search tree has no worst case that strangers could aim at.
class Headers {
 public:
  // Each thread has a cache of its own, so that the lock is seldom taken.
  using Cache = std::map<std::string_view, u32>;

  u32 number_of(std::string_view header, Cache& cache) {
    if (const auto cached = cache.find(header); cached != cache.end()) return cached->second;
    const std::scoped_lock lock(mutex_);
    return cache[header] = all_.try_emplace(header, u32(all_.size() + 1)).first->second;
  }

  py::list in_order() const {
    py::list headers(all_.size());
    for (const auto& [header, number] : all_) headers[number - 1] = py::bytes(header);
    return headers;
  }

 private:
  std::mutex mutex_;
  Cache all_;
};

// Returns (messages, signatures, sizes, numbers, headers). A signature is padded with zeros to
// `width` bytes, and one that is longer counts as empty. A row's number is that of its header among
// the distinct ones, which are still base64url, or 0 if the row is not well formed.
py::tuple split_tokens(const Storage& rows, u8 width, u32 threads) {
  const Column column = view_adjacent(rows);
  const u64 count = row_count(rows);
  if (count >= u64{1} << 32) throw py::value_error("a call takes fewer than 2^32 tokens");
  py::array_t<u8> signatures({count, u64{width}}), sizes{py::ssize_t(count)};
  py::array_t<u32> numbers{py::ssize_t(count)};
  u8 *const signature = signatures.mutable_data(), *const size = sizes.mutable_data();
  u32* const number = numbers.mutable_data();
  Excerpts messages(rows);
  Headers headers;
  each_block(count, threads, [&](u64 first, u64 end) {
    Headers::Cache cache;
    for (u64 row = first; row < end; ++row) {
      const auto read = token::read(text_of(bytes_of(column[row])));
      const token::Parts parts = read.value_or(token::Parts{});
      number[row] = read ? headers.number_of(parts.header, cache) : 0;
      messages.set(row, parts.message);
      const std::size_t bytes = base64::size_of(parts.signature.size());
      size[row] = bytes <= width ? u8(bytes) : 0;
      u8* const slot = signature + row * width;
      if (size[row] != 0) token::decode(parts.signature, slot);
      std::fill(slot + size[row], slot + width, 0);
    }
  });
  return py::make_tuple(messages.finish(threads), signatures, sizes, numbers, headers.in_order());
}

// See matching.hpp. It gives 32 bytes for each group of `size` candidates.
py::array_t<u8> first_matches(const Storage& known, const Storage& candidates, u32 size) {
  constexpr u64 kBytes = matching::Value::kBytes;
  const Column these = view_adjacent(known), those = view_adjacent(candidates);
  const u64 count = row_count(known), tries = row_count(candidates);
  if (known.second || candidates.second || these.width < kBytes || those.width < kBytes ||
      size == 0 || tries % size != 0 || count + tries >= 1U << 31) {
    throw py::value_error("the values do not have the shape for matching");
  }
  py::array_t<u8> found({tries / size, kBytes});
  const Column out{.data = found.mutable_data(), .row_step = kBytes, .width = kBytes};
  // As one row's work, it runs without the GIL, and its stack is wiped.
  each_row(1, 1, [&](u64 /*row*/) {
    matching::first_matches(these, u32(count), those, u32(tries / size), size, out);
  });
  return found;
}

}  // namespace

void define_formats(py::module_& module) {
  module.def("split_transactions", split_transactions);
  module.def("personal_messages", personal_messages);
  module.def("split_signed_objects", split_signed_objects);
  module.def("split_tokens", split_tokens);
  module.def("first_matches", first_matches);
}

}  // namespace ecbatch::python
