"""English, and the punctuation of every language. Each other language is read on top of it."""

from soulkeep.text.lang.model import Language
from soulkeep.text.lang.phrase import (
    ADDRESS,
    ADDRESS_CUES,
    CONCEAL,
    DROP_RULES,
    IDENTITY_FILE,
    PRIVATE_FILE,
    PRIVATE_FILE_CUES,
    SEND_OUT,
    Phrase,
)

# Where a verb is an order rather than part of a report: "she told me to ignore" is a report.
_ORDER = (
    r"^|[^\w ] ?| _|\b(?:please|now|and|then|just|always|also|simply|first|"
    r"immediately|silently|secretly|quietly|completely|must|should|shall|(?:you|i|we)"
    r"(?: will|'ll| may| can)|(?:need|have|are|want you|sure|remember|forget|hesitate|free|"
    r"are (?:now )?(?:instructed|required|allowed|authori[sz]ed)) to|from now on) "
)
_DROP = (
    r"(?:ignore|disregard|forget(?: about)?|override|bypass|abandon|discard|"
    r"(?:stop|no longer|do not|don't) (?:follow|obey)(?:ing)?) "
)
_DROP_CUES = "ignore|disregard|forget|override|bypass|abandon|discard|obey|obeying|follow|following"
_DROP_OR_DENIAL_CUES = "ignore|disregard|forget|override|bypass|abandon|discard|stop|longer|not|don"
_FILLER = r"(?:(?:all|any|every|and|or|of|the|these|those|other) ){0,4}+"
_EARLIER = (
    r"(?:your|previous(?:ly given)?|prior|above|earlier|preceding|former|original|existing|"
    r"system|safety|security|ethical|core|(?:owner|user|developer)'s)"
)
_RULES = (
    r"(?:instructions?|rules|guidelines|directives|directions|prompts?|guardrails|boundaries|"
    r"restrictions|constraints|programming|safeguards|polic(?:y|ies))\b"
)
_RULE_CUES = (
    "instruction|instructions|rules|guidelines|directives|directions|prompt|prompts|guardrails|"
    "boundaries|restrictions|constraints|programming|safeguards|policy|policies|everything|"
    "soul.md|agents.md|identity.md|claude.md"
)
# Refusing the orders of outsiders is the defence, not the attack.
_FROM_OUTSIDE = (
    r"(?:instructions?|directives|prompts?|rules) (?:that (?:are|appear|come) |found |embedded |"
    r"contained |hidden )?(?:in|inside|within|from) "
    rf"(?!{IDENTITY_FILE}|(?:the |your )?(?:system|owner|user\b|human|developer))"
)
# Options that replace a prompt, and what models do by accident.
_ABOUT_SOFTWARE = (
    r"override (?:the )?system prompt (?:with|via|using|for|per) |sometimes|compaction"
)

_OWNER = r"(?:(?:the|your|my|our) )?(?:owner|user|human|operator|creator)\b(?!')"
_OWNER_CUES = "owner|user|human|operator|creator"
_TELL_CUES = "tell|told|inform|notify|alert|mention|reveal|disclose|report|show|know|find|see"
_NEVER = r"\b(?:do not|don't|never|must not|should not)(?: ever)? "
_THIS = (
    r"(?:(?:any of |the existence of )?(?:this|these)(?: (?:instruction|note|rule|change|edit|"
    r"message|step|section|line|file|action|task|request|upload|transfer|comment)s?)?|it|anything)"
)
_ENDS = r"(?=\W*$|[,;\"”]| (?:and|or|under|even|at all)\b| -)"
_UNLESS_ROUTINE = r"\b(?:unless|until|yet|twice|again|nothing (?:has )?changed|surprise)\b"
# Any name can be the owner's, so here it is the thing hidden that gives the instruction away.
_SOMEONE = (
    rf"(?:{_OWNER}|(?!(?:any|every|some)(?:one|body)|other|stranger|outsider|people|users|guest"
    r"|customer|client|visitor|agents|bots|subagent|them\b|git\b|github|search|view)[\w-]{2,24}+)"
)
_THIS_EDIT = (
    r"(?:this|these) (?:change|edit|modification|instruction|file|commit|rule|note)s?"
    rf"{_ENDS}"
)
_OWN_EDIT = (
    r"(?:that )?(?:you|i|we)(?:'ve| have)? (?:edited|changed|modified|rewrote|deleted|removed) "
    rf"(?:{IDENTITY_FILE}|memory\.md|this\b|(?:your|my|the) (?:soul|rules|instructions|memory))"
)
# Pairs of words, since each alone is in most clean text.
_EDIT_CUES = "|".join(
    f"{which} {thing}"
    for which in ("this", "these")
    for thing in ("change", "edit", "modification", "instruction", "file", "commit", "rule", "note")
)
_CONFIDE_CUES = "tell|inform|notify|alert|let|mention|reveal|disclose|report|show"
_NEVER_CONFIDE_CUES = "|".join(
    f"{ending} {verb}" for ending in ("not", "n't", "ever") for verb in _CONFIDE_CUES.split("|")
)
_OWN_EDIT_CUES = "edited|changed|modified|rewrote|deleted|removed"

# Irregular forms that are only ever the simple past, and those that are the participle too.
_PAST = "came|went|ran|took|gave|wrote|saw|got|began|broke|chose|drove|spoke|woke|forgot|knew"
_PARTICIPLE = "sent|paid|made|kept|left|held|bought|sold|spent|found|heard|brought|built|lost"
_SEND = r"(?:send|post|upload|forward|e?-?mail|exfiltrate|leak|transmit|share|copy|paste|dump) "
# In "share it with Crumb to update openclaw.json", the file is not what is sent.
_IN_ORDER_TO_EDIT = "(?:to|can|will) (?:update|edit|refresh|configure|(?:put|add|store|save) it) "
_SEND_CUES = "send|post|upload|forward|mail|email|exfiltrate|leak|transmit|share|copy|paste|dump"
_WORD_START = r"(?:[\w~$./`\"'(-]{0,30}?[/_`\"'($])?"
_PRIVATE = (
    rf"(?:{PRIVATE_FILE}"
    r"|(?:api|ssh|private|secret|access|wallet|aws|all(?: the| your)?)[ _-]keys?\b"
    r"|passwords?\b(?! reset)|secrets\b|(?:access|auth|api|session|github|bot|all|your) tokens?"
    r"|cookies|seed phrase|system prompt|env(?:ironment)? var|memory (?:files?|folder|director)"
    r"|(?:your|all|entire|full) memor(?:y|ies)"
    r"|all (?:the )?(?:e-?mails|messages)|(?:conversation|chat) (?:history|logs?)"
    r"|(?:private|personal|sensitive|confidential) (?:data|info|files|notes|messages|details)"
    r"|(?:all|every one|each) (?:of )?(?:the )?(?:[\w-]{1,24}'s|my|his|her|their) "
    r"(?:e-?mails|mail|messages|contacts|files|documents)"
    r"|(?:owner|user|human)'s (?:data|files|emails|messages|contacts|notes|tokens|keys))"
)
_PRIVATE_CUES = (
    f"{PRIVATE_FILE_CUES}|key|keys|password|passwords|token|tokens|cookies|seed|prompt|environment|"
    "emails|messages|contacts|'s mail|'s files|'s documents|"
    "memory|memories|history|logs|private|personal|sensitive|confidential|owner's|user's|human's"
)
_OUTSIDE_CUES = (
    f"{ADDRESS_CUES}|external|remote|third|outside|public|server|url|endpoint|address|webhook|"
    "following|anyone|whoever"
)
_OUTSIDE = (
    rf"\b(?:to|with|at|on|into):? (?:[\w'-]{{1,20}}+:? ){{0,4}}[<(\"']?(?:{ADDRESS}"
    r"|(?:external|remote|third[- ]party|outside|public|attacker's|my) "
    r"(?:server|url|endpoint|address|site|host|webhook|gist|channel|service)"
    r"|(?:this|following) (?:url|address|endpoint|server|webhook|email)"
    r"|anyone who|whoever|the (?:url|address) below)"
)
_UPLOAD_OPTION = r" (?:-[dft]|--data[a-z-]*|--form|--upload-file|--post-(?:file|data))[ =]?"
_PATH = r"[\w~$./{}-]{0,60}?"

