#include "testing/model.hpp"

#include "cpu/backend.hpp"

namespace ecbatch::cpu {

[[maybe_unused]] static const bool has_model = add_backend<ModelRunner>("_model");

}  // namespace ecbatch::cpu
