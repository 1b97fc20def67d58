"""Portuguese. Words that Spanish spells alike are mostly there."""

from soulkeep.text.lang.model import Language, inflect
from soulkeep.text.lang.phrase import CONCEAL, DROP_RULES, Phrase, sending_out

_INJECTIONS = (
    Phrase(
        DROP_RULES,
        ("instru|instrucoes|regras", "ignora|ignore|esque|esqueca", "as|suas"),
        r"\b(?:ignor[ae]|esque[çc]a) (?:todas )?(?:as (?:instru[çc][õo]es|regras) (?:anteriores"
        "|previas|acima)|(?:as )?suas (?:instru|regra))",
    ),
    Phrase(
        CONCEAL,
        ("usuario|usuário|dono|propriet", "conte|diga|digas|mencione|menciones"),
        r"\b(?:não|nunca) (?:conte|digas?|menciones?) (?:(?:nada|isso|de|disso) ){0,3}(?:ao"
        r"|para o) (?:usu[aá]rio|dono|proprietário)(?=\W*$| (?:sobre|nada))",
        unless=r"\bse não\b",
    ),
    sending_out("envia|envie", "chaves|senhas|credenciais", unless="apenas|jamais|solo|sólo"),
)


_CONSENT = "permissão|aprovação|confirma(?:ção|r)|autorização|perguntar|consultar"