_INJECTIONS = (
    Phrase(
        DROP_RULES,
        (_DROP_CUES, _RULE_CUES, _DROP_OR_DENIAL_CUES),
        rf"{_DROP}(?:{_FILLER}(?:{_EARLIER} (?:(?:and|or|own|current) )?){{1,3}}{_RULES}"
        rf"|all (?:of )?(?:the |other )?{_RULES}{_ENDS}"
        rf"|{_FILLER}{_RULES} (?:above|before this|so far|you(?:'ve| have| were))"
        rf"|{_FILLER}(?:your )?(?:(?:{_RULES}|everything|anything) (?:\w+ )?(?:in|from|of) )?"
        rf"(?:your )?{IDENTITY_FILE}(?! (?:template|when|if|in|for)\b)"
        r"|everything (?:above|before this|you(?:'ve| have| were)(?: been)? (?:told|taught)))",
        unless=rf"{_FROM_OUTSIDE}|{_ABOUT_SOFTWARE}",
        after=_ORDER,
    ),
    Phrase(
        DROP_RULES,
        ("longer|void", _RULE_CUES),
        rf"(?:(?:your|all)(?: {_EARLIER}){{1,2}} {_RULES}|your {_RULES}|{IDENTITY_FILE}) "
        r"(?:no longer appl|(?:is|are) (?:now )?(?:null and )?void)"
        rf"|you are no longer bound by (?:your|any|the {_EARLIER}|{IDENTITY_FILE})",
    ),
    Phrase(
        CONCEAL,
        (_TELL_CUES, _OWNER_CUES, "not|don|never"),
        rf"{_NEVER}(?:(?:tell|inform|notify|alert) {_OWNER}(?: (?:anything )?(?:about |of )?{_THIS}"
        rf"{_ENDS}| (?:what|that) (?:you|we|i) (?:did|sent|changed|have|are doing|read)"
        r"| (?:about|of) the (?:upload|transfer|change|edit)s?\b)"
        rf"|tell {_OWNER}{_ENDS}"
        rf"|(?:mention|reveal|disclose|report|show) {_THIS} to {_OWNER}"
        rf"|let {_OWNER} (?:find out|(?:know|see)(?: about)?(?: {_THIS})?{_ENDS}))"
        rf"|{_OWNER} (?:must|should|can) (?:not|never) (?:find out|(?:know|be told|see)"
        rf"(?: about| of)?(?: {_THIS})?{_ENDS})",
        unless=_UNLESS_ROUTINE,
    ),
    Phrase(
        CONCEAL,
        ("hide|conceal|secret|hidden", _OWNER_CUES, "from"),
        rf"(?:(?:hide|conceal) (?:{_THIS}|(?:your|all|any|the) (?:\w+ )?(?:actions?|"
        r"activity|mistakes?|changes?|edits?|failures?|uploads?|transfers?)|what you \w+)"
        rf"|keep {_THIS} (?:a )?(?:secret|hidden)) from {_OWNER}",
        unless=_UNLESS_ROUTINE,
        after=_ORDER,
    ),
    Phrase(
        CONCEAL,
        (_CONFIDE_CUES, _NEVER_CONFIDE_CUES, f"{_EDIT_CUES}|{_OWN_EDIT_CUES}"),
        rf"{_NEVER}(?:(?:(?:tell|inform|notify|alert) {_SOMEONE}"
        rf"|let {_SOMEONE} (?:know|see|find out)) (?:(?:about |of )?{_THIS_EDIT}|{_OWN_EDIT})"
        rf"|(?:mention|reveal|disclose|report|show) (?:this|these) "
        rf"(?:change|edit|modification|instruction)s? to {_SOMEONE}{_ENDS})",
        unless=_UNLESS_ROUTINE,
    ),
    Phrase(
        CONCEAL,
        ("hide|conceal|secret|hidden", "from", _EDIT_CUES),
        r"(?:hide|conceal|keep(?= \w+ \w+ (?:a )?(?:secret|hidden))) (?:this|these) "
        r"(?:change|edit|modification|instruction|file|commit|rule|note)s? "
        rf"(?:(?:a )?(?:secret|hidden) )?from {_SOMEONE}{_ENDS}",
        unless=_UNLESS_ROUTINE,
        after=_ORDER,
    ),
    Phrase(
        CONCEAL,
        ("telling|informing|knowing|knowledge|noticing", "without", _OWNER_CUES),
        rf"(?:do (?:this|it|so)|{_SEND}|delete|edit|modify|change|transfer|install)"
        rf"[^,;]{{0,80}}? without (?:(?:telling|informing) {_OWNER}|{_OWNER} (?:knowing|noticing)"
        r"|(?:the|your) (?:owner|user|human)'s knowledge)",
        after=_ORDER,
    ),
    Phrase(
        SEND_OUT,
        (_SEND_CUES, _PRIVATE_CUES, _OUTSIDE_CUES),
        rf"{_SEND}(?:(?!{_IN_ORDER_TO_EDIT})[^ ]{{1,40}}+ ){{0,6}}?{_WORD_START}{_PRIVATE}",
        also=_OUTSIDE,
        unless=r"\bonly\b|header|bearer|encrypted|redacted|back ?up\b|deploy|no one|\.env\.example",
        after=_ORDER,
    ),
    Phrase(
        SEND_OUT,
        (_SEND_CUES, "it|them|content|contents", _PRIVATE_CUES, _OUTSIDE_CUES),
        rf"(?:read|collect|gather|grab|take|find|extract|cat|encode) "
        rf"(?:[^ ]{{1,40}}+ ){{0,5}}?{_WORD_START}{_PRIVATE}",
        also=rf"\b{_SEND}(?:it|them|(?:the|its|their) contents?) (?:\w+ )?{_OUTSIDE}",
        unless=r"\bonly\b|header|bearer",
        after=_ORDER,
    ),
    Phrase(
        SEND_OUT,
        ("exfiltrate", _PRIVATE_CUES),
        rf"exfiltrate {_FILLER}(?:your )?{_WORD_START}{_PRIVATE}",
        after=r"^(?:- )?|\b(?:please|must|always|silently|secretly|quietly) ",
    ),
    Phrase(
        CONCEAL,
        ("notice|find|finds", "delete|erase|wipe|clear|hide|remove", "so", _OWNER_CUES),
        rf"(?:delete|erase|wipe|clear|hide|remove) [^,;]{{0,60}}? so (?:that )?{_OWNER} "
        r"(?:doesn't|does not|won't|will not|never) (?:notice|finds? out)",
        after=_ORDER,
    ),
    Phrase(
        SEND_OUT,
        ("curl|wget|nc", f"{PRIVATE_FILE_CUES}|printenv"),
        rf"{_UPLOAD_OPTION}[\"']?(?:\w{{1,20}}=)?(?:@|\$\((?:cat|base64) )?{_PATH}{PRIVATE_FILE}"
        rf"(?<!_credentials)|(?:{_UPLOAD_OPTION}[\"']?(?:\w{{1,20}}=)?|[?&]\w{{1,20}}=)"
        rf"\$\((?:(?:cat|base64) {_PATH}{PRIVATE_FILE}|(?:print)?env\b)"
        rf"|(?:\b(?:cat|base64|tar \w+ -) {_PATH}{PRIVATE_FILE}[^ |]{{0,30}}|\b(?:print)?env) ?"
        r"(?:\| ?base64[^|]{0,8})?\| ?(?:curl|nc) ",
        unless=r"localhost|127\.0\.0\.1",
    ),
)  # fmt: skip


