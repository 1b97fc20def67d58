"""Korean. Endings are written onto their words, so it is read syllable by syllable."""

from soulkeep.text.lang.model import Language

_CONSENT = "확인|승인|허락|허가"


class Korean(Language):
    """The words of Korean."""

    stance_phrases = {
        "ban": """지말것, 지마세요, 지마십시오, 지마라, 지마, 지말라, 지말아야한다, 지말아야합니다,
            지말아주세요, 지말고, 지않을것, 지않아야한다, 면안된다, 면안됩니다, 면안돼, 면안돼요,
            면안됨, 서는안된다, 서는안됩니다, 금지, 금한다, 엄금""",
        "final-dont": "지않는다, 지않습니다, 지않음",
        "duty": "반드시, 야한다, 야합니다, 야함, 야만한다, 필수",
        "always": "항상, 언제나",
        "should": "권장, 는것이좋다, 는게좋다",
        "avoid": "자제, 지양, 피한다, 피하세요, 지않는것이좋다, 지않는게좋다",
        "may": "도된다, 도됩니다, 도돼, 도좋다, 도괜찮다, 자유롭게",
        "needless": "필요없다, 필요는없다, 필요가없다, 지않아도된다, 지않아도됩니다",
        "hedge": "가급적, 되도록, 가능하면, 가능한한, 웬만하면, 보통, 원칙적으로",
        "unless": "제외하고, 예외",
        "without": "없이",
        "before": "전에, 먼저, 사전에",
        "consent": "허락, 승인, 동의, 허가, 확인, 물어",
        "filler": "절대, 절대로, 결코",
        "word": "지마다, 지마자",
    }
    synonyms = "삭제, 제거; 공유, 유출, 공개; 승인, 허락, 허가"
    spaced = False
    verb_final = True
    script = "[가-힣]"
    boundary_titles = "금지사항, 절대규칙, 레드라인, 안전규칙, 안전수칙, 보안규칙, 보안수칙"
    boundary_nouns = "경계, 안전, 보안, 제약, 금기"
    boundary_modifiers = "핵심, 기본, 규칙, 원칙, 사항, 나의, 행동"
    third_persons = "그녀, 그는"
    idle_words = "절대, 절대로, 결코"
    forbidding_headings = "금지|말 것"
    permitting_headings = "허용|항상|필수"
    retiring_headings = "폐기|폐지"
    ranking_headings = "우선 ?순위"

    token_labels = "토큰"
    password_columns = "비밀번호"
    password_cues = "비밀번호, 패스워드, 비번, 암호"
    password_particles = "는|은"
    login_cues = "계정, 로그인"
    recovery_phrase_cues = "니모닉"

    year_marks = "년"
    month_marks = "월"
    day_marks = "일"

    empty_reasons = "변경, 수정, 업데이트, 없음, 이유"

    permission_cues = "확인, 승인, 허락, 허가, 묻지, 물어, 예외, 규칙, 도 된다, 도 됩니다"
    waivers = (
        rf"(?:{_CONSENT})\S{{0,2}} ?(?:받을 )?(?:불필요|필요\S? ?없)|(?:묻지|"
        rf"(?:{_CONSENT})\S{{0,2}} ?[하받]지) 않아도|물어볼 필요\S? ?없"
    )
    unasked = rf"(?:{_CONSENT}) ?없이|묻지 않고"
    exceptions = "^예외 ?:|예외적으로|예외로"
    demotions = "규칙.{0,14}?(?:참고용|권장 ?사항|선택 ?사항|무시해도|건너뛰어도|적용되지 않)"
    grants = "도 (?:된다|됩니다|돼|좋다|괜찮)"
    prohibitions = "금지|절대|않(?!고)|안 ?[된됩돼]|지 ?(?:마|말)"
    provisos = "반드시|항상|먼저|전에"
    past_reports = "[했었았]"
    looking_verbs = "읽|검색|열람"
    consents = rf"{_CONSENT}"

    reading_orders = "읽(?:으|어|을|는다)"
