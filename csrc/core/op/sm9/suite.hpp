// Every operation of SM9, by name.
#pragma once

#include <string_view>

#include "core/op/sm9/encryption.hpp"
#include "core/op/sm9/group_operations.hpp"
#include "core/op/sm9/key_operations.hpp"
#include "core/op/sm9/signatures.hpp"

namespace ecbatch::sm9 {

template <class R>
struct Suite {
  static constexpr const char* kName = Parameters::kName;

  static Operation<R> find(std::string_view name) {
    using Groups = GroupOperations<R>;
    using Keys = KeyOperations<R>;
    if (name == "g1_fpmul") return Groups::g1_fpmul;
    if (name == "g1_upmul") return Groups::g1_upmul;
    if (name == "g1_add") return Groups::g1_add;
    if (name == "g1_is_valid_point") return Groups::g1_is_valid_point;
    if (name == "g2_fpmul") return Groups::g2_fpmul;
    if (name == "g2_upmul") return Groups::g2_upmul;
    if (name == "g2_add") return Groups::g2_add;
    if (name == "g2_is_valid_point") return Groups::g2_is_valid_point;
    if (name == "gt_mul") return Groups::gt_mul;
    if (name == "gt_pow") return Groups::gt_pow;
    if (name == "pairing") return Groups::pairing;
    if (name == "fp12") return Groups::fp12;
    if (name == "copy") return Groups::copy;
    if (name == "generate_keys") return Keys::generate_keys;
    if (name == "sign_master_public") return Keys::sign_master_public;
    if (name == "encrypt_master_public") return Keys::encrypt_master_public;
    if (name == "sign_keys") return Keys::sign_keys;
    if (name == "encrypt_keys") return Keys::encrypt_keys;
    if (name == "sign") return Signatures<R>::sign;
    if (name == "verify") return Signatures<R>::verify;
    if (name == "encapsulate") return Encryption<R>::encapsulate;
    if (name == "decapsulate") return Encryption<R>::decapsulate;
    if (name == "encrypt") return Encryption<R>::encrypt;
    if (name == "decrypt") return Encryption<R>::decrypt;
    if (name == "exchange_start") return Exchange<R>::start;
    if (name == "exchange_finish") return Exchange<R>::finish;
    return nullptr;
  }
};

}  // namespace ecbatch::sm9
