import json
import zipfile

import pytest

from env_server.submissions import SubmissionError, read_program, unpacking
from tests.support.archives import Link, write_folder, write_zip, zipped

CODE = b"import helper\nclass MyAgent: pass\n"
HELPER = b"x = 1\n"
CLEAN = {"my_agent.py": CODE, "helper.py": HELPER}


@pytest.fixture(params=[write_zip, write_folder])
def read(request, tmp_path):
    return lambda files: read_program(request.param(tmp_path / "work.zip", files))


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": ["# Title"]}, *code]}).encode()


@pytest.mark.parametrize(
    "files",
    [
        CLEAN,
        *({name: CODE, "helper.py": HELPER} for name in ["my_agent-2.py", "My_Agent (1).py", "my_agent.py.txt"]),
        {"ada_hw3.py": CODE, "helper.py": HELPER},
        {"hw/src/my_agent.py": CODE, "hw/src/helper.py": HELPER, "hw/README.md": b"hello"},
        {"hw.zip": zipped({"hw/my_agent.py": CODE, "hw/helper.py": HELPER, "__MACOSX/hw/._my_agent.py": b"\0"})},
        {"hw.zip": zipped({"hw\\my_agent.py": CODE, "./hw/helper.py": HELPER})},
        {"a.zip": zipped({"b.zip": zipped(CLEAN)}), "report.pdf": b"%PDF"},
        CLEAN | {".venv/bin/python": Link("/usr/bin/python3"), "node_modules/x/my_agent.py": b"no"},
        CLEAN | {"ai/pyvenv.cfg": b"", "ai/bin/python": Link("/usr/bin/python3"), "ai/lib64": Link("lib")},
        CLEAN | {"my_agent (1).py": CODE, "my_agent.ipynb": notebook("y = 2"), "old.zip": b"damaged"},
    ],
)
def test_every_usual_packing_gives_the_same_program(read, files):
    assert read(files).files == CLEAN


def test_the_digest_follows_names_and_content_but_not_packing(tmp_path):
    def digest(files):
        return read_program(write_zip(tmp_path / "a.zip", files)).digest

    assert digest(CLEAN) == digest({"x/helper.py": HELPER, "x/my_agent-1.py": CODE, "x/report.pdf": b"1"})
    assert digest(CLEAN) != digest(CLEAN | {"helper.py": b"x = 2\n"})
    assert digest(CLEAN) != digest({"my_agent.py": CODE, "other.py": HELPER})


def test_the_outermost_main_file_wins_and_the_student_is_told(read):
    program = read(CLEAN | {"old/my_agent.py": b"old"})
    assert program.files["my_agent.py"] == CODE
    assert "old/my_agent.py" in program.notes[0]


def test_a_helper_can_still_import_a_renamed_main_file(read):
    assert read({"mine.py": CODE, "helper.py": b"import mine\n"}).files["mine.py"] == CODE


def test_a_submission_with_a_run_command_is_kept_whole(read):
    files = {"run.txt": b"node a.js", "a.js": b"1", "node_modules/x/cli.js": b"2", "node_modules/x/a.py": b"3"}
    wrapped = {f"hw/{name}": content for name, content in files.items()}
    program = read(wrapped | {"hw/node_modules/.bin/x": Link("../x/cli.js")})
    assert program.files == files | {"node_modules/.bin/x": b"2"}


