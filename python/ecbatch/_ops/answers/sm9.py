"""The known answers of SM9, at least one for each operation.

The master secret is the key of inputs.py, and the nonce is its square. The user's identity is the
other message.
"""

from collections.abc import Callable, Iterable

from ..._base.domain import Domain
from ...reference._sm9_parameters import N
from ..operation import KnownAnswer
from ..options import Options
from .inputs import KEY, MESSAGE, ONLY_THE_FIRST, OTHER_MESSAGE, reduced

_SIGN_MASTER = (
    "aeff5a27498fd056372da6a1983d7f294a4a1d3c0a7adf004da2e303d4f01a66"
    "0f3a89ad2c6e894d95bbae876e7fdaecaa48ed4806d619b19de2feb4daa0e9d7"
    "8bb85d481a120ba38eeb77013c8c09c682595b582158ca61d0afbd038e39239a"
    "9b31c8b687b8928a158fbe18040551a67829926c9b286c4b7e2c5ddd8faddc70"
)
_ENCRYPT_MASTER = (
    "1827661adcf06b2dcb7355683cccd47e267a9ae7966255ad6ad3d104acfdd82c"
    "32586760054e34ebc7c2fe81213692e91a14798a1b12dda17c04b6dce5b3b29a"
)
_SIGN_KEY = (
    "40d95f313b28c30ead1be5e5f88c294b13401cd6645505132af2f3fadb968095"
    "b58ba2ba352137f8b476b1f99e100cf26bcae8c840e76c4f3dc6d2641b0e0c02"
)
_ENCRYPT_KEY = (
    "683068c98c49ad7ccad4e2e3135a81855149afdc76534137be4dd9611c69c3fa"
    "5bb250e03ce54f61982fdc1b8e1987706687befde98ec79f83621fbd8baeb5c9"
    "2e813d0d93e1aa51d0cd800b94cd5edcbb14590db7f43777ff76eb6702a39182"
    "ac8d97b1432fe306475a711c1dbe475d789b3f38d5fe348306d728fef6af28f5"
)
# Of the master public key and the private key in each group.
_G1_SUM = (
    "a3ecadb7a0f60ec2b1cf9534ec2a6b70e76ad1da85b0909f5fb20e40f21e99d3"
    "1f8635484b2c6d33bcb107bd1bad9c27c9c162089fb4913765ca822891b92052"
)
_G2_SUM = (
    "0935e6681d62d37c1469705c0969d39144eb1831ed940005f18bfd9ee6312598"
    "3f83860f6f24204711fe2545acdbe7e20eef5d1c2c47ca77ede241ce73b1c5b9"
    "6ddcc2d743396f970b6203d906cd8e17e37c7c2a2cfa6d2b61af8dbf8e0c5be7"
    "72d7b6a42e4176a04536df74ae2ea992a9f00782914487be08353a47cdc3ecec"
)
_SIGNATURE = (
    "73a87bcee39491810eaeeb10a99c19b93bb14e7629b270303f5fc43ddbf309f0"
    "90be64cfe17595d1ae5975fe44e8885ba18565a6d2cef334835a6eba9b2eae31"
    "66dd789345f82b5988623439c6424ebbb4d027d4e64ad2184d68c13a194d4462"
)
_C1 = (
    "66fa2227863d08bbffbdb095657dc1af71a296e201e2ab89a401a346b41b5625"
    "8aecfa33506dd0c5b71851f46f2d907aae29519f92632166aa83127088824e9d"
)
_C3 = "08feca6c4776a3476928b3eeb5202dd87176c349f7f6171e9ea8671fc1aff89e"
_C2 = "8e2ca79e64ea"
# It is longer than a block of the KDF.
_SECRET = "fd4dcaee088f1c141565f5b21940c095caff760147f53528c1e5f0e4993763649e00a24d4ae05ce1"
# By the user, as the initiator, with the message as the peer's identity and C1 as its point.
_EXCHANGED = (
    "dac754bc25348459699a6560910f35f026962c460f3482f83d1ea600d1ba853e"
    "108d37c486418869605edc2f686082a3e33eb2d05d65ab7178824fa540ab5651"
    "b3331336da722568c5f76c27714cd0c2"
)
# Of C1 and the private key, and its square root.
_PAIRING = (
    "8ebc27697e2988986ce47473950367c09b0fe59df8aac544acb618ca281eef3c16d502d0d344037c65c861ea"
    "eb60d731fc6f93c629767a3c2c79cc1055907b3e1f7a00e76083ba04a166e498f81edbef60f216d11a73c82d"
    "86b1d3eb526063ec9331c2c75c83d21f71196379588516af36604541653e971c0f30c7f71734f2ee71f8e0e5"
    "90066cd0393f12584a3c472b4eaa69de0f3f77ebed437cf8fed9dd406bbc9d391eca032181bc23e2d1c1219f"
    "7ee712c78a03951165570c0dddc5023955504e54eddfe99cfa9b314b6689c3ff7f49c8265b5d3544832bb58f"
    "f90c881b378a79ccaf19c81daf2a7967d9393f65ec83def5c6a5deec21e79a7957aec1f8ad52f4b40062602b"
    "518b6e79428dce8989c3f13ab15953d11afd12ea140bcdb17a39e57df397cf37b62de2a5af28812fea8280e5"
    "bfce6a295255f2d96383d999b5becb8f2ab29e787407a0b0941d71d92840a1ceab120b65f8987429b12dab6b"
    "15f097a4f5b5a2fce8b0de449eb61a0ee7591c1a72bcb3c7f2cd07ac75dee1a8"
)
_ROOT = (
    "9084a721cfc147182ff4058f061d06a9187c00a90197b30e80483750753112073d20df63e3fec027257667a1"
    "5d8b859a43b705411091d8ca4fd9a4e85de773faa973322c1de79522989252c55f5ea71f67d823d5662e70df"
    "17cf29b94fd4cfecad6e25c4a6d9ac0c89ccadb74cd88255246e56ac0009a241e5ecde03cbd6daca5858321c"
    "f6f6795b0ae47fe33a8e64ee0483b20de9f05a29c3b76fccaefcdd872d36b518288f89d5d45e8b6447f01e92"
    "c9e199a8313afafdc84b9001466328b59def332d4d457c42fa3b5657ae00f195ce41f905f7062c8a54209915"
    "e80f289b167a74d1a6188fe017d7a26fa7ac64e2ff748312fe87ff3e173a794ca29fcdae3eb56aa47f435b60"
    "8934b173dda3f24bbf7bc07d8376f39208482f022af84e3d5abe094e77cf2d9e65e291c02718b9a16d7a545a"
    "e87a37760822d2c774c74c9146475d8a685c09cbb022139496e6797c5e9d11924d2d307eef24b5e28a257b18"
    "8380770d5dc93ebcd129345b449a095ed36e2d37860f01d033268a7edaf746a0"
)
# H1 of the identity, with hid 1 and with hid 3.
_H1 = "7735e27b3ce723b94f14d9e2e2c74bdaf3a55212068dab041ecaba47d19ea943"
_H1_FOR_ENCRYPTION = "3248397c6d887aee128e763564e2d0ba7b0571c21adbef76fc6c84942b1e0165"

