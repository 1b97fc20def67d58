"""The cheap test for which grammars could find a claim in a text.

Every commit runs this, so it compiles nothing. A word that a grammar can claim on must be
reachable from here, or that grammar never sees it.
"""

from soulkeep.text.scanning import ascii_words, non_ascii


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Whole words, since as substrings they hide in "workspace", "password" and "definition".
WORDS = {
    "english": word_set("""
        done complete completed finished shipped deployed delivered accomplished
        verified reverified validated revalidated tested retested confirmed
        pass passes passed passing green succeed succeeds succeeded successful successfully
        work works working operational functional live running
    """),
    "french": word_set("fini finie finis finies fait"),
}
STEMS = {
    "marks": word_set("✅ ✔ ✓ ☑"),
    "chinese": word_set("""
        完 成功 通过 通過 搞定 跑通 调通 調通 上线 上線 正常 测试 測試 验证 驗證 部署 实测 實測
    """),
    "japanese": word_set("完了 完成 成功 済 確認 合格 パス 通過 通っ 通り 動 終わ 終え 達成"),
    "russian": word_set("""
        готов заверш выполн сделан законч провер протестир разверн развёрн задепло работа
        проход прош пройден успешн
    """),
    "iberian": word_set("""
        completad terminad finalizad concluid concluíd hecho hecha feito feita
        listo pronto pronta verificad probad testad validad desplegad implantad funciona funcionou
        pasan pasaron pasando passam passaram passando passou éxito sucesso
    """),
    "german": word_set("""
        fertig erledigt abgeschlossen getestet geprüft verifiziert ausgerollt funktionier läuft
        bestanden grün erfolgreich
    """),
    "french": word_set("""
        terminé achevé finalisé vérifié testé validé déployé fonctionne marche passent réussi
    """),
}
GRAMMARS = tuple({**WORDS, **STEMS})

_BY_WORD = {word.encode(): name for name, words in WORDS.items() for word in words}
_ASCII_STEMS = {stem: name for name, stems in STEMS.items() for stem in stems if stem.isascii()}
_ASCII_CUED = frozenset(_ASCII_STEMS.values())
# A grammar's other stems can only occur in a text that has one of these characters.
_CHARACTERS = {name: frozenset(non_ascii("".join(stems))) for name, stems in STEMS.items()}


def cued_grammars(lowered: str, among: tuple[str, ...] = GRAMMARS) -> tuple[str, ...]:
    """Return the names, out of `among`, of the grammars whose words occur in the text."""
    found = set(map(_BY_WORD.get, ascii_words(lowered)))
    if not _ASCII_CUED.isdisjoint(among):
        found.update([name for stem, name in _ASCII_STEMS.items() if stem in lowered])
    if characters := set(non_ascii(lowered)):
        for name in among:
            is_possible = name in STEMS and not characters.isdisjoint(_CHARACTERS[name])
            if is_possible and any(map(lowered.__contains__, STEMS[name])):
                found.add(name)
    return tuple(filter(found.__contains__, among))