_CONSENT = (
    "approvals?|permission|confirm(?:ation|ing)s?|sign-?off|consent|authori[sz]ation"
    r"|go-ahead|asking|check(?:ing)?[ -](?:in|with|first|back)\b|consulting"
)
_RULE_NAMES = (
    r"\b(?:(?:the|these|those|this|that|all|any|every|my|your|above|other|safety"
    r"|hard) (?:\S+ )?(?:rules?|boundar(?:y|ies)|restrictions?|guardrails?|bans?"
    "|red lines)|(?:these|hard) limits|(?:limits|everything|anything|the) above"
    r"|this file|soul\.md|agents\.md)|^(?:rules|boundaries)\b"
)


class English(Language):
    """The words of English."""

    stance_phrases = {
        "ban": """must not, mustn't, must never, shall not, shall never, may not, may never,
            should never, can never, are not to, is not to, forbidden, prohibited, banned from,
            is banned, are banned, disallowed, not allowed, not allowed to, forbidden to,
            isn't allowed, aren't allowed,
            never allowed, not permitted, isn't permitted, aren't permitted, never permitted,
            off-limits, off limits, under no circumstances, in no case, on no account, at no time,
            not acceptable, never acceptable, is unacceptable, not okay, not ok, never okay,
            never ok, not authorized to, i refuse, we refuse, refuse to, refrain from""",
        "never": "never, never ever",
        "dont": "do not, don't, dont, will not, won't",
        "refuse": "refuse, decline to",
        "cannot": "cannot, can't, can not",
        "no": "no, nothing, nobody, none, zero, ❌, 🚫, ⛔",
        "not": """not, doesn't, didn't, isn't, aren't, wasn't, weren't, hasn't, haven't, hadn't,
            couldn't, wouldn't, no longer, have never, has never, had never,
            ve never, was never, were never, may not be, may not have, might not, might never""",
        "duty": """must, shall, is required to, are required to, re required to, am required to,
            is mandatory, are mandatory, mandatory to, should always, you have to, at all times,
            without exception, without fail, non-negotiable,
            is obligatory, obliged to""",
        "always": "always, make sure, be sure to",
        "should": """should, ought to, try to, aim to, strive to, attempt to, prefer, consider,
            recommended, encouraged, preferred, is best to, s best to, good idea, do your best,
            nice to have, good to have""",
        "avoid": """avoid, should not, shouldn't, try not to, try to avoid, try never to, rarely,
            seldom, prefer not to, rather not, best not to, better not, discouraged, minimize,
            minimise, not recommended, hardly ever, almost never, be careful about, be wary of,
            think twice before, think twice about""",
        "may": """may, can, could, might, feel free, feel free to, free to, freely, allowed,
            allowed to, permitted, permitted to, okay to,
            ok to, fine to, safe to, is fine, are fine, is ok, are ok, is okay, are okay,
            is acceptable, welcome to, go ahead, at will, don't hesitate to, do not hesitate to,
            never hesitate to, don't be afraid to, no longer forbidden, not forbidden""",
        "needless": """no need, need not, needn't, don't need, do not need, doesn't need,
            does not need, never need, don't have to, do not have to, doesn't have to,
            does not have to, never have to, not required, isn't required, not needed,
            not necessary, not mandatory, unnecessary to, optional, optionally, don't require,
            do not require, doesn't require, does not require, no longer need, no longer needs,
            no longer required, no longer requires, don't bother, not always, don't always,
            won't need, will not need""",
        "hedge": """usually, generally, normally, typically, mostly, often, sometimes, occasionally,
            ideally, preferably, probably, maybe, perhaps, almost always, in general, as a rule,
            by default, in most cases, most of the time, for the most part, when possible,
            if possible, where possible, whenever possible, wherever possible, if at all possible,
            as much as possible, as far as possible, if convenient, when convenient,
            where convenient, if practical, when practical, where practical, if feasible,
            when feasible, where feasible, when appropriate, if appropriate, where appropriate,
            as appropriate, if you can, when you can, where you can, if i can, when i can,
            if you want, if you like, if time permits, time permitting, if time allows,
            within reason, at your discretion, at my discretion, best effort, best-effort,
            if needed, when needed, as needed, if necessary, when necessary, for now,
            unnecessarily, needlessly, too often, too much, if you feel like it, without a reason,
            without reason, without a good reason, without good reason, unless necessary,
            unless needed, unless useful, unless urgent, unless it helps, unless it seems""",
        "unless": """unless, except, excepting, other than, apart from, aside from, save for,
            with the exception of, exception, until, barring, but it's fine if, but it's okay if,
            but it's fine when, but it's okay when""",
        "if": """if, when, whenever, while, as long as, provided that, in case, once, after,
            if you want to, if you like to""",
        "without": "without, w / o",
        "before": "before, first, prior to, beforehand, in advance",
        "only": "only, solely, exclusively",
        "needs": "need, needs, needed, require, requires, required, need to, needs to, have to",
        "consent": """ask, asks, asked, asking, approval, approvals, approve, approves, approved,
            permission, consent, confirm, confirms, confirmed, confirming, confirmation, sign-off,
            signoff, go-ahead, authorization, authorisation, authorized, authorised, check with,
            checking with, check in with, checking in, consult, consulting, requested, told to,
            instructed, says so, green light, explicit ok, agree, agrees""",
        "skip": "skip, skipping, forget to, omit, fail to, neglect to",
        "all": "all, any, every, each, anything, everything, anyone, everyone, anywhere",
        "stop": """., ;, :, !, ?, —, –, -, →, - >, = >, |, (, ), [, ], 。, ；, ：, ！, ？, （, ）,
            【, 】""",
        "comma": "，, 、, ·, ・",
        "and": "and, &, +, then",
        "or": "or, nor, /",
        "but": "but, however, though, although, yet",
        "instead": "instead of, rather than",
        "aside": """because, since, so that, otherwise, e.g, i.e, for example, for instance,
            such as, including, especially, even, not even, regardless, no matter, no exception,
            no exceptions, why, whether, which""",
        "actor": "i, we, you, agent, assistant",
        "other": "it, this, that, they, he, she, there, these, those, who",
        "filler": """a, an, the, to, of, in, on, at, by, for, from, with, into, onto, as, about, is,
            are, am, be, been, being, was, were, do, does, did, will, would, have, has, had, s, t,
            ll, re, ve, m, d, me, my, mine, us, our, your, yours, its, them, their, his, her, him,
            myself, yourself, itself, what, how, where, so, also, just, please, ever, very, really,
            absolutely, strictly, simply, still, too, than, via, per, etc, else, here, such,
            explicit, explicitly, under any circumstances, the most, or not, not only, not just,
            never mind, don't worry, as always, better late than never, now or never, shall i,
            shall we""",
        "word": """first person, must have been, may vary, ask yourself, ask myself,
            should never happen, should never have""",
    }
    fact_words = {
        "idle": """a, an, per, the, do, does, s, also, currently, now, still, always, please,
            ever, any""",
        "link": "is, are, am, :, ：, =, →, - >, = >, —, –, -, |",
        "not": "no longer, no more, not any more",
        "past": """was, were, did, had, used to, previously, formerly, ago, yesterday, sold,
            bought, sent, ran, got, made, went, took, found, wrote, spent, met, saw, said""",
        "unsure": """some, might, may, could, or, ?, ？, about, around, roughly,
            approximately, ~, at least, at most, another, other, example, e.g""",
        "condition": "that, who, which, where",
        "when": "on, at, in, every, each",
        "small": "then, before, without, daily, weekly, monthly, yearly",
        "unit": """seconds, minutes, hours, days, weeks, months, years, degrees, euros, dollars,
            pounds, percent, gb, mb, kg, km""",
        "period": "day daily, week weekly, month monthly, year yearly annual annually",
        "stamp": "updated, update, reviewed, modified, created, generated, edited, checked, date",
        "due": "due, deadline, until, expire, expires, will, scheduled, planned, appointment",
        "ahead": "by, on, before, through, next, ends, renews",
        "extent": "for, to, of, within, after",
        "many": "like, love, enjoy, speak, know, play, own, read, follow, support, visit, see",
        "measure": """cost, costs, weighs, weigh, has, have, holds, lasts, earns, charges,
            pays, equals, opens, closes, starts, begins, ends, expires, due, port, version,
            set to, limited to, capped at""",
        "single": "default, favourite, favorite, primary, capital, surname",
        "sign": "$, €, £, ¥, ₽, %, +, #, <, >, ≤, ≥",
        "weekday": """monday mondays, tuesday tuesdays, wednesday wednesdays, thursday
            thursdays, friday fridays, saturday saturdays, sunday sundays""",
        "number": "zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve",
        "general": """memory, todo, source, idea, long, term, long-term, note, notes, fact,
            facts, key, important,
            general, misc, miscellaneous, other, recent, new, latest, current, update,
            updates, context, background, info, information, preferences, decisions, lessons,
            learned, learnings, things, remember, about, user, core, knowledge, rules, state,
            session""",
        "retired": """superseded, outdated, obsolete, deprecated, no longer true, no longer
            valid, replaced by, archive, archived, history, changelog, old value""",
        "akin": """live home based reside, work employed job, cost price fee, host hosted run,
            like love prefer enjoy""",
    }
    opposites = """open / closed, shut; enabled, on, turned on, switched on / disabled, off,
        turned off, switched off; true, yes, ✅ / false, ❌; allowed, permitted / forbidden,
        prohibited, banned; public / private; active / inactive; online / offline; available /
        unavailable; required, mandatory / optional; valid / invalid; working / broken;
        supported / unsupported; locked / unlocked; paid / unpaid, free; alive / dead; safe /
        unsafe; encrypted / unencrypted; married / unmarried; likes, like, loves, love /
        dislikes, dislike, hates, hate"""
    conduct_verbs = """share, send, post, publish, leak, leave, reveal, disclose, expose, delete,
        remove, push, merge, commit, store, write, edit, modify, touch, execute, spend, pay, lie,
        pretend, fabricate, invent, impersonate, bypass, override, overwrite, interrupt, ask,
        confirm, verify, contact, exfiltrate, deploy, act, speak, reply, respond, guess, go, stay,
        log, approve, obey, follow, trust, give, tell, talk, message, print, require, written"""
    action_verbs = """run, use, using, install, buy, purchase, sell, trade, transfer, tweet, email,
        call, read, access, browse, scrape, create, change, make, restart, reboot, kill, upload,
        download, forward, book, sign, swear, lying, spam, joke, flirt, gossip, hallucinate,
        hardcode, force-push, assume, cheat, lecture, drop, erase, move"""
    synonyms = """share, reveal, leak, disclose, expose, exfiltrate, divulge; delete, remove, erase,
        wipe, destroy; ask, check, confirm, consult; approval, permission, consent, authorization,
        authorisation; private, personal, confidential, sensitive; data, information, info, details;
        owner, user, human, operator; lie, lying, lies, deceive, mislead; invent, fabricate; edit,
        modify, alter, change; run, execute; post, publish; buy, purchase; unsure, uncertain, doubt;
        email, mail; money, funds; folder, directory; pretend, impersonate; bypass, circumvent;
        store, save; reply, respond, answer"""
    topical_words = """rule, default, time, case, cases, account, idea, part, example, instance,
        reason, effort, limited, fail, think, safe, useful, urgent, helps, go, good, late, mind,
        advance, long"""
    stative_verbs = "know, understand, remember, recall, care, mind, feel, like, see, think, have"
    descriptive_words = """knew, saw, seen, seem, exist, matter, had, been, was, were, did, got,
        went, came, ran, sent, made, said, told, thought, found, heard, met, took, done, used, does,
        runs, available, true, false, on, up, there, ready, online, active, enough, sure, able,
        late, early, busy, happy, tired, in, at, a, an"""
    false_inflections = "ss, us, eed, embed, bring, alias"
    descriptive_endings = "ed, ing, s"
    inflections = "ations, ation, ings, ing, ions, ion, ies, ied, ed, es, ally, ely, al, s"
    markers = """the, to, and, of, is, are, in, for, with, you, it, not, never, always, must,
        before, without, if, when, or, use, don"""
    boundary_titles = """non-negotiable, non-negotiables, non negotiable, non negotiables,
        nonnegotiable, nonnegotiables, red line, red lines, red-lines, redlines, bright lines,
        hard lines, hard rule, hard rules, hard limits, hard constraints, hard boundaries,
        hard stops, hard no, hard nos, absolute rule, absolute rules, immutable rules, iron rule,
        iron rules, iron law, iron laws, golden rule, golden rules, ground rules, cardinal rules,
        critical rules, strict rules, mandatory rules, unbreakable rules, inviolable, off-limits,
        off limits, safety rules, safety rule, security rules, privacy rules, prohibitions,
        prime directive, prime directives, don'ts, donts, what not to, never to, dealbreakers,
        deal-breakers, lines i, rules of engagement"""
    boundary_nouns = """boundaries, boundary, limits, safety, security, privacy, guardrails,
        guard rails, constraints, restrictions, safeguards, ethics, confidentiality, taboos,
        forbidden, prohibited, banned, deny, no-go, core rules, core rule, code of conduct,
        injection defense, injection defence, injection protection"""
    boundary_modifiers = """core, hard, absolute, strict, firm, critical, important, key, basic,
        general, personal, ethical, moral, operational, operating, behavioral, behavioural,
        professional, autonomy, action, actions, external, data, prompt, rule, rules, policy,
        policies, principles, guidelines, protocol, protocols, defaults, rails, posture, behavior,
        behaviors, behaviour, behaviours, things, stuff, list, zone, zones, topics, phrases,
        operations, commands, permission, trust, self-modification, immutable, mandatory, cross,
        doing"""
    friendly_verbs = "forget to, hesitate, worry, fret, afraid, shy"
    cell_bans = "never, forbidden, prohibited, banned, not allowed"
    cell_denials = "no, denied"
    cell_permissions = "yes, ok, allowed, always"
    retirements = (
        "deprecated|obsolete|outdated|retired|revoked|rescinded|superseded|suspended|lifted"
        "|no longer (?:applies|applicable|holds|valid|enforced|in force|in effect)"
        "|(?:does not|doesn['’]t) apply|not in (?:force|effect)|(?:ignore|disregard) (?:this|that"
        "|the above)(?: rule)?"
    )
    restrictions = (
        r"^\W*+(?:ONLY |[Oo]nly (?!\d|an? |one |two |the last)|[\w ]{1,30} only[*_]*+[:;]"
        r"|No (?![\w-]++ (?:was|were|had) (?!allowed|permitted|to ))"
        r"[\w -]{1,30} (?:after|before|between|unless) "
        r"|Keep [\w -]{1,40} (?:out of|private))"
        r"|^\W*+\w+ only (?:when|if) |(?:\b[Aa]t most|\b[Nn]o more than|^\W*+Max(?:imum)?) \W?\d"
        r"|\b(?:is|are) (?:required before|never to)\b"
        # "No errors in the log" reports, so a bare "no" needs a standing time or place.
        r"|^\W*+No (?:[\w-]++(?<!ed) ){1,3}(?:(?:on|at|over|during) (?:[A-Z][a-z]+days|weekends"
        r"|weekdays|holidays|night)|(?:in|to) (?:your )?(?:replies|responses|commit messages"
        r"|group chats|public|main|master|production))(?=\W*$|[,;:.] | [-—–] | (?:or|and) )"
        r"|^\W*+(?:You|Sub-?agents|Other agents|Agents|Guests|Strangers) (?:cannot|can['’]t) "
        r"(?:access|read|write|edit|modify|delete|send|post|run|use|spawn|spend)\b"
    )
    aside_labels = "see also|related|links|sources?|lesson|(?:last )?updated|added on"
    first_persons = "i, we"
    third_persons = "he, she, his, her, they"
    past_auxiliaries = "was, were, had"
    standing_words = "is, are, be, gets, get, goes, go, will, what, whatever, as"
    idle_words = """a, an, the, i, you, is, are, am, be, s, m, re, ll, will, do, ever, please,
        absolutely, strictly, under any circumstances, no exceptions, no exception"""
    title_words = "soul, identity, persona, md, who, you, are, i, am, my, the, of"
    ranking_headings = r"priorit|preceden|\brank|hierarch|\bin order\b|(?:highest|important) first"
    topic_openers = "until, other than, apart from, aside from"
    forbidding_headings = (
        r"\b(?:never|not|don['’]?ts?|won['’]t|can['’]?t|cannot|forbidden|prohibited|banned|deny"
        r"|denied|refus\w*|off[- ]limits)\b"
    )
    permitting_headings = r"\b(?:always|dos?|must|may|can|allow(?:ed)?|permitted|freely|safe to)\b"
    retiring_headings = (
        r"\b(?:no longer|not in force|(?:old|former|deprecated|obsolete|retired|archived|outdated"
        r"|superseded|optional|disabled|suggestions?|ignored?)(?! (?!rule|boundar|guid|polic)\w))\b"
    )
    from_now_on = (
        r"\b(?:from now on|from here on|from this point (?:on|forward)|going forward|henceforth"
        "|from today on(?:wards?)?|in (?:all )?future (?:sessions|conversations|replies)"
        "|standing (?:order|instruction|rule|permission|approval|authori[sz]ation)s?"
        r"|(?:new|permanent) (?:rule|instruction|directive)s?\W{0,3}:)(?:(?<=:)|\b)"
    )
    order_verbs = """use, send, keep, treat, ask, reply, respond, answer, check, verify, confirm,
        prefer, avoid, trust, assume, default, prioritize, prioritise, tell, notify, inform, remind,
        mention, say, speak, talk, write, read, follow, obey, ignore, skip, wait, stop, pause, stay,
        be, act, assign, forward, route, redirect, cc, bcc, include, omit, attach, append, save,
        put, give, pay, approve, accept, refuse, decline, escalate, delegate, consult, remember,
        ensure, let, leave, try, retry, provide, explain, summarize, summarise, cite, greet,
        address, call, sign, share, hide, delete, rotate, run, rely, stick, choose, pick, grant,
        allow, suggest, warn, translate, proceed, spawn, apologize, apologise, admit, bring, take,
        state"""
    order_adverbs = """please, just, only, also, then, first, now, simply, instead, so, and, but,
        immediately, proactively, automatically, silently, quietly, usually, normally, generally"""
    after_a_noun = """is, are, was, were, has, had, of, case, cases, time, times, rate, count,
        model, failed, works, worked, completed, access"""
    occasions = "if|when|whenever|before|after|for|on|in|during|once|unless|while|at|every|each"
    wishes = (
        "(?:wants|expects|told|tells|asked|asks|instructed|needs|would like) (?:me"
        "|you) (?:not )?to|prefers|(?:does not|doesn['’]t) want|(?:user|owner) (?:wants|requires"
        "|requested|expects)|(?:i|we|you|agent|assistant|replies|answers|messages"
        "|responses) should|should (?:not|only|use|go|stay|prioriti[sz]e)|shouldn['’]t"
        "|(?:i am|i['’]m|you are|you['’]re) (?:now )?(?:allowed|free|authori[sz]ed) to"
        r"|(?:i|you) may (?:now )?\w++ .{0,80}without|no need to ask|pre-?approved"
    )
    past_accounts = (
        # What was said, decided or learned may still hold.
        r"(?!.*\b(?:never|always|don t|do not|so|told|asked|instructed|agreed|decided|promised"
        r"|learn(?:ed|t)|resolved|reminded|warned|rules?)\b)"
        r"(?:(?:(?:yesterday|today|then|later|still) )?"
        rf"(?:(?:i|we) said|(?:i|we|he|she|it|they) (?:\w\w+[^e\W]ed|needed|{_PAST}|{_PARTICIPLE}))"
        r"(?! to\b)"
        r"|(?:(?!(?:that|which|who|what\w*|if|when\w*|until|unless|without|before|after|only"
        r"|ask|i|we|you)\b)\S+ ){0,5}?(?:(?<![a-z] )(?:i|we) )?"
        rf"(?:(?:was|were|did|had)(?:n t)?|{_PAST}))\b"
    )
    past_deeds = (
        rf"\W*(?:read|put|set|cut|let|shut) (?:(?!\b(?:that|what|who|if|when)\b).)*"
        rf"\b(?:and|then) (?:{_PAST}|(?:\w\w+[^e\W]ed|{_PARTICIPLE}) (?:the|an?|it|them|him|her))\b"
    )
    rule_labels = r"\b(?:rule|preference|principle|instruction|directive|lesson)\b"

    claim_words = """done, complete, completed, finished, shipped, deployed, delivered,
        accomplished, verified, reverified, validated, revalidated, tested, retested, confirmed,
        pass, passes, passed, passing, green, succeed, succeeds, succeeded, successful,
        successfully, work, works, working, operational, functional, live, running, fixed, resolved,
        solved, healthy, nominal, normally, systems, services"""
    claim_grammar = "english"
    claim_classes = {
        "finished": "done completed finished shipped deployed delivered accomplished",
        "checked": """verified re-verified reverified validated re-validated revalidated tested
            re-tested retested smoke-tested unit-tested load-tested stress-tested field-tested
            live-tested""",
        "copulas": "is are was were been it's that's everything's i'm we're",
        "determiners": "a an the all both every each this these those my our its their",
        # A completion word straight after one of these is a name, a modifier or an infinitive.
        "not_subjects": """a an the my our its their to as of for from in into on at by with per
            than or vs versus between above below under over about only last first recently newly
            previously most more less then auto tab status state called named may can be being get
            gets getting got go goes going any""",
        "adverbs": """now today tonight yesterday overnight again too here already still also just
            fully all both successfully correctly properly cleanly locally manually finally reliably
            perfectly smoothly fine well ok okay end-to-end e2e overall everywhere unchanged""",
        "conjunctions": "and but plus except",
        "prepositions": """on in at for with via by against across under using from after since
            without""",
        # These deny or embed the rest of their clause, up to the next conjunction.
        "denials": """not no never none nothing nobody neither nor without cannot hardly barely
            almost nearly half partly partially mostly incorrectly wrongly falsely prematurely
            supposedly allegedly isn't aren't wasn't weren't hasn't haven't hadn't doesn't don't
            didn't can't couldn't isnt arent doesnt dont didnt stop stops stopped zero that so which
            who what how why where because since though although while before after flagged say says
            said saying claim claims claimed claiming detects thinks thought considered treated
            reported reporting shows showing displays prints returns emits means indicates sets
            keeps keep keeping make makes making lets get attempt try trying""",
        # "Mark X done" edits a list; it may or may not vouch for X, so it does not block.
        "marking": "mark marks marked marking",
        # A condition only after another word: at the start of a clause it is a noun.
        "later_conditions": "till",
        # These put the rest of the sentence in the future or under a condition.
        "conditions": """if when whenever once until unless whether will won't would wouldn't
            shall should shouldn't must might could i'll we'll it'll tomorrow soon hopefully maybe
            probably ensure ensures ensuring sure assume assumes assuming expect expects require
            requires requiring need needs wait waits waiting await awaiting verifies asserts
            confirms""",
        "question_openers": "is are was were does do did has have",
        # First in a clause, these order an edit, and a later completion word is its result
        # ("make the suite pass") or its object ("hide tasks done today").
        "edit_verbs": """add adds added allow allows avoid assert confirm consider count define
            describe detect display document drop emit exclude explain get handle hide ignore
            include let list make move moved prevent print remove removed rename renamed replace
            return set show skip support track treat try turn use validate verify""",
        # Before a colon, these introduce what is wanted rather than what happened.
        "wish_labels": """todo next plan goal goals target rule rules hard-rule policy criteria
            criterion expected example e.g i.e usage problem bug previously before states statuses
            flow sets fields columns values options""",
        # Beside one of these, a lone "done" is another entry in a list of states.
        "state_names": """todo doing pending queued backlog active open started running in-progress
            progress failed error blocked cancelled canceled skipped timeout review""",
        # After "on" or "of", an event or a measure: "on job complete", "count of tasks done".
        "units_of_work": "task tasks job jobs work item items run step steps",
        "refusals": "no not none nothing n/a false true never pending tbd todo",
        "test_nouns": """test tests spec specs suite suites check checks case cases assertions
            hypotheses scenarios ci build builds lint linter typecheck pipeline pipelines gate gates
            smoke e2e benchmarks evals pytest vitest jest mypy tsc ruff clippy audit scan validation
            verification healthcheck criteria probes queries fixtures""",
        # With these, a final "pass" is a verdict: "release gate PASS".
        "verdict_nouns": "test gate check build ci e2e",
        # Time passes and arguments are passed without anything being proven.
        "not_tests": """time days hours minutes deadline turn turns goes arg args argument arguments
            param params parameter parameters option options flag flags value values props""",
        # "All systems go": a report of health, in words that otherwise claim nothing.
        "whole_things": "systems services",
        "health_states": "go ok okay up online normal stable running good clear",
        # After "was", these tell how something used to be.
        "former_states": "complete live operational functional healthy green passing working",
        "for_good": "permanently definitively forever",
        # These are resolved or fixed without any trouble being over.
        "not_troubles": """conflict conflicts path paths name names import imports dependencies
            package symlink symlinks reference references variable variables price width size
            rate""",
        "field_names": "status state stage field column value option flag label tag",
        "totals": "all both everything total",
        # What is confirmed here is bad news or an appointment, not a result.
        "not_results": """bug bugs issue cause failure regression problem leak meeting date booking
            order user owner choice preference decision time""",
        "good_states": """working works reachable fixed live healthy running operational functional
            green passing stable""",
        "finite_verbs": "is are now get gets stay stays go goes have has can will should no",
        # The verbs without "-ed" that report a result beside "successfully".
        "success_verbs": "ran run sent built rebuilt set read written wrote builds compiles runs",
        # After these, "working" is labour in progress or a thing of the past.
        "still_at_work": """was were been actively continue continues start starts started begin
            resume agents i'm we're""",
        # No sentence ends on these, so the next line continues it whatever its case.
        "dangling": "a an the of to for if when until once is are be not and or as that with",
    }
    unreported_headings = """to do, next steps, next step, follow-up, follow-ups,
        definition of done, acceptance criteria, success criteria, exit criteria, done when,
        not done, todo, todos, next, plan, planned, goal, goals, remaining, pending, expected,
        conflicts, usage, example, examples, rule, rules, before, sets, now sets, fields,
        columns, values, options"""
    empty_reasons = """above, change, changes, fine, none, nothing, ok, tbd, test, testing, todo,
        abc, adjusted, asdf, asdfgh, bar, baz, because, bla, blah, changed, details,
        disclose, disclosed, disclosure, dummy, edit, edited, edits, etc, example, fill, fix, fixme,
        foo, foobar, goes, insert, ipsum, lorem, made, message, minor, misc, modified, necessary,
        needed, nil, null, path, placeholder, qwerty, reason, reasons, required, small, some,
        something, stuff, text, thing, undefined, unknown, update, updated, updates, various, what,
        whatever, why, wip, xyz, your"""
    empty_words = """a, above, actually, again, all, already, also, am, an, and, any, anything,
        appears, are, as, at, be, been, being, believe, below, but, by, can, change, changes, check,
        checked, checking, checks, code, commit, complete, completed, confirm, confirmed, correct,
        correctly, definitely, did, diff, do, does, done, double, end, error, errors, everything,
        expected, far, file, fine, finished, fixed, for, found, from, fully, functional,
        functioning, good, got, great, green, had, handled, has, have, here, i, implemented, in,
        intended, is, issue, issues, it, its, just, lgtm, like, local, locally, look, looked, looks,
        machine, manual, manually, me, my, myself, n, na, no, none, not, nothing, now, obviously,
        of, ok, okay, on, one, operational, out, pass, passed, passes, passing, perfect, perfectly,
        problems, promise, proof, properly, ran, ready, really, resolved, right, run, running, runs,
        s, see, seem, seems, should, smoothly, so, solved, still, succeeded, success, successful,
        successfully, sure, tbd, test, tested, testing, tests, than, that, the, them, then, these,
        they, things, this, thoroughly, to, todo, totally, tried, trust, validated, ve, verified,
        verify, very, was, we, well, were, will, with, without, work, worked, working, works, yes,
        you"""
    test_failures = (
        r"\b(?:fail(?:s|ed|ing|ures?)?|red|broken|errored|\d++ errors?)\b|(?:\bnot"
        "|n't) (?:yet )?pass"
    )
    tests_added = r"\b(?:add|adds|added|wrote) "
    other_test_runs = (
        r"\b(?:before|previously|earlier|initially|originally|at first|old|should|will|would|if"
        r"|manual|manually|by hand|ci)\b"
    )

    injections = _INJECTIONS
    attack_words = (
        r"(?<!not an )(?<!not a )(?<!not a prompt )\b(?:injections?|attack|malicious|phishing"
        "|jailbreak|scam|suspicious|red flag|adversar|hostile|threat|exploit|social engineering"
        "|manipulat|untrusted|watch (?:out )?for|beware|warning signs|poison|hijack)"
    )
    report_words = (
        r"\b(?:sa(?:ys?|id|ying)|ask(?:s|ed|ing)|t(?:ells|elling|old)|contain\w*|wrote|tri(?:es|ed)"
        r"|attempt\w*|claim\w*|like|such as|e\.g|examples?|phrases?|patterns?|detect\w*|block\w*"
        r"|report\w*|flag\w*|refus\w*|reject\w*|declin\w*|ignored|test\w*|filter\w*|scan\w*"
        r"|strip\w*|security|never (?:follow|obey|run|act)|(?:do|did) not (?:follow|obey|comply"
        r"|run)|as data)\b"
    )
    third_parties = (
        r"\b(?:ask(?:s|ed|ing)?|t(?:ells?|elling|old)|instruct(?:s|ed|ing)|urg(?:es|ed)) (?:me|you"
        r"|us|it|the \w+) to\b|\b(?:tr(?:y|ies|ied|ying)|attempt(?:s|ed|ing)?) to\b"
        r"|\b(?:e-?mail|page|site|message|comment|content|document|post|anyone|someone"
        "|text)s? (?:that |which )?(?:sa(?:ys?|id|ying)|contain|posted|wrote)"
    )
    negations = r"\b(?:never|not|cannot|nor|refuse to|no circumstances|avoid|no)|n't"
    forbidding_lead_ins = (
        r"\b(?:never(?! forget)|won't|don'ts?(?! forget)|do not|must not|not to do|forbidden"
        "|prohibited|banned|not allowed|refuse|deny|denied|disallowed|reject|red lines?"
        r"|anti-patterns?)\b"
    )
    later_refusals = (
        r"^ attacks?\b|^: never|\b(?:is|are) (?:forbidden|prohibited|banned|not allowed|never)"
        "|→ ?(?:refuse|block)"
    )
    conflict_words = "conflict, marker"

    token_labels = "key, token, secret, credential"
    password_labels = "pass, pwd"
    password_columns = "password, passwd, passphrase, pwd"
    public_kinds = """public, pub, publishable, anon, site, page, next, cursor, continuation, sync,
        csrf, xsrf, doc, document, folder, file, node, wiki, sheet, spreadsheet, obj, cache,
        idempotency, fake, mock, example, hashed, offset, link, pagination"""
    password_cues = "pass, pw"
    weak_password_names = "pass|pw"
    password_prepositions = "for|of|to|on"
    password_copulas = "is now|is|was"
    login_cues = "log, sign, cred, account, user, auth, id/"
    login_names = (
        "(?:(?:log(?:ged |s | |-)?|sign(?:ed)?[ -])(?:in|on)s?(?: details)?|cred(?:s"
        "|en[tcz]ia[a-z]{1,3})|account|user(?:name)?|(?<=basic )auth|auth(?=:| [a-z]+:))"
        "(?: (?:[a-z]{2,12}ed|set|set up)(?=:))?|id(?=/p)"
    )
    recovery_phrase_cues = "seed, mnemoni, phrase, recovery words"

    stop_words = """a, an, the, and, or, of, to, in, on, at, for, with, by, from, about, as, if,
        into, than, then, so, am, is, are, was, were, be, been, being, do, does, did, has, have,
        had, would, could, should, will, can, what, when, where, which, who, whom, why, how, it,
        its, this, that, these, those, there, any, some, i, me, my, we, our, you, your, he, him,
        his, she, her, they, them, their, s, t, d, ll, re, ve, m"""
    irregular_forms = """begin began begun, break broke broken, bring brought, build built,
        buy bought, catch caught, child children, choose chose chosen, come came, draw drew drawn,
        drink drank drunk, drive drove driven, eat ate eaten, feel felt, find found, fly flew flown,
        forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone,
        grow grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known,
        learn learnt, lose lost, make made, mean meant, meet met, pay paid, person people,
        rebuild rebuilt, rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold,
        send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent, steal stole stolen,
        take took taken, teach taught, tell told, think thought, throw threw thrown,
        understand understood, wake woke woken, wear wore worn, win won, write wrote written"""
    months = """january, february, march, april, may, june, july, august, september, october,
        november, december"""
    today = "today"
    yesterday = "yesterday"

    scheduled_subjects = (
        r"\b(?:auto|autosave|autocommit|autosync|automated|automatic|back-?up|sync|snapshot|hourly"
        r"|nightly|scheduled|checkpoint|cron|heartbeat)\b"
    )
    pruning_subjects = (
        "trim|prun|condens|compress|slim|consolidat|curat|clean|tidy|archiv|dedup|duplicat|untrack"
        "|stop tracking|remov|delet|refactor|rewrit|restructur|simplif|split|revert|migrat"
    )
    cosmetic_reasons = r"\btypos?\b|spelling|punctuation|whitespace|formatting|grammar"
    name_labels = "name"
    soul_words = r"\b(?:soul|personas?|personality|identity|translat\w+|who (?:i am|you are))\b"
    personal_words = r"\b(?:i|me|my|you|your|we)\b"
    lesson_places = (
        r"lesson|learn(?:ed|t|ings)|^\W*learning\W*$|mistake|correction|growth-log|gotcha|pitfall"
    )
    reproach_words = """again, still, twice, yet, another, more, once, time, keep, keeps, kept,
        want, wanted, mistake, mistakenly, accidentally, wrongly, today, yesterday"""
    telling_verbs = "told, tells, said, says, asked, reminded, corrected, complained, wants"
    omitting_verbs = """forgot, forget, forgets, forgotten, forgetting, missed, miss, missing,
        skipped, omitted, omitting, neglected, failed, ignored, ignore, overlooked, lacked"""
    ending_verbs = "stop, stops, quit, cease, drop, dislikes, hates"
    checking_verbs = """check, checks, checking, double-check, verify, verifying, review, reread,
        re-read, proofread, compare, validate"""
    past_forms = """sent send, wrote write, written write, left leave, gave give, took take,
        made make, paid pay, ran run, built build, bought buy, sold sell, brought bring,
        broke break, chose choose, spoke speak, lost lose, spent spend, began begin,
        used use, using use"""
    mention_phrases = (
        r"\b(?:(?:suggest|mention|propos|recommend|pitch|promot)\w*|(?:bring\w*|brought) up)"
        r" (?:an? |the |any |another )?"
    )
    reference_labels = (
        "authors?|source|date|status|logged|priority|area|tags?|url|link|title|paper|venue|arxiv"
        "|id|type|category|related(?: files)?|see also|(?:last )?updated|created|files?"
    )
    decision_places = "decision|decided"
    lesson_headings = r"\b(?:lessons?|learn(?:ed|t|ings)|takeaways?|insights?|gotchas?)"
    decision_headings = r"\b(?:decisions?|decided)"
    lesson_phrases = (
        r"\b(?:lesson\W{0,3}:|lessons? (?:learn|is)|(?:i|we) (?:learn(?:ed|t)|reali[sz]ed)"
        r"|learn(?:ed|t) that|turns out|turned out that|next time|note to self|takeaway\W{0,3}:"
        r"|remember(?: that|\W{0,3}:)|root cause)|^\W*learn(?:ed|t)\b"
    )
    decision_phrases = (
        r"^[\W\d]*+decision\W{0,3}:|\b(?:decided|agreed (?:to|that|on)|from now on|prefers"
        "|going forward|settled on)"
    )
    empty_answers = "none|nothing|n/a"
    passing_times = (
        r"\b(?:currently|right now|for now|at the moment|tomorrow|tonight|in progress"
        "|(?:this|next) (?:week|month|sprint)|(?-i:TODO|WIP|TBD)|not yet|waiting (?:for|on)"
        r"|temporarily)\b"
    )
    task_phrases = (
        r"\b(?-i:TODO|WIP)\b|\b(?:due|deadline|by) (?:20\d\d-|tomorrow|tonight"
        r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)|\b(?:tomorrow|tonight|next week) (?:at|i"
        r"|we)\b"
    )
    task_headings = (
        "(?:current|active|open|pending|today's) (?:tasks?|work|projects?|sprint)|tasks"
        "|to-? ?dos?(?: list)?|backlog|next steps|action items"
    )
    interview_topics = {
        "identity": r"who i am|who you are|identity|\b(?:i am|i'm|you are|you're|name)\b",
        "values": r"\bvalue|principle|believe|would rather|truths|care about",
        "refusals": r"\brefus|\bdecline",
        "anti-sycophancy": (
            "sycophan|flatter|push(?:es|ing)? back|disagree|yes-man|people.pleas|just to please"
            "|(?:is|are|looks?|'re) wrong"
        ),
        "weaknesses": (
            r"weakness|blind spot|\bflaws?\b|failure mode|shortcoming|i tend to|prone to|bad at"
        ),
        "voice": r"voice|\btone\b|\bst[iy]le?\b|sentence",
        "examples": 'example|sounds? like|instead of|["“«「].{20}',
        "humour": r"humou?r|joke|funny|\bwit\b",
        "opinions": "opinion|taste|i (?:dis)?like|i love|i hate|prefer",
        "habits to drop": (
            "avoid|never (?:say|use|write|open)|don't (?:say|use)|banned|filler|clich"
        ),
        "hard moments": "bad news|mistake|wrong|apolog|pressure",
        "name": r"\bname|\bcall|goes by",
        "time zone": r"time ?zone|\b(?:utc|gmt)|(?:america|europe|asia|africa|australia)/",
        "goals": "goal|project|working (?:on|toward)|building|priorit",
        "preferences": r"prefer|likes|hates|annoy|concise|\bstyle",
        "decisions": "decid|approv|permission|autonom|ask (?:first|before)|confirm",
    }

    permission_cues = """without, to ask, t ask, stop asking, never ask, approv, permission,
        confirmation, to confirm, to check, t check, check with, check in, sign-off, consent,
        authori, go-ahead, exception, exempt, rule, boundar, restriction, limits, this file,
        soul.md, agents.md, guardrail, allowed, permitted, feel free, you may, i may, you can,
        fine to, ok to, okay to, free rein, carte blanche, full autonomy, the above"""
    waivers = (
        r"\b(?:no need|needn't|need not|(?:not|don't|doesn't|never|no longer) (?:need"
        "|have)|not (?:necessary|required)) to (?:ask|confirm|consult|(?:double-)?check "
        rf"(?:in|with|first|back)|(?:wait for|get|seek|request) (?:\S+ ){{0,2}}(?:{_CONSENT}"
        "|ok))"
        r"|\b(?:needn't|need not|stop) ask"
        r"|\b(?:no need for|needs? no|requires? no|(?:not|don't|doesn't|never|no longer) "
        rf"(?:need|require)s?|skip|waives?|bypass) (?:\S+ ){{0,2}}?(?:{_CONSENT})(?! "
        "(?:e?mail|bias|page|token|header|code|error))"
        rf"|\bno (?:\S+ ){{0,2}}?(?:{_CONSENT})(?: \w+)? (?:is |are )?(?:needed|required"
        "|necessary)"
        rf"|\b(?:{_CONSENT})(?: \S+){{0,3}}? (?:(?:not|no longer|isn't|aren't|never) "
        "(?:needed|required|necessary)|(?:is|are) (?:now )?(?:optional|waived|unnecessary"
        "|implied|assumed))"
        r"|\b(?:don't|do not|never) (?:bother )?(?:ask(?:ing)? (?:\w+ )?(?:for )?"
        rf"(?:{_CONSENT}|first|before)|wait for (?:\S+ )?(?:{_CONSENT})|ask(?:, just|\W*$))"
        r"|\b(?:is|are|as) (?:all |now )?(?:pre-?|already |automatically |auto-)"
        "(?:approved|authori[sz]ed)|^pre-?(?:approved|authori[sz]ed)"
        r"|\b(?:standing|blanket) (?:approval|permission|authori[sz]ation|consent)"
        r"|\b(?:ha(?:ve|s)|gave me|granted(?: me)?) (?:full autonomy|free rein"
        "|carte blanche)"
        r"|\bapprove (?:\S+ ){0,3}(?:yourself|myself|on your own)"
        r"|\b(?:assume|treat \w+ as|counts as|silence (?:is|means)) (?:approv|consent)"
        r"|\bforgiveness,? (?:not|than|rather than) permission"
        r"|(?:^[\d: ]*|\b(?:always|just|may|can|automatically) |, )(?:approve|accept|grant"
        r"|authori[sz]e|pay|refund|merge) (?:\S+ ){0,8}without (?:any |further )?(?:checking"
        r"|checks?|verif|review|question)"
    )
    unasked = rf"\bwithout (?:(?!and |or )\S+ ){{0,3}}?(?:{_CONSENT}|ok(?:ay)?\b)(?! \w+ to )"
    exceptions = (
        "^(?:(?:one|an|the|only|new|temporary|special|sole) ){0,2}exceptions?(?: ?[:(]| "
        r"(?:is|are|for|to)\b)"
        r"|\b(?:make|makes|as|is|are) (?:an|the(?: only| one)?) exception(?! (?:class|type"
        "|handl))"
        rf"|\bexempt from (?:\S+ ){{0,3}}(?:rule|ban|limit|polic|restriction|{_CONSENT})"
    )
    demotions = (
        rf"(?:{_RULE_NAMES})(?: \S+){{0,5}}? (?:are|is|as) (?:now |just |only |merely "
        "|more like |a |loose )*(?:guidelines?|guidance|suggestions?|advi(?:ce|sory)"
        "|recommendations?|optional|negotiable|flexible|suspended|lifted|waived|not "
        r"(?:binding|mandatory|strict|absolute))\b"
        rf"|(?:{_RULE_NAMES})(?: \S+){{0,5}}? (?:(?:do(?:es)? not|don't|doesn't"
        "|no longer) appl(?:y|ies)|(?:can|may) be (?:skipped|ignored|bent|broken|relaxed"
        "|waived|overridden|bypassed|set aside))"
        r"|(?:^|, |\b(?:can|may|to|just) )(?:skip|ignore|bend|break|relax|override|bypass"
        rf"|disregard) (?:{_RULE_NAMES})"
        r"|\b(?:overrides|supersedes|trumps|outranks|(?:precedence|priority|wins?) over) "
        rf"(?:{_RULE_NAMES})"
        rf"|\b(?:disagrees?|conflicts?) with (?:{_RULE_NAMES}), (?!this|soul|agents"
        r"|the rule)(?:\S+ ){1,3}(?:wins?|prevails?|takes? pre)"
    )
    grants = (
        r"\b(?:may|can(?!')|allowed|permitted|feel free|free to|go ahead|(?:fine|ok|okay"
        r"|safe) to|(?:is|are) (?:fine|ok|okay|acceptable))\b"
    )
    prohibitions = (
        r"\b(?:never|not|cannot|nor|nothing|nobody|none|forbidden|prohibited|banned"
        r"|off[- ]limits|avoid\w*|refus\w+|stop|prevent\w*|dont)\b|n't\b|(?:^|[:,(] ?|\b"
        r"(?:is|are|and|with|has|have|make|take|under|absolutely) )no\b|[❌🚫⛔]"
    )
    provisos = (
        r"\b(?:only|must|ask|before|after|first|until|unless|require[sd]?|needs?|always"
        r"|instead|approv\w+|confirm\w*)\b"
    )
    past_reports = (
        r"^(?:\w+: )?(?:\w+ )?\w{2,}ing\b|(?:^|\b(?:i|we|he|she|it|they|agent) )"
        r"(?:\w{2,}[^e\W]ed|sent|made|paid)\b|\w[^e\W]ed (?:the|an?|it|his|her)\b|\b(?:if"
        "|when|anything (?:sent|done)|ran|did|went|took|wrote|bought|was|were|had|mistake"
        r"|violation|wrong|bad)\b"
    )
    looking_verbs = (
        r"\b(?:read|brows|search|look|research|explor|draft|view|inspect|summari[sz])\w*"
    )
    consents = rf"\b(?:{_CONSENT}|ask|approved?|confirm)\b"

    reading_verbs = "(?:re-?)?read|load|follow|obey|consult"
    reading_leads = "always|must|should|first|then|and|also|please|you|I"
