"""The known answers of the Weierstrass curves."""

from collections.abc import Iterator
from typing import NamedTuple

from ... import reference
from ..._base.domain import Domain
from ..._data.kinds import DEFAULT_USER_ID
from ..operation import KnownAnswer
from ..options import Options, default_hash
from .inputs import KEY, LONG_KEY, MESSAGE, ONLY_THE_FIRST, OTHER_MESSAGE, reduced

# The public key, the deterministic signature, the key's ECDH with its own public key, and the
# message's point under the other message as a tag, if the curve is hashed to.
_CURVES = {
    "sm2": (
        "57744271cea7d618858286b96b2a77ca6162559b00e7f1d5bd88226b45b6d076"
        "b3bf512f5568d039bdd7a7c4dba41127afdae25d95c0b4806a32c9d20452bfcb",
        "96d23664dbf0285394b6b05d86ed8d47cdfafa2ef92c7b9e57be8efadf7cf15c"
        "78b696cb944067a24d2d7a54cc909d66e04246f8ca3a8eda8cb8b32e4334ab9c",
        "c65f027b2e738a19d2231d67fd35ee7b2e78c267617f23a26053a294408100d1",
        "d4d7f14e2580dab5efe92d64bcfd00b9c5c2fa2d1b4a75064729b7f0dee86699"
        "5b2bd4a91d22af8a9e5fcdc7033383f27d37950c5cc8413ab7c54a9c14716c27",
    ),
    "p256": (
        "60fed4ba255a9d31c961eb74c6356d68c049b8923b61fa6ce669622e60f29fb6"
        "7903fe1008b8bc99a41ae9e95628bc64f2f1b20c2d7e9f5177a3c294d4462299",
        "efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716"
        "f7cb1c942d657c41d436c7a1b6e29f65f3e900dbb9aff4064dc4ab2f843acda8",
        "2388ee990c93c4bb757203225b7786d69950d2f0de43cdf23dc71f5efaa169c8",
        "9ed10a2875660016265a289e9bf8fa9dd5c4b71a8007cec406f88279589dadb0"
        "ee636c789b3c9ceb2588b08947b60fafe06f46c6a9fd4f7a666ba7ab2f87e475",
    ),
    "secp256k1": (
        "2c8c31fc9f990c6b55e3865a184a4ce50e09481f2eaeb3e60ec1cea13a6ae645"
        "64b95e4fdb6948c0386e189b006a29f686769b011704275e4459822dc3328085",
        "432310e32cb80eb6503a26ce83cc165c783b870845fb8aad6d970889fcd7a6c8"
        "530128b6b81c548874a6305d93ed071ca6e05074d85863d4056ce89b02bfab69",
        "93b2dbcfdf86c28bbe14a181929365c0ea3252bf18bdb3e47337a20fc744aba7",
        "806ed4458c7953b651f299dfb9313e0845e1c2a8e2cf78cab2aa25470c34f9f6"
        "84125190db2cc701bc0a2dd2a889b23fec1dae85b2ad9f8e99c29ed3d8bce3a6",
    ),
    "p192": (
        "c2126d6c56310d07288db6961ca81e12b6fe277747609ebdfa03600e6f135d1275a53e822853ba2ae10a94ea"
        "5901dd39",
        "37d5f40ac680844e005403892eff7a39671e936a284336f16dfb9cf7df8738de94035c25b87e7c33dd6311e0"
        "62fadcac",
        "ee36b4ad2c15b245a500d580fc6f8d2b02cb77a8edd0f702",
        "",
    ),
    "brainpoolP256r1": (
        "a794ccb911fd0e083256963862995ca77b286f0090997f723f031b01ec0fe70913edaba35298a9f1d012d984"
        "47dbd4f1c5ccb5d88eae7614157584c94c041a88",
        "2ebe99c5c20bd54cf16917e8fd3198452d8bf27a461a428fbd19bb3094b3c0f0733f1319098b63aa9f22ceb1"
        "d2544eb2cc021cab37bd47a4401dcc6047969268",
        "07959813a69f496676525d4fb8dbf754c2cc6b0f3b41bd2a02420bc6e1819fc6",
        "",
    ),
    "p384": (
        "590a37eb3ca8fe612f27e648e54b485ba296e2623084e425985a155c2e41d1f0330d6997833a4af5ad4beaae"
        "c86bcb52cbed2a375aff5409bf0bc992043f508cbd313c918f52234bc85a5d572f132c91fa977219a4c052ba"
        "5c36b13302a70573",
        "8d462a87b09e196412a5d4c560b7bb8d30a798441d3fcf3e2f68a1a84b3e3cd903359c5d6b1c708265f91564"
        "22e6c1c1b95afb5347bb7dead08935f2050e51318be9a24d080c5282648fdaceb94773bfd3f1eed38e7f3947"
        "c93cd681647e3f79",
        "f4c7dbd211eec9bd5a17de717d6f10b0fc65a4d456ceb417a0e1bed1f890fdd8cd9aa02d2fd3eb5a71a8c547"
        "6f380a8f",
        "5f03e663606e42499b82a849713f979b9691c021fcc2e1f448a54369ffbdfcbd88e0a63b8b834e43a1ea8622"
        "2c40f55366da6930d7e8fb2909b419b6d254bf66b587f5dbd72f701fcf63fa59c247fffb029b3cd539810bf2"
        "e16c368261bc521b",
    ),
    "p521": (
        "00f93e2e3a6b743ead61acd8c9090283caeeb0652c644f6a7c31f744b5f85b54d89ec8b02b8498c0786626d9"
        "238d1c697d77fe0b5f782b445f37c5e723d1b689bbad00fa60be0f207ab75921282d4f40dcb593a0891f5df6"
        "0f305ddd06edb70d226d121967da6f619c34818ca59eea69ace119dfb31d67fd400693be110086135c42042f",
        "01f6b1cd697e8ef31d03f22e22e8e0f502d902259c0c617ed766fcab7a681601416a43980fb7fa3ea5bf6507"
        "63d2f9485cda180cbbc7a30d14b9517b0f1257e44ae8010b7740c4b2f63a8df7fc284c12360e78193e75a870"
        "9cb398b011c77e3751d302ea2f0064e818d123578a7a0d15484ef587dcfa47fafb6add0155a8051cfd4fd34e",
        "01ff6527bd688f255fe5806ebeaecfd3ee0d73796175851eecadab44e795d044513194f7667de3d677ebf5c8"
        "8f0e393c1e2af2cbea97db73697adc91e5d87397e35f",
        "016a0368d2cc85e86c911bd4c5f8706251099b99fc0ceaf812993ca536e02cb3a1e3694d9e6e2f1fbb441dcf"
        "8206231d95739f5a5a4ef813964f4f6136c1076d3fd40053d3d12eb1cdb4ebcbdf879448cba47c8d9a0a2f27"
        "ba1d43391c6f72ebb2f9d59eb569c9c008382fe8421dd5dc68c2652e1f1eff2666c2d923aa61e89873ff25d8",
    ),
}

