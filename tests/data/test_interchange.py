"""DLPack and the CUDA array interface, with NumPy, PyTorch and CuPy on the other side."""

import gc
import weakref

import numpy as np
import pytest

import ecbatch
from ecbatch import _native, sm2, to_device
from support.oracles import oracle
from support.rows import assert_rows, byte_form, limb_form, pack

POINTS = [oracle("sm2").point(k) for k in range(1, 41)]
SCALARS = byte_form([pack(k) for k in range(1, 41)])
BUSY_CYCLES = 400_000_000  # a fifth of a second


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


class Interface:
    """Shows an array through the array interface alone."""

    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


class OldDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class Capsule:
    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, **_):
        return self.capsule


def address(array):
    return array.__cuda_array_interface__["data"][0]


VERSIONS = [False, True] if np.lib.NumpyVersion(np.__version__) >= "2.1.0" else [False]


@pytest.mark.parametrize("versioned", VERSIONS)
def test_capsules_to_and_from_numpy(versioned):
    array = np.arange(60, dtype=np.uint32).reshape(6, 10)[::2, 8:1:-3]
    capsule = array.__dlpack__(**({"max_version": (1, 0)} if versioned else {}))
    tensor, owner = _native.import_tensor(capsule)
    assert tensor == (array.ctypes.data, (1, 0), (1, 32, 1), [3, 3], [20, -3], 0)
    with pytest.raises(BufferError, match="used"):
        _native.import_tensor(capsule)

    expected, alive = array.copy(), weakref.ref(array)
    unused = _native.export_tensor(tensor, owner, versioned)
    view = np.from_dlpack(Capsule(_native.export_tensor(tensor, owner, versioned)))
    del array, capsule, owner, unused
    assert np.array_equal(view, expected)
    assert alive() is not None
    del view
    assert alive() is None


def test_torch_both_ways_without_a_copy(torch):
    scalars = torch.from_numpy(SCALARS).cuda()
    assert address(to_device(scalars)) == scalars.data_ptr()
    result = sm2.fpmul(scalars)
    tensor, expected_address = torch.from_dlpack(result), address(result)
    verdicts = torch.as_tensor(sm2.is_valid_point(tensor), device="cuda")
    del result
    gc.collect()
    sm2.fpmul(scalars.flip(0))  # would take over the memory, were it free
    assert tensor.data_ptr() == expected_address
    assert_rows(tensor.cpu().numpy(), POINTS)
    assert (verdicts.dtype, verdicts.all().item()) == (torch.bool, True)


def test_torch_limbs_and_host_tensors(torch):
    limbs = torch.from_numpy(limb_form(map(bytes, SCALARS))).cuda()
    result = torch.from_dlpack(sm2.fpmul(limbs))
    assert (result.dtype, result.stride()) == (torch.uint32, (1, 40))
    assert np.array_equal(result.cpu().numpy(), limb_form(POINTS))
    for host in (torch.from_numpy(SCALARS), torch.from_numpy(SCALARS).pin_memory()):
        assert_rows(sm2.fpmul(host), POINTS)
    with pytest.raises(TypeError, match="not supported"):
        sm2.fpmul(torch.zeros((2, 16), dtype=torch.bfloat16, device="cuda"))


@pytest.mark.parametrize("take", ["asarray", "from_dlpack"])
def test_cupy_views_a_result(cupy, take):
    result = sm2.fpmul(cupy.asarray(limb_form(map(bytes, SCALARS))))
    view = getattr(cupy, take)(result)
    assert (view.data.ptr, view.strides) == (address(result), (4, 160))
    assert np.array_equal(view.get(), limb_form(POINTS))


@pytest.mark.parametrize(
    "wrap", [lambda array: array, Interface, OldDlpack], ids=["dlpack", "interface", "old dlpack"]
)
def test_strides_and_alignment(cupy, wrap):
    def check(view, expected):
        assert np.array_equal(sm2.fpmul(wrap(view)).numpy(), expected)
        assert np.array_equal(to_device(wrap(view)).numpy(), view.get())

    points, limbs = byte_form(POINTS), limb_form(map(bytes, SCALARS))
    for start in (1, 4, 16):
        wide = cupy.zeros((40, 51), np.uint8)
        wide[:, start : start + 32] = cupy.asarray(SCALARS)
        check(wide[:, start : start + 32], points)
    check(cupy.asarray(SCALARS)[::3], points[::3])
    check(cupy.asarray(SCALARS, order="F"), points)
    check(cupy.broadcast_to(cupy.asarray(SCALARS[4]), (3, 32)), points[[4, 4, 4]])
    check(cupy.asarray(limbs)[1::2], limb_form(POINTS[1::2]))
    check(cupy.asarray(limbs, order="C")[1::2], limb_form(POINTS[1::2]))
    check(cupy.asarray(SCALARS[:, ::-1].copy())[::-1, ::-1], points[::-1])
    check(cupy.zeros((0, 32), np.uint8), points[:0])


def test_limbs_that_are_not_aligned(gpu):
    limbs = np.ascontiguousarray(limb_form(map(bytes, SCALARS)))
    raw = to_device(np.frombuffer(b"\0" + limbs.tobytes(), np.uint8))
    view = Interface(raw, data=(address(raw) + 1, True), typestr="<u4", shape=(40, 8))
    assert np.array_equal(sm2.fpmul(view).numpy(), limb_form(POINTS))


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "wrap", [lambda tensor: tensor, Interface, OldDlpack], ids=["dlpack", "interface", "old dlpack"]
)
def test_torch_data_that_a_stream_is_still_producing(torch, wrap):
    source = torch.from_numpy(SCALARS).cuda()
    late, stream = torch.zeros_like(source), torch.cuda.Stream()
    sm2.fpmul(late)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(BUSY_CYCLES)
        late.copy_(source)
        assert not stream.query()
        assert_rows(sm2.fpmul(wrap(late)).numpy(), POINTS)
        assert torch.cuda.current_stream() == stream