def test_a_single_file_brings_only_what_it_imports(tmp_path):
    needed = {"helper.py": b"from tools.a import b\n", "tools/a.py": b"b = 1\n"}
    write_folder(tmp_path, {"mine.py": CODE, "my_agent.py": b"other", "diary.py": b"private"} | needed)
    assert read_program(tmp_path / "mine.py").files == {"my_agent.py": CODE} | needed


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"my_agent.py": CODE, "my_agent-2.py": b"other"}, "unclear.*my_agent-2.py, my_agent.py"),
        ({"a/my_agent.py": CODE, "b/my_agent.py": b"other"}, "unclear"),
        ({"a.py": b"1", "b.py": b"2"}, "unclear.*a.py, b.py"),
        ({"a.py": CODE, "b.py": CODE + b"#"}, "unclear"),
        ({"report.pdf": b"", "code.rar": b""}, "only code.rar, report.pdf"),
        ({}, "no files"),
        ({"my_agent.py": b" \n"}, "holds no code"),
        ({"my_agent.ipynb": b"<html>"}, "not a readable notebook"),
        ({"hw.zip": zipped(CLEAN)[:-30]}, "damaged"),
        ({"hw.zip": zipped(CLEAN, zipfile.ZIP_BZIP2)}, "unusual way"),
        ({"hw.zip": zipped(CLEAN | {"../x.py": b""})}, "leaves its folder"),
        ({"hw.zip": zipped(CLEAN | {"/x.py": b""})}, "leaves its folder"),
        ({"hw.zip": zipped(CLEAN | {"C:\\x.py": b""})}, "leaves its folder"),
        ({"hw.zip": zipped(CLEAN | {"helper.py/x": b""})}, "both a file and a folder"),
        ({"hw.zip": zipped(CLEAN | {"x" * 300: b""})}, "too long.*255 bytes"),
        ({"my_agent.py": Link("../other/my_agent.py")}, "link that leaves"),
        (CLEAN | {"data": Link("/somewhere")}, "link that leaves"),
        (
            {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped(CLEAN)})})})},
            "zips within zips more than 3 deep",
        ),
    ],
)
def test_what_is_ambiguous_broken_or_unsafe_is_refused_with_its_cause(read, files, message):
    with pytest.raises(SubmissionError, match=message):
        read(files)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_BYTES", 10_000, "Unpacked, the submission is larger"),
        ("MAX_PACKED", 100, "hw.zip is larger"),
        ("MAX_FILES", 20, "more than 20 files"),
        ("MAX_LISTED", 20, "more than 20 files"),
        ("MAX_LISTED", 2, "more than 2 files"),
    ],
)
def test_an_oversized_archive_is_refused(read, monkeypatch, limit, value, message):
    monkeypatch.setattr(unpacking, limit, value)
    with pytest.raises(SubmissionError, match=message):
        read({"hw.zip": zipped(CLEAN | {f"{n}.dat": bytes(1000) for n in range(30)})})


def test_a_member_that_understates_its_size_is_not_unpacked(read):
    size = (100_000).to_bytes(4, "little")
    lying = zipped({"my_agent.py": b"#" * 100_000}).replace(size, (10).to_bytes(4, "little"))
    with pytest.raises(SubmissionError, match="damaged"):
        read({"hw.zip": lying})


def test_a_notebook_loses_its_magics_and_nothing_else(read):
    cells = [
        "%matplotlib inline\n!pip install numpy\npip install numpy\nlen?\nfiles = !ls",
        "%%bash\necho no",
        "%%time\na = (7\n% 4)\nb = (1\n!= 2)  # it's (",
        'c = """\n%kept\n"""\nif a:\n    %who\n%time d = 9 \\\n% 5',
    ]
    names = {}
    exec(read({"hw.ipynb": notebook(*cells)}).files["my_agent.py"], {}, names)
    assert names == {"a": 3, "b": True, "c": "\n%kept\n", "d": 4}


def test_cells_that_write_the_main_file_are_the_program(read):
    cells = ["%%writefile my_agent.py\na = 1", "train()", "%%writefile -a my_agent.py\nb = 2"]
    assert read({"hw.ipynb": notebook(*cells)}).files["my_agent.py"].split() == b"a = 1 b = 2".split()


@pytest.mark.parametrize("main", ["import helper", "%%writefile ./my_agent.py\nimport helper"])
def test_a_helper_that_a_cell_writes_can_be_imported(read, main):
    work = {"hw.ipynb": notebook("%%writefile helper.py\nx = 2", main)}
    assert read(work).files["helper.py"].strip() == b"x = 2"
    assert read({"my_agent.ipynb": work["hw.ipynb"], "helper.py": HELPER}).files["helper.py"] == HELPER


def test_packed_data_is_kept_but_a_packed_folder_is_not(read):
    assert read(CLEAN | {"table.json.gz": b"1", "old.tar.gz": b"2"}).files == CLEAN | {"table.json.gz": b"1"}


def test_a_notebook_with_too_much_code_is_refused(read):
    with pytest.raises(SubmissionError, match="more than 200,000 characters of code"):
        read({"hw.ipynb": notebook("x = 1\n" * 20_000, "y = 2\n" * 20_000)})


def test_a_notebook_with_an_invalid_escape_still_loses_its_experiments(read, recwarn):
    code = read({"hw.ipynb": notebook('def run(): return "\\d"', "run()")}).files["my_agent.py"]
    assert b"# not run: run()" in code
    assert not recwarn


def test_a_byte_order_mark_hides_neither_the_agent_nor_an_import(read, tmp_path):
    mark = b"\xef\xbb\xbf"
    assert read({"a.py": mark + b"class MyAgent: pass", "b.py": HELPER}).files["b.py"] == HELPER
    write_folder(tmp_path, {"mine.py": mark + CODE, "helper.py": HELPER})
    assert "helper.py" in read_program(tmp_path / "mine.py").files


@pytest.mark.parametrize("code", ["# coding: cp1252\nx = 'ö'".encode("cp1252"), "x = 'ö'".encode("utf-8-sig")])
def test_code_is_left_for_python_to_decode(read, code):
    assert read({"my_agent.py": code}).files == {"my_agent.py": code}
