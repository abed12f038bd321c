// SM2 signatures (GB/T 32918.2). d is the key, k the nonce, e the digest and x that of k G.
#pragma once

#include "core/curve/curve.hpp"
#include "core/hash/fixed.hpp"
#include "core/hash/hasher.hpp"
#include "core/hash/sm3.hpp"
#include "core/scheme/signature.hpp"

namespace ecbatch {

struct Sm2 {
  static constexpr bool kHashesIdentity = true;
  static constexpr bool kSignerInvertsNonce = false;
  static constexpr bool kVerifierInvertsS = false;
  // Its length in bits has to fit two bytes.
  static constexpr u64 kLongestUserId = 8191;

  template <class Int>
  struct Domain {
    Int a, b;
    Coordinates<Int> generator;
  };

  // 1 + d has to be invertible.
  template <class Int>
  EC_INLINE static Int key_bound(const Int& n) {
    return n - Int{{1}};
  }

  template <class C>
  static Domain<typename C::Int> domain_of(const C& curve) {
    return {curve.fp.decode(curve.a), curve.fp.decode(curve.b), curve.coordinates(curve.generator)};
  }

  // Gives a hasher what Z is the digest of.
  template <class AnyHasher, class Int, class Bytes>
  EC_INLINE static void put_identity(AnyHasher& z, const Domain<Int>& domain, const Bytes& user_id,
                                     const Coordinates<Int>& public_key) {
    z.put(u32(8 * user_id.size), 2);
    z.put_few_bytes(user_id);
    z.put_words(joined(words_of(domain.a), words_of(domain.b)));
    z.put_words(joined(words_of(domain.generator.x), words_of(domain.generator.y)));
    z.put_words(joined(words_of(public_key.x), words_of(public_key.y)));
  }

  // Z, which is hashed before the message.
  template <class Int, class Bytes>
  EC_INLINE static Words<8> identity(const Domain<Int>& domain, const Bytes& user_id,
                                     const Coordinates<Int>& public_key) {
    Hasher z(Sm3::hash());
    put_identity(z, domain, user_id, public_key);
    return z.template finish<8>();
  }

  template <class Fn, class Int>
  EC_INLINE static typename Fn::Element denominator(const Fn& fn, const Int& d, const Int& /*k*/) {
    return fn.add(fn.encode(d), fn.one());
  }

  // s = (k - r d) / (1 + d) = (k + r) / (1 + d) - r
  template <class Fn, class Int>
  EC_INLINE static Attempt<Int> sign(const Fn& fn, const Int& /*d*/, const Int& k, const Int& e,
                                     const Int& x, const typename Fn::Element& inverse) {
    const auto r = fn.add(unscaled(fn, e), unscaled(fn, x));
    const auto k_plus_r = fn.add({k}, r);
    const auto s = fn.sub(fn.mul(k_plus_r, inverse), r);
    return {{r.value, s.value}, ~is_zero(r) & ~is_zero(k_plus_r) & ~is_zero(s)};
  }

  // r and s are in [1, n).
  template <class Fn, class Int>
  EC_INLINE static Equation<Int> equation(const Fn& fn, const Signature<Int>& signature,
                                          const Int& e, const typename Fn::Element& /*s*/) {
    EC_ASSERT(signature.in_range(fn.modulus()).vartime());
    return {signature.s, fn.add({signature.r}, {signature.s}).value,
            fn.sub({signature.r}, unscaled(fn, e)).value};
  }

  // With r + s = 0 the key would play no part.
  template <class Int>
  EC_INLINE static Mask admits(const Equation<Int>& equation) {
    return ~is_zero(equation.of_key);
  }
};

}  // namespace ecbatch
