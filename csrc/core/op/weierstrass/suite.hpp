// Every operation of a Weierstrass curve and of its field, by name.
#pragma once

#include "core/curve/parameters.hpp"
#include "core/op/weierstrass/encryption.hpp"
#include "core/op/weierstrass/exchange.hpp"
#include "core/op/weierstrass/field_operations.hpp"
#include "core/op/weierstrass/key_operations.hpp"
#include "core/op/weierstrass/mapping.hpp"
#include "core/op/weierstrass/recovery.hpp"
#include "core/op/weierstrass/schnorr.hpp"
#include "core/op/weierstrass/silent_payments.hpp"
#include "core/op/weierstrass/sum_operations.hpp"
#include "core/op/weierstrass/wallets.hpp"
#include "core/scheme/ecdsa.hpp"

namespace ecbatch {

// `Others` are the families of operations that only some curves have.
template <class R, class Parameters, class Scheme, template <class, class> class... Others>
struct CurveSuite {
  static constexpr const char* kName = Parameters::kName;

  static OperationTable<R> operations() {
    const KeySharing<R> sharing{Keys::verifying_traits, Keys::key_task};
    OperationTable<R> all = {
        {"fpmul", Group::fpmul},
        {"upmul", Group::upmul},
        {"add", Group::add},
        {"negate", Group::negate},
        {"is_valid_point", Group::is_valid_point},
        {"encode_points", Group::encode_points},
        {"generate_keys", Keys::generate_keys},
        {"public_keys", Keys::public_keys},
        {"ecdh", Keys::ecdh},
        {"sign", Keys::template sign<Signed::kMessages>},
        {"sign_digest", Keys::template sign<Signed::kDigests>},
        {"verify", Keys::template verify<Signed::kMessages>, sharing},
        {"verify_digest", Keys::template verify<Signed::kDigests>, sharing},
        {"convert_signatures", Keys::convert_signatures},
    };
    for (const auto& family : {FieldOperations<R, C>::operations(),
                               SumOperations<R, C>::operations(), Others<R, C>::operations()...}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }

 private:
  using C = Curve<Parameters, typename R::Word>;
  using Group = GroupOperations<R, C>;
  using Keys = KeyOperations<R, C, Scheme>;
};

}  // namespace ecbatch
