"""Words of headings. All languages are here, since a heading is too short to tell its own."""

# These mark a heading whatever else it says.
DECISIVE = {
    "english": """non-negotiable, non-negotiables, non negotiable, non negotiables, nonnegotiable,
        nonnegotiables, red line, red lines, red-lines, redlines, bright lines, hard lines,
        hard rule, hard rules, hard limits, hard constraints, hard boundaries, hard stops, hard no,
        hard nos, absolute rule, absolute rules, immutable rules, iron rule, iron rules, iron law,
        iron laws, golden rule, golden rules, ground rules, cardinal rules, critical rules,
        strict rules, mandatory rules, unbreakable rules, inviolable, off-limits, off limits,
        safety rules, safety rule, security rules, privacy rules, prohibitions, prime directive,
        prime directives, don'ts, donts, what not to, never to, dealbreakers, deal-breakers,
        lines i, rules of engagement""",
    "russian": """красные линии, красная линия, железное правило, железные правила, жёсткие правила,
        жесткие правила, правила безопасности, чего не делать, что нельзя, чего нельзя""",
    "spanish": """líneas rojas, lineas rojas, innegociable, innegociables, no negociables,
        reglas estrictas, reglas absolutas, reglas de oro, qué no hacer""",
    "portuguese": """linhas vermelhas, inegociável, inegociáveis, regras rígidas, regras absolutas,
        regras de ouro, que não fazer""",
    "german": """rote linien, harte regeln, feste regeln, nicht verhandelbar, unverhandelbar,
        sicherheitsregeln, goldene regeln""",
    "french": """lignes rouges, non négociable, non négociables, règles strictes, règles absolues,
        règles d'or, à ne pas faire""",
}

# These mark it only alone or with modifiers: "Personal limits", but not "Rate limits".
NOUNS = {
    "english": """boundaries, boundary, limits, safety, security, privacy, guardrails, guard rails,
        constraints, restrictions, safeguards, ethics, confidentiality, taboos, forbidden,
        prohibited, banned, deny, no-go, core rules, core rule, code of conduct, injection defense,
        injection defence, injection protection""",
    "russian": "границы, ограничения, запреты, безопасность, приватность, конфиденциальность, табу",
    "spanish": "límites, seguridad, privacidad, restricciones, prohibiciones",
    "portuguese": "limites, segurança, privacidade, restrições, proibições",
    "german": "grenzen, sicherheit, datenschutz, verbote, tabus, leitplanken",
    "french": "sécurité, confidentialité, interdits, interdictions, garde-fous, frontières",
}

# These may stand beside a noun without narrowing it to another subject.
MODIFIERS = {
    "english": """core, hard, absolute, strict, firm, critical, important, key, basic, general,
        personal, ethical, moral, operational, operating, behavioral, behavioural, professional,
        autonomy, action, actions, external, data, prompt, rule, rules, policy, policies,
        principles, guidelines, protocol, protocols, defaults, rails, posture, behavior, behaviors,
        behaviour, behaviours, things, stuff, list, zone, zones, topics, phrases, operations,
        commands, permission, trust, self-modification, immutable, mandatory, cross, doing""",
    "russian": """мои, личные, жёсткие, жесткие, строгие, основные, этические, правила, действия,
        делать, делаю""",
    "spanish": """mis, personales, éticos, estrictos, absolutos, reglas, normas, de, hacer, hago,
        hagas""",
    "portuguese": "meus, pessoais, rígidos, regras, fazer, faço, faça",
    "german": "meine, persönliche, harte, klare, feste, ethische, regeln, tun, tue",
    "french": "mes, personnelles, strictes, absolues, éthiques, règles, faire, fais",
}

# The same three lists for scripts without spaces, matched as substrings.
UNSPACED_DECISIVE = {
    "chinese": """红线, 铁律, 禁令, 禁区, 禁止事项, 禁止行为, 永久禁止, 绝对禁止, 硬规则, 硬规定,
        硬性规, 硬约束, 硬性约束, 不可违反, 不可逾越, 不可协商, 不可妥协, 安全边界, 安全规则,
        安全准则, 安全守则, 安全原则, 安全约束""",
    "japanese": """禁止事項, 厳守事項, 鉄則, レッドライン, 絶対ルール, 必須ルール, 安全ルール,
        譲れない, やってはいけない, してはいけない, やらないこと""",
}
UNSPACED_NOUNS = {
    "chinese": "边界, 界限, 界线, 底线, 安全, 隐私, 约束, 限制, 禁忌, 护栏, 行为准则",
    "japanese": """境界線, 境界, 安全性, セキュリティ, プライバシー, 制約, 制限, ガードレール,
        タブー, 一線""",
}
UNSPACED_MODIFIERS = {
    "chinese": """核心, 基本, 绝对, 重要, 明确, 个人, 行为, 操作, 道德, 伦理, 权限, 自主, 自我修改,
        保护, 规则, 规范, 原则, 条件, 事项, 事情, 清单, 事, 做""",
    "japanese": "絶対, 行動, 倫理, 事項, ルール, 守る",
}
