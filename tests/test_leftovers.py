"""What a call leaves behind in the process."""

import pytest

from support import run_python

# The secrets are kept with their bits inverted, so that the search cannot find its own copy. It
# looks for the order of bytes in which the arithmetic holds an integer, as Python never does.
SEARCH = """
import re, sys, numpy as np, ecbatch

def search(inverted):
    wanted = bytes(inverted[::-1][8:24])
    flip = bytes(range(255, -1, -1))
    with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", 0) as memory:
        for start, end in re.findall(r"^(\\w+)-(\\w+) rw-p", maps.read(), re.MULTILINE):
            try:
                memory.seek(int(start, 16))
                if wanted in memory.read(int(end, 16) - int(start, 16)).translate(flip):
                    return True
            except OSError:
                pass
    return False

curve, options = ecbatch.curve(sys.argv[1]), {"device": sys.argv[2], "threads": 2}
keys = np.random.default_rng().integers(1, 255, (1, 32), np.uint8).repeat(64, axis=0)
point = curve.fpmul(5, device="reference")
curve.sign(keys, b"message", deterministic=True, **options)
shared = curve.ecdh(keys, point, **options)
print(search(~keys[0]), search(~shared[0]), end=" ")
planted = keys[0, ::-1].copy()
print(search(~keys[0]))
"""

EXIT = """
import sys, threading, time, numpy as np, ecbatch

def work():
    while True:
        ecbatch.sm2.fpmul(np.arange(int(sys.argv[1])), device="cpu")

threading.Thread(target=work, daemon=True).start()

class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)

keeps_the_interpreter_shutting_down = Slow()
time.sleep(0.2)
"""


@pytest.mark.parametrize("host_device", ["cpu", "_model"])
def test_no_key_or_shared_secret_stays_on_a_stack_or_in_scratch(curve, host_device):
    done = run_python(SEARCH, curve.name, host_device)
    assert done.stdout == "False False True\n", done.stderr


@pytest.mark.parametrize("rows", [16, 10**6])
def test_python_exits_while_a_daemon_thread_is_in_a_call(rows):
    done = run_python(EXIT, str(rows))
    assert (done.returncode, done.stderr) == (0, "")
