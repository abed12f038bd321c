"""The service's certificate and its key."""

import os
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from .._keys.disk import read_file
from . import keys


@dataclass(frozen=True, repr=False)
class Tls:
    """It keeps what the files held when they were checked, for the workers that start later."""

    pem: bytes

    @staticmethod
    def read(certificate: Path, key: Path) -> "Tls":
        secret, status = read_file(key, "tls_key")
        keys.require_private(key, status)
        tls = Tls(read_file(certificate, "tls_certificate")[0] + b"\n" + secret)
        tls.context()
        return tls

    def context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        # The `ssl` module loads only from a path.
        with open(os.memfd_create("tls"), "wb", buffering=0) as file:
            file.write(self.pem)
            try:
                context.load_cert_chain(f"/proc/self/fd/{file.fileno()}", password=_refuse)
            except ssl.SSLError:
                raise ValueError(
                    "tls_certificate and tls_key are no matching pair in PEM"
                ) from None
        return context


def _refuse() -> NoReturn:
    raise ValueError("tls_key must not be encrypted")
