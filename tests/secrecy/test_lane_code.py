"""The reading of the lanes' disassembly, on listings whose answer is known."""

import pytest

from checks.constant_time.lanes_code import functions_of, leaks_of, unportable

NAME = "loop<ecbatch::lanes::Avx512>()"
LOAD = "vmovdqa64 (%rdi),%zmm1"


def code_of(*lines):
    body = "".join(f"  {address:x}:\t{line}\n" for address, line in enumerate((*lines, "ret")))
    ((_, code),) = functions_of(f"0000 <{NAME}>:\n{body}\n")
    return code


@pytest.mark.parametrize(
    "lines",
    [
        (LOAD, "vmovq %xmm1,%rax"),
        (LOAD, "vextracti32x4 $0x1,%zmm1,%xmm2", "vpextrq $0x1,%xmm2,%rax"),
        (LOAD, "vmovdqa64 %zmm1,0x40(%rsp)", "cmpq $0x0,0x78(%rsp)"),
        (LOAD, "vmovdqa64 %zmm1,-0x80(%rbp)", "vmovq -0x48(%rbp),%xmm2", "vmovq %xmm2,%rax"),
        (LOAD, "vpcmpeqq %zmm1,%zmm2,%k1"),
        (LOAD, "vptest %xmm1,%xmm1"),
        ("call 30 <memcpy@plt>",),
        ("jmp *%rax",),
    ],
)
def test_a_way_out_is_found(lines):
    assert leaks_of(code_of(*lines)) == [lines[-1]]


def test_data_is_followed_around_a_loop():
    lines = "vmovq %rsi,%xmm1", "vmovq %xmm1,%rax", LOAD
    assert leaks_of(code_of(*lines)) == []
    assert leaks_of(code_of(*lines, f"jne 1 <{NAME}+0x1>")) == [lines[1]]


def test_a_slot_that_is_used_again_for_a_pointer_holds_no_data():
    lines = LOAD, "vmovdqa64 %zmm1,0x40(%rsp)", "mov %rsi,0x48(%rsp)"
    assert leaks_of(code_of(*lines, "mov 0x48(%rsp),%rax")) == []
    assert leaks_of(code_of(*lines, "mov 0x50(%rsp),%rax")) == ["mov 0x50(%rsp),%rax"]


def test_what_other_functions_may_have():
    sse, avx, avx512 = "pxor %xmm1,%xmm1", "vpor %ymm1,%ymm2,%ymm2", "vporq %ymm17,%ymm2,%ymm2"
    call = f"call 30 <{NAME}>"
    code = code_of(sse, avx, avx512, call)
    assert unportable("scan", code) == [avx, avx512, call]
    assert unportable("scan_avx2", code) == [avx512, call]
