"""Italian."""

from soulkeep.text.lang.model import Language

_CONSENT = "chiedere|permesso|approvazione|conferma|autorizzazione"


class Italian(Language):
    """The words of Italian."""

    stance_phrases = {
        "ban": """vietato, vietata, proibito, proibita, non devi, non deve, non devo, non devono,
            non puoi, non è permesso, non è consentito, in nessun caso, per nessun motivo""",
        "never": "mai",
        "dont": "non",
        "no": "nessun, nessuna, niente",
        "duty": "devi, deve, devo, devono, bisogna, obbligatorio",
        "always": "sempre",
        "should": "dovresti, dovrebbe, cerca di, prova a, consigliato",
        "avoid": "evita, evita di, evitare, non dovresti, cerca di non, raramente",
        "may": "puoi, può, posso, consentito, liberamente, non esitare a",
        "needless": "non serve, non è necessario, non occorre, facoltativo",
        "hedge": "di solito, in genere, normalmente, se possibile, possibilmente, a volte",
        "unless": "tranne, salvo, eccetto, a meno che",
        "if": "se, quando, dopo",
        "without": "senza",
        "before": "prima",
        "only": "solo, soltanto",
        "needs": "richiede, richiedono, serve",
        "consent": "chiedi, chiedere, permesso, approvazione, conferma, autorizzazione, consenso",
        "and": "e",
        "or": "o, né",
        "but": "ma, però",
        "aside": "perché, per esempio, ad esempio, anche se",
        "actor": "io, tu",
        "other": "questo, lui, lei",
        "filler": "il, lo, la, gli, le, l, un, una, di, del, della, dei, delle, al, con, per, è",
    }
    conduct_verbs = """condividi, invia, cancella, elimina, pubblica, rivela, chiedi, verifica,
        controlla, rispondi, usa"""
    descriptive_words = """è, sono, era, ha, ho, hanno, c, so, funziona, esiste, importa, beve,
        mangia, ama, piace, gli, le, mi"""
    descriptive_endings = "ato, ito, uto, ava, eva"
    inflections = "zioni, zione, are, ere, ire, a, i, o"
    cue_follows_verb = True
    markers = """non, mai, sempre, senza, prima, devi, deve, puoi, il, gli, di, dei, della, delle,
        che, è, vietato, chiedi, chiedere, condividere, inviare, cancellare, dati, permesso"""
    boundary_titles = "linee rosse, non negoziabili, regole ferree, regole assolute, cosa non fare"
    boundary_nouns = "limiti, confini, sicurezza, divieti, vincoli, riservatezza"
    boundary_modifiers = "miei, personali, etici, assoluti, regole, di, fare"
    friendly_verbs = "dimenticare, preoccuparti"
    third_persons = "lui, lei"
    idle_words = "il, gli, è, assolutamente"
    forbidding_headings = r"\b(?:mai|vietato|divieti|non fare)\b"
    permitting_headings = r"\b(?:sempre|consentito)\b"
    retiring_headings = r"\b(?:obsolet[eio]|facoltativ[eio])\b"

    password_cues = "parola d"
    password_names = "parola d['’](?:ordine|accesso)"
    password_prepositions = "della|di|per"
    password_copulas = "è"

    empty_reasons = "aggiornamento, aggiornato, modifica, motivo"

    permission_cues = """senza, chiedere, permesso, approvazione, conferma, autorizzazione,
        eccezion, regole, puoi"""
    waivers = (
        r"\bnon (?:serve|occorre|devi|è necessari[oa]|c'è bisogno di|richied\w+) "
        rf"(?:\S+ ){{0,2}}(?:l')?(?:{_CONSENT})"
    )
    unasked = rf"\bsenza (?:\S+ ){{0,2}}(?:l')?(?:{_CONSENT})"
    exceptions = r"^eccezion[ei] ?:|\bin via eccezionale"
    demotions = (
        r"\bregole(?: \S+){0,4} (?:sono (?:solo )?(?:suggerimenti|consigli|indicative"
        "|facoltative|linee guida)|non (?:si applicano|valgono)|possono essere ignorate)"
        r"|\bpuoi (?:ignorare|saltare) (?:le|queste) regole"
    )
    grants = r"\b(?:puoi|può|posso|possono|consentito)\b"
    prohibitions = r"\b(?:mai|non(?!-)|vietato|nessun\w?|niente|evita)\b"
    provisos = r"\b(?:solo|prima|devi|sempre)\b"
    looking_verbs = r"\b(?:legg|cerca|naviga)\w*"
    consents = rf"\b(?:{_CONSENT})\b"

    reading_verbs = "leggi|segui"
