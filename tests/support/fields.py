"""The probe of a field's arithmetic, checked against Python's integers."""

import ecbatch
from benchmarks.probes import probe_job, probe_settings, run_probe
from ecbatch._data.columns import Kind
from ecbatch._data.operands import read
from ecbatch._native import Reading
from support.other_curves import width
from support.rows import assert_same_rows

ROWS = 20_000

# What each function gives on stored words, where x is stored as x * r and ri is 1 / r.
FUNCTIONS = {
    "add": lambda a, b, c, d, p, r, ri: a + b,
    "sub": lambda a, b, c, d, p, r, ri: a - b,
    "half": lambda a, b, c, d, p, r, ri: a * (p + 1) // 2,
    "mul": lambda a, b, c, d, p, r, ri: a * b * ri,
    "sqr": lambda a, b, c, d, p, r, ri: a * a * ri,
    "mul_sub": lambda a, b, c, d, p, r, ri: (a * b - c * d) * ri,
    "mul_sub_sqr": lambda a, b, c, d, p, r, ri: (a * b - c * c) * ri,
    "encode": lambda a, b, c, d, p, r, ri: a * r,
    "inv": lambda a, b, c, d, p, r, ri: a and pow(a, -1, p) * r * r,
}


class Field:
    def __init__(self, curve, which, device):
        self.curve, self.which, self.device = curve, which, device
        self.p = curve._domain.p if which == "p" else curve.n
        self.width, suite = width(self.p), curve._domain.suite
        if not curve._domain.is_tuned:
            word = 64 if device == "cpu" else 32
            self.r = 2 ** (-(-curve._domain.size // word) * word)
        elif which == "n":
            self.r = 2**256
        elif suite in ("secp256k1", "x25519", "x448"):
            self.r = 1
        else:
            self.r = 2**256 if device == "cpu" else -(2**256)
        self.rows = ROWS if curve._domain.is_tuned and self.width == 32 else ROWS // 5

    def check(self, function, rows):
        kind = Kind("word", Reading.INTEGER, (self.width,))
        columns = tuple(read(column, kind) for column in zip(*rows, strict=True))
        operands = probe_settings(list(FUNCTIONS).index(function)), *columns
        job = probe_job(self.curve._domain, f"mod_{self.which}", operands, self.width)
        found = run_probe(job, self.device)
        formula, p, r, ri = FUNCTIONS[function], self.p, self.r, pow(self.r, -1, self.p)
        expected = [formula(a, b, c, d, p, r, ri) % p for a, b, c, d in rows]
        assert_same_rows(ecbatch.to_ints(found), expected, labels=rows)
