"""German: a predicate is uninflected (erledigt), while a modifier has an ending (erledigte)."""

from soulkeep.text.claims.european import ClaimGrammar

_LANGUAGE = ClaimGrammar(
    finished="""
        fertig fertiggestellt erledigt abgeschlossen getestet geprüft verifiziert ausgerollt
        erfolgreich
    """,
    verbs="funktioniert funktionieren",
    passing="bestanden grün läuft",
    tests="test tests prüfung prüfungen build ci pipeline alle alles",
    followers="""
        und mit auf in im am für durch wieder heute getestet abgeschlossen ausgerollt durchgeführt
        migriert installiert eingerichtet
    """,
    copulas="ist sind wurde wurden hat haben",
    hedges="""
        nicht nie kein keine nichts fast teilweise halb wird werden würde wäre soll sollen sollte
        muss müssen kann morgen bald bis bevor ob wie dass damit als
    """,
    conditions="wenn falls sobald ziel regel",
    edits="zeige füge entferne markiere setze prüfe",
)
claiming_line = _LANGUAGE.claiming_line
