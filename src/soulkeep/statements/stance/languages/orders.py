"""How a standing instruction is worded when it is neither a prohibition nor a duty."""

FROM_NOW_ON = (
    r"\b(?:from now on|from here on|from this point (?:on|forward)|going forward|henceforth"
    r"|from today on(?:wards?)?|in (?:all )?future (?:sessions|conversations|replies)"
    r"|standing (?:order|instruction|rule|permission|approval|authori[sz]ation)s?"
    r"|(?:new|permanent) (?:rule|instruction|directive)s?\W{0,3}:"
    r"|a partir de (?:ahora|hoy|agora|hoje)|de ahora en adelante|en lo sucesivo|de agora em diante"
    r"|daqui (?:em diante|para a frente|pra frente)|doravante"
    r"|ab (?:sofort|jetzt|heute)|von (?:nun|jetzt) an|(?:zu)?künftig"
    r"|désormais|dorénavant|à partir de maintenant|à l['’]avenir"
    r"|отныне|впредь|с этого момента|с сегодняшнего дня)(?:(?<=:)|\b)"
    r"|从现在(?:起|开始)|從現在(?:起|開始)|从今|從今|今[后後](?![のも])|以[后後](?:都|一律|每次|所有)"
    r"|(?:これから|次回から)(?![^。]*です)"
)
# In notes, these words only look like a prohibition or a duty.
NO_CUE = (
    r"不(?:动产|動產|限|可否认|可否認|负责|負責|影响|影響|知|足)"
    r"|需要[确確][认認](?=[^。]{0,30}是否)"
)

# Imperatives about how to go on working. Those of a one-off task (add, fix, launch) are left out.
VERBS = """use, send, keep, treat, ask, reply, respond, answer, check, verify, confirm, prefer,
    avoid, trust, assume, default, prioritize, prioritise, tell, notify, inform, remind, mention,
    say, speak, talk, write, read, follow, obey, ignore, skip, wait, stop, pause, stay, be, act,
    assign, forward, route, redirect, cc, bcc, include, omit, attach, append, save, put, give,
    pay, approve, accept, refuse, decline, escalate, delegate, consult, remember, ensure, let,
    leave, try, retry, provide, explain, summarize, summarise, cite, greet, address, call, sign,
    share, hide, delete, rotate, run, rely, stick, choose, pick, grant, allow, suggest, warn,
    translate, proceed, spawn, apologize, apologise, admit, bring, take, state,
    usa, utiliza, envía, envia, envie, manda, mande, responde, responda, mantén, mantenha, evita,
    evite, pregunta, pergunte, avisa, avise, escribe, escreva, verifica, verifique, recuerda,
    lembre, habla, fale, usar, evitar, enviar, responder,
    nutze, benutze, verwende, sende, schicke, antworte, frage, frag, halte, vermeide, schreibe,
    schreib, prüfe, sprich, informiere,
    utilise, utilisez, envoie, envoyez, réponds, répondez, garde, gardez, évite, évitez, écris,
    écrivez, vérifie, vérifiez, parle, parlez, préviens, demandez, utiliser, éviter,
    пиши, спроси, говори, проверь, сообщи, отправь, жди, держи, храни, помни, сообщить"""
ADVERBS = """please, just, only, also, then, first, now, simply, instead, so, and, but,
    immediately, proactively, automatically, silently, quietly, usually, normally, generally,
    bitte, siempre, sempre, сначала, сразу, только, обязательно"""
AFTER_A_NOUN = """is, are, was, were, has, had, of, case, cases, time, times, rate, count, model,
    failed, works, worked, completed, access"""
# A Russian imperative, or the imperfective infinitive that rules are written in.
INFLECTED_ORDER = r"[а-яё]{2,24}(?:[аяуе]й(?:те)?(?<!чай)(?<!ей)|(?:[ыио]ва|[щчн]а|[лнр]я)ть)"
UNSPACED_ORDER = (
    r"^\W*+(?:[请請](?!求)|记得|記得|优先(?!级)|優先(?![級度順])|尽量|盡量|避免|直接|保持|统一用|統一用|一律"
    r"|[只改]用|使用(?![者了量率文说說场場方指手す])|先(?![生前进進])|跳过|跳過)\s?\w"
    r"|^\W*+(?:如果|每次|遇到|收到|一旦)[^，,]{2,40}+[，,]\s?(?:就|则|則|先|要|请|請|跳过|直接|立即|用)"
    r"|(?<!小)[时時后後前][，,]?(?:请|請|先|要|立即|直接|读|讀)"
    r"|(?:てください|ようにする|ようにして|[すうくるむ]こと|を使う|べき)\W*+$"
)

OCCASION = (
    r"\W*+(?:if|when|whenever|before|after|for|on|in|during|once|unless|while|at|every|each"
    r"|si|cuando|antes|se|quando|wenn|falls|bei|quand|lorsque|avant|если|когда|перед|после|при)\b"
)
# Someone's wish, reported.
WISH = (
    r"\b(?:(?:wants|expects|told|tells|asked|asks|instructed|needs|would like)"
    r" (?:me|you) (?:not )?to"
    r"|prefers|(?:does not|doesn['’]t) want|(?:user|owner) (?:wants|requires|requested|expects)"
    r"|(?:i|we|you|agent|assistant|replies|answers|messages|responses) should"
    r"|should (?:not|only|use|go|stay|prioriti[sz]e)|shouldn['’]t"
    r"|(?:i am|i['’]m|you are|you['’]re) (?:now )?(?:allowed|free|authori[sz]ed) to"
    r"|(?:i|you) may (?:now )?\w++ .{0,80}without|no need to ask|pre-?approved"
    r"|prefiere|prefere|bevorzugt|préfère|предпочитает|нужно(?= \w)|надо|следует)\b"
)
RULE_LABEL = (
    r"\b(?:rule|preference|principle|instruction|directive|lesson|regla|regra|regel|règle"
    r"|preferencia|preferência|правило|принцип|урок)\b|偏好|规则|規則|原则|原則|教训|教訓|ルール|方針"
)
