"""Builds and runs the fuzz targets. Logs and failing inputs are kept under build/fuzz."""

import argparse
import os
import shlex
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from . import seeds

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TARGETS = {path.name: path for path in sorted(HERE.glob("targets/[a-z]*.*"))}

COMPILE = shlex.split(
    "clang++ -std=c++20 -O1 -g1 -Wall -Wextra -Icsrc -DECBATCH_RANGES -D_GLIBCXX_ASSERTIONS"
    " -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all"
)
# With a verdict below both, a target has stopped testing one side of its parser. The count is for
# long runs, whose inputs grow and are refused more often.
LEAST_SHARE, LEAST_COUNT = 0.01, 10_000


def build(source: Path, folder: Path) -> list[str]:
    """The command that runs the target. It takes libFuzzer's arguments."""
    if source.suffix == ".py":
        return [sys.executable, "-m", "checks.fuzz.harness", source.stem]
    program = folder / source.stem
    subprocess.run([*COMPILE, source, "-lcrypto", "-o", program], cwd=ROOT, check=True)
    return [str(program)]


def fuzz(source: Path, seconds: int) -> bool:
    folder = ROOT / "build" / "fuzz" / source.name
    corpus, tally, log = folder / "corpus", folder / "tally", folder / "log"
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True)
    for number, seed in enumerate(getattr(seeds, source.stem, seeds.noise)()):
        (corpus / f"seed-{number}").write_bytes(seed)
    # The target counts its verdicts in this file, since libFuzzer ends the process itself.
    tally.write_bytes(bytes(16))

    command = build(source, folder)
    options = [f"-max_total_time={seconds}", "-max_len=400", "-timeout=30"]
    with log.open("wb") as output:
        status = subprocess.call(
            [*command, *options, f"-artifact_prefix={folder}/", corpus],
            cwd=ROOT,
            env=os.environ | {"FUZZ_TALLY": str(tally), "PYTHONOPTIMIZE": ""},
            stdout=output,
            stderr=output,
        )

    refused, accepted = struct.unpack("2Q", tally.read_bytes())
    if status != 0:
        verdict = "FAILED"
    elif min(refused, accepted) <= min(LEAST_SHARE * (refused + accepted), LEAST_COUNT):
        verdict = f"FAILED: too few were {'accepted' if accepted <= refused else 'refused'}"
    else:
        verdict = "ok"
    counts = f"{refused + accepted:>13,} executions {accepted:>13,} accepted"
    print(f"{source.name:<13}{counts}  {verdict}", flush=True)
    if status != 0:
        print(*log.read_text(errors="replace").splitlines()[-60:], sep="\n", file=sys.stderr)
        print(f"From {log}. To repeat it: {shlex.join(command)} INPUT", file=sys.stderr)
    return verdict == "ok"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m checks.fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, default=5, metavar="N", help="for each target")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("--seconds must be at least 1")
    if unknown := [name for name in arguments.targets if name not in TARGETS]:
        parser.error(f"unknown target {unknown[0]!r}: choose from {', '.join(TARGETS)}")
    passed = [fuzz(TARGETS[name], arguments.seconds) for name in arguments.targets or TARGETS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
