"""French: participles follow their noun either way, so the clause's verb tells the uses apart."""

from soulkeep.text.claims.european import ClaimGrammar, inflect

_LANGUAGE = ClaimGrammar(
    finished=inflect("terminé fini achevé finalisé vérifié testé validé déployé réussi", "- e s es")
    + " fait",
    verbs="fonctionne fonctionnent",
    passing="passent marche",
    tests="test tests vérifications ci build ça tout",
    followers="et en sur avec dans hier aujourd'hui manuellement localement correctement",
    copulas="est sont été a ont c'est j'ai avons",
    hedges="""
        ne pas non jamais n'est n'a n'ont presque partiellement moitié sera seront serait être soit
        soient doit doivent devrait va demain bientôt comment que qu'il qui comme est-ce est-il
        est-elle sont-ils sont-elles avant s'il jusqu'à
    """,
    conditions="si quand lorsque dès objectif règle",
    edits=inflect("ajout affich masqu supprim marqu filtr archiv renomm corrig list tri", "er e")
    + " ajout affichage",
    linkers="de des pour aux les",
)
claiming_line = _LANGUAGE.claiming_line
