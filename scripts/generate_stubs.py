"""Regenerates mdp_core/proto from protos/. Run it through `make stubs`.

It needs grpcio-tools 1.62.3: stubs from newer releases refuse to load on older protobuf runtimes,
Colab's among them.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTO = "blackbox/v1/environment.proto"
TARGET = ROOT / "mdp_core" / "proto"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'protos'}"]
        subprocess.run([*protoc, *outputs, PROTO], check=True)
        for stub in Path(folder).rglob("*.py*"):
            text = stub.read_text().replace("from blackbox.v1 import", "from mdp_core.proto import")
            (TARGET / stub.name).write_text(text.replace("'blackbox.v1.environment_pb2'", "__name__"))
    shutil.copy(ROOT / "protos" / PROTO, TARGET)


if __name__ == "__main__":
    main()
