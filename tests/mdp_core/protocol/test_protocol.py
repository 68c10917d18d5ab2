import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest

from agent_client import UserError, connect
from mdp_core.proto import environment_pb2 as pb
from mdp_core.proto import environment_pb2_grpc as stubs
from mdp_core.protocol import codec, steps
from mdp_core.protocol.addresses import grpc_address


def test_the_outcome_constants_are_the_protos():
    outcomes = {name.removeprefix("OUTCOME_"): value for name, value in pb.Outcome.items() if value}
    assert outcomes == {name: getattr(steps, name) for name in ("RUNNING", "TERMINATED", "TRUNCATED", "IDLE")}


def test_the_step_records_have_the_protos_fields():
    assert list(steps.Reply._fields) == [field.name for field in pb.StepResponse.DESCRIPTOR.fields]
    assert list(steps.History._fields) == [field.name for field in pb.History.DESCRIPTOR.fields]


@pytest.mark.parametrize("lanes", [1, 15, 16, 128, 4096])
@pytest.mark.parametrize("sequence", [1, 300, 2**63])
def test_a_reply_has_the_bytes_that_protobuf_would_write(lanes, sequence):
    rng = np.random.default_rng(lanes)
    fields = {
        "states": rng.integers(-1, 2**31, lanes).astype(steps.INT),
        "rewards": rng.normal(size=lanes),
        "outcomes": rng.integers(1, 5, lanes).astype(steps.OUTCOME_CODE),
        "current_states": rng.integers(-1, 9, lanes).astype(steps.INT),
    }
    message = pb.StepResponse(sequence=sequence, **{name: array.tolist() for name, array in fields.items()})
    assert codec.encode_reply(sequence, **fields) == message.SerializeToString()


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets")
@pytest.mark.parametrize("name", ["world.sock", "a b?c#%41é.sock"])
def test_a_client_connects_through_a_unix_socket(name):
    class Service(stubs.EnvironmentServiceServicer):
        def Reset(self, request, context):
            return pb.ResetResponse(run_id="r", current_states=[5], action_count=3)

    server = grpc.server(ThreadPoolExecutor(1))
    stubs.add_EnvironmentServiceServicer_to_server(Service(), server)
    server.add_insecure_port(grpc_address(f"unix:{name}"))
    server.start()
    try:
        assert Path(name).is_socket()
        with connect(f"unix:{name}") as env:
            assert env.reset() == 5
    finally:
        server.stop(None).wait()


def test_a_unix_address_needs_a_path():
    with pytest.raises(UserError, match="socket's path"):
        connect("unix:")
