// Columns of DER that the host takes apart for the devices: public keys, and padded signatures.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "columns.hpp"

namespace ecbatch::python {

// The names, the numbers (p, a, b and n, or none) and the generators of a key_info::Curve.
using CurveIdentifiers = std::array<std::vector<std::string>, 3>;

// Each row is a SubjectPublicKeyInfo or a certificate, as DER or as text. Returns ((data, offsets),
// causes) of the keys, which are not validated. A key of more than `widest` bytes is a bad row.
py::tuple extract_keys(const Storage& rows, const CurveIdentifiers& identifiers, u8 widest,
                       u32 threads);

// The same for keys on any of several curves. Returns ((bytes, offsets), codes). A code is the
// place of the row's curve; or their number for another curve, one more for a key of another
// algorithm, two more for a row that cannot be read, and three more for a row with several keys.
py::tuple identify_keys(const Storage& rows, const std::vector<CurveIdentifiers>& identifiers,
                        u32 threads);

// Returns (bytes, offsets) of strict DER. A row that is not two integers comes out empty.
py::tuple mend_signatures(const Storage& rows, u32 threads);

}  // namespace ecbatch::python
