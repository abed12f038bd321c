"""What ECDSA and SM2's signatures have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.errors import shown
from .._data.columns import Kind, Operand, copy_if_single
from .._data.kinds import MESSAGE
from .._engine.execution import Execution
from .._explain.findings import Finding
from .._native import Reading
from .._ops.job import Job, Options, common_rows, digest_width
from .weierstrass import WeierstrassCurve


class SigningCurve(WeierstrassCurve):
    __slots__ = ()

    def _sign(
        self,
        execution: Execution,
        options: Options,
        keys: object,
        signed: Operand,
        unsafe_nonces: object,
        user_ids: Operand | None = None,
    ) -> Any:
        kinds = self._kinds
        key_column = execution.read(keys, kinds.key)
        rows = common_rows(key_column, signed, user_ids)
        nonces = read_nonces(execution, kinds.nonce, unsafe_nonces, rows, options.deterministic)
        job = Job(
            self._domain,
            "sign" if signed.kind is MESSAGE else "sign_digest",
            (key_column, signed, nonces, user_ids),
            rows,
            width=kinds.der_room if options.der else 2 * kinds.n_width,
            limbs_of=kinds.n_width if key_column.is_limbs and not options.der else 0,
            options=options,
        )
        return execution.values(job, padded=options.der)

    def _verify(
        self,
        execution: Execution,
        options: Options,
        public_keys: object,
        signed: Operand,
        signatures: object,
        user_ids: Operand | None = None,
    ) -> Any:
        job = self._verification(execution, options, public_keys, signed, signatures, user_ids)
        return execution.verdicts(job)

    def _verification(
        self,
        execution: Execution,
        options: Options,
        public_keys: object,
        signed: Operand,
        signatures: object,
        user_ids: Operand | None = None,
    ) -> Job:
        kinds = self._kinds
        return self._job(
            "verify" if signed.kind is MESSAGE else "verify_digest",
            copy_if_single(execution.read(public_keys, kinds.public_key)),
            signed,
            execution.read(signatures, kinds.der_signature if options.der else kinds.signature),
            user_ids,
            options=options,
        )


def by_row(codes: NDArray[np.uint16], findings: list[Finding]) -> dict[int, str]:
    texts = [finding.sentence() for finding in findings]
    rows = np.flatnonzero(codes)
    return dict(zip(rows.tolist(), np.array(texts, object)[codes[rows]].tolist(), strict=True))


def read_nonces(
    execution: Execution, kind: Kind, unsafe_nonces: object, rows: int, deterministic: bool = False
) -> Operand | None:
    if unsafe_nonces is None:
        return None
    if deterministic:
        raise ValueError("unsafe_nonces and deterministic=True exclude each other")
    nonces = execution.read(unsafe_nonces, kind)
    if len(nonces) != rows:
        raise ValueError(
            f"unsafe_nonces needs one nonce for each of {rows} rows, not {len(nonces)}"
        )
    return nonces


def digest_kind(hash: str) -> Kind:
    width = digest_width(hash)
    return Kind("digest", Reading.HEX, (width,), width, f", as {hash} gives")


def is_der(encoding: str) -> bool:
    if encoding not in ("raw", "der"):
        raise ValueError(f"encoding must be 'raw' or 'der', not {shown(encoding)}")
    return encoding == "der"
