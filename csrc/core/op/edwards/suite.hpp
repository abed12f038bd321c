// Every operation of an Edwards curve, and of the Montgomery curve that it maps to, by name. The
// two share their stages, so they are compiled together.
#pragma once

#include "core/op/edwards/eddsa_operations.hpp"
#include "core/op/edwards/xdh_operations.hpp"

namespace ecbatch::edwards {

template <class R, class S>
struct EddsaSuite {
  static constexpr const char* kName = S::Parameters::kName;

  static OperationTable<R> operations() {
    using Eddsa = EddsaOperations<R, S>;
    return {
        {"generate_keys", Eddsa::generate_keys},
        {"public_keys", Eddsa::public_keys},
        {"check_public_keys", Eddsa::check_public_keys},
        {"sign", Eddsa::sign},
        {"verify", Eddsa::verify, {Eddsa::verifying_traits, Eddsa::key_task}},
        {"fpmul", Eddsa::Group::fpmul},
        {"upmul", Eddsa::Group::upmul},
    };
  }
};

template <class R, class S>
struct XdhSuite {
  static constexpr const char* kName = S::Parameters::kMontgomeryName;

  static OperationTable<R> operations() {
    return {
        {"generate_keys", EddsaOperations<R, S>::generate_keys},
        {"public_keys", XdhOperations<R, C>::public_keys},
        {"check_public_keys", XdhOperations<R, C>::check_public_keys},
        {"ecdh", XdhOperations<R, C>::ecdh},
    };
  }

 private:
  using C = Curve<typename S::Parameters, typename R::Word>;
};

}  // namespace ecbatch::edwards
