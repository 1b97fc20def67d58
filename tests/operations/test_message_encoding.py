def test_save_writes_its_message_right_under_another_commit_encoding(guarded):
    guarded.git("config", "i18n.commitEncoding", "cp1251")
    guarded.write({"memory/kiln.md": "# Kiln\n\n- It cools overnight.\n"})
    guarded.soulkeep("save", "-m", "Заметка о печи").ok()
    assert guarded.git("log", "-1", "--encoding=UTF-8", "--format=%s") == "Заметка о печи"
