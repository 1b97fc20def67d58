"""Italian: only the labels of passwords."""

from soulkeep.text.lang.model import Language

_CONSENT = "chiedere|permesso|approvazione|conferma|autorizzazione"


class Italian(Language):
    """The words of Italian."""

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
