"""X25519, X448, Ed25519 and Ed448 with operands on the GPU, and the forms of their fields."""

from functools import partial
from typing import Any

from checks.cases.forms import FORMS, computing_on
from ecbatch import secp256k1
from ecbatch._cli.bench import REPEATS, Case, median_seconds
from ecbatch._curves.named import MONTGOMERY_CURVES

from . import chains
from .placing import OnGpu
from .run import CFRG_CURVES, Run, rate

_OF_MONTGOMERY = ("ecdh", "public_keys")
_OF_EDWARDS = ("fpmul", "upmul", "sign one key", "sign", "verify", "verify one key")

_IN_REGISTERS = ("products", "squares")
# Both keep the comparison to about the time of the rest of the section.
_REPEATS_IN_A_FORM = 3
_MOST_CHAINS = 1 << 20


def _seconds(case: Case, place: OnGpu, form: str) -> float:
    call = partial(case.function, *map(place, case.operands), device="cuda")
    with computing_on(form):
        return median_seconds(
            call, case.check, REPEATS if form == "fastest" else _REPEATS_IN_A_FORM
        )


def _calls(run: Run, curve: Any) -> None:
    work, place = run.workload(curve), OnGpu()
    for call in _OF_MONTGOMERY if curve in MONTGOMERY_CURVES else _OF_EDWARDS:
        for form in ("fastest", *FORMS):
            name = call if form == "fastest" else f"{call}, {form}"
            with run.guard(f"{curve.name} {name}"):
                seconds = _seconds(getattr(work, call.replace(" ", "_")), place, form)
                run.add(rate(curve.name, name, work.rows, seconds, form=form))


def _registers(run: Run, curve: Any) -> None:
    for function in _IN_REGISTERS:
        for form in (*FORMS, "mixed"):
            name = f"{function} mod p, {form}"
            mixed = form == "mixed"
            with run.guard(f"{curve.name} {name}"), computing_on("doubles" if mixed else form):
                speed = chains.form_rate(curve, function, min(run.rows, _MOST_CHAINS), mixed)
                record = {"curve": curve.name, "call": name, "per_second": speed, "form": form}
                run.add(record, f"{speed / 1e9:8.2f} G/s")


def measure(run: Run) -> None:
    if not run.gpu_for("all"):
        return
    curves = run.cfrg_curves or CFRG_CURVES
    for curve in curves:
        if curve in MONTGOMERY_CURVES:
            _registers(run, curve)
        with run.guard(curve.name):
            _calls(run, curve)
    if any(curve in MONTGOMERY_CURVES for curve in curves):
        _registers(run, secp256k1)
