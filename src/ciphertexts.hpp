// Columns of SM2 or SM9 ciphertexts, to and from their parts: C1 || C3 as rows of 96 bytes, and C2.
#pragma once

#include "columns.hpp"
#include "core/scheme/ciphertext.hpp"

namespace ecbatch::python {

// Returns (C1 || C3, (bytes, offsets) of C2, causes, prefixes). A bad row has zeros and an empty
// C2. A compressed C1 has zeros for y, and its 02 or 03 among the prefixes, which are otherwise
// zero.
py::tuple split_ciphertexts(const Storage& rows, ciphertext::Layout layout, bool prefix,
                            bool compressed, u32 threads);

// Returns (bytes, offsets). A row whose C2 is empty comes out empty.
py::tuple join_ciphertexts(const Storage& fixed_parts, const Storage& c2, ciphertext::Layout layout,
                           bool prefix, u32 threads);

}  // namespace ecbatch::python
