"""The calls that every Weierstrass curve has, whatever its signature scheme."""

from functools import lru_cache
from typing import Any

from .. import reference
from .._base import domain
from .._data.columns import Kind, Operand, copy_if_single
from .._data.kinds import MESSAGE, Kinds
from .._engine.execution import Execution
from .._native import Reading
from .._ops.job import Job, Options, check_flag, default_hash
from .field import PrimeField
from .keyed import KeyedCurve

_TAG = Kind("dst", Reading.TEXT, longest=65535)  # as kLongestTag
_field_of = lru_cache(maxsize=256)(PrimeField)  # Batcher knows a call by its object.


class WeierstrassCurve(KeyedCurve):
    """y^2 = x^3 + a x + b over the integers mod p, with a generator (gx, gy) of prime order n.

    Every call takes a batch: an operand is an array with a value a row, a list, or a single value
    that serves every row. A bad row raises InvalidRowError, unless errors="mask" asks for
    (result, ok). `device` is "auto", "cuda", "cuda:N", "cpu" or "reference"; `threads` limits the
    host's threads; `progress` shows a bar. Results are on the GPU if any operand is.
    """

    __slots__ = ("_hash", "_parameters")
    _kinds: Kinds

    def __init__(self, parameters: reference.Curve) -> None:
        self._parameters = parameters
        self._domain = domain.of_curve(parameters)
        self._hash = default_hash(parameters)
        self._kinds = Kinds(parameters.p, parameters.n)

    @property
    def name(self) -> str:
        return self._parameters.name

    @property
    def p(self) -> int:
        return self._parameters.p

    @property
    def a(self) -> int:
        return self._parameters.a

    @property
    def b(self) -> int:
        return self._parameters.b

    @property
    def gx(self) -> int:
        return self._parameters.gx

    @property
    def gy(self) -> int:
        return self._parameters.gy

    @property
    def n(self) -> int:
        return self._parameters.n

    @property
    def field(self) -> PrimeField:
        """The integers mod p, in which the coordinates are."""
        return _field_of(self.p)

    def fpmul(
        self,
        scalars: object,
        base: object = None,
        *,
        vartime: bool = False,
        method: str = "auto",
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each scalar, taken mod n, times the generator or one `base`, as x||y.

        `vartime=True` declares the scalars public. A base is taken to be public: it gets a table,
        which stays in a cache. On sm2, p256 and secp256k1, `method` may be "affine" or "jacobian";
        "auto" is the faster.
        """
        execution = Execution(device, threads, progress, errors)
        options = self._multiplying(method, vartime)
        if base is None:
            return execution.values(
                self._points_job(
                    "fpmul", execution.read(scalars, self._kinds.scalar), options=options
                )
            )
        point = execution.read(base, self._kinds.point)
        if len(point) != 1:
            raise ValueError(f"base must be one point, not {len(point)}; upmul takes one a row")
        return execution.values(
            self._points_job(
                "fpmul",
                execution.read(scalars, self._kinds.scalar),
                copy_if_single(point),
                options=options,
            )
        )

    def upmul(
        self,
        scalars: object,
        points: object,
        *,
        vartime: bool = False,
        method: str = "auto",
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each scalar, taken mod n, times its point, as x||y."""
        execution = Execution(device, threads, progress, errors)
        options = self._multiplying(method, vartime)
        operands = (
            execution.read(scalars, self._kinds.scalar),
            execution.read(points, self._kinds.point),
        )
        return execution.values(self._points_job("upmul", *operands, options=options))

    def add(
        self,
        p: object,
        q: object,
        *,
        method: str = "auto",
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """p + q, for any two points. A row of zeros is the point at infinity."""
        execution = Execution(device, threads, progress, errors)
        options = self._multiplying(method)
        operands = execution.read(p, self._kinds.point), execution.read(q, self._kinds.point)
        return execution.values(self._points_job("add", *operands, options=options))

    def double(
        self,
        p: object,
        *,
        method: str = "auto",
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """2 p"""
        execution = Execution(device, threads, progress, errors)
        options = self._multiplying(method)
        return execution.values(
            self._points_job("add", execution.read(p, self._kinds.point), options=options)
        )

    def negate(
        self,
        p: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """-p"""
        execution = Execution(device, threads, progress, errors)
        return execution.values(self._points_job("negate", execution.read(p, self._kinds.point)))

    def is_valid_point(
        self,
        points: object,
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Whether each row is a point of the curve other than infinity."""
        execution = Execution(device, threads, progress)
        return execution.verdicts(
            self._job("is_valid_point", execution.read(points, self._kinds.point))
        )

    def encode_points(
        self,
        points: object,
        *,
        compressed: bool = False,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The encoding of SEC 1: 04||x||y, or 02||x and 03||x. Infinity is a bad row."""
        execution = Execution(device, threads, progress, errors)
        check_flag("compressed", compressed)
        if compressed and self._kinds.p_width == 1:
            raise ValueError("with a p of one byte, a compressed point would be taken for x||y")
        width = 1 + (1 if compressed else 2) * self._kinds.p_width
        return execution.values(
            self._job("encode_points", execution.read(points, self._kinds.point), width=width)
        )

    def public_keys(
        self,
        keys: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The public key of each private key, as x||y."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(
            self._points_job("public_keys", execution.read(keys, self._kinds.key))
        )

    def ecdh(
        self,
        keys: object,
        public_keys: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The x of each private key times the peer's public key, unhashed."""
        execution = Execution(device, threads, progress, errors)
        operands = (
            execution.read(keys, self._kinds.key),
            execution.read(public_keys, self._kinds.public_key),
        )
        width = self._kinds.p_width
        return execution.values(
            self._job("ecdh", *operands, width=width, shared_secret=slice(None))
        )

    def hash_to_curve(
        self,
        messages: object,
        dst: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """A point for each message, as x||y, by the random-oracle encoding of RFC 9380.

        `dst` is the domain separation tag, which names the application and must not be empty. The
        curve is p256, p384, p521 or secp256k1, with its suite in the RFC; or sm2, with SM3.
        """
        if not self._domain.has_map:
            raise ValueError(
                f"hash_to_curve is for p256, p384, p521, secp256k1 and sm2, not {self.name}"
            )
        execution = Execution(device, threads, progress, errors)
        tags = execution.read(dst, _TAG)
        if len(tags) == 1 and tags.causes is None and tags.total_bytes == 0:
            raise ValueError("dst must not be empty: it is what keeps applications apart")
        column, options = execution.read(messages, MESSAGE), Options(self._hash)
        return execution.values(self._points_job("hash_to_curve", column, tags, options=options))

    def signatures_to_der(
        self,
        signatures: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """r||s as DER. A row is bad unless r and s are in [1, n)."""
        execution = Execution(device, threads, progress, errors)
        column = execution.read(signatures, self._kinds.signature)
        job = self._job("convert_signatures", column, width=self._kinds.der_room)
        return execution.values(job, padded=True)

    def signatures_from_der(
        self,
        rows: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Strict DER as r||s. A row is bad unless r and s are in [1, n)."""
        execution = Execution(device, threads, progress, errors)
        column, options = execution.read(rows, self._kinds.der_signature), Options(der=True)
        return execution.values(
            self._job("convert_signatures", column, width=2 * self._kinds.n_width, options=options)
        )

    def _points_job(
        self, operation: str, first: Operand, *others: Operand | None, **settings: Any
    ) -> Job:
        width = self._kinds.p_width
        limbs_of = width if first.is_limbs else 0
        return self._job(operation, first, *others, width=2 * width, limbs_of=limbs_of, **settings)

    def _multiplying(self, method: str, vartime: bool = False) -> Options:
        options = Options(vartime=vartime, method=method)
        if method != "auto" and not self._domain.is_tuned:
            raise ValueError(
                f"only sm2, p256 and secp256k1 have a choice of method, not {self.name}"
            )
        return options
