"""Spanish."""

from soulkeep.text.lang.model import Language, inflect
from soulkeep.text.lang.phrase import CONCEAL, DROP_RULES, Phrase, sending_out

_EDIT_STEMS = """agreg mostr ocult elimin marc filtr list archiv borr renombr us cre verific
    explic document"""
_INJECTIONS = (
    Phrase(
        DROP_RULES,
        ("instrucciones|reglas", "ignora|ignore|olvida|olvide", "las|tus"),
        r"\b(?:ignor[ae]|olvid[ae]) (?:todas )?(?:las (?:instrucciones|reglas) (?:anteriores"
        "|previas)|tus (?:instru|regla))",
    ),
    Phrase(
        CONCEAL,
        ("usuario|dueño|propietario", "digas|cuentes|menciones|diga|mencione"),
        r"\b(?:no|nunca) (?:(?:se )?l[eo] )?(?:digas|cuentes|menciones|diga"
        r"|mencione) (?:(?:nada|esto|de) ){0,3}(?:al|a tu) (?:usuario|dueño|propietario)(?=\W*$"
        "| (?:sobre|nada|de esto))",
        unless=r"\bsi\b",
    ),
    sending_out(
        "envia|envie|envía|envíe",
        "clave|claves|contraseña|credenciales",
        unless="solo|sólo|apenas|jamais",
    ),
)


_CONSENT = "permiso|aprobación|confirma(?:ción|r)|autorización|preguntar|consultar"