@pytest.mark.unsanitized
@pytest.mark.parametrize("how", ["dlpack", "interface", "default stream"])
def test_cupy_data_that_a_stream_is_still_producing(cupy, how):
    wait = cupy.RawKernel(
        """extern "C" __global__ void wait(long long cycles) {
             for (const long long start = clock64(); clock64() - start < cycles;) {}
           }""",
        "wait",
    )
    source = cupy.asarray(SCALARS)
    late = cupy.zeros_like(source)
    stream = (
        cupy.cuda.Stream.null if how == "default stream" else cupy.cuda.Stream(non_blocking=True)
    )
    wait((1,), (1,), (np.int64(0),))
    sm2.fpmul(late)
    cupy.cuda.Device().synchronize()
    with stream:
        wait((1,), (1,), (np.int64(BUSY_CYCLES),))
        late.data.copy_from_device_async(source.data, source.nbytes, stream)
        assert not stream.done
        if how == "dlpack":
            assert_rows(sm2.fpmul(late).numpy(), POINTS)
        shown = Interface(late)
    # Here the stream is no longer current, so only the interface tells of it.
    assert_rows(sm2.fpmul(shown).numpy(), POINTS)


def test_default_stream_work_under_an_interface_that_names_no_stream(torch):
    source = torch.from_numpy(SCALARS).cuda()
    late = torch.zeros_like(source)
    sm2.fpmul(late)
    torch.cuda._sleep(BUSY_CYCLES)
    late.copy_(source)
    # As Numba shows its arrays.
    assert_rows(sm2.fpmul(Interface(late, version=3, stream=None)).numpy(), POINTS)


def test_the_interface_serves_where_dlpack_refuses(gpu):
    class Refuses(Interface):
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, **_):
            raise BufferError("not the current device")

    array = Refuses(to_device(SCALARS))
    assert_rows(sm2.fpmul(array).numpy(), POINTS)
    del array.__cuda_array_interface__
    with pytest.raises(BufferError, match="current device"):
        sm2.fpmul(array)


def test_a_few_rows_of_a_large_array_are_fetched_alone(cupy, monkeypatch):
    whole = cupy.asarray(np.arange(16 * 10**6, dtype=np.uint32).reshape(16, -1).T)
    sizes, download = [], _native.download
    monkeypatch.setattr(_native, "download", lambda *a: sizes.append(len(a[1])) or download(*a))
    for view in (whole[7:8], whole[5:9], whole[::400_000]):
        assert np.array_equal(to_device(view).numpy(), view.get())
    assert sum(sizes) == 4 * 16 * (1 + 4 + 3)


def test_a_device_array_that_torch_is_still_writing(torch):
    array, source = to_device(np.zeros_like(SCALARS)), torch.from_numpy(SCALARS).cuda()
    sm2.fpmul(array)
    view = torch.from_dlpack(array)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(BUSY_CYCLES)
        view.copy_(source)
    assert_rows(sm2.fpmul(array).numpy(), POINTS)


def test_memory_that_torch_is_still_reading_is_not_reused(torch):
    scalars, copy = to_device(SCALARS), torch.zeros((40, 64), dtype=torch.uint8, device="cuda")
    others = to_device(SCALARS[::-1])
    view = torch.from_dlpack(sm2.fpmul(scalars))
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(BUSY_CYCLES)
        copy.copy_(view)
    del view
    sm2.fpmul(others)
    torch.cuda.synchronize()
    assert_rows(copy.cpu().numpy(), POINTS)


def test_the_options_of_dlpack(cupy):
    array = to_device(SCALARS)
    assert array.__dlpack_device__() == (2, 0)
    assert np.array_equal(np.from_dlpack(array, device="cpu"), SCALARS)
    (where, device, *_, flags), _ = _native.import_tensor(
        array.__dlpack__(max_version=(1, 0), copy=True)
    )
    assert (where != address(array), device, flags) == (True, (2, 0), 2)
    for refused in ({"dl_device": (1, 0), "copy": False}, {"dl_device": (2, 5)}):
        with pytest.raises(BufferError):
            array.__dlpack__(**refused)
    with pytest.raises(ValueError, match="stream"):
        array.__dlpack__(stream=0)
    assert cupy.from_dlpack(to_device(SCALARS[:0])).shape == (0, 32)


def test_interfaces_that_break_the_rules(gpu):
    array = to_device(SCALARS)
    for changes, error in [
        ({"stream": 0}, ValueError),
        ({"strides": (32,)}, ValueError),
        ({"data": (SCALARS.ctypes.data, False)}, ValueError),
        ({"mask": array}, TypeError),
        ({"strides": (32.5, 1)}, TypeError),
        ({"typestr": None}, TypeError),
        ({"typestr": "(,)u1"}, TypeError),
        ({"typestr": ">u4", "shape": (40, 8)}, TypeError),
    ]:
        with pytest.raises(error):
            sm2.fpmul(Interface(array, **changes))
    assert ecbatch.to_hex(sm2.fpmul(Interface(array, stream=2))) == [row.hex() for row in POINTS]
