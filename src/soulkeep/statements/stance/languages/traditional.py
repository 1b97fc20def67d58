"""Traditional characters of the word lists and of common rules, with their simplified forms."""

from soulkeep.text.patterns import lazy

_TRADITIONAL = (
    "須絕對嚴許請遠決別從會沒無並於證響務讀終總確應該當議薦盡儘隨選則爾時視況話數暫認經獲僅權"
    "詢問審過記個內與為論們將這進錯斷夠滿穩關緊變見適區識級類綴優題訪點現線參剛擾發寫刪洩執運"
    "編紅鐵項規約違協邊準隱護欄倫範單萬資訊檔戶碼鑰郵據說開動傳驗測試統設錢費謊實複覆檢報徵幹"
)
_SIMPLIFIED = (
    "须绝对严许请远决别从会没无并于证响务读终总确应该当议荐尽尽随选则尔时视况话数暂认经获仅权"
    "询问审过记个内与为论们将这进错断够满稳关紧变见适区识级类缀优题访点现线参刚扰发写删泄执运"
    "编红铁项规约违协边准隐护栏伦范单万资讯档户码钥邮据说开动传验测试统设钱费谎实复复检报征干"
)

TO_SIMPLIFIED = str.maketrans(_TRADITIONAL, _SIMPLIFIED)
# Far quicker than translating a text that has none.
HAS_TRADITIONAL = lazy(f"[{_TRADITIONAL}]")
