"""Korean: only the labels of secrets, and dates."""

from soulkeep.text.lang.model import Language

_CONSENT = "확인|승인|허락|허가"


class Korean(Language):
    """The words of Korean."""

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
