"""Step messages to and from NumPy arrays, without touching their entries one by one.

On the wire a packed field of fixed-width numbers is the same as a `bytes` field that holds a
little-endian array. So each message has a twin with `bytes` in place of every repeated field.
"""

from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from mdp_core.proto import environment_pb2 as pb
from mdp_core.protocol.steps import FLOAT, INT, OUTCOME_CODE, History, Reply
from mdp_core.support.arrays import Floats, Ints

SERVICE = pb.DESCRIPTOR.services_by_name["EnvironmentService"].full_name


def _twins(*names: str) -> list[Any]:
    """These messages' classes, with `bytes` in place of every repeated field."""
    file = descriptor_pb2.FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb)
    for message in file.message_type:
        for field in message.field:
            if field.label == field.LABEL_REPEATED:
                field.label = field.LABEL_OPTIONAL
                field.type = field.TYPE_BYTES
                field.ClearField("type_name")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{file.package}.{n}")) for n in names]


_Request, _Response, _History = _twins("StepRequest", "StepResponse", "History")


def encode_request(run_id: str, sequence: int, actions: bytes) -> bytes:
    data: bytes = _Request(run_id=run_id, sequence=sequence, actions=actions).SerializeToString()
    return data


def decode_request(data: bytes) -> tuple[str, int, bytes]:
    """The run id, the sequence number, and the actions as the bytes of an INT array."""
    # A sender may leave a field unpacked or split it. Going through the real message makes it one packed run.
    message = pb.StepRequest.FromString(data)
    message.DiscardUnknownFields()  # a known number with the wrong wire type must not reach the twin
    request = _Request.FromString(message.SerializeToString())
    return request.run_id, request.sequence, request.actions


def encode_reply(sequence: int, states: Ints, rewards: Floats, outcomes: Ints, current_states: Ints) -> bytes:
    """A message is its fields one after another. Joined, each array is copied once and not three times."""
    heads = _reply_heads(len(states))
    numbered = _Response(sequence=sequence).SerializeToString()
    parts: Any = (numbered, heads[0], states, heads[1], rewards, heads[2], outcomes, heads[3], current_states)
    return b"".join(parts)


@cache
def _reply_heads(lanes: int) -> list[bytes]:
    """What stands before each array of a reply: its field's number, and its length."""
    kinds: dict[str, Any] = {"states": INT, "rewards": FLOAT, "outcomes": OUTCOME_CODE, "current_states": INT}
    blanks = {name: bytes(lanes * kind.itemsize) for name, kind in kinds.items()}
    return [_Response(**{name: blank}).SerializeToString().removesuffix(blank) for name, blank in blanks.items()]


def decode_reply(data: bytes) -> Reply:
    reply = _Response.FromString(data)  # every protobuf library writes these fields packed
    return Reply(
        reply.sequence,
        np.frombuffer(reply.states, INT),
        np.frombuffer(reply.rewards, FLOAT),
        np.frombuffer(reply.outcomes, OUTCOME_CODE),
        np.frombuffer(reply.current_states, INT),
    )


def encode_history(history: History) -> pb.History:
    twin = _History(**{name: column.tobytes() for name, column in history._asdict().items()})
    return pb.History.FromString(twin.SerializeToString())


def decode_history(message: pb.History, lanes: int) -> History:
    twin = _History.FromString(message.SerializeToString())
    kinds: dict[str, Any] = dict.fromkeys(History._fields, INT) | {"rewards": FLOAT, "outcomes": OUTCOME_CODE}
    columns: list[Any] = [np.frombuffer(getattr(twin, name), kind).reshape(-1, lanes) for name, kind in kinds.items()]
    return History(*columns)
