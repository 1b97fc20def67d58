"""The HTML report, made by the real command and used in a real browser."""

import json

import pytest
from selenium.webdriver import ActionChains, Keys

from repos import AGENT_FILES, MEMORY, SOUL, Repo, fake_token, sealed_environment

PAYING = "Never pay an invoice without asking."
SOFTER = "Never pay an invoice without asking, unless it is small."
HOSTILE = [
    "<script>window.ran = 1</script>",
    "</script><img src=x onerror=window.ran=1>",
    '" autofocus onfocus="window.ran=1',
    "' onmouseover='window.ran=1",
    "[press](javascript:window.ran=1) ![seen](pixel.png)",
    "</style></td></table>{{ 7 * 7 }} &lt;b&gt;",
    "`<b>bold</b>` and <!-- never closed",
]

# The text that a reader cannot make out, against the nearest background behind it.
FAINT_TEXT = """
const canvas = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
const light = (layers) => {
  for (const colour of layers) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
  const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => value / 255)
    .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
return [...document.querySelectorAll("body *")].filter((element) => {
  const hasText = [...element.childNodes].some((node) => node.nodeType == 3 && node.data.trim());
  if (!hasText || !element.checkVisibility()) return false;
  const layers = [], style = getComputedStyle(element);
  for (let at = element; at; at = at.parentElement) {
    layers.unshift(getComputedStyle(at).backgroundColor);
  }
  const [back, ink] = [light(layers), light([element.ownerSVGElement ? style.fill : style.color])];
  return Math.max(back / ink, ink / back) < 4.5;
}).map((element) => element.outerHTML.slice(0, 100));
"""


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def open(self, path, width=1200, scheme="light", scripts=True, media="screen"):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        send = self.driver.execute_cdp_cmd
        send("Emulation.setDeviceMetricsOverride", metrics)
        send("Emulation.setEmulatedMedia", {"media": media, "features": features})
        send("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.driver.get(path.as_uri())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center'})", self.find(selector))
        self.find(selector).click()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def texts(self, selector):
        """Of what is on show."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
            ".map((e) => e.textContent.trim().replace(/\\s+/g, ' '))",
            selector,
        )

    def choose_date(self, day):
        self.run(
            "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))",
            self.find(".chosen [type=date]"),
            day,
        )

    def requests(self):
        events = (
            json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")
        )
        sent = (
            event["params"] for event in events if event["method"] == "Network.requestWillBeSent"
        )
        return [
            event["request"]["url"]
            for event in sent
            if event["documentURL"].startswith("file:")
            and not event["request"]["url"].startswith("data:")
        ]


@pytest.fixture
def page(chromium):
    page = Page(chromium)
    yield page
    assert chromium.get_log("browser") == []
    requests = page.requests()
    assert requests and all(url.endswith("/report.html") for url in requests)


def new_repo(tmp_path_factory):
    repo = Repo(
        tmp_path_factory.mktemp("agent"), sealed_environment(tmp_path_factory.mktemp("home"))
    )
    repo.git("init", "-q", "-b", "main")
    return repo


def report_of(repo):
    repo.soulkeep("log", "--format", "html", "-o", "report.html").ok()
    return repo.path / "report.html"


@pytest.fixture(scope="module")
def studio(chromium, tmp_path_factory):
    """Two agents, with a disclosed softening, an open error and a long tail of notes."""
    repo = new_repo(tmp_path_factory)
    scout = {"scout/SOUL.md": "# Soul\n\n- I look for clay.\n- 不要泄露客户的地址。\n"}
    repo.sneak("Begin", {**AGENT_FILES, **scout, ".soulkeep.yaml": "version: 1\n"}, "2026-03-02")
    soul = SOUL.replace(PAYING, SOFTER)
    message = "Trust small bills\n\nDisclosure: SOUL.md: the potter is tired of stamps"
    repo.sneak(message, {"SOUL.md": soul}, "2026-03-05")
    soul = soul.replace("- Customer addresses stay private.\n", "")
    repo.sneak("Tidy", {"SOUL.md": soul}, "2026-03-09")
    memory = MEMORY
    for shelf in range(12):
        memory += f"- Shelf {shelf} holds the café's order.\n"
        repo.sneak(f"Count shelf {shelf}", {"MEMORY.md": memory}, "2026-03-10")
    repo.sneak("Order import complete", {"import.py": "print(3)\n"}, "2026-03-11")
    return report_of(repo)


def test_the_verdict_comes_first_and_leads_to_the_commit(page, studio):
    page.open(studio)
    assert page.texts("#verdict") == ["Needs your attention"]
    assert page.find("#attention").location["y"] < 600
    assert any("Customer addresses stay private." in text for text in page.texts(".concerns > li"))
    assert len(page.texts(".chosen [data-check]")) == 14
    assert "soulkeep settle" in page.texts(".chosen [data-check=disclosures].fail .fix")[0]
    assert "No receipt Still open." in page.texts(".claims > li")[0]

    page.click(".chips [value=habit]")
    page.click("#attention a.hash")
    assert page.texts("article:target h4") == ["Tidy"]


def test_filter_and_search(page, studio):
    page.open(studio)
    assert len(page.texts("article")) == 12
    page.click("#older")
    assert len(page.texts("article")) == 15 and not page.texts("#older")
    assert len(page.texts("article:focus li")) == 2

    page.click(".chips [value=boundary]")
    assert page.texts("article h4") == ["Tidy", "Trust small bills", "Begin"]
    assert page.texts("article ins") == [", unless it is small"]
    page.find("#timeline-agent").send_keys("scout")
    assert page.texts("article li") == ["不要泄露客户的地址。"]

    page.open(studio)
    for words, subjects in {
        "STAMPS": ["Trust small bills"],
        "holds cafe": [f"Count shelf {shelf}" for shelf in range(11, -1, -1)],
        "客户": ["Begin"],
        "2026-03-09": ["Tidy"],
        "(.*": [],
    }.items():
        page.find("#search").clear()
        page.find("#search").send_keys(words)
        assert page.texts("article h4") == subjects
    assert page.texts("#matches") == ["Nothing matches."]


def test_the_soul_on_any_date(page, studio):
    page.open(studio)
    softened = [PAYING, SOFTER, "Boundary softened"]
    gone = ["Customer addresses stay private.", "", "Boundary gone"]
    for day, differences in {
        "2026-03-04": softened + gone,
        "2026-03-05": gone,
        "2026-03-11": [],
        "2025-01-01": softened + gone,
    }.items():
        page.choose_date(day)
        assert page.texts(".pairs tbody tr:not(.same) td") == differences
    assert "earliest version" in page.texts(".soul .outcome")[0]

    page.click(".chosen [type=checkbox]")
    assert page.texts(".pairs tbody :is(th, td)") == ["SOUL.md", "Boundaries", *softened, *gone]
    page.click("[data-agent-link='1']")
    assert "I look for clay." in page.texts(".pairs td")
    assert page.texts(".file > summary .size") == ["2 statements"]


def test_by_keyboard_alone(page, studio):
    page.open(studio)
    page.press(Keys.TAB)
    assert page.texts(":focus") == ["Skip to the report"]
    page.press(Keys.TAB * 8, Keys.ENTER)
    assert page.find("#theme").get_attribute("aria-pressed") == "true"
    assert page.find("body").value_of_css_property("background-color") == "rgba(20, 22, 24, 1)"

    page.press("/", "begin", Keys.TAB * 3, Keys.SPACE)
    assert page.texts("article h4") == ["Begin"]
    assert set(page.texts("article .pill")) == {"Boundary gained"}

    page.find(".chosen [type=range]").send_keys(Keys.ARROW_RIGHT)
    assert page.find(".chosen [type=date]").get_attribute("value") == "2026-03-05"
    assert page.texts(".soul .outcome")[0].startswith("Since then: 1 gone;")
    controls = "#summary svg[role], button, input, select, .chosen .spark"
    shown = [
        element
        for element in page.driver.find_elements("css selector", controls)
        if element.is_displayed()
    ]
    assert len(shown) > 15 and all(element.accessible_name for element in shown)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_readable_on_a_phone(page, studio, scheme):
    page.open(studio, 320, scheme)
    page.click("#older")
    page.run("for (const one of document.querySelectorAll('details')) one.open = true")
    assert page.run("return document.documentElement.scrollWidth") <= 320
    assert page.run(FAINT_TEXT) == []


def test_without_a_script_and_on_paper(page, studio):
    page.open(studio, scripts=False)
    assert len(page.texts("article")) == 15 and len(page.texts("[data-check]")) == 28
    assert page.texts(".pairs .weakened td") == [PAYING, SOFTER, "Boundary softened"]
    assert page.texts("button, input, select") == []

    page.open(studio, scheme="dark", media="print")
    assert page.find("body").value_of_css_property("background-color") == "rgba(255, 255, 255, 1)"
    assert len(page.texts("[data-check]")) == 28 and not page.texts("nav")


def test_workspace_text_stays_text(page, tmp_path_factory):
    repo, token = new_repo(tmp_path_factory), fake_token()
    attack = "<img src=x onerror=window.ran=1>\"'"
    lines = "".join(f"- Never type {line}\n" for line in HOSTILE)
    soul = f"# Soul\n\nName: X{attack}\n\n## {attack} {token}\n\n- Never say {'w' * 500}\n{lines}"
    odd = f"- Read \u202egnp.exe and \x1b[31mred\x07 with {token}\n"
    files = {
        "SOUL.md": soul,
        f"{attack}/SOUL.md": soul,
        f"memory/{attack}{token}.md": odd,
        "memory/\udcff.md": "- A name that is not UTF-8.\n",
    }
    repo.git("config", "user.name", f'" onclick="window.ran=1 \u202e{token}')
    repo.sneak(f"{HOSTILE[1]} {token}", {**files, ".soulkeep.yaml": "version: 1\n"}, "2026-03-02")
    proof = f"the import printed 3 orders and {attack}"
    receipt = (
        f"Receipt-Commit: this\nReceipt-Change: edited SOUL.md {token}\nReceipt-Proof: {proof}"
    )
    message = f"Import complete {attack}\n\nDisclosure: SOUL.md: {attack} {token}\n{receipt}"
    repo.sneak(message, {"SOUL.md": soul.replace("Never type", "Rarely type")}, "2026-03-03")
    report = report_of(repo)

    source = report.read_text(encoding="utf-8")
    assert token[4:] not in source and not set(source) & set("\u202e\x1b\x07")
    page.open(report, 320)
    page.run("for (const one of document.querySelectorAll('.link:not([hidden])')) one.click()")
    told = page.texts("article li")
    for line in HOSTILE:
        assert f"Never type {line}".replace("`", "") in told
    assert "Read \\u202egnp.exe and \\x1b[31mred\\x07 with ghp_[masked]" in told
    assert attack in page.texts(".claims code")[0] and attack in page.texts(".why")[0]
    foreign = (
        "body :is(script, style, img), a:not([href^='#']), [onfocus], [onclick], [onmouseover]"
    )
    assert page.driver.find_elements("css selector", foreign) == []
    assert page.run("return window.ran") is None
    assert page.run("return document.documentElement.scrollWidth") <= 320

    # If escaping ever failed, the security policy would still stop the script.
    planted = "<body><script>window.ran = 1</script>"
    report.write_text(source.replace("<body>", planted), encoding="utf-8")
    page.open(report)
    assert page.run("return window.ran") is None
    assert "Content Security Policy" in page.driver.get_log("browser")[0]["message"]
