"""The calls that every Weierstrass curve has, whatever its signature scheme."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

from .. import _native, reference
from .._base import domain
from .._base.arguments import (
    Errors,
    Mask,
    Method,
    Raise,
    check_flag,
)
from .._data.kinds import Kinds
from .._data.types import B, Bools, In, R, Run, Values, Varying
from .._engine.execution import Execution
from .._ops import weierstrass as ops
from .._ops.calls import performs
from .._ops.options import Options, default_hash
from .._ops.signatures import FROM_DER, TO_DER
from .._rows import ByteRows
from .field import PrimeField, field_of
from .keyed import KeyedCurve
from .sums import Summing

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Multiplying(Run, total=False):
    vartime: bool
    method: Method


class WeierstrassCurve(KeyedCurve, Summing):
    """y^2 = x^3 + a x + b over the integers mod p, with a generator (gx, gy) of prime order n.

    Every call takes a batch: an operand is an array with a value a row, a list, or a single value
    that serves every row. A bad row raises InvalidRowError, unless errors="mask" asks for
    (result, ok). `device` is "auto", "cuda", "cuda:N", "cpu" or "reference"; `threads` limits the
    host's threads; `progress` shows a bar. Results are on the GPU if any operand is.
    """

    __slots__ = ("_hash", "_parameters")
    _kinds: Kinds
    _operations = ops
    _sums = ops.SUMS

    def __init__(self, parameters: reference.Curve) -> None:
        self._parameters = parameters
        self._domain = domain.of_curve(parameters)
        self._hash = default_hash(parameters)
        self._kinds = Kinds(parameters.p, parameters.n)

    @property
    def name(self) -> str:
        """The curve's name, such as "p256". `ecbatch.curve` finds a named curve by it."""
        return self._parameters.name

    @property
    def p(self) -> int:
        """The prime that the coordinates are taken modulo, as an int."""
        return self._parameters.p

    @property
    def a(self) -> int:
        """The coefficient of x in the curve's equation, as an int in [0, p)."""
        return self._parameters.a

    @property
    def b(self) -> int:
        """The constant term of the curve's equation, as an int in [0, p)."""
        return self._parameters.b

    @property
    def gx(self) -> int:
        """The generator's x, as an int."""
        return self._parameters.gx

    @property
    def gy(self) -> int:
        """The generator's y, as an int."""
        return self._parameters.gy

    @property
    def n(self) -> int:
        """The generator's prime order, which is also the number of points, as an int."""
        return self._parameters.n

    @property
    def field(self) -> PrimeField:
        """The PrimeField of the integers mod p, for arithmetic on coordinates."""
        return field_of(self.p)

    @overload
    def fpmul(
        self,
        scalars: In[R, B],
        base: In[R, B] = ...,
        *,
        errors: Raise = ...,
        **more: Unpack[Multiplying],
    ) -> R: ...
    @overload
    def fpmul(
        self, scalars: In[R, B], base: In[R, B] = ..., *, errors: Mask, **more: Unpack[Multiplying]
    ) -> tuple[R, B]: ...
    @performs(ops.FPMUL)
    def fpmul(
        self,
        scalars: object,
        base: object = None,
        *,
        vartime: bool = False,
        method: Method = "auto",
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Fixed-point multiplication: each scalar, taken mod n, times the generator or one `base`.

        The result is x||y. `vartime=True` declares the scalars public, so that the time may depend
        on them. A base is taken to be public: it gets a table, which stays in a cache. On sm2, p256
        and secp256k1, `method` may be "affine" or "jacobian", which give the same bytes; "auto" is
        the faster.
        """
        execution = Execution(device, threads, progress, errors)
        options = self._multiplying(method, vartime)
        return execution.values(ops.FPMUL, self._domain, options, scalars=scalars, base=base)

    @overload
    def upmul(
        self,
        scalars: In[R, B],
        points: In[R, B],
        *,
        errors: Raise = ...,
        **more: Unpack[Multiplying],
    ) -> R: ...
    @overload
    def upmul(
        self, scalars: In[R, B], points: In[R, B], *, errors: Mask, **more: Unpack[Multiplying]
    ) -> tuple[R, B]: ...
    @performs(ops.UPMUL)
    def upmul(
        self,
        scalars: object,
        points: object,
        *,
        vartime: bool = False,
        method: Method = "auto",
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Unknown-point multiplication: each scalar, taken mod n, times its point, as x||y.

        `vartime` and `method` are as for `fpmul`.
        """
        execution = Execution(device, threads, progress, errors)
        options = self._multiplying(method, vartime)
        return execution.values(ops.UPMUL, self._domain, options, scalars=scalars, points=points)

    @overload
    def add(
        self,
        p: In[R, B],
        q: In[R, B],
        *,
        method: Method = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def add(
        self, p: In[R, B], q: In[R, B], *, method: Method = ..., errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ADD)
    def add(
        self,
        p: object,
        q: object,
        *,
        method: Method = "auto",
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The sum of each row's two points, as x||y. A row of zeros is the point at infinity.

        The points may be equal or opposite. `method` is as for `fpmul`, here and in `double`.
        """
        execution = Execution(device, threads, progress, errors)
        options = self._multiplying(method)
        return execution.values(ops.ADD, self._domain, options, p=p, q=q)

    @overload
    def double(
        self, p: In[R, B], *, method: Method = ..., errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def double(
        self, p: In[R, B], *, method: Method = ..., errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ADD)
    def double(
        self,
        p: object,
        *,
        method: Method = "auto",
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each point added to itself, as x||y. Infinity, a row of zeros, gives infinity."""
        execution = Execution(device, threads, progress, errors)
        options = self._multiplying(method)
        return execution.values(ops.ADD, self._domain, options, p=p)

    @overload
    def negate(self, p: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def negate(self, p: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(ops.NEGATE)
    def negate(
        self,
        p: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each point's negative, which has the same x and the other y. Infinity gives infinity."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.NEGATE, self._domain, p=p)

    @performs(ops.IS_VALID_POINT)
    def is_valid_point(
        self,
        points: In[Any, B],
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """Whether each row is a point of the curve other than infinity."""
        execution = Execution(device, threads, progress)
        return execution.verdicts(ops.IS_VALID_POINT, self._domain, points=points)

    @overload
    def encode_points(
        self, points: In[R, B], *, compressed: bool = ..., errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def encode_points(
        self, points: In[R, B], *, compressed: bool = ..., errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ENCODE_POINTS)
    def encode_points(
        self,
        points: object,
        *,
        compressed: bool = False,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each point as SEC 1 encodes it: 04||x||y, or if `compressed` 02||x or 03||x.

        Infinity is a bad row. No call is needed to decode: an operand may be in either encoding.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(compressed=compressed)
        if compressed and self._kinds.p_width == 1:
            raise ValueError("with a p of one byte, a compressed point would be taken for x||y")
        return execution.values(ops.ENCODE_POINTS, self._domain, options, points=points)

    @overload
    def public_keys(self, keys: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def public_keys(self, keys: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(ops.DERIVE_PUBLIC_KEYS)
    def public_keys(
        self,
        keys: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The public key of each private key, as x||y."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.DERIVE_PUBLIC_KEYS, self._domain, keys=keys)

    @overload
    def ecdh(
        self, keys: In[R, B], public_keys: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def ecdh(
        self, keys: In[R, B], public_keys: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ECDH)
    def ecdh(
        self,
        keys: object,
        public_keys: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The x of each private key times the peer's public key, unhashed."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.ECDH, self._domain, keys=keys, public_keys=public_keys)

    @overload
    def hash_to_curve(
        self, messages: In[R, B], dst: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def hash_to_curve(
        self, messages: In[R, B], dst: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.HASH_TO_CURVE)
    def hash_to_curve(
        self,
        messages: object,
        dst: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """A point for each message, as x||y, by the random-oracle encoding of RFC 9380.

        `dst` is the domain separation tag, which names the application and must not be empty. The
        curve is p256, p384, p521 or secp256k1, with its suite in the RFC; or sm2, with SM3.
        """
        if not self._domain.has_map:
            raise ValueError(
                f"hash_to_curve is for p256, p384, p521, secp256k1 and sm2, not {self.name}"
            )
        if isinstance(dst, str | bytes | bytearray) and not dst:
            raise ValueError("dst must not be empty: it is what keeps applications apart")
        execution = Execution(device, threads, progress, errors)
        options = Options(self._hash)
        return execution.values(
            ops.HASH_TO_CURVE, self._domain, options, messages=messages, dst=dst
        )

    @overload
    def signatures_to_der(
        self, signatures: object, *, errors: Raise = ..., **more: Unpack[Run]
    ) -> ByteRows: ...
    @overload
    def signatures_to_der(
        self, signatures: object, *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[ByteRows, Bools]: ...
    @performs(TO_DER)
    def signatures_to_der(
        self,
        signatures: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Varying:
        """Each signature r||s in DER, as ByteRows. A row is bad unless r and s are in [1, n)."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(TO_DER, self._domain, signatures=signatures)

    @overload
    def signatures_from_der(
        self, rows: In[R, B], strict: bool = ..., *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def signatures_from_der(
        self, rows: In[R, B], strict: bool = ..., *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(FROM_DER)
    def signatures_from_der(
        self,
        rows: object,
        strict: bool = True,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each signature in DER as r||s. A row is bad unless r and s are in [1, n).

        With `strict=False`, an integer may have too many leading zeros, or lack that of its sign.
        """
        execution = Execution(device, threads, progress, errors)
        check_flag("strict", strict)
        with execution.job(FROM_DER, self._domain, Options(der=True), rows=rows) as job:
            if strict:
                return execution.result_of(job)
            given = job.columns[0].on_host().as_bytes()
            data, offsets = _native.mend_signatures(given.storage, execution.threads)
            mended = replace(given, data=data, offsets=offsets)
            return execution.result_of(replace(job, operands=(mended,)))

    def _multiplying(self, method: str, vartime: bool = False) -> Options:
        options = Options(vartime=vartime, method=method)
        if method != "auto" and not self._domain.is_tuned:
            raise ValueError(
                f"only sm2, p256 and secp256k1 have a choice of method, not {self.name}"
            )
        return options
