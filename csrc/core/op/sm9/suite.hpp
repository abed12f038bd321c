// Every operation of SM9, by name.
#pragma once

#include "core/op/sm9/encryption.hpp"
#include "core/op/sm9/group_operations.hpp"
#include "core/op/sm9/key_operations.hpp"
#include "core/op/sm9/signatures.hpp"
#include "core/op/weierstrass/sum_operations.hpp"

namespace ecbatch::sm9 {

struct ReadsG1 {
  template <class R>
  static Scratch<PointOf<R>> read(R& run, const G1Of<R>& /*curve*/, const Column& column) {
    return read_g1(run, column, Infinity::kAllowed);
  }
};

template <class R>
struct Suite {
  static constexpr const char* kName = Parameters::kName;

  static OperationTable<R> operations() {
    using Groups = GroupOperations<R>;
    using Keys = KeyOperations<R>;
    using Sums = SumOperations<R, G1Of<R>, ReadsG1>;
    OperationTable<R> all = {
        {"g1_fpmul", Groups::g1_fpmul},
        {"g1_upmul", Groups::g1_upmul},
        {"g1_add", Groups::g1_add},
        {"g1_sub", Sums::sub},
        {"g1_msm", Sums::msm},
        {"g1_sum", Sums::sum},
        {"g1_is_valid_point", Groups::g1_is_valid_point},
        {"g2_fpmul", Groups::g2_fpmul},
        {"g2_upmul", Groups::g2_upmul},
        {"g2_add", Groups::g2_add},
        {"g2_is_valid_point", Groups::g2_is_valid_point},
        {"gt_mul", Groups::gt_mul},
        {"gt_pow", Groups::gt_pow},
        {"pairing", Groups::pairing},
        {"copy", Groups::copy},
        {"generate_keys", Keys::generate_keys},
        {"sign_master_public", Keys::sign_master_public},
        {"encrypt_master_public", Keys::encrypt_master_public},
        {"sign_keys", Keys::sign_keys},
        {"encrypt_keys", Keys::encrypt_keys},
        {"sign", Signatures<R>::sign},
        {"verify", Signatures<R>::verify},
        {"encapsulate", Encryption<R>::encapsulate},
        {"decapsulate", Encryption<R>::decapsulate},
        {"encrypt", Encryption<R>::encrypt},
        {"decrypt", Encryption<R>::decrypt},
        {"exchange_start", Exchange<R>::start},
        {"exchange_finish", Exchange<R>::finish},
    };
    if constexpr (kAddsPartialSums<R>)
      all.push_back({"g1_add_partial_sums", Sums::add_partial_sums});
    return all;
  }
};

}  // namespace ecbatch::sm9
