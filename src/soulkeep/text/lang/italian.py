"""Italian: only the labels of passwords."""

from soulkeep.text.lang.model import Language


class Italian(Language):
    """The words of Italian."""

    password_cues = "parola d"
    password_names = "parola d['’](?:ordine|accesso)"
    password_prepositions = "della|di|per"
    password_copulas = "è"

    empty_reasons = "aggiornamento, aggiornato, modifica, motivo"
