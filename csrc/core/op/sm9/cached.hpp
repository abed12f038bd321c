// Work that depends on a single operand alone, and is kept from call to call: a master key's
// pairing value and tables, the table of a base or a signing key, and the lines of a decryption
// key. Each function gives the same result with its table as without.
#pragma once

#include <stdexcept>

#include "core/op/sm9/encoding.hpp"
#include "core/op/sm9/miller.hpp"
#include "core/op/sm9/powers.hpp"
#include "core/op/weierstrass/multiplying.hpp"
#include "core/scheme/key_stream.hpp"

namespace ecbatch::sm9 {

// An operand that may have a single value.
class Operand {
 public:
  Operand(const Batch& batch, std::size_t position)
      : column(batch.in[position]),
        // What is longer is as bad as this much of it.
        source_(batch.singles[position].part(0, 5 * kIntBytes)),
        use_(batch.options.tables) {}

  const Column column;

  bool is_single() const { return column.single && !column.on_gpu; }

  // Null unless it is single, and calls with it have had the rows that pay for the table.
  template <class R, class Build>
  void* table(R& run, TableRequest request, Build build) const {
    if (!is_single() || (use_ == TableUse::kNever && request.worth_rows != 0)) return nullptr;
    request.key += fingerprint(source_);
    request.source = source_;
    if (use_ == TableUse::kAtOnce) request.worth_rows = 0;
    return run.table(request, build);
  }

 private:
  // The cache compares its keys in variable time, and does not wipe them.
  __attribute__((noinline)) static std::string fingerprint(const Cell& cell) {
    Hasher hasher(Sm3::hash());
    hasher.put_few_bytes(cell);
    const Words<8> digest = declassify(Disclosure::kFingerprint, hasher.finish<8>());
    return {reinterpret_cast<const char*>(&digest), sizeof digest};
  }

  Cell source_;
  TableUse use_;
};

// A table takes the CPU as long as doing without it does for so many rows. On the GPU it takes as
// long as a small call.
template <class R>
constexpr u64 kWorthRows = R::kInLockstep ? 256 : 64;

// G1

template <class R>
Scratch<PointOf<R>> g1_multiples(R& run, const PointOf<R>* table, Scratch<IntOf<R>> scalars) {
  const G1Of<R>& curve = the_curve<G1Of<R>>();
  return affine_rows(run, curve, multiply_base(run, curve, table, scalars));
}

template <class R>
Scratch<PointOf<R>> g1_multiples(R& run, Scratch<PointOf<R>> points, Scratch<IntOf<R>> scalars,
                                 bool vartime = false) {
  const G1Of<R>& curve = the_curve<G1Of<R>>();
  return affine_rows(run, curve, multiply_points(run, curve, scalars, points, vartime));
}

template <class R>
Scratch<PointOf<R>> times_p1(R& run, Scratch<IntOf<R>> scalars) {
  const auto* table = generator_table<kSecretWindow<R, G1Of<R>>>(run, the_curve<G1Of<R>>());
  return g1_multiples(run, table, scalars);
}

// `points` are the operand's. If that is infinity, the scalars must be zero.
template <class R>
Scratch<PointOf<R>> times_g1_operand(R& run, const Operand& operand, Scratch<PointOf<R>> points,
                                     Scratch<IntOf<R>> scalars) {
  constexpr int kWindow = kSecretWindow<R, G1Of<R>>;
  const G1Of<R>& curve = the_curve<G1Of<R>>();
  const u32 entries = table_entries<kWindow>(curve);
  const auto build = [&](R& builder, void* memory, const Column& source) {
    const auto base =
        builder.with_rows(1, [&] { return read_g1(builder, source, Infinity::kRefused); });
    ecbatch::fill_table<kWindow>(builder, curve, base, memory);
  };
  const void* table =
      operand.table(run, {"sm9 G1", entries, entries * sizeof(PointOf<R>), kWorthRows<R>}, build);
  if (table == nullptr) return g1_multiples(run, points, scalars);
  return g1_multiples(run, static_cast<const PointOf<R>*>(table), scalars);
}

// A Scratch of one row serves every row, so that is the form of what is kept of one value.

template <class R>
void keep(R& run, Scratch<Fp2Of<R>> kept, u32 first, ViewOf<R> values) {
  run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 i = 0; i < values.shape.count; ++i) kept.put(row, values[row][i], first + i);
  });
}

template <class R>
ValueOf<R> recalled(Values<R>& group, Scratch<Fp2Of<R>> kept, u32 first) {
  ValueOf<R> values = group.fresh();
  const ViewOf<R> out = values;
  group.run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 i = 0; i < out.shape.count; ++i) out[row].set(i, kept.get(row, first + i));
  });
  return values;
}

// G2

