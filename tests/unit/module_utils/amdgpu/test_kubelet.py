import contextlib
import json
import random
import socket
import tempfile
import time
from pathlib import Path

import grpc
import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.amdgpu import kubelet, rpc
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from tests.standins.amdgpu import kubelet as standin

RECORDED = json.loads(Path(standin.__file__).with_name("recorded.json").read_text())["kubelet_replies"]
TWO_GPUS = bytes.fromhex(RECORDED["two_gpus"]["http2_from_server_hex"])


class Replay:
    """A connection that delivers given bytes, a few at a time."""

    def __init__(self, data, size=65536):
        self.chunks = (data[start : start + size] for start in range(0, len(data), size))
        self.sent = b""

    def recv(self, _size):
        return next(self.chunks, b"")

    def sendall(self, data):
        self.sent += data

    def settimeout(self, _seconds):
        pass


def read(data, size=65536):
    return kubelet.parse(rpc.call(Replay(data, size), kubelet.METHOD, 10))


def frame(kind, flags, payload):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags, 0, 0, 0, 1]) + payload


def body(message):
    return b"\0" + len(message).to_bytes(4, "big") + message


@pytest.fixture
def root():
    with tempfile.TemporaryDirectory() as name:  # Short enough for a socket's path.
        yield Path(name)


@contextlib.contextmanager
def serving(root, handler):
    server = standin.serve_pod_resources(root, handler)
    try:
        yield
    finally:
        server.stop(0).wait()


@pytest.mark.parametrize("size", [1, 7, 65536])
@pytest.mark.parametrize("case", RECORDED)
def test_the_real_kubelets_bytes_are_read_however_they_arrive(case, size):
    assert read(bytes.fromhex(RECORDED[case]["http2_from_server_hex"]), size) == RECORDED[case]["devices"]


@pytest.mark.parametrize("case", RECORDED)
def test_the_stand_in_answers_with_the_real_kubelets_bytes(case):
    assert body(standin.allocatable_response(RECORDED[case]["devices"])).hex() == RECORDED[case]["grpc_body_hex"]


def test_settings_and_pings_are_acknowledged():
    connection = Replay(TWO_GPUS)
    rpc.call(connection, kubelet.METHOD, 10)
    assert connection.sent.endswith(bytes.fromhex("00000004010000000000000806010000000002041010090e0707"))


def test_256_devices_are_read_across_frames_padded_or_not():
    devices = {"amd.com/cpx_nps1": sorted(f"amdgpu_xcp_{number}" for number in range(256))}
    data = body(standin.allocatable_response(devices))
    frames = [frame(0, 0, data[:3]), frame(0, 8, b"\2" + data[3:5000] + b"\0\0"), frame(0, 0, data[5000:])]
    assert read(b"".join(frames) + frame(1, 5, b""), size=1000) == devices


@pytest.mark.parametrize("numa_nodes", [1, 8])
def test_256_devices_are_read_from_a_real_grpc_server(root, numa_nodes):
    """Listed once for each of eight NUMA nodes, they pass both HTTP/2's frame size and its first window."""
    devices = sorted(f"amdgpu_xcp_{number}" for number in range(256))
    reply = standin.allocatable_response({"amd.com/cpx_nps1": devices * numa_nodes, "rdma/hca": ["0"]})
    assert numa_nodes == 1 or len(reply) > 65535
    with serving(root, lambda *_: reply):
        assert kubelet.allocatable(str(root)) == {"amd.com/cpx_nps1": devices}


def test_cpus_memory_and_future_fields_are_passed_over():
    others = bytes.fromhex("120300010210ac021a020a002100000000000000002d00000000")
    assert kubelet.parse(others + standin.allocatable_response({"amd.com/gpu": ["a"]})) == {"amd.com/gpu": ["a"]}


def test_a_refused_call_is_an_error_and_polling_outlasts_it(root):
    refusals = [grpc.StatusCode.RESOURCE_EXHAUSTED] * 2

    def handler(_request, context):
        if refusals:
            context.abort(refusals.pop(), "rejected by rate limit")
        return b""

    with serving(root, handler):
        with pytest.raises(kubelet.NoAnswer, match="refused the call"):
            kubelet.poll(str(root), 0)
        assert kubelet.poll(str(root), 30) == {}


def test_a_kubelet_that_is_absent_hangs_or_is_dead_is_named(root, monkeypatch):
    monkeypatch.setattr(kubelet, "CALL_SECONDS", 0.05)
    with pytest.raises(kubelet.NoAnswer, match="not running"):
        kubelet.allocatable(str(root))
    (root / "pod-resources").mkdir()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(root / "pod-resources/kubelet.sock"))
        listener.listen()
        with pytest.raises(kubelet.NoAnswer, match=r"does not answer.*timed out"):
            kubelet.allocatable(str(root))
    with pytest.raises(kubelet.NoAnswer, match="not running"):
        kubelet.allocatable(str(root))


def test_no_part_of_a_reply_passes_for_the_whole():
    for length in range(len(TWO_GPUS)):
        with pytest.raises(HpcError, match="closed the connection"):
            read(TWO_GPUS[:length])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (frame(0, 0, bytes(16384)) * 300, "longer than"),
        (frame(3, 0, bytes(4)), "broke off"),
        (frame(7, 0, bytes(8)), "broke off"),
        (frame(0, 1, b"\1\0\0\0\0"), "not one plain"),
        (frame(0, 1, body(b"\x0a\x05ab")), "not valid protobuf"),
        (frame(0, 1, body(b"\xff" * 11)), "not valid protobuf"),
        (frame(0, 1, body(b"\x0b")), "not valid protobuf"),
    ],
    ids=range(7),
)
def test_a_bad_reply_is_named(data, cause):
    with pytest.raises(HpcError, match=cause):
        read(data)


def fuzz(keep_going):
    chance, outcomes = random.Random(4), {"read": 0, "refused": 0}
    while keep_going(sum(outcomes.values())):
        data = bytearray(TWO_GPUS)
        for _ in range(chance.randint(1, 4)):
            start = chance.randrange(len(data))
            data[start : start + chance.choice([1, 1, 1, 0, 5])] = chance.randbytes(chance.choice([1, 1, 1, 0, 9]))
        try:
            assert all(name.startswith("amd.com/") for name in read(bytes(data), chance.choice([16, 65536])))
            outcomes["read"] += 1
        except HpcError:
            outcomes["refused"] += 1
    assert all(outcomes.values())


def test_a_damaged_reply_is_read_or_refused():
    fuzz(lambda count: count < 2000)


@pytest.mark.soak
def test_damaged_replies_for_a_minute():
    deadline = time.monotonic() + 60
    fuzz(lambda _count: time.monotonic() < deadline)


def test_a_shortfall_names_the_missing_devices():
    expected = {"amd.com/gpu": ["a", "b"]}
    assert kubelet.shortfall({}, expected) == "the kubelet reports no AMD device instead of 2 amd.com/gpu"
    assert kubelet.shortfall({"amd.com/gpu": ["a"]}, expected).endswith("(missing or unhealthy: b)")
