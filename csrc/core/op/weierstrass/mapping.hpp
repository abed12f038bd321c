// hash_to_curve (RFC 9380, section 3), for a cofactor of 1. Each comment lists the operands.
#pragma once

#include "core/curve/swu.hpp"
#include "core/op/hash/hashing.hpp"
#include "core/op/steps/uniform.hpp"
#include "core/op/weierstrass/group_operations.hpp"

namespace ecbatch {

// Made when the library is loaded, as the tuned curves are. It makes a curve of its own, since the
// order of such initializations is not defined.
template <class C>
inline const SimplifiedSwu<C> loaded_map;

template <class R, class C>
struct Mapping {
  static OperationTable<R> operations() {
    return {
        {"hash_to_curve", hash_to_curve},
    };
  }

  // messages, tags
  static void hash_to_curve(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const u32 count = element_bytes(curve, batch) / 2;
    add_images(run, curve, batch,
               Hashing<R>::expanded(run, batch.options.hash, batch.in[0], batch.in[1], count));
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // L of section 5, where each suite has a security level of half the bits of its hash.
  static u32 element_bytes(const C& curve, const Batch& batch) {
    return curve.p_length.bytes() + digest_bytes(batch.options.hash) / 2;
  }

  static SimplifiedSwu<C> map_of(const C& curve, const Batch& batch) {
    if constexpr (C::kTuned) {
      return loaded_map<C>;
    } else {
      return {curve, domain_of(batch).minus_z.limb(0)};
    }
  }

  static void add_images(R& run, const C& curve, const Batch& batch, Scratch<u32> words) {
    const SimplifiedSwu<C> swu = map_of(curve, batch);
    const u32 bytes = element_bytes(curve, batch);
    const auto first = images(run, curve, swu, words, 0, bytes);
    const auto second = images(run, curve, swu, words, bytes, bytes);
    add_points(run, curve, first, second, PointSink<C>(batch.out));
  }

  static Scratch<typename C::Point> images(R& run, const C& curve, const SimplifiedSwu<C>& swu,
                                           Scratch<u32> words, u32 start, u32 bytes) {
    const auto sums = run.template scratch<typename C::Sum>();
    const auto base = [&](auto row) {
      return swu.base_of_power(curve, uniform_element(curve.fp, words, row, start, bytes));
    };
    const auto exponent = shift_right<2>(curve.fp.modulus());
    each_with_power<C>(
        run, curve.fp, exponent, base,
        EC_STAGE(u32 row, const typename C::Element* power = nullptr) {
          const auto u = uniform_element(curve.fp, words, row, start, bytes);
          sums.put(row, curve.group().to_xyzz(swu.map(curve, u, power)));
        });
    return affine_rows(run, curve, sums);
  }
};

}  // namespace ecbatch