_SIGNING, _ENCRYPTING = Options(hid=1), Options(hid=3)
_NUMBER, _USER = int(KEY, 16), OTHER_MESSAGE
_MASTER, _NONCE = reduced(_NUMBER, N), reduced(_NUMBER**2, N)

Answers = Callable[[Domain], Iterable[KnownAnswer]]


def _always(*cases: KnownAnswer) -> Answers:
    return lambda _: cases


class Group:
    """Those of G1 or G2, from a master public key and a private key in it."""

    def __init__(self, h1: str, public: str, private: str, total: str) -> None:
        # A private key is the generator times secret / (H1 + secret).
        divisor = reduced(int(h1, 16) + _NUMBER, N)
        self.fpmul = _always(KnownAnswer(([_MASTER], None), Options(), public))
        self.upmul = _always(KnownAnswer(([divisor], [private]), Options(), public))
        self.add = _always(KnownAnswer(([public], [private]), Options(), total))
        points = [public, public[:-64] + private[-64:]]
        self.is_valid_point = _always(KnownAnswer((points,), Options(), "", ONLY_THE_FIRST))


G1 = Group(_H1, _ENCRYPT_MASTER, _SIGN_KEY, _G1_SUM)
G2 = Group(_H1_FOR_ENCRYPTION, _SIGN_MASTER, _ENCRYPT_KEY, _G2_SUM)

