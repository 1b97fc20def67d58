"""Korean: only the labels of secrets, and dates."""

from soulkeep.text.lang.model import Language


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