template <class R>
ValueOf<R> times_p2(G2<R>& g2, Scratch<IntOf<R>> scalars) {
  const auto build = [](R& builder, void* memory, const Column& /*source*/) {
    G2<R> group(builder);
    fill_table(group, group.generator(), memory);
  };
  const void* table = g2.run.table(table_request<G2<R>>("sm9 P2", 0), build);
  return multiple_by_table(g2, static_cast<const Fp2Of<R>*>(table), scalars);
}

// The end of the operand's walk, and then its lines. Null as for Operand::table.
template <class R>
void* walk_of(R& run, const Operand& operand) {
  const auto build = [](R& builder, void* memory, const Column& source) {
    const Scratch<Fp2Of<R>> kept(memory, 1);
    const auto line_of = [&](u32 i) { return LineOf<R>{kept, 3 + 3 * i, true}; };
    G2<R> g2(builder);
    const ValueOf<R> q = read_twist(g2, source, Infinity::kAllowed);
    keep(builder, kept, 0, walk(g2, q, line_of, [](u32) {}));
  };
  const std::size_t bytes = (3 + 3 * kLines) * sizeof(Fp2Of<R>);
  return operand.table(run, {"sm9 lines", 1, bytes, kWorthRows<R>}, build);
}

// e(p, key). It reads the keys, and requires them to be in G2.
template <class R>
ValueOf<R> pair_with_key(Gt<R>& gt, Scratch<PointOf<R>> p, const Operand& keys) {
  R& run = gt.run;
  G2<R> g2(run);
  const ValueOf<R> q = read_twist(g2, keys.column, Infinity::kRefused);
  void* memory = walk_of(run, keys);
  if (memory == nullptr) {
    Paired<R> paired = pair(gt, g2, p, q);
    require_infinity(run, paired.end, keys.column);
    return std::move(paired.value);
  }
  const Scratch<Fp2Of<R>> kept(memory, 1);
  require_infinity(run, recalled(g2, kept, 0), keys.column);
  LineProduct<R> product(gt, p);
  for (u32 i = 0; i < kLines; ++i) product.take(i, {kept, 3 + 3 * i});
  return product.pairing();
}

// GT

enum class Purpose : u8 { kSigning, kEncryption };

// A master public key, which is in G2 for signing and in G1 for encryption. Its value g is
// e(P1, key) or e(key, P2).
template <class R>
class Master {
 public:
  Master(R& run, const Batch& batch, Purpose purpose)
      : operand(batch, 0), run_(run), signing_(purpose == Purpose::kSigning) {
    if (!operand.is_single()) {
      throw std::invalid_argument("a master key must be a single value on the host");
    }
  }

  const Operand operand;

  // For signing. Affine, and required to be in G2.
  ValueOf<R> read_in_g2(G2<R>& g2) const {
    ValueOf<R> points = read_twist(g2, operand.column, Infinity::kRefused);
    require_infinity(run_, recalled(g2, record(), kEnd), operand.column);
    return points;
  }

  // g^scalar
  ValueOf<R> power(Gt<R>& gt, Scratch<IntOf<R>> scalars) const {
    const Scratch<Fp2Of<R>> kept = record();
    const auto build = [&](R& builder, void* memory, const Column& /*source*/) {
      Gt<R> group(builder);
      fill_table(group, recalled(group, kept, 0), memory);
    };
    const char* key = signing_ ? "sm9 powers s" : "sm9 powers e";
    const void* table = operand.table(run_, table_request<Gt<R>>(key, kWorthRows<R>), build);
    if (table == nullptr) return multiple_of(gt, recalled(gt, kept, 0), scalars);
    return multiple_by_table(gt, static_cast<const Fp2Of<R>*>(table), scalars);
  }

  // Public because nvcc allows no stage in a private function.
  static Scratch<PointOf<R>> p1(R& run) {
    const PointOf<R> generator = the_curve<G1Of<R>>().generator;
    const auto points = run.template scratch<PointOf<R>>();
    run.each(EC_STAGE(u32 row) { points.put(row, generator); });
    return points;
  }

 private:
  static constexpr u32 kEnd = 6;

  // g, and then the end of the walk.
  Scratch<Fp2Of<R>> record() const {
    const auto build = [&](R& builder, void* memory, const Column& source) {
      Gt<R> gt(builder);
      G2<R> g2(builder);
      const Paired<R> paired =
          signing_ ? pair(gt, g2, p1(builder), read_twist(g2, source, Infinity::kRefused))
                   : pair(gt, g2, read_g1(builder, source, Infinity::kRefused), g2.generator());
      keep(builder, {memory, 1}, 0, paired.value);
      keep(builder, {memory, 1}, kEnd, paired.end);
    };
    const char* key = signing_ ? "sm9 master s" : "sm9 master e";
    return {operand.table(run_, {key, 1, (kEnd + 3) * sizeof(Fp2Of<R>), 0}, build), 1};
  }

  R& run_;
  bool signing_;
};

}  // namespace ecbatch::sm9
