"""A service that holds a key of each kind, and what its tests share."""

import base64
import datetime
import ipaddress
import os
import signal
import socket
import time
from contextlib import ExitStack, contextmanager

import pyarrow as pa
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import ecbatch
from benchmarks import servers
from ecbatch import sm9
from ecbatch._service.calls import calls_of

ARROW = "application/vnd.apache.arrow.stream"
CURVES = "sm2", "p256", "p384", "p521", "secp256k1", "brainpoolP256r1", "ed25519", "ed448", "x25519"
HUB = b"hub"


def _private(name):
    width = ecbatch.curve(name).generate_keys(1).shape[1]
    return b"\1" + bytes(range(40, 39 + width))


PRIVATE = {name: _private(name) for name in CURVES}
PUBLIC = {name: bytes(ecbatch.curve(name).public_keys(key)[0]) for name, key in PRIVATE.items()}
PRIVATE |= {"sign_master": bytes(range(1, 33)), "encrypt_master": bytes(range(2, 34))}
for scheme in "sign", "encrypt":
    master = PRIVATE[f"{scheme}_master"]
    PRIVATE[scheme] = bytes(getattr(sm9, f"{scheme}_keys")(master, HUB)[0])
    public = bytes(getattr(sm9, f"{scheme}_master_public")(master)[0])
    PUBLIC |= dict.fromkeys((scheme, f"{scheme}_master", f"{scheme}_master_public"), public)
PUBLIC["sm2_public"] = PUBLIC["sm2"]

# By the name of the key, which for SM9 is its kind.
SHAPES = {name: (name, "private") if name in CURVES else ("sm9", name) for name in PUBLIC}
SHAPES["sm2_public"] = "sm2", "public"
EVERYTHING = {name: list(calls_of(*shape)) for name, shape in SHAPES.items()}


def file_of(name):
    curve, kind = SHAPES[name]
    if curve != "sm9":
        curve = ecbatch.curve(curve)
        is_private = kind == "private"
        return (
            curve.dump_private_key(PRIVATE[name])
            if is_private
            else curve.dump_public_key(PUBLIC[name])
        )
    of_user = PUBLIC[name] if kind in ("sign", "encrypt") else None
    return sm9.dump_key(PRIVATE.get(name, PUBLIC[name]), kind, master_public=of_user)


def config(folder, tokens, top=""):
    """With the keys that the tokens name. A token is its `allow`, or its whole table."""
    tables = {name: each if "allow" in each else {"allow": each} for name, each in tokens.items()}
    names = {key for table in tables.values() for key in table["allow"]}
    return servers.write_config(folder, {name: file_of(name) for name in names}, tables, top)


@contextmanager
def running(folder, tokens, top="", prelude="", **limits):
    """Its own token is the first. `limits` replace those of the service."""
    prelude += "\nfrom ecbatch._service import limits"
    prelude += "".join(f"\nlimits.{name} = {value}" for name, value in limits.items())
    arguments = "--config", config(folder, tokens, top)
    with servers.service(
        folder, arguments, servers.token_of(next(iter(tokens))), prelude
    ) as service:
        yield service


def b64(value):
    return base64.b64encode(value).decode()


def stream(table, options=None, **metadata):
    sink = pa.BufferOutputStream()
    table = table.replace_schema_metadata(metadata) if metadata else table
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def until(condition, seconds=60):
    """What `condition()` gives, once that is true."""
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end
        time.sleep(0.02)
    return result


def raw(service):
    return socket.create_connection(("127.0.0.1", service.port), timeout=60)


@contextmanager
def out_of_files(service, workers, files):
    """Idle connections take all the files that those processes may have, and more wait."""
    with ExitStack() as stack:
        for _ in range(files * (len(workers) + 1)):
            stack.enter_context(raw(service))
        until(lambda: all(len(os.listdir(f"/proc/{pid}/fd")) >= files for pid in workers))
        yield


def head(service, path, length, token=None, more=""):
    fields = f"X-Vault-Token: {token or service.token}\r\nContent-Length: {length}\r\n{more}"
    return f"POST {path} HTTP/1.1\r\nHost: h\r\n{fields}\r\n".encode()


def status_on(connection):
    """That of the next answer, or None if the connection ends first."""
    try:
        start = connection.recv(1 << 16)
    except ConnectionError:
        return None
    return int(start.split()[1]) if start else None


def gauge(service, name):
    lines = service.ask("GET", "/metrics")[1].decode().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"ecbatch_{name} "))


def write_tls(folder, key=None):
    """A new certificate for loopback. Gives the lines of the configuration."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    now = datetime.datetime.now(datetime.timezone.utc)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    loopback = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([loopback]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "tls.crt").write_bytes(certificate.public_bytes(pem))
    plain = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    servers.write_private(folder / "tls.key", plain)
    return 'tls_certificate = "tls.crt"\ntls_key = "tls.key"'


def reload(service, event="reloaded"):
    before = len(service.events(event))
    service.process.send_signal(signal.SIGHUP)
    return until(lambda: service.events(event)[before:])[0]


def is_refused(service):
    try:
        raw(service).close()
    except ConnectionError:
        return True
    return False


# A GPU that is the CPU, until a file appears. Each call on it adds a line to another file.
FAKE_GPU = """
import os
from ecbatch import DeviceError, _native
from ecbatch._ops.estimate import Estimate

def open_gpu(ordinal):
    if os.path.exists({lost!r}):
        raise DeviceError("the card fell off the bus")
    return "fake"

def run(backend, ordinal, suite, operation, *rest, run=_native.run, **more):
    if backend == "cuda":
        open_gpu(ordinal)
        with open({calls!r}, "a") as file:
            print(suite, operation, file=file)
    return run("cpu", ordinal, suite, operation, *rest, **more | {{"chunk_rows": 512}})

_native.gpu_capability, _native.CUDA_BUILD = lambda _: 90, "CUDA for sm_90"
_native.open_gpu, _native.run = open_gpu, run
Estimate.gpu_seconds = Estimate.least_gpu_seconds = lambda self: 1e-9
os.environ["ECBATCH_DEVICE"] = "auto"
"""
