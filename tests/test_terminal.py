import io
import logging
import sys

from hypothesis import given
from hypothesis import strategies as st

from absa_extract.apps.cli import main
from absa_extract.apps.terminal import visible
from absa_extract.data.tables.writers import json_line

CLEAR = "\x1b[2J"


@given(st.text(st.characters(max_codepoint=0xFF)))
def test_no_control_code_reaches_the_terminal(text):
    for shown in (visible(text), json_line(text).decode()):
        assert not any(character < " " or "\x80" <= character < "\xa0" for character in set(shown) - set("\n\t"))


def test_escape_codes_in_names_are_shown_as_text(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    labels = tmp_path / "labels.csv"
    labels.write_text(f"text,aspect,category,sentiment,{CLEAR}note\nGood soup.,soup,{CLEAR}food,positive,\n")
    for arguments in (["validate"], ["convert", "-o", str(tmp_path / "out.jsonl")]):
        assert main([*arguments, str(labels)]) == 0
        shown = "".join(capsys.readouterr())
        assert "\x1b" not in shown
        assert "\\x1b[2Jnote" in shown
    assert main(["validate", f"{CLEAR}.csv"]) == 1
    assert "\\x1b[2J.csv" in capsys.readouterr().err


def test_a_cp1252_output_spells_out_what_it_lacks(iacos_folder, monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert main(["show", "The café's mat is grippy 好.", "--model", iacos_folder]) == 0
    assert "café's mat is grippy \\u597d." in output.buffer.getvalue().decode("cp1252")