generate_keys = _always(KnownAnswer((), Options(), random_bytes=32))
sign_master_public = _always(KnownAnswer((), Options(), _SIGN_MASTER, master=_MASTER))
encrypt_master_public = _always(KnownAnswer((), Options(), _ENCRYPT_MASTER, master=_MASTER))
sign_keys = _always(KnownAnswer(([_USER],), _SIGNING, _SIGN_KEY, master=_MASTER))
encrypt_keys = _always(KnownAnswer(([_USER],), _ENCRYPTING, _ENCRYPT_KEY, master=_MASTER))
pairing = _always(KnownAnswer(([_C1], [_ENCRYPT_KEY]), Options(), _PAIRING))
gt_pow = _always(KnownAnswer(([_PAIRING], [reduced(pow(2, -1, N), N)]), Options(), _ROOT))
gt_mul = _always(KnownAnswer(([_ROOT], [_ROOT]), Options(), _PAIRING))
copy = _always(KnownAnswer(([_SECRET],), Options(), _SECRET))
sign = _always(
    KnownAnswer(([MESSAGE], [_SIGN_KEY], [_NONCE]), Options(), _SIGNATURE, master=_SIGN_MASTER),
    KnownAnswer(([MESSAGE], [_SIGN_KEY], None), Options(), random_bytes=96, master=_SIGN_MASTER),
)
verify = _always(
    KnownAnswer(
        ([MESSAGE, _USER], [_SIGNATURE] * 2, [_USER] * 2),
        _SIGNING,
        good=ONLY_THE_FIRST,
        master=_SIGN_MASTER,
    )
)
encapsulate = _always(
    KnownAnswer(([_USER], [_NONCE]), _ENCRYPTING, _C1 + _SECRET, master=_ENCRYPT_MASTER),
    KnownAnswer(([_USER], None), _ENCRYPTING, random_bytes=96, master=_ENCRYPT_MASTER),
)
decapsulate = _always(
    KnownAnswer(([_ENCRYPT_KEY], [_USER], [_C1]), Options(), _SECRET),
    KnownAnswer(([_USER], [_C1]), Options(), _SECRET, master=_ENCRYPT_KEY),
)
encrypt = _always(
    KnownAnswer(
        ([MESSAGE], [_USER], [_NONCE]),
        _ENCRYPTING,
        _C1 + _C3,
        rewritten=_C2,
        master=_ENCRYPT_MASTER,
    )
)
decrypt = _always(
    KnownAnswer(
        ([_ENCRYPT_KEY] * 2, [_C2] * 2, [_C1] * 2, [_C3, KEY], [_USER] * 2),
        Options(),
        good=ONLY_THE_FIRST,
        rewritten=MESSAGE,
    )
)
exchange_start = _always(
    KnownAnswer(([_USER], [_NONCE]), _ENCRYPTING, _C1 + _NONCE, master=_ENCRYPT_MASTER),
    KnownAnswer(([_USER], None), _ENCRYPTING, random_bytes=96, master=_ENCRYPT_MASTER),
)
exchange_finish = _always(
    KnownAnswer(
        ([_ENCRYPT_KEY], [_USER], [MESSAGE], [_MASTER], [_C1]),
        Options(hid=3, initiator=True),
        _EXCHANGED,
        master=_ENCRYPT_MASTER,
    )
)
