import pytest

from env_server.submissions import Program, SubmissionError
from env_server.submissions.run_file import run_command


def command(text, encoding="utf-8"):
    return run_command(Program({"run.txt": text.encode(encoding), "src/agent.js": b"", "my agent.js": b""}))


@pytest.mark.parametrize(
    "text",
    [
        "node src/agent.js",
        "\n# It's my entry\r\n  node\tsrc/agent.js  \r\nsecond line",
        "node src/agent.js  # it's fast && small",
        "node 'src/agent.js' #fast",
        "node\N{NO-BREAK SPACE}src/agent.js",
        r"node src\agent.js",
        r"node src\\agent.js",
        r'node "src\agent.js"',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_way_to_write_a_command_gives_the_same_words(text, encoding):
    assert command(text, encoding) == ["node", "src/agent.js"]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (r"my\ agent.js", ["my agent.js"]),
        (r".\src\agent.js .\src", ["./src/agent.js", "./src"]),
        (r"\d+ 'a\nb'", [r"\d+", r"a\nb"]),
        ("a#b '#c' \"d #e\"", ["a#b", "#c", "d #e"]),
        ("-c 'a && b' depth=3 ''", ["-c", "a && b", "depth=3", ""]),
    ],
)
def test_arguments_arrive_as_they_were_meant(written, words):
    assert command(f"sh {written}") == ["sh", *words]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "names no command"),
        ("'' a", "names no command"),
        ("node 'a.js", "no closing quotation"),
        ("cd src && node agent.js", "'&&' would not work.*sh run.sh"),
        ("node a.js > log.txt", "'>' would not work"),
        ("node a.js $BLACKBOX_ADDRESS", "BLACKBOX_ADDRESS' would not work"),
        ("DEPTH=3 node a.js", "'DEPTH=3' would not work"),
        pytest.param("node " + "a" * 2_000, "more than 2,000 characters", id="long line"),
        pytest.param("node a.js" + "\n" * 100_000, "limit of 100,000 bytes", id="large file"),
    ],
)
def test_a_command_that_cannot_work_is_refused_with_its_cause(text, message):
    with pytest.raises(SubmissionError, match=message):
        command(text)
