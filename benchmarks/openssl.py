"""OpenSSL's own measurement of SM2."""

import re
import subprocess


def version() -> str:
    return subprocess.check_output(["openssl", "version"], text=True).split()[1]


def sm2_rates(processes: int) -> dict[str, float] | None:
    """Rows a second, or None if this OpenSSL has no SM2.

    It loops for a second over one key and one short message, which it also hashes, and stops if
    its own signature does not verify.
    """
    command = ["openssl", "speed", "-mr", "-elapsed", "-seconds", "1"]
    if processes > 1:
        command += ["-multi", str(processes)]
    done = subprocess.run([*command, "sm2"], capture_output=True, text=True)
    if "unknown algorithm" in done.stderr.lower():
        return None
    totals = re.search(r"^\+F\d+:.*SM2:([\d.]+):([\d.]+)$", done.stdout, re.MULTILINE)
    if done.returncode or not totals:
        raise RuntimeError(f"openssl speed failed: {done.stderr.strip()}")
    return {"sign_digest": float(totals[1]), "verify_digest": float(totals[2])}