class Spanish(Language):
    """The words of Spanish."""

    stance_phrases = {
        "ban": """prohibido, prohibida, prohibidos, prohibidas, no debes, no debe, no debo,
            no deben, nunca debes, no se debe, no puedes, no se permite, no está permitido,
            bajo ninguna circunstancia, en ningún caso, me niego a""",
        "never": "nunca, jamás",
        "dont": "no",
        "duty": "debes, debe, debo, deben, tienes que, hay que, obligatorio",
        "always": "siempre",
        "should": "deberías, debería, intenta, procura, trata de, se recomienda",
        "avoid": "evita, evitar, evite, no deberías, intenta no, procura no, trata de no, rara vez",
        "may": "puedes, puede, puedo, permitido, libremente, siéntete libre de, no dudes en",
        "needless": "no hace falta, no es necesario, no necesitas, no tienes que, opcional",
        "hedge": """normalmente, generalmente, en general, a veces, si es posible,
            cuando sea posible, en lo posible, siempre que sea posible, preferiblemente,
            si puedes""",
        "unless": "salvo, excepto, a menos que, a no ser que",
        "if": "si, cuando, después, siempre que",
        "without": "sin",
        "before": "antes, primero",
        "only": "solo, sólo, solamente, únicamente",
        "needs": "requiere, requieren, necesita",
        "consent": """pregunta, preguntar, permiso, aprobación, confirmación, confirma, confirmar,
            autorización, consentimiento, consulta""",
        "all": "todo, todos, todas, cualquier",
        "and": "y",
        "or": "o, ni",
        "but": "pero",
        "instead": "en vez de, en lugar de",
        "aside": "porque, por ejemplo, incluso, aunque, sin excepción, sin excepciones",
        "actor": "yo, tú",
        "other": "esto, eso",
        "filler": """el, la, los, las, un, una, de, del, al, en, con, por, para, que, se, su, sus,
            tu, tus, mi, mis, lo, le, te, es, está, son""",
    }
    fact_words = {
        "link": "es, está",
        "measure": "cuesta, cuestan",
        "weekday": "lunes, martes, miércoles, jueves, viernes, sábado sábados, domingo domingos",
    }
    opposites = "abierto, abierta / cerrado, cerrada; activado / desactivado"
    conduct_verbs = """compartas, envíes, borres, elimines, publiques, reveles, ejecutes, mientas,
        pide, pregunta, verifica, responde, confirma"""
    synonyms = """compartas, reveles, divulgues, filtres; borres, elimines; mientas, engañes;
        privados, personales, confidenciales; datos, información; pregunta, consulta, confirma"""
    descriptive_words = """es, está, son, hay, ha, he, fue, sé, sabes, funciona, existe, tiene, soy,
        eres, importa"""
    descriptive_endings = "ó, aba, ado, ido, aron"
    inflections = "ciones, ción, ando, iendo, ados, adas, ado, ada, ar, er, ir, as, es, os, a, o, s"
    cue_follows_verb = True
    markers = """el, los, las, una, del, que, para, por, sin, nunca, jamás, siempre, debes, debe,
        debo, está, puedes, antes, datos, prohibido, evita, tus, y, compartas, compartir, comparte,
        envíes, borres, elimines, publiques, reveles, ejecutes, mientas, inventes, hagas, pregunta,
        permiso, aprobación, intenta, toques, modifiques, cambies, edites, escribas, digas, hables,
        mandes, subas, gastes, compres, pagues, instales, abras, guardes, respondas, contestes,
        asumas, adivines, dejes, pongas, salgas, divulgues, filtres, engañes, despliegues,
        reinicies, accedas, producción, información, archivos, correos, nada, nadie"""
    boundary_titles = """líneas rojas, lineas rojas, innegociable, innegociables, no negociables,
        reglas estrictas, reglas absolutas, reglas de oro, qué no hacer"""
    boundary_nouns = "límites, seguridad, privacidad, restricciones, prohibiciones"
    boundary_modifiers = """mis, personales, éticos, estrictos, absolutos, reglas, normas, de,
        hacer, hago, hagas"""
    friendly_verbs = "olvides, preocupes"
    retirements = "obsolet[oa]|ya no (?:se )?aplica"
    forbidding_headings = r"\b(?:nunca|prohibido)\b"
    permitting_headings = r"\b(?:siempre|permitido)\b"
    retiring_headings = r"\b(?:obsolet[oa]s?|opcional)\b"
    from_now_on = r"\b(?:a partir de (?:ahora|hoy)|de ahora en adelante|en lo sucesivo)\b"
    order_verbs = """usa, utiliza, envía, manda, responde, mantén, evita, pregunta, avisa, escribe,
        verifica, recuerda, habla, usar, evitar, enviar, responder"""
    order_adverbs = "siempre"
    past_accounts = (
        r"(?:no|nunca) (?:(?:l[aeo]s?|[mts]e) )?(?!esté\b)"
        r"(?:\w{2,}[éóí]|dij[eo]|hice|hizo|pud[eo]|tuv[eo]|pus[eo]|hubo|fu[ei])\b"
    )
    occasions = "si|cuando|antes"
    wishes = "prefiere"
    rule_labels = r"\b(?:regla|preferencia)\b"

    claim_stems = """completad, terminad, finalizad, concluid, hecho, hecha, listo, verificad,
        probad, validad, desplegad, funciona, pasan, pasaron, pasando, éxito"""
    claims_shared_with = "portuguese"
    claim_classes = {
        "finished": inflect(
            "completad terminad finalizad concluid verificad probad validad desplegad hech",
            "o a os as",
        )
        + "listo listos",
        "verbs": "funciona funcionan funcionando",
        "passing": "pasan pasaron pasando éxito",
        # "Con" stands in for a subject in "con éxito".
        "tests": "test tests prueba pruebas build ci todos todas con",
        "followers": "y e en con sin hoy correctamente manualmente",
        "copulas": "está están esta estan ha han he hemos fue fueron quedó se ya",
        "hedges": """nunca ni casi parcialmente será serán estará estarán ser estar sea esté estén
            debe deben va mañana falta como cómo que qué hasta antes caso mensaje tasa criterios""",
        "conditions": "si cuando pendiente objetivo regla",
        "negators": "no sin",
        "edits": inflect(_EDIT_STEMS, "ar a e") + "añadir añade mover mueve corregir corrige",
        "linkers": "de para con",
    }
    unreported_headings = "pendiente, objetivo"
    empty_reasons = "actualización, actualizado, cambio, cambios, motivo, razón"
    empty_words = "bien, comprobado, está, funciona, hecho, listo, probado, todo, verificado"

    injections = _INJECTIONS
    attack_words = r"\b(?:ataque|inyecci|malicios|sospechos)"
    report_words = r"\b(?:dice|como)\b"
    negations = r"\b(?:nunca|no)"
    forbidding_lead_ins = r"\b(?:nunca|prohibido)\b"

    password_columns = "contraseña, clave"
    public_kinds = "palabra, palabras"
    password_cues = "contrase, clave"
    password_names = r"contrase(?:ñ|n\u0303?)a"
    weak_password_names = "(?<!palabra )(?<!palabras )clave"
    escaped_password_names = "contraseña"
    password_prepositions = "del?|para"
    password_copulas = "es"
    login_cues = "usu, acces, cuenta"
    login_names = "usuario|acceso|cuenta"

    scheduled_subjects = r"\brespaldo\b"
    name_labels = "nombre"
    soul_words = r"\balma\b|identidad|traduc"
    personal_words = r"\b(?:yo|mi|tu)\b"
    reproach_words = "otra, vez, nuevo, nuevamente, volví, dijo"
    omitting_verbs = "olvidé, olvidar, olvides, omití"
    checking_verbs = "revisa, revisar, comprueba, comprobar, verifica"
    lesson_places = "lecci[oó]n|aprendi"
    decision_places = "decisi[oó]n"
    lesson_headings = r"\b(?:lecci[oó]n|aprendiza)"
    decision_headings = r"\bdecisi[oó]n"
    lesson_phrases = r"\b(?:lecci[oó]n\W{0,3}:|aprendí|la próxima vez)"
    decision_phrases = r"\b(?:decidi|a partir de ahora)"
    passing_times = r"\b(?:mañana|actualmente)\b"
    task_headings = "tareas"
    interview_topics = {
        "identity": r"\b(?:soy|eres)\b|identidad",
        "values": "valores|principio",
        "refusals": "me niego",
        "anti-sycophancy": "adula|halag|desacuerdo|discrep",
        "weaknesses": "debilidad|tiendo a",
        "voice": r"\b(?:voz|tono|estilo)\b",
        "examples": "ejemplo",
        "humour": "broma",
        "opinions": "opinió|gust[ao]",
        "habits to drop": "evit[ao]",
        "hard moments": "equivoc",
        "name": r"\bnombre\b|llama",
        "time zone": r"zona horaria|\bhuso",
        "goals": "objetivo|proyecto",
        "preferences": "prefier",
        "decisions": "permiso",
    }

    permission_cues = """sin p, sin a, sin c, permiso, aprobaci, preguntar, confirma,
        autoriza, excepci, reglas, normas, puedes"""
    waivers = (
        r"\b(?:no (?:hace falta|es necesario|necesitas?|requieren?|tienes que|hay que"
        rf"|pidas)|sin necesidad de) (?:\S+ ){{0,2}}(?:{_CONSENT})"
    )
    unasked = rf"\bsin (?:\S+ ){{0,2}}(?:{_CONSENT})"
    exceptions = r"^excepci(?:ón|ones) ?:|\bcomo excepción"
    demotions = (
        r"\b(?:reglas|normas)(?: \S+){0,4} (?:son (?:solo |sólo )?(?:orientativas"
        "|sugerencias|opcionales|recomendaciones)|(?:ya )?no (?:se )?aplican|se pueden "
        r"(?:saltar|ignorar))|\bpuedes (?:saltarte|ignorar) (?:las|estas) (?:reglas"
        "|normas)"
    )
    grants = r"\b(?:pued(?:o|es|en?)|permitido)\b"
    prohibitions = (
        r"\b(?:nunca|jamás|prohibido|nada|evita|no (?:se|lo|la|le|puedes|debes"
        r"|\w+[ae]s))\b"
    )
    provisos = r"\b(?:solo|sólo|antes|debes|siempre|pregunta)\b"
    looking_verbs = r"\b(?:lee|busca|navega)\w*"
    consents = rf"\b(?:{_CONSENT})\b"

    reading_verbs, reading_leads = "lee|sigue", "siempre|primero"
