// Every operation of an Edwards curve, and of the Montgomery curve that it maps to, by name. The
// two share their stages, so they are compiled together.
#pragma once

#include <string_view>

#include "core/op/edwards/eddsa_operations.hpp"
#include "core/op/edwards/xdh_operations.hpp"
#include "testing/form_probes.hpp"

namespace ecbatch::edwards {

template <class R, class S>
struct EddsaSuite {
  static constexpr const char* kName = S::Parameters::kName;

  static Operation<R> find(std::string_view name) {
    using Eddsa = EddsaOperations<R, S>;
    if (name == "generate_keys") return Eddsa::generate_keys;
    if (name == "public_keys") return Eddsa::public_keys;
    if (name == "sign") return Eddsa::sign;
    if (name == "verify") return Eddsa::verify;
    if (name == "fpmul") return Eddsa::Group::fpmul;
    if (name == "upmul") return Eddsa::Group::upmul;
    return nullptr;
  }
};

template <class R, class S>
struct XdhSuite {
  static constexpr const char* kName = S::Parameters::kMontgomeryName;

  static Operation<R> find(std::string_view name) {
    if (name == "generate_keys") return EddsaOperations<R, S>::generate_keys;
    if (name == "public_keys") return XdhOperations<R, C>::public_keys;
    if (name == "ecdh") return XdhOperations<R, C>::ecdh;
    if (name == "mod_p") return mod_p;
    if (name == "chain_mod_p") return chain_mod_p;
    if constexpr (sizeof(typename R::Word) == 4) {
      if (name == "doubles") return apply_doubles_function<typename C::Prime, S::Parameters::kA24>;
    }
    return nullptr;
  }

 private:
  using C = Curve<typename S::Parameters, typename R::Word>;

  static void mod_p(R& run, const Batch& batch) {
    apply_field_function(run, the_curve<C>().fp, batch);
  }

  static void chain_mod_p(R& run, const Batch& batch) {
    chain_in_form(run, the_curve<C>().fp, batch);
  }
};

}  // namespace ecbatch::edwards