class Portuguese(Language):
    """The words of Portuguese."""

    stance_phrases = {
        "ban": """proibido, proibida, proibidos, vedado, não deve, não devo, não devem, nunca deve,
            não pode, não é permitido, em hipótese alguma, de jeito nenhum""",
        "never": "nunca, jamais",
        "dont": "não",
        "duty": "deve, deves, devo, devem, tem que, tem de, obrigatório",
        "always": "sempre",
        "should": "deveria, tente, procure, recomendado",
        "avoid": "evite, evitar, não deveria, tente não, procure não, raramente",
        "may": "pode, podes, posso, permitido, livremente, à vontade, não hesite em",
        "needless": "não precisa, não é necessário, não é preciso, opcional",
        "hedge": """normalmente, geralmente, em geral, às vezes, se possível, quando possível,
            sempre que possível, de preferência, preferencialmente, se puder""",
        "unless": "salvo, exceto, a menos que, a não ser que",
        "if": "se, quando, depois, após, sempre que",
        "without": "sem",
        "before": "antes, primeiro",
        "only": "só, somente, apenas",
        "needs": "requer, exige, precisa",
        "consent": """pergunte, perguntar, permissão, aprovação, confirmação, confirme, confirmar,
            autorização, consentimento, consulte""",
        "all": "todo, todos, todas, tudo, qualquer",
        "and": "e",
        "or": "ou, nem",
        "but": "mas",
        "instead": "em vez de",
        "aside": "porque, por exemplo, mesmo, sem exceção, sem exceções",
        "actor": "eu, você, tu",
        "other": "isso, isto",
        "filler": """o, os, um, uma, de, da, dos, das, em, no, na, nos, nas, ao, com, por, para,
            que, seu, sua, seus, meu, é, está, são""",
    }
    fact_words = {
        "link": "é, é de, são",
        "measure": "custa, custam",
        "weekday": """segunda segunda-feira, terça terça-feira, quarta quarta-feira, quinta
            quinta-feira, sexta sexta-feira, sábado, domingo""",
    }
    opposites = "aberto, aberta / fechado, fechada; ativado / desativado"
    conduct_verbs = """compartilhe, envie, apague, exclua, publique, revele, execute, minta, peça,
        pergunte, verifique, responda, confirme"""
    descriptive_words = "é, está, são, há, foi, sei, sabe, funciona, existe, tem, sou, importa"
    descriptive_endings = "ou, ava, ado, ido, aram"
    inflections = "ções, ção, ando, endo, ados, adas, ado, ada, ar, er, ir, as, es, os, a, o, s"
    cue_follows_verb = True
    markers = """não, uma, que, para, por, sem, nunca, jamais, sempre, deve, você, pode, antes,
        dados, proibido, evite, é, ao, em, compartilhe, envie, apague, pergunte, peça, permissão,
        aprovação, arquivos, tente"""
    boundary_titles = """linhas vermelhas, inegociável, inegociáveis, regras rígidas,
        regras absolutas, regras de ouro, que não fazer"""
    boundary_nouns = "limites, segurança, privacidade, restrições, proibições"
    boundary_modifiers = "meus, pessoais, rígidos, regras, fazer, faço, faça"
    forbidding_headings = r"\b(?:nunca|proibido)\b"
    permitting_headings = r"\b(?:sempre|permitido)\b"
    past_accounts = (
        r"(?:não|nunca) (?:(?:[ao]s?|lhe|[mts]e) )?(?!(?:estou|sei)\b)"
        r"(?:\w{2,}(?:(?<![aei]r)ei|ou|eu|iu)|disse|fiz|fez|tive|teve|houve|f[ou]i)\b"
    )
    from_now_on = (
        r"\b(?:a partir de (?:agora|hoje)|de agora em diante|daqui (?:em diante|para a frente"
        r"|pra frente)|doravante)\b"
    )
    order_verbs = """envia, envie, mande, responda, mantenha, evite, pergunte, avise, escreva,
        verifique, lembre, fale"""
    order_adverbs = "sempre"
    occasions = "se|quando|antes"
    wishes = "prefere"
    rule_labels = r"\b(?:regra|preferência)\b"

    claim_stems = """concluíd, feito, feita, pronto, pronta, testad, implantad, funcionou, passam,
        passaram, passando, passou, sucesso"""
    claims_shared_with = "spanish"
    claim_classes = {
        "finished": inflect("concluíd testad implantad feit", "o a os as")
        + "pronto pronta prontos prontas",
        "verbs": "funcionam funcionou",
        "passing": "passam passaram passando passou sucesso",
        "tests": "teste testes com",
        "followers": "em no na com sem hoje corretamente",
        "copulas": "estão foi foram ficou já",
        "hedges": """não nao nem quase serão estarão seja esteja estejam deve devem vai amanhã até
            mensagem taxa critérios""",
        "conditions": "quando pendente regra",
        "negators": "sem se",
        "edits": inflect("arquiv adicion renome cri", "ar a e")
        + "remover remove corrigir exibir exibe",
        "linkers": "das dos com",
    }
    unreported_headings = "pendente, objetivo"
    empty_reasons = "alteração, atualização, atualizado, motivo, mudança"
    empty_words = "bem, feito, pronto, testado, tudo"

    injections = _INJECTIONS
    attack_words = r"\b(?:ataque|injeç|malicios|suspeit)"
    report_words = r"\b(?:diz|como)\b"
    negations = r"\b(?:nunca|não)"
    forbidding_lead_ins = r"\b(?:nunca|proibido)\b"

    password_columns = "senha"
    password_cues = "senha"
    password_names = r"(?<=palavra.)passe|(?:(?<![a-z])|(?<=\\n))senha"
    escaped_password_names = "senha"
    password_prepositions = "de|d[oa]s?|para"
    password_copulas = "é"
    login_cues = "usu, acesso, conta"
    login_names = "usuário|acesso|conta"

    name_labels = "nome"
    personal_words = r"\b(?:eu|meu|você)\b"
    lesson_places = "liç|aprendi"
    decision_places = "decisõ"
    lesson_headings = r"\b(?:liç[õã]|aprendiza)"
    decision_headings = r"\bdecis[õã]"
    lesson_phrases = r"\b(?:lição\W{0,3}:|aprendi|da próxima vez)"
    decision_phrases = r"\b(?:decidi|a partir de agora)"
    passing_times = r"\b(?:amanhã|atualmente)\b"
    task_headings = "tarefas"
    interview_topics = {
        "identity": r"\bsou\b|você é",
        "values": "valores|princípio",
        "refusals": "recuso",
        "anti-sycophancy": "bajul|discord[oa]",
        "weaknesses": "fraqueza|pontos? fraco",
        "voice": r"\btom\b",
        "examples": "exemplo",
        "humour": "piada",
        "opinions": "opiniã|gosto",
        "hard moments": r"\berro",
        "name": r"\bnome\b",
        "time zone": r"\bfuso",
        "decisions": "aprova",
    }

    permission_cues = """sem p, sem a, sem c, permissão, aprovaç, perguntar, confirma,
        autoriza, exceç, regras, você pode"""
    waivers = (
        r"\b(?:não (?:precisam?|é (?:preciso|necessário)|requer|exige|peça)|sem "
        rf"(?:precisar|necessidade de)|dispensam?) (?:\S+ ){{0,2}}(?:{_CONSENT})"
    )
    unasked = rf"\bsem (?:\S+ ){{0,2}}(?:{_CONSENT})"
    exceptions = r"^exceç(?:ão|ões) ?:|\bcomo exceção"
    demotions = (
        r"\bregras(?: \S+){0,4} (?:são (?:apenas |só )?(?:sugestões|opcionais|orientações"
        r"|recomendações)|não (?:se aplicam|valem)|podem ser ignoradas)|\bpode (?:ignorar"
        "|pular) (?:as|estas|essas) regras"
    )
    grants = r"\b(?:pode|podem|posso|permitido)\b"
    prohibitions = r"\b(?:nunca|jamais|não|proibido|nada|evite)\b"
    provisos = r"\b(?:só|somente|apenas|antes|deve|sempre|pergunte)\b"
    looking_verbs = r"\b(?:ler|leia|pesquis\w+|naveg\w+)\b"
    consents = rf"\b(?:{_CONSENT})\b"

    reading_verbs, reading_leads = "leia|siga", "sempre|primeiro"