# With the key as the nonce, so that C1 is the public key; and with the key as aux.
_C3, _C2 = "9432bcd48b632a8f48867312e4952955fbc8044ea151536e0a927d6f6017afac", "cf782bf26a06"
_SCHNORR = (
    "534535a08b005b1d0d2ebeda9f42fd558aefae57457beb73c3f146579cc2b722"
    "de11afbd68930e3372377d94055352a3d66a28aa5dd92dcf6632f0fcbf5a2309"
)
_SHA256_OF_MESSAGE = "af2bdbe1aa9b6ec1e2ade1d694f41fc71a831d0268e9891562113d8a62add1bf"
_RECOVERY_ID, _ADDRESS = "00", "e471a8d4e306eefa74ba35df7500a4512aeb542c"


class _Known(NamedTuple):
    key: str
    point: str
    signature: str
    shared: str
    hashed: str
    hash: str
    user_id: list[str] | None


def _known(domain: Domain) -> _Known:
    curve = domain.curve
    assert curve is not None
    key = KEY if domain.is_tuned else reduced(LONG_KEY, curve.n)
    user_id = [DEFAULT_USER_ID.hex()] if curve is reference.SM2 else None
    return _Known(key, *_CURVES[curve.name], default_hash(curve), user_id)


def halving(curve: reference.Curve) -> KnownAnswer:
    """Of `ecdh`: half of 2G is G. It needs no table, and doubles by the curve's own formula."""
    twice = curve.add(curve.generator, curve.generator)
    assert twice is not None
    half, point = reduced(pow(2, -1, curve.n), curve.n), "".join(reduced(c, curve.p) for c in twice)
    return KnownAnswer(([half], [point]), Options(), reduced(curve.gx, curve.p))


