// Columns of DER that the host takes apart for the devices: public keys, and padded signatures.
#pragma once

#include <string>
#include <vector>

#include "columns.hpp"

namespace ecbatch::python {

// Each row is a SubjectPublicKeyInfo or a certificate, as DER or as text. `names`, `numbers` (p, a,
// b and n, or none) and `generators` are those of key_info::Curve. Returns ((data, offsets),
// causes) of the keys, which are not validated. A key of more than `widest` bytes is a bad row.
py::tuple extract_keys(const Storage& rows, const std::vector<std::string>& names,
                       const std::vector<std::string>& numbers,
                       const std::vector<std::string>& generators, u8 widest, u32 threads);

// Returns (bytes, offsets) of strict DER. A row that is not two integers comes out empty.
py::tuple mend_signatures(const Storage& rows, u32 threads);

}  // namespace ecbatch::python
