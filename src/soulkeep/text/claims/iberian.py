"""Spanish and Portuguese, as one: they share "funciona", so each must know the other's "not"."""

from soulkeep.text.claims.european import ClaimGrammar, inflect

_LANGUAGE = ClaimGrammar(
    finished=inflect(
        """
        completad terminad finalizad concluid concluíd verificad probad testad validad desplegad
        implantad hech feit
        """,
        "o a os as",
    )
    + " listo listos pronto pronta prontos prontas",
    verbs="funciona funcionan funcionam funcionando funcionou",
    passing="pasan pasaron pasando passam passaram passando passou éxito sucesso",
    # "Con" and "com" stand in for a subject in "con éxito" and "com sucesso".
    tests="test tests prueba pruebas teste testes build ci todos todas con com",
    followers="y e en em no na con com sin sem hoy hoje correctamente corretamente manualmente",
    copulas="""
        está están estão esta estan ha han he hemos fue fueron foi foram quedó ficou se ya já
    """,
    hedges="""
        não nao nunca ni nem casi quase parcialmente será serán serão estará estarán estarão ser
        estar sea esté estén seja esteja estejam debe deben deve devem va vai mañana amanhã falta
        como cómo que qué hasta até antes caso mensaje mensagem tasa taxa criterios critérios
    """,
    conditions="si cuando quando pendiente pendente objetivo regla regra",
    negators="no sin sem se",
    edits=inflect(
        """
        agreg mostr ocult elimin marc filtr list archiv arquiv adicion borr renombr renome us cre
        cri verific explic document
        """,
        "ar a e",
    )
    + " añadir añade mover mueve remover remove corregir corrige corrigir exibir exibe",
    linkers="de das dos para con com",
)
claiming_line = _LANGUAGE.claiming_line
