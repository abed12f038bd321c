// Every operation of a Weierstrass curve and of its field, by name.
#pragma once

#include <string_view>

#include "core/curve/parameters.hpp"
#include "core/op/weierstrass/encryption.hpp"
#include "core/op/weierstrass/field_operations.hpp"
#include "core/op/weierstrass/key_operations.hpp"
#include "core/op/weierstrass/mapping.hpp"
#include "core/op/weierstrass/recovery.hpp"
#include "core/op/weierstrass/schnorr.hpp"
#include "core/scheme/ecdsa.hpp"
#include "testing/field_probes.hpp"

namespace ecbatch {

// `Others` are the families of operations that only some curves have.
template <class R, class Parameters, class Scheme, template <class, class> class... Others>
struct CurveSuite {
  static constexpr const char* kName = Parameters::kName;

  static Operation<R> find(std::string_view name) {
    if (name == "fpmul") return Group::fpmul;
    if (name == "upmul") return Group::upmul;
    if (name == "add") return Group::add;
    if (name == "negate") return Group::negate;
    if (name == "is_valid_point") return Group::is_valid_point;
    if (name == "encode_points") return Group::encode_points;
    if (name == "generate_keys") return Keys::generate_keys;
    if (name == "public_keys") return Keys::public_keys;
    if (name == "ecdh") return Keys::ecdh;
    if (name == "sign") return Keys::template sign<Signed::kMessages>;
    if (name == "sign_digest") return Keys::template sign<Signed::kDigests>;
    if (name == "verify") return Keys::template verify<Signed::kMessages>;
    if (name == "verify_digest") return Keys::template verify<Signed::kDigests>;
    if (name == "convert_signatures") return Keys::convert_signatures;
    if (name == "mod_p") return mod_p;
    if (name == "mod_n") return mod_n;
    if (name == "chain_mod_p") return chain_mod_p;
    if (name == "chain_mod_n") return chain_mod_n;
    for (const Operation<R> found :
         {FieldOperations<R, C>::find(name), Others<R, C>::find(name)...}) {
      if (found != nullptr) return found;
    }
    return nullptr;
  }

 private:
  using C = Curve<Parameters, typename R::Word>;
  using Group = GroupOperations<R, C>;
  using Keys = KeyOperations<R, C, Scheme>;

  static void mod_p(R& run, const Batch& batch) {
    apply_field_function(run, field_of<C>(batch).fp, batch);
  }
  static void mod_n(R& run, const Batch& batch) {
    apply_field_function(run, curve_of<C>(batch).fn, batch);
  }
  static void chain_mod_p(R& run, const Batch& batch) { chain(run, field_of<C>(batch).fp, batch); }
  static void chain_mod_n(R& run, const Batch& batch) { chain(run, curve_of<C>(batch).fn, batch); }
};

}  // namespace ecbatch