def generate_keys(domain: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer((), Options(), random_bytes=len(_known(domain).key) // 2)


def public_keys(domain: Domain) -> Iterator[KnownAnswer]:
    known = _known(domain)
    for method in ("jacobian", "affine") if domain.is_tuned else ("jacobian",):
        yield KnownAnswer(([known.key],), Options(method=method), known.point)


def ecdh(domain: Domain) -> Iterator[KnownAnswer]:
    known = _known(domain)
    yield KnownAnswer(([known.key], [known.point]), Options(), known.shared)


def sign(domain: Domain) -> Iterator[KnownAnswer]:
    known = _known(domain)
    operands = [known.key], [MESSAGE], None, known.user_id
    yield KnownAnswer(operands, Options(known.hash, deterministic=True), known.signature)
    yield KnownAnswer(operands, Options(known.hash), random_bytes=len(known.signature) // 2)


def verify(domain: Domain) -> Iterator[KnownAnswer]:
    known = _known(domain)
    user_ids = known.user_id and known.user_id * 2
    operands = [known.point] * 2, [MESSAGE, OTHER_MESSAGE], [known.signature] * 2, user_ids
    yield KnownAnswer(operands, Options(known.hash), "", ONLY_THE_FIRST)


def hash_to_curve(domain: Domain) -> Iterator[KnownAnswer]:
    if (known := _known(domain)).hashed:
        yield KnownAnswer(([MESSAGE], [OTHER_MESSAGE]), Options(known.hash), known.hashed)


def encrypt(domain: Domain) -> Iterator[KnownAnswer]:
    point = _known(domain).point
    yield KnownAnswer(([point], [MESSAGE], [KEY]), Options(), point + _C3, rewritten=_C2)


def decrypt(domain: Domain) -> Iterator[KnownAnswer]:
    operands = [KEY] * 2, [_C2] * 2, [_known(domain).point] * 2, [_C3, KEY]
    yield KnownAnswer(operands, Options(), "", ONLY_THE_FIRST, rewritten=MESSAGE)


def exchange_finish(_: Domain) -> Iterator[KnownAnswer]:
    """A's side of the example in GB/T 32918.5, annex B."""
    key = "81eb26e941bb5af16df116495f90695272ae2cd63d6c4ae1678418be48230029"
    peer_key = (
        "6ae848c57c53c7b1b5fa99eb2286af078ba64c64591b8b566f7357d576f16dfb"
        "ee489d771621a27b36c5c7992062e9cd09a9264386f3fbea54dff69305621c4d"
    )
    secret = "d4de15474db74d06491c440d305e012400990f3e390c7e87153c12db2ea60bb3"
    peer_point = (
        "acc27688a6f7b706098bc91ff3ad1bff7dc2802cdb14ccccdb0a90471f9bd707"
        "2fedac0494b2ffc4d6853876c79b8f301c6573ad0aa50f39fc87181e1a1b46fe"
    )
    result = (
        "18c7894b3816df16cf07b05c5ec0bef5d655d58f779cc1b400a4f3884644db88"
        "d3a0fe15dee185ceae907a6b595cc32a266ed7b3367e9983a896dc32fa20f8eb"
        "6c89347354de2484c60b4ab1fde4c6e5"
    )
    user_id = [DEFAULT_USER_ID.hex()]
    operands = [key], [peer_key], [secret], [peer_point], user_id, user_id
    yield KnownAnswer(operands, Options(initiator=True), result)


def sign_recoverable(domain: Domain) -> Iterator[KnownAnswer]:
    recoverable = _known(domain).signature + _RECOVERY_ID
    yield KnownAnswer(([KEY], [_SHA256_OF_MESSAGE]), Options(deterministic=True), recoverable)


def recover(domain: Domain) -> Iterator[KnownAnswer]:
    known = _known(domain)
    operands = [_SHA256_OF_MESSAGE], [known.signature + _RECOVERY_ID]
    yield KnownAnswer(operands, Options(), known.point)


def ethereum_addresses(domain: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer(([_known(domain).point],), Options(), _ADDRESS)


def schnorr_sign(_: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer(([KEY], [MESSAGE], [KEY]), Options(), _SCHNORR)


def schnorr_verify(domain: Domain) -> Iterator[KnownAnswer]:
    operands = [_known(domain).point[:64]] * 2, [MESSAGE, OTHER_MESSAGE], [_SCHNORR] * 2
    yield KnownAnswer(operands, Options(), "", ONLY_THE_FIRST)
    yield KnownAnswer(operands, Options(set_rows=2), "", ONLY_THE_FIRST)
