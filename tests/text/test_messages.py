from contextvars import copy_context

from mlpviz.text import InputError, Message, language, messages

CATALOGUE = """
msgid ""
msgstr "Content-Type: text/plain; charset=utf-8\\n"

msgid "Layer {number}"
msgstr "第 {number} 层"
"""


def test_a_message_is_translated_when_shown_and_only_for_its_reader(tmp_path, monkeypatch):
    (tmp_path / "xx.po").write_text(CATALOGUE, "utf-8")
    monkeypatch.setattr(messages, "CATALOGUES", tmp_path)
    message, reader = Message("Layer {number}", number=2), copy_context()
    reader.run(language.set, "xx")
    assert (reader.run(str, message), str(message)) == ("第 2 层", "Layer 2")


def test_braces_in_a_users_text_stay_text():
    assert str(InputError("{text} is wrong.", keys=("lr",), text="{0}")) == "lr: {0} is wrong."
