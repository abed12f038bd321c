"""Transit's requests: each is refused, or is read as the `json` module and RFC 4648 read it."""

import base64
import json
import re

from ecbatch._service.replies import Refusal
from ecbatch._service.transit_format import BadItem, read_body, scheme_of

from ..choices import Choices

_PADDED = re.compile(r"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_URL_SAFE = re.compile(r"[A-Za-z0-9_-]*")


def _decoded(text: str, is_jws: bool = False) -> bytes | None:
    text = re.sub("[\r\n]", "", text)
    if is_jws:
        is_valid = _URL_SAFE.fullmatch(text) and len(text) % 4 != 1
        return base64.urlsafe_b64decode(text + "==") if is_valid else None
    return base64.b64decode(text) if _PADDED.fullmatch(text) else None


def check(data: bytes) -> bool:
    choices = Choices(data)
    is_jws, signature = bool(choices.below(2)), choices.raw(choices.below(8))
    digits = (
        base64.urlsafe_b64encode(signature).rstrip(b"=") if is_jws else base64.b64encode(signature)
    )
    fields = {
        "input": choices.edited(base64.b64encode(choices.raw(choices.below(8))).decode()),
        "signature": choices.edited("vault:v1:" + digits.decode()),
        "marshaling_algorithm": "jws" if is_jws else "asn1",
    }
    text = json.dumps(fields)
    sent = (choices.edited(text) if choices.seldom() else text).encode(errors="surrogatepass")
    try:
        body = read_body("verify", sent)
        scheme = scheme_of("p256", body, None)
    except Refusal as refusal:
        assert refusal.status == 400
        return False
    fields = json.loads(sent)
    expected = [_decoded(fields.get("input") or ""), None]
    if fields["signature"].startswith("vault:v1:"):
        expected[1] = _decoded(fields["signature"][9:], scheme.is_jws)
    try:
        found = [scheme.operand(body.input or ""), scheme.read_signature(body.signature)]
    except BadItem:
        assert None in expected
        return False
    assert found == expected
    return True
